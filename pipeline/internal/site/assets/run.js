function runPage() {
  const run = project.run;
  if (!run) return el('article', {}, el('h1', {}, 'Last run'), prose(`No run on ${project.target} is on record. Build, and then write the docs again.`));
  const critical = new Set(run.critical), end = step => step.offset_ns + step.duration_ns;
  const ran = run.steps.filter(step => step.started).sort((a, b) => a.offset_ns - b.offset_ns);
  const path = ran.filter(step => critical.has(step.node)), troubled = run.steps.filter(step => step.status !== 'pass');
  const length = ran.reduce((most, step) => Math.max(most, end(step)), run.duration_ns) || 1;
  const total = steps => duration(steps.reduce((sum, step) => sum + step.duration_ns, 0));
  const percent = nanoseconds => `${100 * nanoseconds / length}%`;

  const bar = step => el('a', {
    class: `span ${step.status}${critical.has(step.node) ? ' critical' : ''}`, tabindex: -1, 'aria-hidden': true,
    href: nodes.has(step.node) && pageOf(nodes.get(step.node)), title: `${step.node ?? 'preparing'}: ${duration(step.duration_ns)}`,
    style: {left: percent(step.offset_ns), width: percent(step.duration_ns)},
  });
  const row = (label, steps) => el('div', {class: 'row'}, el('span', {class: 'name'}, label), el('span', {class: 'track'}, steps.map(bar)), quiet(total(steps)));
  const chart = rows => el('div', {class: 'timeline'},
    el('div', {class: 'row axis'}, el('span', {}), el('span', {class: 'track'}, [0, 1, 2, 3].map(i => el('span', {}, i ? duration(length * i / 4) : '0'))), quiet('took')),
    rows);
  const each = steps => chart(steps.map(step => row(link(step.node) ?? quiet('connecting and preparing'), [step])));
  const preparing = ran.slice(0, 1).map(first => ({status: 'pass', offset_ns: 0, duration_ns: first.offset_ns}));

  const lanes = [];
  for (const step of ran) (lanes.find(lane => end(lane.at(-1)) <= step.offset_ns) ?? lanes[lanes.push([]) - 1]).push(step);
  const figure = (value, label, tone = '') => el('div', {class: tone}, el('strong', {}, `${value}`), quiet(label));
  const counted = (status, label) => figure(run.counts[status].toLocaleString('en'), label, run.counts[status] ? status : '');

  return el('article', {}, el('h1', {}, 'Last run'),
    el('p', {class: 'lead'}, code(run.command), ` on ${project.target} at ${utc(run.started)}, with ${plural(run.threads, 'thread')}`),
    el('div', {class: 'figures'}, figure(duration(run.duration_ns), 'in all'), figure(total(path), 'critical path'),
      counted('pass', 'passed'), counted('warn', 'warned'), counted('error', 'failed'), counted('skip', 'skipped')),
    troubled.length > 0 && section('Did not pass cleanly', facts(...['error', 'warn', 'skip'].map(status => [
      badge(status, status), separated(troubled.filter(step => step.status === status).map(step => link(step.node)))]))),
    ran.length > crowd && section('Threads', chart(lanes.map((lane, i) => row(`Thread ${i + 1}`, lane)))),
    section(['Critical path', quiet('the slowest chain of dependencies, which more threads cannot shorten')], each(path)),
    section(['Timeline', quiet('the critical path is in gold')], each([...preparing, ...ran])));
}
