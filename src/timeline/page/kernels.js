// The table of kernels, and the occupancy curves of the one that is chosen.
const MOST_LISTED = 200;

const COLUMNS = [
  ["launches", (shape) => figure(shape.launches)],
  ["grid", (shape) => gridText(shape.grid)],
  ["threads", (shape) => figure(shape.kernel.threads)],
  ["registers", (shape) => shape.kernel.registers],
  ["shared memory", (shape) => sizeText(shape.kernel.shared)],
  ["blocks per SM", (shape) => shape.kernel.blocksPerSm],
  ["limited by", (shape) => limitsText(shape.kernel)],
  ["waves", (shape) => d3.format(",.2~f")(shape.blocks / shape.kernel.blocksPerSm / run.gpu.sms)],
];
const ESTIMATE_COLUMNS = [
  ["estimated time", (shape) => shape.estimate && estimateText(shape.estimate)],
  ["bound by", (shape) => shape.estimate?.bound],
];

const CURVES = [
  { key: "threads", caption: "threads per block", text: figure, step: 128, line: d3.curveLinear },
  { key: "registers", caption: "registers per thread", text: figure, step: 32, line: d3.curveStepAfter },
  { key: "shared", caption: "shared memory per block", text: sizeText, step: 4096, line: d3.curveStepAfter },
];

function showKernels(process) {
  const shapes = [...process.shapes].sort((one, other) => other.time - one.time).slice(0, MOST_LISTED);
  d3.select("#kernels").attr("hidden", shapes.length > 0 ? null : "");
  if (shapes.length === 0) return;
  d3.select("#kernels h2").text(shapes.length < process.shapes.length ? `The ${MOST_LISTED} longest kinds of launch` : "Kernels");
  const columns = shapes.some((shape) => shape.estimate) ? [...COLUMNS, ...ESTIMATE_COLUMNS] : COLUMNS;
  d3.select("thead").text("").append("tr").selectAll("th").data([["kernel"], ...columns]).join("th").text(([name]) => name);
  const rows = d3.select("tbody").text("").selectAll("tr").data(shapes).join("tr").attr("tabindex", 0);
  appendKernelName(rows.append("td"), (shape) => shape.kernel);
  for (const [, text] of columns) rows.append("td").text(text);
  const choose = (shape) => {
    rows.classed("chosen", (other) => other === shape);
    showCurves(shape.kernel);
    showEstimates(shape);
  };
  rows.on("click focus", choose);
  choose(shapes[0]);

  const kernels = [...new Map(shapes.map((shape) => [shape.kernel.name, shape.kernel])).values()];
  appendKernelName(d3.select("#legend").text("").selectAll("li").data(kernels.slice(0, PALETTE.length)).join("li"), (kernel) => kernel);
}

function showEstimates({ kernel, estimate }) {
  const section = d3.select("#estimates").attr("hidden", estimate ? null : "");
  if (!estimate) return;
  const longest = d3.max(estimate.whatIf, ({ time }) => time);
  const rows = section.select("ol").text("").selectAll("li").data(estimate.whatIf).join("li");
  rows.classed("chosen", ({ blocksPerSm }) => blocksPerSm === kernel.blocksPerSm);
  rows.append("span").text(({ blocksPerSm }) => `${counted(blocksPerSm, "block")} per SM`);
  rows.append("div").style("width", ({ time }) => `${(100 * time) / longest}%`).style("background", kernel.colour);
  rows.append("span").text(({ time }) => timeText(time, 3));
  rows.append("span").attr("class", "quiet").text(({ needs }) => needs && `needs ${needs}`);
  section.select("ul").selectAll("li").data(estimate.advice).join("li").text(String);
}

function showCurves(kernel) {
  d3.select("#curves-title").text(`Occupancy of ${kernel.name}`);
  const figures = d3.select("#curves").text(kernel.curves ? "" : "The run has too many kernels: ask gridlock occupancy.");
  for (const curve of kernel.curves ? CURVES : []) drawCurve(figures.append("figure"), kernel, curve);
}

function drawCurve(parent, kernel, { key, caption, text, step, line }) {
  const points = kernel.curves[key];
  const own = [kernel[key], kernel.blocksPerSm];
  const warps = ([value, blocks]) => blocks * Math.ceil((key === "threads" ? value : kernel.threads) / 32);
  const most = points.at(-1)[0];
  const x = d3.scaleLinear([0, most], [42, 420]);
  const y = d3.scaleLinear([0, 1], [156, 10]);
  const height = (point) => y(warps(point) / run.gpu.holds.warps);
  while (most / step > 8) step *= 2;

  const svg = parent.append("svg").attr("viewBox", "0 0 440 180");
  parent.append("figcaption").attr("class", "quiet").text(caption);
  svg.append("g").attr("transform", "translate(42,0)").call(d3.axisLeft(y).tickValues(d3.range(0, 1.1, 0.25)).tickFormat(d3.format(".0%")).tickSize(-378));
  svg.append("g").attr("transform", "translate(0,156)").call(d3.axisBottom(x).tickValues(d3.range(0, most + 1, step)).tickFormat(text));
  const area = d3.area().curve(line).x(([value]) => x(value)).y0(y(0)).y1(height);
  svg.append("path").attr("d", area(points)).attr("fill", kernel.colour).attr("opacity", 0.15);
  svg.append("path").attr("d", area.lineY1()(points)).attr("fill", "none").attr("stroke", kernel.colour).attr("stroke-width", 2);
  svg.append("circle").attr("cx", x(own[0])).attr("cy", height(own)).attr("r", 5).attr("fill", kernel.colour).style("stroke", "var(--ink)");
  svg.on("mouseleave", () => showTip(null)).on("mousemove", () => {
    const index = Math.max(0, d3.bisector(([value]) => value).right(points, x.invert(d3.mouse(svg.node())[0])) - 1);
    const [value, blocks] = points[index];
    const last = points.slice(index).find((point) => point[1] !== blocks)?.[0] - 1 || most;
    showTip([`${key === "threads" ? text(value) : `up to ${text(last)}`} ${caption}`,
      `${counted(blocks, "block")} per SM: ${warps(points[index])} of ${run.gpu.holds.warps} warps`]);
  });
}
