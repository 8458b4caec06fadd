// The run, as page_data.cpp wrote it. Its texts are the user's, so they reach the page only through `.text()`.
const run = JSON.parse(document.getElementById("data").textContent);

const BAR_FIELDS = ["row", "lane", "start", "length", "waiting", "kind", "state", "subject", "launch", "value", "merged"];
const [HOST, STREAM, QUEUE, SM] = [0, 1, 2, 3];
const [CALL, WORK, LAUNCH, QUEUED, BLOCK] = [0, 1, 2, 3, 4];
const [DONE, UNFINISHED, HELD] = [0, 1, 2];

// Neighbours stay apart for most colour-blind readers, and red is left for waits.
const PALETTE = ["#3b82d6", "#ee9a2b", "#2aa889", "#a56fd8", "#d9709f", "#9aa832", "#49b6dc", "#b0794d"];

for (const kernel of run.kernels) {
  kernel.colour = PALETTE[kernel.name % PALETTE.length];
  kernel.name = run.names[kernel.name];
}

// Turns a process's lists of figures into objects, when it is first shown.
function unpack(process) {
  if (process.bars === null) return;
  process.calls = process.calls.map(([name, place]) => ({ name, place }));
  process.shapes = process.shapes.map(([kernel, x, y, z, estimate]) => ({
    kernel: run.kernels[kernel], grid: [x, y, z], blocks: x * y * z, estimate, launches: 0, time: 0,
  }));
  process.rows = process.rows.map(([kind, device, number, name, lanes]) => ({
    kind, device, number, name, lanes: d3.range(lanes).map(() => []),
  }));
  for (let at = 0; at < process.bars.length; ) {
    const bar = {};
    for (const field of BAR_FIELDS) bar[field] = process.bars[at++];
    bar.end = bar.start + bar.length;
    bar.row = process.rows[bar.row];
    bar.call = bar.kind <= WORK ? process.calls[bar.subject] : null;
    bar.shape = bar.call ? null : process.shapes[bar.subject];
    bar.row.lanes[bar.lane].push(bar);
    if (bar.kind !== LAUNCH || bar.state === HELD) continue;
    bar.shape.launches += bar.merged;
    bar.shape.time += bar.length;
  }
  process.bars = null;
}

// The page shows one device of one process at a time.
const views = run.processes.flatMap((process) => {
  const devices = process.rows.filter(([kind]) => kind === QUEUE).map(([, device]) => device);
  return devices.sort(d3.ascending).map((device) => ({ process, device, isAlone: devices.length === 1 }));
});

function openView(view) {
  unpack(view.process);
  view.rows = view.process.rows.filter((row) => row.kind === HOST || row.device === view.device);
  view.rows.sort((one, other) => one.kind - other.kind || one.number - other.number);
  view.sms = view.rows.filter((row) => row.kind === SM);
  view.queue = view.rows.find((row) => row.kind === QUEUE);
}

const firstEndingAfter = d3.bisector((bar) => bar.end).right;

function barAt(lane, time) {
  const bar = lane[firstEndingAfter(lane, time)];
  return bar && bar.start <= time ? bar : undefined;
}

const barsAt = (row, time) => row.lanes.map((lane) => barAt(lane, time)).filter(Boolean);
