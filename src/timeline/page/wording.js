const figure = d3.format(",");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

function scaledText(value, base, units, digits) {
  let unit = 0;
  for (; unit < units.length - 1 && value >= base; unit++) value /= base;
  return `${Number(value.toPrecision(digits))} ${units[unit]}`;
}
const timeText = (nanoseconds, digits = 4) => scaledText(nanoseconds, 1000, ["ns", "µs", "ms", "s"], digits);
const sizeText = (bytes) => scaledText(bytes, 1024, ["B", "KiB", "MiB", "GiB"], 4);
const gridText = (grid) => grid.slice(0, grid[2] > 1 ? 3 : grid[1] > 1 ? 2 : 1).map(figure).join(" × ");

const RESOURCES = {
  shared: { name: "shared memory", text: sizeText },
  registers: { name: "registers", text: figure },
  warps: { name: "warp slots", text: figure },
  blocks: { name: "block slots", text: figure },
};
const limitsText = (kernel) => kernel.limitedBy.map((key) => RESOURCES[key]?.name ?? key).join(" and ");

const estimateText = ({ time, calibrated }) => `${timeText(time, 3)}${calibrated ? "" : " (uncalibrated)"}`;

function indexText(bar) {
  const [x, y, z] = bar.shape.grid;
  if (y * z === 1) return `${bar.value}`;
  const index = [bar.value % x, Math.floor(bar.value / x) % y, Math.floor(bar.value / x / y)];
  return `(${index.slice(0, z > 1 ? 3 : 2).join(", ")})`;
}

const barName = (bar) => (bar.call ? bar.call.name : bar.shape.kernel.name);

// What is written on a bar that has room for it.
function barLabel(bar) {
  if (bar.merged > 1) return `${figure(bar.merged)} merged`;
  if (bar.kind === QUEUED) return `${counted(bar.value, "block")} waiting for room`;
  if (bar.kind === BLOCK) return `block ${indexText(bar)}`;
  return bar.state === HELD ? `${barName(bar)}, queued` : barName(bar);
}

function barDetail(bar) {
  if (bar.merged > 1) return `${figure(bar.merged)} bars merged into one, in the colour of the longest`;
  if (bar.call) return `${bar.value > 0 ? `${sizeText(bar.value)}, ` : ""}called from ${bar.call.place}`;
  if (bar.kind === QUEUED) return `${figure(bar.value)} of its ${counted(bar.shape.blocks, "block")} wait for room on an SM`;
  if (bar.kind === BLOCK) return `block ${indexText(bar)} of launch ${bar.launch}, on ${bar.row.name}`;
  const { grid, kernel, estimate } = bar.shape;
  return `launch ${bar.launch}: ${gridText(grid)} blocks of ${counted(kernel.threads, "thread")}` +
    (estimate ? `; estimated at ${estimateText(estimate)}, bound by ${estimate.bound}` : "");
}

function barTiming(bar) {
  const start = timeText(bar.start, 6);
  if (bar.state === HELD) return `issued at ${start}, and never started`;
  if (bar.state === UNFINISHED) return `from ${start}, and never finished`;
  return `from ${start}, for ${timeText(bar.length)}${bar.waiting > 0 ? `; waiting for ${timeText(bar.waiting)} of it` : ""}`;
}

function axisNote(process) {
  const { launches, launchesAsRun: asRun } = process;
  const sentences = [
    "The axis is simulated GPU time, not time on the CPU or on a real GPU.",
    process.shapes.some((shape) => shape.estimate)
      ? "Like launches are scaled to the profile's estimate of their mean time on an idle GPU."
      : "A block's length follows the instructions in its loops, so trust proportions only; gridlock profile estimates times.",
    "Host code takes no time here.",
  ];
  if (asRun < launches) sentences.push("Blocks are placed by the GPU's rules, as if they had run side by side.");
  if (asRun > 0) {
    sentences.push(`${asRun < launches ? `In ${figure(asRun)} of the launches, blocks` : "Blocks"} are shown exactly where and in the ` +
      "order in which they came and went in this run. Pale: waiting. Hatched: never finished.");
  }
  return sentences.join(" ");
}

function omissionsNote(view) {
  const sentences = [];
  for (const [kind, noun] of [[SM, "blocks"], [QUEUE, "steps of the queue"], [STREAM, "operations"], [HOST, "host calls"]]) {
    const bars = view.rows.filter((row) => row.kind === kind).flatMap((row) => row.lanes.flat());
    const all = d3.sum(bars, (bar) => bar.merged);
    if (all > bars.length) sentences.push(`${figure(all)} ${noun} are merged into ${counted(bars.length, "bar")}.`);
  }
  if (sentences.length > 0) sentences.push("A merged bar joins neighbours in one slot, with the gaps between them; --trace keeps each one.");
  if (view.process.cutShort) sentences.push("The log was full, so only the start of this process is shown.");
  if (run.processesLeftOut > 0) sentences.push(`${figure(run.processesLeftOut)} more processes are left out; --trace has them.`);
  return sentences.join(" ");
}

function showTip(lines) {
  const tip = d3.select("#tip").attr("hidden", lines ? null : "");
  if (!lines) return;
  tip.selectAll("p").data(lines).join("p").text((line) => line);
  const { width, height } = tip.style("left", 0).node().getBoundingClientRect();
  tip.style("left", `${Math.max(0, Math.min(d3.event.clientX + 14, innerWidth - width - 20))}px`);
  tip.style("top", `${Math.min(d3.event.clientY + 14, innerHeight - height - 8)}px`);
}

// An item with a kernel's colour and its name, cut short if need be.
function appendKernelName(parent, kernelOf) {
  parent.classed("name", true).attr("title", (item) => kernelOf(item).name);
  parent.append("span").attr("class", "swatch").style("background", (item) => kernelOf(item).colour);
  parent.append("span").text((item) => kernelOf(item).name);
}
