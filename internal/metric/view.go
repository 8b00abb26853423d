package metric

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/dag"
)

// View is a Unity Catalog metric view: the metrics that read the same rows of one fact.
type View struct {
	Name dag.Name
	Fact *dag.Node
	// Source is a relation or a query. It holds the joins, and a semi-additive metric's choice of
	// rows, so that the view's figures are those of [Plan].
	Source, Comment      string
	Dimensions, Measures []ViewField
}

// ViewField is a dimension or a measure of a metric view.
type ViewField struct{ Name, Expr, Label, Comment string }

// Views returns the metric views of a project, and the metrics that fit in none as they aggregate
// different rows. The function relation writes a node as an item of FROM.
func Views(g *dag.Graph, relation func(*dag.Node) string) (views []View, left []*dag.Node) {
	var scans []*scan
	members := map[*scan][]*dag.Node{}
	for _, n := range All(g) {
		own := scansOf([]*dag.Node{n})
		if len(own) > 1 {
			left = append(left, n)
			continue
		}
		i := slices.IndexFunc(scans, func(s *scan) bool { return sameRows(s.measures[0], own[0].measures[0]) })
		if i < 0 {
			i, scans = len(scans), append(scans, own[0])
		}
		members[scans[i]] = append(members[scans[i]], n)
	}
	r := newResolver(g, nil)
	for _, s := range scans {
		view := r.view(scansOf(members[s])[0], members[s], &writer{Engine: r.engine, relation: relation})
		view.Name = viewName(g.Project(), s, scans)
		views = append(views, view)
	}
	return views, left
}

// viewName puts a view beside its model. A source's schema is not the project's to write in.
func viewName(project dag.Project, s *scan, all []*scan) dag.Name {
	name := s.fact.Relation
	if !s.fact.Stored() {
		name = dag.Name{Catalog: project.Catalog, Schema: project.Schema, Table: strings.ReplaceAll(s.fact.Name, ".", "_")}
	}
	parts := []string{name.Table}
	if m := s.moment; m != nil {
		parts = append(parts, edgeOf(m))
		if slices.ContainsFunc(all, func(o *scan) bool {
			return o != s && o.fact == s.fact && o.moment != nil && o.moment.Earliest == m.Earliest
		}) {
			parts = append(append(parts, m.Time), m.Per...)
		}
	}
	name.Table = strings.Join(append(parts, "metrics"), "_")
	return name
}

func (r *resolver) view(s *scan, metrics []*dag.Node, w *writer) View {
	v := View{Fact: s.fact, Comment: "Metrics of " + s.fact.Name + "."}
	if s.moment != nil {
		v.Comment = "Metrics of " + s.fact.Name + " at " + spellMoment(s.moment) + "."
	}
	taken := map[string]bool{}
	for _, n := range metrics {
		taken[strings.ToLower(n.Name)] = true
		expr := Expression(n.Metric.Formula, func(m *dag.Measure) string { return Aggregation(m, w.Ident) })
		v.Measures = append(v.Measures, ViewField{n.Name, expr, n.Metric.Label, n.Doc})
	}
	// The moment is fixed in the source, so a grouping by time would lack the other periods.
	add := func(field ViewField, p place) {
		if !taken[strings.ToLower(field.Name)] && !s.onTime(p) {
			field.Expr, taken[strings.ToLower(field.Name)] = w.Ident(p.name()), true
			v.Dimensions, s.places = append(v.Dimensions, field), append(s.places, p)
		}
	}
	for _, d := range r.graph.Project().Dimensions {
		if places := r.placesOf(s.fact, d); len(places) == 1 {
			column, _ := declared(places[0].model(s.fact), places[0].column)
			add(ViewField{Name: d.Name, Label: d.Label, Comment: cmp.Or(d.Doc, column.Doc)}, places[0])
		}
	}
	for _, c := range s.fact.Columns {
		if !slices.ContainsFunc(s.measures, func(m *dag.Measure) bool { return m.Aggregate == dag.Sum && m.Column == c.Name }) {
			add(ViewField{Name: c.Name, Comment: c.Doc}, place{column: c.Name})
		}
	}
	v.Source = "select * " + w.rows(s, nil)
	if plain := w.alias(s.fact); s.fact.Materialization != dag.Ephemeral && v.Source == "select * from "+plain {
		v.Source = plain
	}
	return v
}
