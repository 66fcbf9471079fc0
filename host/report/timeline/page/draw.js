// Draws the view: events on a canvas, and all other shapes in an SVG overlay.
const kLegend = {
  read: 'read',
  write: 'write',
  load: 'atomic load',
  store: 'atomic write',
  fence: 'fence',
  warp: 'warp operation',
  barrier: 'barrier',
  poll: 'polling',
  message: 'message',
  activity: 'summarized',
  loop: 'ringsim\'s own code',
};
let colors = {};

function clearCanvas(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '11px system-ui, sans-serif';
  context.textBaseline = 'middle';
  return context;
}

function fillRectangle(context, color, alpha, x, y, width, height) {
  context.fillStyle = colors[color];
  context.globalAlpha = alpha;
  context.fillRect(x, y, width, height);
}

function fillInterval(context, color, alpha, begin, end, y, height) {
  const [left, right] = [Math.max(tickToX(begin), -1), Math.min(tickToX(end), viewport.width)];
  if (right > left) fillRectangle(context, color, alpha, left, y, right - left, height);
  return [left, right];
}

/** The intervals of the run whose individual events were omitted. */
const summarized = run.detailed.slice(1).map(([begin], i) => [run.detailed[i][1] + 1, begin]);

function drawRow(context, row) {
  const [y, height] = [row.top - viewport.scroll + 1, row.height - 2];
  if (row.begin > 0) fillInterval(context, 'lifetime', 1, row.begin, row.end, y, height);
  for (const {begin, end, polls} of row.waits) {
    if (end < view.begin || begin > view.end) continue;
    const [left, right] = fillInterval(context, polls ? 'poll' : 'barrier', 0.14, begin + 1, end, y, height);
    if (right - left < 120) continue;
    Object.assign(context, {globalAlpha: 1, fillStyle: colors.muted});
    context.fillText(polls ? 'polls' : 'waits at barrier', left + 8, y + height / 2);
  }
  const bar = Math.min(height, 32);
  for (const [begin, end] of summarized) {
    const last = Math.min(end, view.end) / run.bucket;
    for (let i = Math.max(0, Math.floor(Math.max(begin, view.begin) / run.bucket)); i < last; ++i) {
      if (row.activity[i] === '0') continue;
      const [from, to] = [Math.max(begin, i * run.bucket), Math.min(end, (i + 1) * run.bucket)];
      fillInterval(context, 'activity', 0.2 + row.activity[i] / 14, from, to, y + (height - bar) / 2, bar);
    }
  }
  const tickWidth = tickToX(1) - tickToX(0);
  const width = Math.max(tickWidth > 5 ? tickWidth - 1 : tickWidth, 2);
  for (let i = lowerBound(row.marks, view.begin - 1); row.marks[i]?.tick <= view.end; ++i) {
    const {tick, thread, color, location} = row.marks[i];
    const lane = getLaneBounds(row, thread);
    const alpha = !view.line || isSameLocation(view.line, location) ? 1 : 0.12;
    fillRectangle(context, color, alpha, tickToX(tick), lane.top, width, lane.height);
  }
}

function createGaugeShape(gauge) {
  const floor = gauge.top - viewport.scroll + gauge.height - 2.5;
  const countToY = (count) => floor - (count / gauge.peak) * (gauge.height - 5);
  const first = Math.max(lowerBound(gauge.samples, view.begin, ([tick]) => tick) - 1, 0);
  let path = `M-2 ${floor}`;
  for (let i = first; gauge.samples[i]?.[0] <= view.end; ++i) {
    path += `H${Math.max(tickToX(gauge.samples[i][0]), -2)}V${countToY(gauge.samples[i][1])}`;
  }
  const right = Math.min(tickToX(run.end), viewport.width + 2);
  return createSvg('path', {class: 'gauge', d: `${path}H${right}V${floor}Z`});
}

/** An arrow that ends `gap` pixels before `to`, clipped far outside the viewport. */
function createArrowPath(from, to, gap, head) {
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const translate =
      ([x, y], by, turn = 0) => [x + by * Math.cos(angle + turn), y + by * Math.sin(angle + turn)];
  const [start, tip] = [translate(from, gap), translate(to, -gap)];
  const near = ([x, y]) => {
    const clampedX = clamp(x, -1e4, 1e4);
    return [clampedX, y + (clampedX - x) * Math.tan(angle)];
  };
  return `M${near(start)}L${near(tip)}M${translate(tip, -head, 0.45)}L${tip}L${
      translate(tip, -head, -0.45)}`;
}

/** Keeps the first item for each key. */
function deduplicate(items, getKey) {
  const seen = new Set();
  return items.filter((item) => !seen.has(getKey(item)) && seen.add(getKey(item)));
}

function createBarrierShapes() {
  const shown = run.barriers.filter(([tick]) => tick >= view.begin && tick <= view.end);
  return deduplicate(shown, ([tick, row]) => `${row} ${tickToX(tick) >> 2}`).map(([
                                                                           tick, first, last, line
                                                                         ]) => {
    const [top, bottom] = [run.rows[first].top, run.rows[last].top + run.rows[last].height];
    return createSvg(
        'path',
        {class: 'barrier', d: `M${tickToX(tick + 0.5)} ${top - viewport.scroll + 1}v${bottom - top - 2}`},
        createSvg('title', {}, `The barrier at ${formatLocation(run.locations[line])} is released`));
  });
}

function createMessageShapes() {
  const isNear = ({tick}) => tick >= view.begin && tick <= view.end;
  const shown = run.messages.filter(
      ({from, to}) => isNear(to) || (isNear(from) && tickToX(to.tick) < 2 * viewport.width));
  return deduplicate(
             shown,
             ({from, to}) => `${from.row} ${to.row} ${tickToX(to.tick) >> (shown.length > 60 ? 6 : 3)}`)
      .map(
          (message) =>
              createSvg('path', {
                class: message.isK2k ? 'message k2k' : 'message',
                d: createArrowPath(getCenter(message.from), getCenter(message.to), 1, 6)
              },
                  createSvg('title', {}, message.label)));
}

function createFindingShape(finding, index) {
  const isSelected = index === view.finding;
  const shape = createSvg('g', {class: isSelected ? 'finding selected' : 'finding'});
  const centers = finding.sites.map(getCenter);
  finding.sites.forEach((site, i) => {
    const [x, y] = centers[i];
    if (i > 0) shape.append(createSvg('path', {d: createArrowPath(centers[i - 1], centers[i], 8, 8)}));
    shape.append(createSvg('circle', {cx: x, cy: y, r: 8}));
    if (!isSelected || x < 0 || x > viewport.width) return;
    const other = centers[i > 0 ? i - 1 : 1] ?? [x, y];
    const isAbove =
        y > 26 && (y > viewport.height - 26 || y < other[1] || (y === other[1] && i === 0));
    const text = `${site.action || finding.kind} ${formatLocation(site.location).split('/').pop()}`;
    const half = 3.6 * text.length;
    shape.append(
        createSvg('text', {
          x: clamp(x, half, viewport.width - half),
          y: y + (isAbove ? -14 : 23),
          'text-anchor': 'middle'
        },
            text));
  });
  shape.addEventListener('pointerdown', () => isSelected || selectFinding(index));
  return shape;
}

function drawAxis() {
  const minStep = Math.max(((view.end - view.begin) * 110) / viewport.width, 1);
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= minStep);
  $('axis').replaceChildren();
  for (let tick = Math.max(Math.ceil(view.begin / step), 0) * step; tick <= view.end;
       tick += step) {
    $('axis').append(
        createSvg('path', {d: `M${tickToX(tick)} 6v14`}),
        createSvg('text', {x: tickToX(tick) + 4, y: 15}, formatInteger(tick)));
  }
  $('range').textContent =
      `${formatInteger(Math.min(view.end - view.begin, run.end))} of\n${formatInteger(run.end)} ticks`;
}

function drawOverview() {
  const context = clearCanvas($('overview'));
  const [scale, height] = [viewport.width / run.end, $('overview').clientHeight];
  fillRectangle(context, 'lifetime', 1, 0, 0, viewport.width, height);
  run.rows.forEach((row, index) => {
    const y = (index * (height - 4)) / run.rows.length + 2;
    for (const {0: activity, index: at} of row.activity.matchAll(/[1-9]+/g)) {
      fillRectangle(context, 'activity', 0.5, at * run.bucket * scale, y, activity.length * run.bucket * scale,
          Math.max((height - 4) / run.rows.length, 1));
    }
  });
  const [left, right] = [view.begin * scale, view.end * scale];
  fillRectangle(context, 'background', 0.6, 0, 0, Math.max(left, 0), height);
  fillRectangle(context, 'background', 0.6, right, 0, viewport.width, height);
  for (const {tick} of run.findings.flatMap((finding) => finding.sites)) {
    fillRectangle(context, 'finding', 1, Math.min((tick + 0.5) * scale, viewport.width - 1) - 1, 0, 2, height);
  }
  Object.assign(context, {globalAlpha: 1, strokeStyle: colors.foreground});
  const edge = clamp(left, 0, viewport.width - 5);
  context.strokeRect(edge + 0.5, 0.5, Math.max(Math.min(right, viewport.width) - edge - 1, 4), height - 1);
}

function draw() {
  const style = getComputedStyle(document.body);
  const names = [...Object.keys(kLegend), 'background', 'panel', 'foreground', 'muted', 'lifetime', 'finding'];
  colors = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  viewport.scroll = $('scroller').scrollTop;
  const context = clearCanvas($('plot'));
  const shown = bands.filter(isShown);
  for (const band of shown) {
    if (band.title) fillRectangle(context, 'panel', 1, 0, band.top - viewport.scroll, viewport.width, band.height);
    if (band.marks) drawRow(context, band);
  }
  const gauges = shown.filter((band) => band.samples).map(createGaugeShape);
  $('overlay').replaceChildren(
      ...gauges, ...createBarrierShapes(), ...createMessageShapes(), ...run.findings.map(createFindingShape));
  drawAxis();
  drawOverview();
}
