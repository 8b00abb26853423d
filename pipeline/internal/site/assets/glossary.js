const additivities = {
  additive: ['additive', 'groups add up to the whole'],
  semi_additive: ['semi-additive', 'adds up over everything but time'],
  non_additive: ['not additive', 'computed anew for each grouping'],
};
const verified = entry => entry.verified ? badge('verified', 'pass') : badge('unverified');

function metricFacts(entry) {
  const [name, meaning] = additivities[entry.additivity], by = entry.dimensions ?? [];
  return [
    ['Type', words(entry.type)],
    ['Formula', code(entry.formula)],
    ['Made of', separated((entry.uses ?? []).map(used => link(`metric:${used}`)))],
    ['Expression', code(entry.expression)],
    ['Additivity', [name, quiet(` ${meaning}`)]],
    ['Source', separated(entry.sources.map(source => [link(source.model), source.one_row_per && quiet(` one row per ${source.one_row_per}`)]))],
    ['Dimensions', separated(by.map(dimension => el('a', {href: dimensionPage(dimension)}, dimension)))],
    ['Command', code(`metric ${entry.name}${by.length ? ` -by ${by[0]}` : ''}`)],
  ];
}

function componentsSection(entry) {
  return section('Components', table(['Aggregate', 'Of', 'Additivity'], entry.components.map(part => [
    code(part.expression), [link(part.model), part.at && quiet(` at ${part.at}`)], additivities[part.additivity][0],
  ])));
}

function glossaryPage(chosen) {
  const {metrics: entries, dimensions} = project.glossary;
  const named = (name, entry) => [name, entry.label.toLowerCase() !== words(entry.name) && el('div', {class: 'quiet'}, entry.label)];
  return el('article', {}, el('h1', {}, 'Glossary'),
    entries.length + dimensions.length === 0 && prose('The project declares no metrics or dimensions.'),
    entries.length > 0 && section(['Metrics', quiet(`${entries.length}`)], table(['Metric', 'Definition', 'Additivity', 'Status'], entries.map(entry => [
      named(link(`metric:${entry.name}`), entry),
      [prose(entry.description), quiet(code(entry.formula ?? entry.expression))],
      el('span', {class: 'whole'}, additivities[entry.additivity][0]), verified(entry),
    ]))),
    dimensions.length > 0 && section(['Dimensions', quiet(`${dimensions.length}`)], table(['Dimension', 'Definition', 'Type', 'Status'], dimensions.map(entry => [
      named(el('a', {href: dimensionPage(entry.name), 'aria-current': entry.name === chosen}, entry.name), entry),
      [prose(entry.description), quiet(separated(entry.columns.map(code)), entry.via && [' via ', separated(entry.via.map(code))])],
      quiet(code(entry.type)), verified(entry),
    ]))));
}
