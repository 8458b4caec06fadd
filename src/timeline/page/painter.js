// Paints bars on the canvas, which copes with far more of them than SVG does.
class Painter {
  constructor(canvas, width, height, x) {
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = "11px system-ui, sans-serif";
    this.context.textBaseline = "middle";
    this.x = x;
    const style = getComputedStyle(document.documentElement);
    const names = ["track", "call", "work", "card", "ink"];
    this.theme = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.hatching = this.makeHatching();
  }

  makeHatching() {
    const tile = Object.assign(document.createElement("canvas"), { width: 8, height: 8 }).getContext("2d");
    Object.assign(tile, { strokeStyle: this.theme.card, globalAlpha: 0.28, lineWidth: 2 });
    tile.stroke(new Path2D("M-1 9L9 -1M-1 1L1 -1M7 9L9 7"));
    return this.context.createPattern(tile.canvas, "repeat");
  }

  fill(operation, style, opacity, left, right, top, height) {
    this.context.globalCompositeOperation = operation;
    this.context.fillStyle = style;
    this.context.globalAlpha = opacity;
    this.context.fillRect(left, top, right - left, height);
  }

  band({ row, top, height, lanes }) {
    const [from, to] = this.x.domain();
    const pitch = height / lanes;
    // Lanes that share a pixel each add their part of its colour. Others keep to whole pixels.
    const edge = (number) => (pitch < 2 ? top + number * pitch : Math.round(top + number * pitch));
    row.lanes.forEach((lane, number) => {
      const thickness = edge(number + 1) - edge(number) - (pitch >= 5 && number + 1 < lanes ? 1 : 0);
      let painted = this.x.range()[0];
      for (let index = firstEndingAfter(lane, from); index < lane.length && lane[index].start < to; index++) {
        if (this.x(lane[index].end) > painted) painted = this.bar(lane[index], painted, edge(number), thickness);
      }
    });
    this.fill("destination-over", this.theme.track, 1, ...this.x.range(), top, height);
  }

  // Paints what of the bar lies beyond `least`, and returns its right edge.
  bar(bar, least, top, height) {
    const most = this.x.range()[1];
    const left = Math.max(Math.round(this.x(bar.start)), least);
    const end = Math.max(Math.min(Math.round(this.x(bar.end)), most), left + 1);
    const right = end - left > 4 && end < most ? end - 1 : end;
    const colour = bar.shape ? bar.shape.kernel.colour : this.theme[bar.kind === CALL ? "call" : "work"];
    const isPale = bar.kind === QUEUED || bar.state === HELD;
    const busyUntil = bar.waiting > 0 ? Math.max(left, Math.min(right, this.x(bar.end - bar.waiting))) : right;
    if (bar.kind === QUEUED) {
      const filled = Math.max(1, (height * bar.value) / bar.shape.blocks);
      this.fill("lighter", colour, 0.55, left, end, top + height - filled, filled);
    } else {
      this.fill("lighter", colour, isPale ? 0.35 : 1, left, busyUntil, top, height);
      if (busyUntil < right) this.fill("lighter", colour, 0.35, busyUntil, right, top, height);
    }
    if (bar.state !== DONE) this.fill("source-atop", this.hatching, 1, left, right, top, height);
    if (height >= 12 && right - left > 40) this.label(bar, left, right, top + height / 2, isPale ? left : busyUntil);
    return end;
  }

  // On the strong part of a bar or on its pale part, whichever is longer.
  label(bar, left, right, middle, paleFrom) {
    const isOnPale = right - paleFrom > paleFrom - left;
    const [from, to] = isOnPale ? [paleFrom, right] : [left, paleFrom];
    const fits = Math.floor((to - from - 8) / 6.2);
    const text = barLabel(bar);
    if (fits < 5 || (bar.kind >= QUEUED && text.length > fits)) return;
    this.context.globalCompositeOperation = "source-over";
    this.context.globalAlpha = 1;
    this.context.fillStyle = isOnPale ? this.theme.ink : bar.shape ? "#0b1018" : this.theme.card;
    this.context.fillText(text.length > fits ? `${text.slice(0, fits - 1)}…` : text, from + 4, middle + 0.5, to - from - 8);
  }
}
