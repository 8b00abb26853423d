package dsl_test

import (
	"strconv"
	"testing"

	"github.com/assay-pipeline/assay/dsl"
)

// declareMany declares models that each have two inputs and three tests besides the grain's.
func declareMany(count int) dsl.Project {
	source := dsl.Source(dsl.Schema{Name: "raw"}, "items", func(*item) dsl.SourceDef { return dsl.Landed("") })
	models := []*item{source}
	for i := range count {
		left, right := models[i/2], models[i/3]
		models = append(models, dsl.Model("model_"+strconv.Itoa(i), func(m *item) dsl.Def {
			return dsl.OneRowPer("item", m.ID).
				Doc("An item of the benchmark.").
				Test(m.Label.NotNull(), m.Label.In("a", "b"), m.ID.References(left.ID)).
				With("l", left).With("r", right).
				SQL("select l.id, coalesce(r.label, l.label) as label\nfrom l left join r on l.id = r.id\nwhere l.id > 0")
		}))
	}
	return dsl.NewProject("many", dsl.Group(models...))
}

func BenchmarkDeclare10000Models(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		declareMany(10_000)
	}
}

func BenchmarkDeclareAndCompile10000Models(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		compile(b, declareMany(10_000), dsl.Target{})
	}
}

// A long chain is the worst case for deciding whether a check can join its subject.
func BenchmarkCompile10000ChecksOnAChain(b *testing.B) {
	chain := []*item{keyed("first")}
	var tests []dsl.Test
	for i := range 10_000 {
		next := keyed("model_"+strconv.Itoa(i), chain[i])
		chain, tests = append(chain, next), append(tests, next.ID.References(chain[i/2].ID))
	}
	project := dsl.NewProject("chain", dsl.Checks(tests...))
	for b.Loop() {
		compile(b, project, dsl.Target{})
	}
}
