//go:build unix

package pipeline_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

const asProgram = "ASSAY_TEST_AS_PROGRAM"

// TestMain lets the test binary stand in for a user's program, whose table "total" sums as many rows
// as the variable says.
func TestMain(m *testing.M) {
	if count := os.Getenv(asProgram); count != "" {
		pipeline.Main(summing(count), pipeline.Target{Name: "local", Schema: "gold", Warehouse: duckdb.File("shop.duckdb")})
	}
	m.Run()
}

func summing(count string) dsl.Project {
	total := dsl.Model("total", func(*dsl.Relation) dsl.Def {
		return dsl.NoGrain("one total").Table("slow").With("regions", shopRegions).SQL("select sum(range * id) as n from regions, range(" + count + ")")
	})
	return dsl.NewProject("shop", dsl.Model("reader", func(*dsl.Relation) dsl.Def {
		return dsl.NoGrain("one total").With("total", total).SQL("select * from total")
	}))
}

// slowBuild is a process that has reached the table "total".
type slowBuild struct {
	*exec.Cmd
	out *bufio.Reader
}

func (w *workspace) process(count string, args ...string) *exec.Cmd {
	program, err := os.Executable()
	require.NoError(w.t, err)
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), asProgram+"="+count)
	return cmd
}

func (w *workspace) startSlowBuild() slowBuild {
	cmd := w.process("1000000000000") // takes hours
	pipe, err := cmd.StdoutPipe()
	require.NoError(w.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(w.t, cmd.Start())
	out := bufio.NewReader(pipe)
	for line := ""; !strings.Contains(line, "regions"); {
		line, err = out.ReadString('\n')
		require.NoError(w.t, err)
	}
	return slowBuild{cmd, out}
}

// end sends a signal, and returns the exit code and the rest of the output.
func (b slowBuild) end(t *testing.T, signal os.Signal) (int, printed) {
	require.NoError(t, b.Process.Signal(signal))
	rest, err := io.ReadAll(b.out)
	require.NoError(t, err)
	require.Error(t, b.Wait())
	return b.ProcessState.ExitCode(), printed{out: string(rest)}
}

func TestInterruptStopsTheStatementAndStillPrintsTheSummary(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorkspace(t, summing("4"))
			w.exits(0)
			build := w.startSlowBuild()
			assert.Regexp(t, `^the DuckDB file .*shop.duckdb is locked by .*PID \d+.*\n$`, w.exits(2).errs)

			code, got := build.end(t, signal)
			assert.Equal(t, 1, code)
			assert.Contains(t, got.out, "interrupted")
			assert.Regexp(t, `^Done. PASS=3 WARN=0 (ERROR=1 SKIP=1|ERROR=0 SKIP=2) TOTAL=5$`, got.lastLine(), "total had started, or was about to")
			assert.Equal(t, "6", w.sql("from gold.reader"))

			w.project = summing("5")
			w.exits(0, "retry")
			assert.Equal(t, map[string]string{"total": "pass", "reader": "pass"}, w.statuses())
			assert.Equal(t, "10", w.sql("from gold.reader"))
		})
	}
}

func TestKilledRunDoesNotLeaveTheResultsOfAnEarlierSuccess(t *testing.T) {
	w := newWorkspace(t, summing("4"))
	w.exits(0)
	w.startSlowBuild().end(t, os.Kill)
	assert.Equal(t, "skip", w.statuses()["total"])
	w.project = summing("5")
	w.exits(0, "retry")
	assert.Equal(t, "10", w.sql("from gold.reader"))
}

func TestAReaderThatLeavesChangesNeitherTheRunNorItsExitCode(t *testing.T) {
	w := newWorkspace(t, summing("4"))
	unread := func(count string, args ...string) int {
		reader, writer, err := os.Pipe()
		require.NoError(t, err)
		require.NoError(t, reader.Close())
		var errs strings.Builder
		cmd := w.process(count, args...)
		cmd.Stdout, cmd.Stderr = writer, &errs
		_ = cmd.Run() // the exit code tells
		require.NoError(t, writer.Close())
		assert.Empty(t, errs.String())
		return cmd.ProcessState.ExitCode()
	}
	assert.Equal(t, 0, unread("5"))
	assert.Equal(t, "10", w.sql("from gold.reader"))
	assert.Equal(t, 1, unread("no_such_column", "-json"))
	assert.Equal(t, 0, unread("5", "query", "from range(100000)"))
}
