// The timeline: its layout, its axis and labels, and what the mouse and the keys do to it.
class Chart {
  static LABELS = 112;
  static AXIS = 22;

  constructor(view, onPick) {
    this.view = view;
    this.onPick = onPick;
    this.root = d3.select("#chart");
    this.svg = this.root.select("svg");
    this.mostLanes = Math.max(1, d3.max(view.sms, (row) => row.lanes.length));
    d3.select("#row-height").property("value", Math.floor(420 / view.sms.length)).on("input", () => this.drawSoon());
    this.zoom = d3.zoom().scaleExtent([1, Math.max(1, view.process.end / 100)]).on("zoom", () => this.drawSoon());
    this.root.call(this.zoom).call(this.zoom.transform, d3.zoomIdentity);
    this.root.on("mousemove", () => this.hover()).on("mouseleave", () => showTip(null)).on("click", () => this.click());
    this.pick(...this.mostTellingMoment());
  }

  // The end of a run that did not finish; else a moment at which an SM holds as many kernels and blocks as ever.
  mostTellingMoment() {
    const { process, sms } = this.view;
    const stuck = sms.find((row) => barsAt(row, process.end - 1).some((bar) => bar.state === UNFINISHED));
    if (stuck) return [stuck, process.end - 1000];
    const moments = sms.flatMap((row) => (row.lanes.at(-1) ?? []).slice(0, 4).map((bar) => [row, bar.start + bar.length / 2]));
    const interest = (blocks) => new Set(blocks.map(barName)).size * 1000 + blocks.length;
    return moments[d3.scan(moments.map((moment) => -interest(barsAt(...moment))))] ?? [sms[0], 0];
  }

  pick(sm, time) {
    this.sm = sm;
    this.time = Math.max(0, Math.min(time, this.view.process.end - 1));
    this.onPick(this.sm, this.time);
    this.draw();
  }

  // A band is a row's place on the screen. The chosen SM has a second one, enlarged.
  layOut() {
    const pitch = d3.select("#row-height").node().valueAsNumber;
    const gap = pitch > 4 || this.mostLanes === 1 ? 1 : 0;
    let top = Chart.AXIS + 4;
    const band = (row, height, below, lanes = Math.max(1, row.lanes.length)) => {
      top += height + below;
      return { row, top: top - height - below, height, lanes };
    };
    this.bands = this.view.rows.map((row) => {
      if (row.kind === SM) return band(row, pitch - gap, gap, this.mostLanes);
      const lanes = Math.max(1, Math.min(row.lanes.length, 4));
      return row.kind === QUEUE ? band(row, Math.max(34, 18 * lanes), 10) : band(row, 18 * lanes, 3);
    });
    top += 10;
    this.enlarged = band(this.sm, Math.min(Math.max(28, 18 * this.mostLanes), Math.max(112, 4 * this.mostLanes)), 2, this.mostLanes);
    this.width = this.root.style("height", `${top}px`).node().clientWidth;
    this.height = top;
    const range = [Chart.LABELS, this.width - (this.view.process.waits.arrows.length > 0 ? 96 : 20)];
    const extent = [[range[0], 0], [range[1], top]];
    this.zoom.extent(extent).translateExtent(extent);
    this.x = d3.zoomTransform(this.root.node()).rescaleX(d3.scaleLinear([0, this.view.process.end], range));
  }

  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.frame);
    this.layOut();
    const painter = new Painter(this.root.select("canvas").node(), this.width, this.height, this.x);
    for (const band of [...this.bands, this.enlarged]) painter.band(band);
    this.svg.selectAll("*").remove();
    const axis = d3.axisTop(this.x).ticks(this.width / 140).tickFormat((time) => (time === 0 ? "0" : timeText(time, 10)));
    this.svg.append("g").attr("transform", `translate(0,${Chart.AXIS})`).call(axis);
    this.drawLabels();
    this.drawCursor();
    this.drawWaits();
  }

  drawLabels() {
    const label = ({ top, height }, text) =>
      this.svg.append("text").attr("x", Chart.LABELS - 8).attr("y", top + height / 2).attr("dy", "0.35em")
        .attr("text-anchor", "end").text(text);
    for (const band of this.bands) {
      const isLabelled = band.row.kind !== SM || band.row.number % (band.height >= 11 ? 1 : 10) === 0;
      if (isLabelled) label(band, band.row.name);
    }
    label(this.enlarged, `${this.sm.name}, enlarged`).attr("class", "strong");
  }

  drawCursor() {
    const { top, height } = this.bands.find((band) => band.row === this.sm);
    const [left, right] = this.x.range();
    const x = this.x(this.time);
    const path = `M${left - 0.5} ${top - 0.5}H${right + 0.5}v${height + 1}H${left - 0.5}Z`;
    this.svg.append("path").attr("class", "cursor").attr("d", x < left || x > right ? path : `${path}M${x} ${Chart.AXIS}V${this.height}`);
  }

  drawWaits() {
    const { nodes, arrows } = this.view.process.waits;
    const middles = nodes.map((node) => {
      const rows = new Set(node.rows.map((row) => this.view.process.rows[row]));
      const bands = this.bands.filter((band) => rows.has(band.row));
      const band = bands[bands.length >> 1];
      return band && band.top + band.height / 2;
    });
    const shown = arrows.filter(({ from, to }) => middles[from] && middles[to] && Math.abs(middles[from] - middles[to]) > 20);
    drawArrows(this.svg, shown, middles, this.x.range()[1] + 3, 80);
  }

  underMouse() {
    const [x, y] = d3.mouse(this.root.node());
    const band = [...this.bands, this.enlarged].find(({ top, height }) => y >= top && y < top + height + 1);
    const [left, right] = this.x.range();
    const time = this.x.invert(Math.max(left, Math.min(x, right)));
    const lane = band?.row.lanes[Math.floor(Math.min((y - band.top) / band.height, 0.999) * band.lanes)];
    return { row: band?.row, time, bar: lane && x >= left && x <= right && barAt(lane, time) };
  }

  hover() {
    const { bar } = this.underMouse();
    showTip(bar && [barName(bar), barDetail(bar), barTiming(bar)]);
  }

  click() {
    const { row, time } = this.underMouse();
    this.root.node().focus({ preventScroll: true });
    this.pick(row?.kind === SM ? row : this.sm, time);
  }

  moveBySms(step) {
    this.pick(this.view.sms[this.sm.number + step] ?? this.sm, this.time);
  }

  // To the next or the previous moment at which a block comes to the chosen SM or leaves it.
  moveInTime(direction) {
    const changes = this.sm.lanes.flat().flatMap((bar) => [bar.start, bar.end]);
    const ahead = changes.filter((time) => (time - this.time) * direction > 0);
    const time = (direction > 0 ? d3.min(ahead) : d3.max(ahead)) ?? this.time;
    const [from, to] = this.x.domain();
    if (time < from || time > to) this.panBy((time - (from + to) / 2) / (to - from));
    this.pick(this.sm, time);
  }

  zoomBy(factor) {
    const [left, right] = this.x.range();
    this.root.call(this.zoom.scaleBy, factor, [Math.max(left, Math.min(this.x(this.time), right)), 0]);
  }

  panBy(screens) {
    const [left, right] = this.x.range();
    this.root.call(this.zoom.translateBy, (screens * (left - right)) / d3.zoomTransform(this.root.node()).k, 0);
  }

  fit() {
    this.root.call(this.zoom.transform, d3.zoomIdentity);
  }
}
