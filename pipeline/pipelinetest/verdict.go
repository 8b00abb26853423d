package pipelinetest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/assay-pipeline/assay/exec"
)

// verdict is the outcome of one subtest.
type verdict struct {
	name, message string
	status        exec.Status
	parts         []verdict
}

func judge(result exec.Result, failing []testName) verdict {
	node := verdict{name: result.Node, status: result.Status, message: result.Message}
	for _, test := range result.Tests {
		v := verdict{name: test.Name, status: test.Status, message: explain(test)}
		if test.Status == exec.Error && node.status == exec.Error {
			node.status, node.message = exec.Pass, "" // the test's own subtest tells
		}
		if slices.Contains(failing, testName{result.Node, test.Name}) {
			if test.Status == exec.Pass {
				v.status, v.message = exec.Error, fmt.Sprintf("%s of %s should fail, but passed", test.Name, result.Node)
			} else if test.Failures > 0 {
				v.status, v.message = exec.Pass, ""
			}
		}
		node.parts = append(node.parts, v)
	}
	return node
}

func explainNode(result exec.Result) string {
	message := result.Message
	for _, test := range result.Tests {
		if test.Status == exec.Error {
			message += "\n" + explain(test)
		}
	}
	return message
}

func explain(test exec.TestResult) string {
	if len(test.Sample.Rows) == 0 {
		return test.Message
	}
	return test.Message + "\n" + layOutSample(test.Sample)
}

func layOutSample(sample exec.Sample) string {
	lines := make([]diffLine, len(sample.Rows))
	for i, row := range sample.Rows {
		lines[i] = diffLine{inBoth, row}
	}
	return layOut(sample.Columns, lines)
}

func passed(verdicts []verdict) bool {
	return !slices.ContainsFunc(verdicts, func(v verdict) bool { return v.status == exec.Error || !passed(v.parts) })
}

// conclude runs the subtests, and ends the test if one fails, even one that -run has filtered out.
func conclude(t *testing.T, verdicts []verdict) {
	t.Helper()
	if runAll(t, verdicts); !passed(verdicts) {
		t.Fatal("stopped after a failed build")
	}
}

func runAll(t *testing.T, verdicts []verdict) {
	t.Helper()
	for _, v := range verdicts {
		t.Run(v.name, func(t *testing.T) {
			t.Helper()
			switch runAll(t, v.parts); v.status {
			case exec.Error:
				t.Error(v.message)
			case exec.Warn:
				t.Log("warning:", v.message)
			case exec.Skip:
				t.Skip(v.message)
			}
		})
	}
}
