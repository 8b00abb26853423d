package metric

import (
	"regexp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/dag"
)

// Rewrite returns a copy of a term with a change applied to each measure.
func Rewrite(t dag.Term, change func(*dag.Measure)) dag.Term {
	if t.Measure != nil {
		copied := *t.Measure
		change(&copied)
		return dag.Term{Measure: &copied}
	}
	t.Args = slices.Clone(t.Args)
	for i, arg := range t.Args {
		t.Args[i] = Rewrite(arg, change)
	}
	return t
}

// Measures returns the different measures of some terms, in order.
func Measures(terms ...dag.Term) []*dag.Measure {
	var found []*dag.Measure
	var visit func(terms []dag.Term)
	visit = func(terms []dag.Term) {
		for _, t := range terms {
			if t.Measure != nil && indexOfMeasure(found, t.Measure) < 0 {
				found = append(found, t.Measure)
			}
			visit(t.Args)
		}
	}
	visit(terms)
	return found
}

func indexOfMeasure(measures []*dag.Measure, m *dag.Measure) int {
	return slices.IndexFunc(measures, func(other *dag.Measure) bool {
		return sameRows(m, other) && m.Aggregate == other.Aggregate && m.Column == other.Column && slices.Equal(m.Where, other.Where)
	})
}

// sameRows reports whether one scan can compute both measures.
func sameRows(a, b *dag.Measure) bool {
	if a.Of != b.Of || a.Moment == nil || b.Moment == nil {
		return a.Of == b.Of && a.Moment == b.Moment
	}
	return a.Moment.Time == b.Moment.Time && a.Moment.Earliest == b.Moment.Earliest && slices.Equal(a.Moment.Per, b.Moment.Per)
}

// Expression writes a term as SQL, given the SQL of each measure.
func Expression(t dag.Term, measure func(*dag.Measure) string) string {
	args := make([]string, len(t.Args))
	for i, arg := range t.Args {
		args[i] = Expression(arg, measure)
	}
	operand := func(i int) string {
		if isOperator(t.Args[i].Op) {
			return "(" + args[i] + ")"
		}
		return args[i]
	}
	switch {
	case t.Measure != nil:
		return measure(t.Measure)
	case t.Number != "":
		return t.Number
	case t.Op == "/":
		return "cast(" + args[0] + " as double) / nullif(" + args[1] + ", 0)"
	case !isOperator(t.Op):
		return t.Op + "(" + strings.Join(args, ", ") + ")"
	case len(args) == 1:
		return "-" + operand(0)
	}
	return operand(0) + " " + t.Op + " " + operand(1)
}

func isOperator(op string) bool { return len(op) == 1 }

// Aggregation writes a measure as an aggregate call, given the SQL of its column. It leaves the
// measure's Moment to the caller.
func Aggregation(m *dag.Measure, column func(name string) string) string {
	var call string
	switch {
	case m.Column == "":
		call = "count(*)"
	case m.Aggregate == dag.CountDistinct:
		call = "count(distinct " + column(m.Column) + ")"
	default:
		call = string(m.Aggregate) + "(" + column(m.Column) + ")"
	}
	if len(m.Where) == 0 {
		return call
	}
	return call + " filter (where " + allOf(m.Where) + ")"
}

var oneWord = regexp.MustCompile(`^\w+$`)

// allOf joins users' predicates. A line break keeps a closing comment from eating what follows.
func allOf(predicates []string) string {
	terms := make([]string, len(predicates))
	for i, p := range predicates {
		if terms[i] = strings.TrimSpace(p); strings.Contains(p, "--") {
			terms[i] += "\n"
		}
		if len(terms) > 1 && !oneWord.MatchString(terms[i]) {
			terms[i] = "(" + terms[i] + ")"
		}
	}
	return strings.Join(terms, " and ")
}
