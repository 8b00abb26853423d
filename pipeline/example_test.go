package pipeline_test

import (
	"context"
	"fmt"
	"os"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

func ExampleMain() {
	answer := dsl.Model("answer", func(*dsl.Relation) dsl.Def {
		return dsl.NoGrain("it is one number").SQL(`select 42 as n`)
	})
	pipeline.Main(dsl.NewProject("shop", answer),
		pipeline.Target{Name: "local", Schema: "gold", Warehouse: duckdb.File("shop.duckdb")},
		pipeline.Target{Name: "trial", Schema: "trial", Warehouse: duckdb.File("shop.duckdb")},
	)
}

func ExampleRun() {
	type country struct {
		dsl.Relation
		Code dsl.Col[string]
	}
	countries := dsl.Model("countries", func(m *country) dsl.Def {
		return dsl.OneRowPer("country", m.Code).SQL(`select unnest(['NL', 'PE']) as code`)
	})
	target := pipeline.Target{Schema: "gold", Warehouse: duckdb.Memory()}

	report, err := pipeline.Run(context.Background(), dsl.NewProject("shop", countries), target, pipeline.Options{})
	for _, result := range report.Results {
		fmt.Println(result.Node, result.Status, "with", len(result.Tests), "tests")
	}
	fmt.Println("error:", err)
	// Output:
	// countries pass with 2 tests
	// error: <nil>
}

func ExampleCommand() {
	targets := []pipeline.Target{{Name: "local", Warehouse: duckdb.Memory()}}
	args := []string{"query", "select 6 * 7 as answer", "-format", "csv"}

	code := pipeline.Command(context.Background(), dsl.NewProject("shop"), targets, args, os.Stdout, os.Stderr)
	fmt.Println("exit code", code)
	// Output:
	// answer
	// 42
	// exit code 0
}
