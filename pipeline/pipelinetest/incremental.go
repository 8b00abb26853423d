package pipelinetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/exec"
	"github.com/assay-pipeline/assay/internal/compose"
	"github.com/assay-pipeline/assay/internal/dag"
)

// Batch is the rows that land before one build, and any settings.
type Batch []Option

// Incremental builds the project after each batch, and once more with no new rows. After every build
// it fails unless each incremental model holds what a full refresh would give. Each build is a subtest.
//
// It also fails if that proves nothing of an incremental model, because no batch after the first
// changes its rows. Leave such a model out with [Select].
func Incremental(t *testing.T, project dsl.Project, first, second Batch, more ...Batch) *Built {
	t.Helper()
	b := &Built{sandbox: newSandbox(t, project, first)}
	batches := append([]Batch{first, second}, more...)
	contents := map[string][]string{}
	for i := range len(batches) + 1 {
		name := "again"
		if i == len(batches) {
			b.sandbox.advance(t, []Option{At(b.sandbox.now)})
		} else if name = fmt.Sprint("batch_", i+1); i > 0 {
			b.sandbox.advance(t, batches[i])
		}
		// Each build needs those before it, so -run can choose what is shown but not what is built.
		verdicts := b.build(t)
		if passed(verdicts) {
			verdicts = append(verdicts, b.verify(t)...)
		}
		conclude(t, []verdict{{name: name, parts: verdicts}})
		for _, n := range b.incrementalModels() {
			contents[n.ID] = append(contents[n.ID], b.checksum(t, n))
		}
	}
	if len(contents) == 0 {
		t.Error("no incremental model was built")
	}
	for _, n := range b.incrementalModels() {
		if len(slices.Compact(contents[n.ID])) == 1 {
			t.Errorf("%s: no batch after the first changes %s, so nothing is proved of it; add rows that reach it, or leave it out with Select", n.Site.Pos(), n.ID)
		}
	}
	return b
}

func (b *Built) checksum(t testing.TB, n *dag.Node) string {
	t.Helper()
	return b.Query(t, "select sum(hash(assay_row)) from "+compose.Sub(b.sandbox.Read(n), "assay_row"))[0][0]
}

func (b *Built) incrementalModels() []*dag.Node {
	return slices.DeleteFunc(slices.Clone(b.nodes), func(n *dag.Node) bool { return n.Materialization != dag.Incremental })
}

func (b *Built) verify(t testing.TB) []verdict {
	t.Helper()
	models := b.incrementalModels()
	if len(models) == 0 {
		return nil
	}
	report, err := exec.Verify(b.sandbox.ctx, b.sandbox.job(models))
	must(t, err)
	all := verdict{name: "equals_full_refresh"}
	for _, result := range report.Results {
		message := []string{result.Message}
		for _, d := range result.Differences {
			message = append(message, fmt.Sprintf("%s rows (%d):", d.Kind, d.Count), layOutSample(d.Sample))
		}
		all.parts = append(all.parts, verdict{name: result.Node, status: result.Status, message: strings.Join(message, "\n")})
	}
	return []verdict{all}
}
