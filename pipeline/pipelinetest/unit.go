package pipelinetest

import (
	"slices"
	"testing"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/exec"
	"github.com/assay-pipeline/assay/internal/dag"
)

// Given is the rows of a model's inputs, and any settings.
type Given []Option

// Unit runs one model on given rows and compares its result with the wanted rows, as [Built.Expect]
// does. Nothing else is built and no data test runs but a snapshot's own. An input without [Rows] is
// empty, or keeps its file's rows if it is a CSV model.
//
// Rows given for an incremental model or a snapshot itself are what its table holds before the run.
// The wanted rows are then what it holds after.
func Unit(t testing.TB, project dsl.Project, model dsl.Input, given Given, want string) {
	t.Helper()
	s := newSandbox(t, project, given)
	n := s.graph.Node(dsl.SelectorOf(model))
	if n == nil {
		t.Fatal(absent(dsl.SelectorOf(model)))
	} else if n.Kind != dag.Model {
		t.Fatalf("%s is not a model", n.ID)
	}

	var inputs []*dag.Node
	for _, in := range n.Inputs {
		inputs = append(inputs, in.Node)
	}
	tables := slices.Clone(inputs)
	if s.hasFixture(n) && slices.Contains([]dag.Materialization{dag.Incremental, dag.Snapshot, dag.Custom}, n.Materialization) {
		tables = append(tables, n)
	}
	for _, f := range s.fixtures {
		if !slices.ContainsFunc(tables, func(n *dag.Node) bool { return n.ID == f.node }) {
			t.Fatalf("rows are given for %s, which %s does not read", f.node, n.ID)
		}
	}
	must(t, s.fill(tables))
	for _, in := range inputs {
		readAsTable(in)
	}
	// Rows with only the columns that matter would fail most tests. A snapshot cannot do without its own.
	n.Tests = slices.DeleteFunc(n.Tests, func(test *dag.Test) bool { return test.Kind != dag.Windows })

	report, err := exec.Build(s.ctx, s.job([]*dag.Node{n}))
	must(t, err)
	for _, result := range report.Results {
		if result.Status == exec.Error || result.Status == exec.Skip {
			t.Fatal(explainNode(result))
		}
	}
	if err := s.compare(n, want); err != nil {
		t.Error(err)
	}
}
