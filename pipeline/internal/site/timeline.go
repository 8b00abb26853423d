package site

import (
	"slices"
	"time"

	"github.com/assay-pipeline/assay/exec"
	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/pipeline/internal/artifact"
)

type run struct {
	Command  string          `json:"command"`
	Started  time.Time       `json:"started"`
	Duration time.Duration   `json:"duration_ns"`
	Threads  int             `json:"threads"`
	Counts   artifact.Counts `json:"counts"`
	Steps    []step          `json:"steps"`
	// Critical is the chain of dependent steps that took longest. No number of threads beats it.
	Critical []string `json:"critical"`
}

type step struct {
	Node string `json:"node"`
	outcome
	// Offset is from the start of the run. A browser's dates are too coarse to work it out.
	Offset time.Duration `json:"offset_ns"`
}

func timeline(g *dag.Graph, results *artifact.RunResults) *run {
	if results == nil {
		return nil
	}
	r := &run{
		Command: results.Command, Started: results.Started, Duration: results.Duration, Threads: results.Threads, Counts: results.Counts,
		Steps: make([]step, len(results.Results)), Critical: criticalPath(g, results.Results),
	}
	for i, result := range results.Results {
		r.Steps[i] = step{Node: result.Node, outcome: outcomeOf(result)}
		if result.Status == exec.Pass && slices.ContainsFunc(result.Tests, func(t exec.TestResult) bool { return t.Status == exec.Warn }) {
			r.Steps[i].Status = exec.Warn
		}
		if !result.Started.IsZero() {
			r.Steps[i].Offset = max(0, result.Started.Sub(results.Started))
		}
	}
	return r
}

// criticalPath follows dependencies through nodes that did not run, and leaves those out.
func criticalPath(g *dag.Graph, results []exec.Result) []string {
	took := map[string]time.Duration{}
	for _, r := range results {
		took[r.Node] = r.Duration
	}
	total, before := map[*dag.Node]time.Duration{}, map[*dag.Node]*dag.Node{}
	var last *dag.Node
	for _, n := range g.Nodes() {
		for _, parent := range n.Parents {
			if total[parent] > total[before[n]] {
				before[n] = parent
			}
		}
		if total[n] = total[before[n]] + took[n.ID]; total[n] > total[last] {
			last = n
		}
	}
	path := []string{}
	for n := last; n != nil; n = before[n] {
		if took[n.ID] > 0 {
			path = append(path, n.ID)
		}
	}
	slices.Reverse(path)
	return path
}
