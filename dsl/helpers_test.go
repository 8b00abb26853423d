package dsl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/internal/dag"
)

type item struct {
	dsl.Relation
	ID    dsl.Col[int64]
	Label dsl.Col[string]
}

// keyless starts a model whose grain is beside the point.
var keyless = dsl.NoGrain("it is a test")

// model declares a model that names no columns, for tests that do not look at its line.
func model(name string, def dsl.Def) *dsl.Relation {
	return dsl.Model(name, func(*dsl.Relation) dsl.Def { return def })
}

// reader declares a model that reads its inputs, for tests that do not look at its line.
func reader(name string, b dsl.Builder, inputs ...dsl.Input) *dsl.Relation {
	return model(name, reading(b, inputs))
}

func reading(b dsl.Builder, inputs []dsl.Input) dsl.Def {
	sql := "select 1"
	for i, in := range inputs {
		alias := fmt.Sprint("in", i)
		b, sql = b.With(alias, in), sql+" union all select 1 from "+alias
	}
	return b.SQL(sql)
}

func ids(nodes []*dag.Node) []string {
	var all []string
	for _, n := range nodes {
		all = append(all, n.ID)
	}
	return all
}

func compile(t testing.TB, p dsl.Project, target dsl.Target) *dag.Graph {
	t.Helper()
	g, err := p.Compile(target)
	require.NoError(t, err)
	return (*dag.Graph)(g)
}

// assertProblems compares the whole error with lines in which, as for placed, @label is a position.
func assertProblems(t *testing.T, p dsl.Project, target dsl.Target, want ...string) {
	t.Helper()
	_, file, _, _ := runtime.Caller(1)
	g, err := p.Compile(target)
	require.Error(t, err)
	assert.Nil(t, g)
	assert.Equal(t, placedIn(t, file, strings.Join(want, "\n")), err.Error())
}

// placed replaces each @label with the position of the line of the caller's file that ends in the
// comment "// @label".
func placed(t *testing.T, text string) string {
	t.Helper()
	_, file, _, _ := runtime.Caller(1)
	return placedIn(t, file, text)
}

func placedIn(t *testing.T, file, text string) string {
	t.Helper()
	file = filepath.Base(file)
	source, err := os.ReadFile(file)
	require.NoError(t, err)
	return regexp.MustCompile(`@\w+`).ReplaceAllStringFunc(text, func(label string) string {
		around := strings.Split(string(source), "// "+label+"\n")
		require.Len(t, around, 2, "%s must mark one line of %s", label, file)
		return fmt.Sprintf("%s:%d", file, strings.Count(around[0], "\n")+1)
	})
}
