package pipeline_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/exec"
	"github.com/assay-pipeline/assay/pipeline"
)

func TestRunReportsAFailedNodeAsAnError(t *testing.T) {
	w := newShop(t)
	report, err := pipeline.Run(t.Context(), w.project, w.targets[0], pipeline.Options{})
	require.NoError(t, err)
	assert.Len(t, report.Results, 5)
	assert.NoFileExists(t, "manifest.json")
	assert.NoDirExists(t, "target")

	w.sql("insert into raw.orders (id, cents) values (2, 999)")
	report, err = pipeline.Run(t.Context(), w.project, w.targets[0], pipeline.Options{Select: []string{"orders+"}, TargetPath: w.artifact("")})
	require.ErrorIs(t, err, pipeline.ErrFailed)
	assert.Regexp(t, `^the run failed: shop_test.go:\d+: orders: `, err.Error())
	assert.Equal(t, 1, report.Count(exec.Skip))
	assert.Equal(t, map[string]string{"orders": "error", "revenue": "skip"}, w.statuses())
	assert.Contains(t, w.exits(2, "retry").errs, "a run made from Go")
}

func TestRunRefusesOptionsThatItWouldIgnore(t *testing.T) {
	w := newWorkspace(t, shopProject)
	_, err := pipeline.Run(t.Context(), w.project, w.targets[0], pipeline.Options{Task: "seed"})
	assert.EqualError(t, err, `unknown task "seed"`)
	_, err = pipeline.Run(t.Context(), w.project, w.targets[0], pipeline.Options{Task: pipeline.Verify, DryRun: true})
	assert.ErrorContains(t, err, "are for build, not verify")
}

func TestCancelledRunIsAnErrorAndCoversEveryNode(t *testing.T) {
	w := newShop(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, err := pipeline.Run(ctx, w.project, w.targets[0], pipeline.Options{OnEvent: func(e exec.Event) {
		if e.Kind == exec.NodeFinished && e.Node == "staged" {
			cancel()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, report.Results, 5)
	assert.NotContains(t, w.relations("gold"), "orders")

	assert.Contains(t, w.exitsUnder(ctx, 1).errs, "interrupted")
}
