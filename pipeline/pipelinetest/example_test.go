package pipelinetest_test

import (
	"testing"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/pipeline/pipelinetest"
)

// t stands for the parameter of the test function whose body each example is.
var t *testing.T

func TestExamples(test *testing.T) {
	t = test
	ExampleUnit()
	ExampleBuild()
	ExampleIncremental()
}

type payment struct {
	dsl.Relation
	ID, Cents dsl.Col[int64]
}

func ExampleUnit() {
	landed := dsl.Schema{Name: "raw"}.Source("payments", "Payments as landed.")
	total := dsl.Model("total", func(*dsl.Relation) dsl.Def {
		return dsl.NoGrain("it is one number").With("landed", landed).SQL(`select sum(cents) as cents from landed`)
	})

	pipelinetest.Unit(t, dsl.NewProject("shop", total), total, pipelinetest.Given{
		pipelinetest.Rows(landed, `
			cents::int
			100
			250`),
	}, `
		cents
		350`)
}

func ExampleBuild() {
	landed := dsl.Source(dsl.Schema{Name: "raw"}, "payments", func(*payment) dsl.SourceDef { return dsl.Landed("Payments as landed.") })
	payments := dsl.Model("payments", func(m *payment) dsl.Def {
		return dsl.OneRowPer("payment", m.ID).Table("readers must never see one twice").With("landed", landed).SQL(`select * from landed`)
	})

	built := pipelinetest.Build(t, dsl.NewProject("shop", payments), pipelinetest.Rows(landed, "id, cents\n1, 100"))
	built.Then(t, pipelinetest.Rows(landed, "id, cents\n1, 999"), pipelinetest.Fails(payments, "grain_unique"))
	built.Expect(t, payments, "id, cents\n1, 100")
}

func ExampleIncremental() {
	landed := dsl.Source(dsl.Schema{Name: "raw"}, "payments", func(*payment) dsl.SourceDef { return dsl.Landed("Payments as landed.") })
	payments := dsl.Model("payments", func(m *payment) dsl.Def {
		return dsl.OneRowPer("payment", m.ID).
			Incremental("there are years of them", dsl.Merge()).Cursor(dsl.LookbackN(m.ID, 10)).
			With("landed", landed).SQL(`select * from landed`)
	})

	pipelinetest.Incremental(t, dsl.NewProject("shop", payments),
		pipelinetest.Batch{pipelinetest.Rows(landed, "id, cents\n20, 100")},
		pipelinetest.Batch{pipelinetest.Rows(landed, "id, cents\n15, 250")}, // late, but within the lookback
	)
}
