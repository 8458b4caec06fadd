// Curved arrows between heights, beside the line `x`. The longest reach out by `reach`, to the left if it is negative.
function drawArrows(svg, arrows, middles, x, reach) {
  const id = reach > 0 ? "head-right" : "head-left";
  svg.append("marker").attr("id", id).attr("viewBox", "0 -4 8 8").attr("refX", 7).attr("orient", "auto")
    .attr("markerWidth", 6).attr("markerHeight", 6).append("path").attr("d", "M0 -4L8 0L0 4Z");
  const span = ({ from, to }) => Math.abs(middles[from] - middles[to]);
  const sorted = [...arrows].sort((one, other) => span(one) - span(other));
  sorted.forEach((arrow, rank) => {
    const [from, to] = [middles[arrow.from] + 7, middles[arrow.to] - 7];
    const out = x + (reach * (rank + 1)) / Math.max(sorted.length, 3);
    const group = svg.append("g").attr("class", "arrow");
    const corner = Math.min(12, Math.abs(to - from) / 2);
    const [across, down] = [Math.sign(reach) * corner, Math.sign(to - from) * corner];
    group.append("path").attr("marker-end", `url(#${id})`)
      .attr("d", `M${x} ${from}H${out - across}q${across} 0 ${across} ${down}V${to - down}q0 ${down} ${-across} ${down}H${x}`);
    group.append("text").attr("transform", `translate(${out},${(from + to) / 2}) rotate(-90)`).attr("dy", reach > 0 ? 12 : -5)
      .attr("text-anchor", "middle").text(`for ${arrow.text}`);
  });
}

// Some words beside the source that they are about.
function appendPlace(parent, tag, { title, text, source }) {
  const place = parent.append(tag).attr("class", "place");
  const words = place.append("div");
  if (title) words.append("h3").text(title);
  words.append("p").text(text);
  if (!source) return place;
  const excerpt = place.append("div").attr("class", "source");
  excerpt.append("p").attr("class", "quiet").text(`${source.file}:${source.line}`);
  excerpt.append("pre").selectAll("code").data(source.lines).join("code")
    .attr("data-line", (_, index) => source.first + index)
    .classed("here", (_, index) => source.first + index === source.line)
    .text(String);
  return place;
}

function showWaits({ waits, hung }) {
  const section = d3.select("#waits").attr("hidden", waits.nodes.length > 0 ? null : "");
  section.select("h2").text(hung ? "Who waits for what" : "Where everything stood");
  const list = section.select("ol").text("");
  const places = waits.nodes.map((node) => appendPlace(list, "li", node).node());
  const middles = places.map((place) => place.offsetTop + place.offsetHeight / 2);
  drawArrows(section.select("svg").text(""), waits.arrows, middles, 118, -96);
}

function showFindings(process) {
  const section = d3.select("#findings").text("").attr("hidden", run.findings.length > 0 ? null : "");
  const isInGraph = (label) => process?.waits.nodes.some((node) => label.text.endsWith(node.text));
  for (const finding of run.findings) {
    const article = section.append("article");
    article.append("h2").text(`${finding.cause}: ${finding.message}`);
    for (const label of finding.labels) if (!isInGraph(label)) appendPlace(article, "div", label);
    const facts = article.append("dl");
    for (const [name, text] of [...finding.facts, ...finding.help.map((help) => ["help", help]), ["replay", finding.replay]]) {
      if (text === "") continue;
      facts.append("dt").text(name);
      facts.append("dd").append(name === "replay" ? "code" : "span").text(text);
    }
  }
  if (run.findingsLeftOut > 0) section.append("p").attr("class", "notice").text(`--report has ${run.findingsLeftOut} more.`);
}
