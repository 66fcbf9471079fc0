// The findings panel, the source panel, and pointer and keyboard input.
let shownFile = null;

function showRange(begin, end) {
  const margin = Math.max(run.end / 60, 1.5);
  const length = clamp(end - begin, Math.min(12, run.end), run.end + 2 * margin);
  view.begin = clamp((begin + end - length) / 2, -margin, run.end + margin - length);
  view.end = view.begin + length;
  draw();
}
const showAll = () => showRange(-run.end, 2 * run.end);
const zoom = (tick, factor) =>
    showRange(tick - (tick - view.begin) * factor, tick + (view.end - tick) * factor);
const pan = (pixels) => showRange(xToTick(pixels), xToTick(viewport.width + pixels));

function showFile(index) {
  shownFile = index;
  const getLineNumbers = (locations) =>
      new Set(locations.filter((location) => location?.[0] === index).map((location) => location[1]));
  const executed = getLineNumbers(run.locations);
  const sites = getLineNumbers(run.findings[view.finding]?.sites.map((site) => site.location) ?? []);
  const lines = run.files[index].lines;
  $('source').replaceChildren(...lines.map(([number, text], i) => {
    const line = createHtml('div', {'data-line': number}, text);
    line.classList.toggle('executed', executed.has(number));
    line.classList.toggle('site', sites.has(number));
    line.classList.toggle('filtered', Boolean(isSameLocation(view.line, [index, number])));
    line.classList.toggle('after-gap', i > 0 && lines[i - 1][0] + 1 < number);
    line.onclick = () => {
      view.line =
          executed.has(number) && !isSameLocation(view.line, [index, number]) ? [index, number] : null;
      showFile(index);
      draw();
    };
    return line;
  }));
  $('files').replaceChildren(...run.files.flatMap((file, i) => {
    if (file.isRuntime && i !== index) return [];
    const button = createHtml('button', {class: i === index ? 'selected' : ''}, file.name);
    button.onclick = () => showFile(i);
    return [button];
  }));
}

/** Highlights a source line. With `scrollIntoView`, also opens its file and scrolls to it. */
function highlightLine(location, scrollIntoView) {
  $('source').querySelector('.hovered')?.classList.remove('hovered');
  if (location && scrollIntoView) showFile(location[0]);
  if (!location || location[0] !== shownFile) return;
  const line = $('source').querySelector(`[data-line="${location[1]}"]`);
  if (scrollIntoView)
    $('source').scrollTop += line ? line.getBoundingClientRect().top -
            $('source').getBoundingClientRect().top - $('source').clientHeight / 2 :
                                    0;
  if (!line?.classList.contains('site')) line?.classList.add('hovered');
}

function showSites(sites) {
  if (sites.length === 0) return showAll();
  const rows = sites.map((site) => run.rows[site.row]);
  const [top, last] = [Math.min(...rows.map((row) => row.top)), rows.at(-1)];
  $('scroller').scrollTop = Math.max(
      (top + last.top + last.height - viewport.height) / 2, last.top + 3 * last.height - viewport.height);
  const ticks = sites.map((site) => site.tick);
  const [first, latest] = [Math.min(...ticks), Math.max(...ticks)];
  // About 40 ticks for each lane show the events that precede a site.
  const margin = Math.max((latest - first) / 2, 40 * Math.max(last.lanes, 1), run.rows.length * 8);
  showRange(first - margin, latest + margin);
  highlightLine(sites.findLast((site) => site.location)?.location, true);
}

function selectFinding(index) {
  view.finding = index;
  [...$('findings').children].forEach((card, i) => card.classList.toggle('selected', i === index));
  renderRowNames();
  showSites(run.findings[index].sites);
}

function createStackFrame({name, text, location}) {
  const row = createHtml(
      'div', {class: location ? 'frame' : 'frame library', title: `${name} ${text}`},
      createHtml('span', {}, name), createHtml('code', {}, text.split('/').pop()));
  row.onclick = (event) => {
    event.stopPropagation();
    highlightLine(location, true);
  };
  return row;
}

function createFindingCard(finding, index) {
  const sites = finding.sites.flatMap((site) => {
    const description = site.actor ? `${site.action} by ${site.actor}` : site.action;
    const line = createHtml(
        'div', {class: 'site'}, createHtml('span', {}, description), createHtml('code', {}, formatLocation(site.location)));
    line.onclick = (event) => {
      event.stopPropagation();
      showSites([site]);
    };
    return [line, ...site.stack.map(createStackFrame)];
  });
  const notes = [
    ...finding.notes,
    ...(finding.count > 1 ? [`Seen ${formatInteger(finding.count)} times; this is the first.`] : [])
  ];
  const card = createHtml(
      'article', {}, createHtml('h2', {}, createHtml('b', {}, finding.kind), ` ${finding.subject}`), ...sites,
      ...notes.map((note) => createHtml('p', {}, note)));
  card.onclick = () => selectFinding(index);
  return card;
}

function renderRowNames() {
  const named = run.findings[view.finding]?.sites.map((site) => run.rows[site.row]) ?? [];
  $('names').replaceChildren(...bands.map((band) => {
    const name = band.title ?? band.name;
    const kind = named.includes(band) ? 'named' : band.title || !band.kernel ? 'kernel' : '';
    const line = createHtml('div', {class: kind, title: name}, name);
    if (band.samples) line.append(createHtml('small', {}, `peak ${band.peak}/${band.capacity}`));
    line.style.height = `${band.height}px`;
    return line;
  }));
}

/** The tooltip text and source location at a point of the viewport. */
function describePoint(x, y) {
  const band = bands.find(({top, height}) => y + viewport.scroll < top + height);
  const tick = xToTick(x);
  if (band?.samples && tick >= 0) {
    const [, count] = band.samples[lowerBound(band.samples, Math.floor(tick) + 1, ([at]) => at) - 1];
    return {
      text: [`${band.name} of ${band.kernel}: ${formatInteger(count)} of ${formatInteger(band.capacity)}`]
    };
  }
  if (!band?.marks) return null;
  const distance = ({tick: at, thread}) => {
    const lane = getLaneBounds(band, thread);
    return Math.hypot(tickToX(at + 0.5) - x, Math.max(lane.top - y, y - lane.top - lane.height, 0));
  };
  const near = band.marks.slice(
      lowerBound(band.marks, xToTick(x - 4) - 1), lowerBound(band.marks, xToTick(x + 4)));
  const mark = near.sort((a, b) => distance(a) - distance(b))[0];
  if (mark) {
    const actor = band.kernel ? `block ${mark.block} thread ${mark.thread}` : 'the host';
    return {text: [mark.label, `${actor}, tick ${formatInteger(mark.tick)}`], location: mark.location};
  }
  const wait = band.waits.find(({begin, end}) => begin <= tick && tick <= end);
  if (wait)
    return {
      text: [
        `${wait.polls ? 'polls' : 'waits at a barrier'} for ${formatInteger(wait.end - wait.begin)} ticks`
      ],
      location: wait.location
    };
  return summarized.some(([begin, end]) => begin <= tick && tick < end) ?
      {text: ['Individual events were omitted here.']} :
      null;
}

function showTooltip(event, description) {
  $('tooltip').hidden = !description;
  highlightLine(description?.location, false);
  if (!description) return;
  const source = description.location ? [`${formatLocation(description.location)}  ${getSourceText(description.location)}`] : [];
  $('tooltip').textContent = [...description.text, ...source].join('\n');
  $('tooltip').style.left = `${event.clientX + 14}px`;
  $('tooltip').style.top = `${Math.min(event.clientY + 14, innerHeight - $('tooltip').offsetHeight - 4)}px`;
}

function getViewportPosition(event) {
  const {left, top} = $('viewport').getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

function addEventListeners() {
  $('whole').onclick = showAll;
  $('scroller').onscroll = draw;
  $('viewport').onpointerleave = (event) => showTooltip(event, null);
  $('viewport').onpointermove = (event) => {
    showTooltip(event, event.buttons ? null : describePoint(...getViewportPosition(event)));
    if (!event.buttons) return;
    $('viewport').setPointerCapture(event.pointerId);
    $('scroller').scrollTop -= event.movementY;
    pan(-event.movementX);
  };
  $('viewport').onclick = (event) => highlightLine(describePoint(...getViewportPosition(event))?.location, true);
  $('viewport').addEventListener('wheel', (event) => {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
      pan(event.deltaX);
    else
      zoom(xToTick(getViewportPosition(event)[0]), Math.exp(event.deltaY / 300));
  }, {passive: false});

  const tickOnOverview = (event) => (getViewportPosition(event)[0] / viewport.width) * run.end;
  $('overview').onpointerdown = (down) => {
    const [from, half] = [tickOnOverview(down), (view.end - view.begin) / 2];
    showRange(from - half, from + half);
    $('overview').setPointerCapture(down.pointerId);
    $('overview').onpointermove = (move) => {
      if (!move.buttons || Math.abs(move.clientX - down.clientX) < 3) return;
      showRange(Math.min(from, tickOnOverview(move)), Math.max(from, tickOnOverview(move)));
    };
  };
  onkeydown = ({key, ctrlKey, metaKey}) => {
    if (ctrlKey || metaKey) return;
    if (key === 'w' || key === 's') zoom(xToTick(viewport.width / 2), key === 'w' ? 0.7 : 1 / 0.7);
    if (key === 'a' || key === 'd') pan((key === 'a' ? -1 : 1) * viewport.width / 8);
  };
  onresize = matchMedia('(prefers-color-scheme: dark)').onchange = () => {
    resizeViewport();
    draw();
  };
}

function resizeViewport() {
  viewport.height = $('scroller').clientHeight;
  $('viewport').style.height = `${viewport.height}px`;
  computeLayout(viewport.height);
  renderRowNames();
  viewport.width = $('viewport').clientWidth;
}

document.title = `${run.scenario} - ringsim`;
$('scenario').textContent = run.scenario;
$('verdict').textContent = $('verdict').className = run.verdict;
$('replay').textContent = run.replay;
$('omissions').textContent = run.omissions.join(' ');
$('legend').append(
    ...Object.entries(kLegend).map(
        ([name, text]) => createHtml('span', {}, createHtml('i', {style: `background: var(--${name})`}), text)),
    createHtml('span', {}, 'Scroll to zoom, drag to move, click a source line to highlight its events.'));
$('findings').append(...run.findings.map(createFindingCard));
if (run.files.length > 0) showFile(Math.max(run.files.findIndex((file) => !file.isRuntime), 0));
resizeViewport();
addEventListeners();
if (run.findings.length > 0)
  selectFinding(0);
else
  showAll();
