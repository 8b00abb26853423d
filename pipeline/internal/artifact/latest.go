package artifact

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/assay-pipeline/assay/exec"
)

// LatestFile has the form of ResultsFile, with each node's last outcome in any build or test. It lets
// the docs show results for the nodes that the last run did not select.
const LatestFile = "latest_results.json"

// Latest returns each node's last outcome on a target. A file that is absent, damaged or of another
// target holds none.
func Latest(folder string, target Header) map[string]exec.Result {
	latest := map[string]exec.Result{}
	if saved, err := ReadResults(filepath.Join(folder, LatestFile)); err == nil && saved.Header == target {
		for _, r := range saved.Results {
			latest[r.Node] = r
		}
	}
	return latest
}

// Remember adds a run's outcomes to LatestFile. A node whose tests did not run keeps their last results.
func Remember(folder string, run RunResults) error {
	latest := Latest(folder, run.Header)
	for _, r := range run.Results {
		kept := exec.Result{Node: r.Node, Status: r.Status, Action: r.Action, Started: r.Started, Duration: r.Duration}
		for _, t := range r.Tests {
			if t.Status != exec.Skip {
				kept.Tests = append(kept.Tests, exec.TestResult{Name: t.Name, Status: t.Status, Failures: t.Failures})
			}
		}
		if kept.Tests == nil {
			kept.Tests = latest[r.Node].Tests
		}
		latest[r.Node] = kept
	}
	merged := RunResults{Header: run.Header, Command: run.Command, Started: run.Started}
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		merged.Results = append(merged.Results, latest[id])
	}
	return Write(filepath.Join(folder, LatestFile), merged)
}
