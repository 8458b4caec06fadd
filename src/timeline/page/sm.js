// Who holds one SM's resources at one moment.
function showSm(view, sm, time) {
  const blocks = barsAt(sm, time);
  const panel = d3.select("#sm").text("");
  panel.append("h2").text(`${sm.name} at ${timeText(time, 6)}`);
  const free = {};
  for (const key of Object.keys(RESOURCES)) free[key] = appendMeter(panel, key, blocks);
  if (blocks.some((bar) => bar.merged > 1)) {
    panel.append("p").attr("class", "notice").text("These bars are merged, so the figures are approximate.");
  } else if (free.warps < 0 || free.registers < 0) {
    panel.append("p").attr("class", "notice").text("Some warps have exited, and given their slots and registers back.");
  }

  panel.append("h3").text(blocks.length === 0 ? "No block is resident" : `Held by ${counted(blocks.length, "resident block")}`);
  const launches = d3.nest().key((bar) => bar.launch).entries(blocks).map((group) => group.values);
  appendLaunches(panel, launches, (bars) => {
    const { takes } = bars[0].shape.kernel;
    const which = bars.some((bar) => bar.merged > 1)
      ? counted(bars.length, "block")
      : `Block${bars.length > 1 ? "s" : ""} ${bars.map(indexText).join(", ")}`;
    return `${which}${bars.length > 1 ? ". Each" : ""} holds ${sizeText(takes.shared)} of shared memory, ` +
      `${counted(takes.registers, "register")} and ${counted(takes.warps, "warp slot")}.`;
  });

  const queued = barsAt(view.queue, time);
  if (queued.length > 0) panel.append("h3").text("Waiting for room");
  appendLaunches(panel, queued.slice(0, 6).map((bar) => [bar]), ([bar]) =>
    `${counted(bar.value, "block")}. ${whyNotHere(bar.shape.kernel, free)}`);
  panel.append("p").attr("class", "quiet").style("margin-top", "16px").text(
    "A block keeps its shared memory until it ends, whether it runs, waits or never uses it. The figures include the " +
    "hardware's rounding, and what the driver reserves.");
}

// Returns how much is free.
function appendMeter(panel, key, blocks) {
  const { name, text } = RESOURCES[key];
  const holds = run.gpu.holds[key];
  const used = d3.sum(blocks, (bar) => bar.shape.kernel.takes[key]);
  const meter = panel.append("div").attr("class", "meter").attr("data-resource", key);
  meter.append("p").selectAll("span").data([name, `${text(used)} of ${text(holds)}`]).join("span").text(String);
  meter.append("div").selectAll("span").data(blocks).join("span")
    .style("width", (bar) => `${(100 * bar.shape.kernel.takes[key]) / Math.max(holds, used)}%`)
    .style("background", (bar) => bar.shape.kernel.colour)
    .on("mousemove", (bar) => showTip([barName(bar), `block ${indexText(bar)}: ${text(bar.shape.kernel.takes[key])}`]))
    .on("mouseleave", () => showTip(null));
  return holds - used;
}

function appendLaunches(panel, launches, describe) {
  const items = panel.append("ul").selectAll("li").data(launches).join("li");
  appendKernelName(items.append("p"), (bars) => bars[0].shape.kernel);
  items.append("p").attr("class", "quiet").text(describe);
}

function whyNotHere(kernel, free) {
  const lacks = Object.entries(RESOURCES)
    .filter(([key]) => kernel.takes[key] > free[key])
    .map(([key, { name, text }]) => `${name} (needs ${text(kernel.takes[key])}, ${text(Math.max(0, free[key]))} free)`);
  if (lacks.length > 0) return `The next one lacks ${lacks.join(" and ")} here.`;
  return "These totals would allow one, but another rule holds it back, such as an earlier kernel's turn, " +
    "the SM's shared-memory setting, or a cluster's need for several SMs.";
}
