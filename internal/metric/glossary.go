package metric

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/dag"
)

// Glossary is a project's metrics and dimensions. All but its words is derived from the definitions.
type Glossary struct {
	Project    string           `json:"project" yaml:"project"`
	Metrics    []Entry          `json:"metrics" yaml:"metrics"`
	Dimensions []DimensionEntry `json:"dimensions" yaml:"dimensions"`
}

// Words is what people wrote about a metric or a dimension.
type Words struct {
	Name        string `json:"name" yaml:"name"`
	Label       string `json:"label" yaml:"label"`
	Description string `json:"description" yaml:"description"`
	Verified    bool   `json:"verified" yaml:"verified"`
}

// Entry describes a metric.
type Entry struct {
	Words      `yaml:",inline"`
	Type       string     `json:"type" yaml:"type"`
	Expression string     `json:"expression" yaml:"expression"`
	Additivity Additivity `json:"additivity" yaml:"additivity"`
	// Components is the aggregates that the expression is made of.
	Components []Component `json:"components" yaml:"components"`
	Sources    []Source    `json:"sources" yaml:"sources"`
	// Formula is a ratio's or a derived metric's definition in terms of the metrics that it Uses.
	Formula string   `json:"formula,omitempty" yaml:"formula,omitempty"`
	Uses    []string `json:"uses,omitempty" yaml:"uses,omitempty"`
	// Dimensions is the declared dimensions that it can be grouped by.
	Dimensions []string `json:"dimensions,omitempty" yaml:"dimensions,omitempty"`
}

// Additivity says whether the values of groups add up to the value of the whole.
type Additivity string

// The kinds of additivity. A semi-additive figure adds up over everything but time.
const (
	Additive     Additivity = "additive"
	SemiAdditive Additivity = "semi_additive"
	NonAdditive  Additivity = "non_additive"
)

// Component is one aggregate of a metric.
type Component struct {
	Expression string     `json:"expression" yaml:"expression"`
	Model      string     `json:"model" yaml:"model"`
	Additivity Additivity `json:"additivity" yaml:"additivity"`
	// At says which rows a semi-additive component reads.
	At string `json:"at,omitempty" yaml:"at,omitempty"`
}

// Source is a model or source that a metric aggregates. An ephemeral model has no relation.
type Source struct {
	Model     string   `json:"model" yaml:"model"`
	Relation  string   `json:"relation,omitempty" yaml:"relation,omitempty"`
	OneRowPer string   `json:"one_row_per,omitempty" yaml:"one_row_per,omitempty"`
	Grain     []string `json:"grain,omitempty" yaml:"grain,omitempty"`
}

// DimensionEntry describes a dimension.
type DimensionEntry struct {
	Words   `yaml:",inline"`
	Type    string   `json:"type,omitempty" yaml:"type,omitempty"`
	Columns []string `json:"columns" yaml:"columns"`
	Via     []string `json:"via,omitempty" yaml:"via,omitempty"`
}

// NewGlossary describes a project's metrics and dimensions, each sorted by name.
func NewGlossary(g *dag.Graph) Glossary {
	glossary := Glossary{Project: g.Project().Name, Metrics: []Entry{}, Dimensions: []DimensionEntry{}}
	dimensions := slices.SortedFunc(slices.Values(g.Project().Dimensions), func(a, b *dag.Dimension) int { return cmp.Compare(a.Name, b.Name) })
	for _, d := range dimensions {
		column, _ := declared(d.Fields[0].Of, d.Fields[0].Column)
		glossary.Dimensions = append(glossary.Dimensions, DimensionEntry{
			Words: Words{d.Name, label(d.Label, d.Name), cmp.Or(d.Doc, column.Doc), d.Verified},
			Type:  column.Type.String(), Columns: fieldNames(d.Fields), Via: fieldNames(d.Via),
		})
	}
	r := newResolver(g, nil)
	reaches := map[*dag.Node][]bool{}
	for _, n := range All(g) {
		entry, facts := describeMetric(n)
		for _, fact := range facts {
			for _, d := range dimensions[len(reaches[fact]):] {
				reaches[fact] = append(reaches[fact], len(r.placesOf(fact, d)) == 1)
			}
		}
		for i, d := range dimensions {
			if !slices.ContainsFunc(facts, func(fact *dag.Node) bool { return !reaches[fact][i] }) {
				entry.Dimensions = append(entry.Dimensions, d.Name)
			}
		}
		glossary.Metrics = append(glossary.Metrics, entry)
	}
	return glossary
}

func label(given, name string) string { return cmp.Or(given, strings.ReplaceAll(name, "_", " ")) }

func fieldNames(fields []dag.Field) (names []string) {
	for _, f := range fields {
		names = append(names, fieldName(f))
	}
	return names
}

func describeMetric(n *dag.Node) (entry Entry, facts []*dag.Node) {
	m := n.Metric
	entry = Entry{Words: Words{n.Name, label(m.Label, n.Name), n.Doc, m.Verified}, Type: m.Type, Additivity: additivity(m.Formula)}
	measures := Measures(m.Formula)
	for _, measure := range measures {
		if !slices.Contains(facts, measure.Of) {
			facts = append(facts, measure.Of)
		}
	}
	spell := func(measure *dag.Measure) string {
		if len(facts) == 1 {
			return Aggregation(measure, func(column string) string { return column })
		}
		qualified := *measure
		qualified.Column = measure.Of.Name + "." + cmp.Or(measure.Column, "*")
		return Aggregation(&qualified, func(column string) string { return column })
	}
	entry.Expression = Expression(m.Formula, func(measure *dag.Measure) string {
		if measure.Moment != nil && slices.ContainsFunc(measures, func(other *dag.Measure) bool { return !sameRows(measure, other) }) {
			return spell(measure) + " /* at " + spellMoment(measure.Moment) + " */"
		}
		return spell(measure)
	})
	if len(m.Uses) > 0 && m.Type != "filtered" {
		entry.Formula = m.Written
	}
	for _, measure := range measures {
		entry.Components = append(entry.Components, Component{
			Expression: spell(measure), Model: measure.Of.ID, Additivity: additivity(dag.Term{Measure: measure}), At: spellMoment(measure.Moment),
		})
	}
	for _, fact := range facts {
		source := Source{Model: fact.ID, OneRowPer: fact.Grain.Noun, Grain: fact.Grain.Columns}
		if fact.Materialization != dag.Ephemeral {
			source.Relation = fact.Relation.String()
		}
		entry.Sources = append(entry.Sources, source)
	}
	for _, used := range m.Uses {
		entry.Uses = append(entry.Uses, used.Name)
	}
	return entry, facts
}

func edgeOf(m *dag.Moment) string {
	if m.Earliest {
		return "earliest"
	}
	return "latest"
}

func spellMoment(m *dag.Moment) string {
	if m == nil {
		return ""
	}
	text := "the " + edgeOf(m) + " " + m.Time
	if len(m.Per) > 0 {
		text += " of each " + strings.Join(m.Per, " and ")
	}
	return text
}

// additivity finds a term additive if it is linear in sums and counts, with no constant added.
func additivity(t dag.Term) Additivity {
	constant := func(i int) bool { return len(Measures(t.Args[i])) == 0 }
	switch m := t.Measure; {
	case m != nil && m.Aggregate != dag.Sum && m.Aggregate != dag.Count:
		return NonAdditive
	case m != nil && m.Moment != nil:
		return SemiAdditive
	case m != nil:
		return Additive
	case t.Op == "+" || t.Op == "-":
		first, last := additivity(t.Args[0]), additivity(t.Args[len(t.Args)-1])
		if first == Additive || last == NonAdditive {
			return last
		}
		return first
	case t.Op == "*" && constant(0):
		return additivity(t.Args[1])
	case (t.Op == "*" || t.Op == "/") && constant(1), t.Op == "coalesce" && t.Args[1].Number == "0":
		return additivity(t.Args[0])
	}
	return NonAdditive
}
