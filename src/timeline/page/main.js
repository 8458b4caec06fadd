let chart = null;

function showHeader() {
  const failed = run.outcome === "pass" && run.programExit > 0;
  const programs = [...new Set(run.processes.map((process) => process.program))];
  const subject = `${programs.length === 1 ? programs[0] : counted(programs.length, "program")} on ${run.gpu.name}`;
  const headline = run.outcome !== "pass" && run.findings.length > 0 ? run.findings[0].message : null;
  document.title = `${subject}: gridlock timeline`;
  d3.select("#outcome").classed(run.outcome, !failed).text(failed ? `exit status ${run.programExit}` : run.outcome);
  d3.select("#headline").text(headline ?? (views.length > 0 ? subject : "The program gave the GPU no work"));
  const launches = d3.sum(run.processes, (process) => process.launches);
  d3.select("#subtitle").text(`${run.gpu.name}, ${counted(run.gpu.sms, "SM")} · ${figure(launches)} launch${launches === 1 ? "" : "es"}`);
}

function showView(view) {
  openView(view);
  const omissions = omissionsNote(view);
  d3.select("#merged").attr("hidden", omissions ? null : "").text(omissions);
  d3.select("#axis-note").text(axisNote(view.process));
  d3.select("#legend").text("");
  showKernels(view.process);
  showWaits(view.process);
  showFindings(view.process);
  chart = new Chart(view, (sm, time) => showSm(view, sm, time));
}

function offerViews() {
  const name = ({ process, device, isAlone }) =>
    `${process.program} (${process.id})${isAlone && device === 0 ? "" : `, GPU ${device}`}${process.hung ? ", hung" : ""}`;
  const isStuck = ({ process, device }) =>
    process.waits.nodes[0]?.rows.some((row) => process.rows[row][1] === device);
  const first = Math.max(0, views.findIndex(isStuck));
  const select = d3.select("#view").attr("hidden", views.length > 1 ? null : "");
  select.selectAll("option").data(views).join("option").text(name);
  select.property("selectedIndex", first).on("change", () => showView(views[select.property("selectedIndex")]));
  showView(views[first]);
}

function setDark(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  chart?.draw();
}

const KEYS = {
  w: () => chart.zoomBy(2), "+": () => chart.zoomBy(2), "=": () => chart.zoomBy(2),
  s: () => chart.zoomBy(0.5), "-": () => chart.zoomBy(0.5),
  a: () => chart.panBy(-0.2), d: () => chart.panBy(0.2), 0: () => chart.fit(),
  t: () => setDark(),
  arrowleft: () => chart.moveInTime(-1), arrowright: () => chart.moveInTime(1),
  arrowup: () => chart.moveBySms(-1), arrowdown: () => chart.moveBySms(1),
};

function onKey(event) {
  const key = event.key.toLowerCase();
  // Elsewhere the arrows scroll the page.
  const isForPage = event.target.tagName === "SELECT" || (key.startsWith("arrow") && event.target.id !== "chart");
  if (!KEYS[key] || isForPage || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[key]();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
setDark(prefersDark.matches);
d3.select("#theme").on("click", KEYS.t);
showHeader();
if (views.length === 0) {
  d3.selectAll("#timeline, #sm, #kernels").attr("hidden", "");
  showFindings();
} else {
  offerViews();
  for (const [id, key] of [["zoom-in", "w"], ["zoom-out", "s"], ["zoom-fit", "0"]]) d3.select(`#${id}`).on("click", KEYS[key]);
  addEventListener("keydown", onKey);
  addEventListener("resize", () => {
    chart.fit();
    showWaits(chart.view.process);
  });
}
