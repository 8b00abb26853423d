package console

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/assay-pipeline/assay/exec"
)

func play(s Screen) string {
	var out strings.Builder
	s.Writer = &out
	p := s.Progress("build")
	p.Event(exec.Event{Kind: exec.RunStarted, Nodes: []string{"orders", "a_rather_long_name"}})
	p.Event(exec.Event{Kind: exec.NodeStarted, Node: "orders"})
	p.Event(exec.Event{Kind: exec.NodeStarted, Node: "a_rather_long_name"})
	p.Event(exec.Event{Kind: exec.NodeFinished, Node: "orders", Result: &exec.Result{
		Node: "orders", Status: exec.Pass, Action: "table", Duration: 1500 * time.Millisecond,
		Tests: []exec.TestResult{{Status: exec.Pass}, {Status: exec.Warn}},
	}})
	p.Stop()
	return out.String()
}

func TestPipeGetsPlainLines(t *testing.T) {
	assert.Equal(t, "build: 2 nodes\n\n1/2 WARN  orders              table, 2 tests (1 warned), 1.50s\n", play(Screen{}))
}

func TestTerminalGetsALiveLineThatFitsAndIsErased(t *testing.T) {
	terminal := Screen{Width: func() int { return 30 }, Live: true}
	got := play(terminal)
	assert.Regexp(t, `1\.50s\n1/2 done, \ds, running a_ra\.\.\.\r\x1b\[K`, got)
	assert.True(t, strings.HasSuffix(got, "\r\x1b[K"))
	assert.NotRegexp(t, `\x1b\[\d+m`, got)

	terminal.Colour = true
	assert.Contains(t, play(terminal), "\x1b[33mWARN \x1b[0m")
}

func TestTextCannotDriveTheTerminal(t *testing.T) {
	assert.Equal(t, `é\x1b[2J\n\u202e\xff`, Line("é\x1b[2J\n\u202e\xff"))
	assert.Equal(t, "a\n\tb\\r", Text("a\r\n\tb\r"))
}
