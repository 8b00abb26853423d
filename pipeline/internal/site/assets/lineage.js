let depth = Infinity;

function lineagePage(focus) {
  if (!nodes.size) return el('article', {}, el('h1', {}, project.project), prose('The project has no enabled models.'));
  const stage = el('div', {class: 'stage'}), count = quiet();
  function draw() {
    const shown = focus ? lineage(focus, depth) : new Set(project.nodes);
    stage.replaceChildren(graph(shown, {focus, href: node => node === focus ? pageOf(node) : lineageOf(node)}));
    count.textContent = focus ? `${shown.size.toLocaleString('en')} of ${plural(nodes.size, 'node')}` : census();
  }
  draw();
  const reach = el('label', {}, 'Reach ', el('select', {
    onchange(event) {
      depth = +event.target.value;
      draw();
    },
  }, [1, 2, 3, Infinity].map(steps => el('option', {value: steps, selected: steps === depth}, steps === Infinity ? 'all' : plural(steps, 'step')))));
  return el('div', {class: 'lineage'},
    el('div', {class: 'bar'}, el('h1', {}, focus ? focus.name : 'Lineage'), count,
      el('span', {class: 'tools'}, focus
        ? [reach, el('a', {class: 'button', href: '#/lineage'}, 'Whole graph'), el('a', {class: 'button main', href: pageOf(focus)}, 'Open page')]
        : quiet(`${nodes.size > crowd ? 'Scroll to zoom in on names. ' : ''}Click a node to focus on it.`))),
    stage,
    el('div', {class: 'legend'},
      [['source', 'source'], ['view', 'view'], ['stored', 'stored rows'], ['ephemeral', 'ephemeral'], ['metric', 'metric'], ['exposure', 'exposure']]
        .filter(([tone]) => project.nodes.some(node => toneOf(node) === tone))
        .map(([tone, text]) => el('span', {}, el('i', {class: `dot ${tone}`}), text)),
      el('span', {class: 'made'}, `Written ${utc(project.made)} for ${project.target} on ${project.engine}`)));
}

function census() {
  return ['source', 'model', 'metric', 'exposure']
    .map(kind => [project.nodes.filter(node => node.kind === kind).length, kind])
    .filter(([count]) => count).map(([count, kind]) => plural(count, kind)).join(' · ');
}
