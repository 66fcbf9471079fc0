// The data from html_format.cpp, the view state, and the layout.
const $ = (id) => document.getElementById(id);
const run = JSON.parse($('data').textContent);
const view = {
  begin: 0,
  end: run.end,
  finding: 0,
  line: null
};

/** Strings among the children become text, and never markup. */
function initializeNode(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const createHtml = (tag, attributes, ...children) =>
    initializeNode(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes, ...children) =>
    initializeNode(document.createElementNS($('axis').namespaceURI, tag), attributes, children);

const clamp = (value, min, max) => Math.max(min, Math.min(max, value));
const formatInteger = (number) => Math.round(number).toLocaleString('en');

// A location is [file, line], or null.
const isSameLocation = (a, b) => a && b && a[0] === b[0] && a[1] === b[1];
const formatLocation = (location) => (location ? `${run.files[location[0]].name}:${location[1]}` : '');
const getSourceText = (location) =>
    (location && run.files[location[0]].lines.find(([number]) => number === location[1])?.[1].trim()) || '';

for (const row of run.rows) Object.assign(row, {marks: [], waits: []});
for (const [tick, row, kind, block, thread, line, label] of run.marks) {
  const location = run.locations[line];
  const color = !location || run.files[location[0]].isRuntime ? 'loop' : kind;
  run.rows[row].marks.push({tick, color, block, thread, location, label: run.labels[label]});
}
for (const [begin, end, row, polls, line] of run.waits) {
  run.rows[row].waits.push({begin, end, polls, location: run.locations[line]});
}
for (const gauge of run.gauges) {
  gauge.peak = gauge.samples.reduce((peak, [, count]) => Math.max(peak, count), 0);
}

/** From top to bottom: the host, then each kernel's title, the rings that it used, and its rows. */
const bands = [...new Set(run.rows.map((row) => row.kernel))].flatMap(
    (kernel) =>
        [...(kernel ? [{title: kernel}] : []),
         ...run.gauges.filter((gauge) => gauge.kernel === kernel && gauge.peak > 0),
         ...run.rows.filter((row) => row.kernel === kernel),
]);

/** Divides `height` among the rows. Below the minimum row height, the view scrolls. */
function computeLayout(height) {
  const fixed = (band) =>
      (band.title       ? 22 :
           band.samples ? (bands.length < 16 ? 36 : 22) :
           band.kernel  ? 0 :
                          30);
  const freeHeight = height - bands.reduce((sum, band) => sum + fixed(band), 0);
  const rowHeight = clamp(Math.floor(freeHeight / (run.rows.length - 1)), 14, 132);
  let top = 0;
  for (const band of bands) {
    Object.assign(band, {top, height: fixed(band) || rowHeight});
    top += band.height;
  }
}

const viewport = {
  width: 1,
  height: 1,
  scroll: 0
};
const tickToX = (tick) => ((tick - view.begin) / (view.end - view.begin)) * viewport.width;
const xToTick = (x) => view.begin + (x / viewport.width) * (view.end - view.begin);
const isShown = (band) =>
    band.top + band.height > viewport.scroll && band.top < viewport.scroll + viewport.height;

/** Within a warp's row, lane 0 is at the top. */
function getLaneBounds(row, thread) {
  const lanes = row.lanes || 32;
  const height = clamp((row.height - 4) / lanes, 2, 18);
  const fraction = lanes > 1 ? (thread % 32) / (lanes - 1) : 0.5;
  return {top: row.top - viewport.scroll + 2 + fraction * (row.height - 4 - height), height};
}

function getCenter({tick, row, thread}) {
  const {top, height} = getLaneBounds(run.rows[row], thread);
  return [tickToX(tick + 0.5), top + height / 2];
}

/** The index of the first item whose tick is not before `tick`. */
function lowerBound(items, tick, getTick = (item) => item.tick) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (getTick(items[middle]) < tick)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
