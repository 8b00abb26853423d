package vault_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
	"github.com/assay-pipeline/assay/exec"
	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/warehouse"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

var dv = func() vault.Vault {
	v := vault.New()
	v.StageLayer = v.StageLayer.Table("a long VALUES list is slow to bind")
	return v
}()

// Landed rows reach the stages as a VALUES list in a variable, so a test sets them with no statement.
var landedRows = dsl.Var("rows", "", "Tuples for VALUES.")

// landed is a stage's query over the rows. The column hour becomes load_ts.
func landed(columns, where string) func(dsl.Env) string {
	return func(env dsl.Env) string {
		return fmt.Sprintf("select *, timestamp '2026-01-01 00:00:00' + hour * interval 1 hour as load_ts from (values %s) as landed(%s) where %s",
			landedRows.Get(env), columns, where)
	}
}

var day1 = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// site is a project on one warehouse.
type site struct {
	t       *testing.T
	project dsl.Project
	target  dsl.Target
	job     exec.Job
}

func onDuckDB(t *testing.T, items ...dsl.Item) *site {
	return open(t, duckdb.Memory(), dsl.Target{}, items...)
}

func open(t *testing.T, w warehouse.Warehouse, target dsl.Target, items ...dsl.Item) *site {
	db, err := w.Open(t.Context(), warehouse.OpenOptions{Catalog: target.Catalog})
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return &site{t, dsl.NewProject("test", dsl.Group(items...), landedRows), target, exec.Job{Dialect: w.Dialect(), DB: db}}
}

// try builds from rows, and returns the tests that did not pass.
func (s *site) try(rows ...string) (failures []string) {
	s.t.Helper()
	var err error
	s.target.Vars = map[string]string{"rows": strings.Join(rows, ", ")}
	s.job.Graph, err = exec.Compile(s.project, s.target, s.job.Dialect)
	require.NoError(s.t, err)
	report, err := exec.Build(s.t.Context(), s.job)
	require.NoError(s.t, err)
	for _, result := range report.Results {
		before := len(failures)
		for _, test := range result.Tests {
			if test.Status == exec.Warn || test.Status == exec.Error {
				failures = append(failures, fmt.Sprint(test.Status, " ", result.Node, " ", test.Name))
			}
		}
		require.False(s.t, result.Status == exec.Error && len(failures) == before, result.Message)
	}
	return failures
}

func (s *site) load(rows ...string) {
	s.t.Helper()
	require.Empty(s.t, s.try(rows...))
}

func (s *site) relation(model dsl.Input) string {
	return s.job.Dialect.Relation(warehouse.Name((*dag.Graph)(s.job.Graph).Node(dsl.NameOf(model)).Relation))
}

// rows selects columns from a model and from others, joined on the column that follows each.
func (s *site) rows(columns string, model dsl.Input, joins ...using) []string {
	s.t.Helper()
	query := "select " + columns + " from " + s.relation(model)
	for _, j := range joins {
		query += " join " + s.relation(j.model) + " using (" + j.column + ")"
	}
	return s.query(query)
}

func (s *site) query(query string) []string {
	s.t.Helper()
	conn, err := s.job.DB.Conn(s.t.Context(), "test")
	require.NoError(s.t, err)
	defer conn.Close()
	rows, err := conn.Query(s.t.Context(), query)
	require.NoError(s.t, err)
	defer rows.Close()
	var lines []string
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			slices.Sort(lines)
			return lines
		}
		require.NoError(s.t, err)
		lines = append(lines, line(row...))
	}
}

type using struct {
	model  dsl.Input
	column string
}

// line spells a row, with a time as its hours since day 1.
func line(values ...any) string {
	cells := make([]string, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case nil:
			cells[i] = "-"
		case []byte:
			cells[i] = fmt.Sprintf("%x", v)
		case time.Time:
			if cells[i] = fmt.Sprint(v.Sub(day1).Hours()); v.Year() == 1900 {
				cells[i] = "1900"
			}
		default:
			cells[i] = fmt.Sprint(v)
		}
	}
	return strings.Join(cells, " ")
}
