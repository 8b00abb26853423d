package exec

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/compose"
	"github.com/assay-pipeline/assay/internal/dag"
)

const checkAction = "check"

// Check binds the SQL, tests and column types of the selected nodes and all they read. Each input
// stands as a query with its columns and no rows, so nothing is read or written. A source that does
// not exist has its sample's or its declared columns.
func Check(ctx context.Context, job Job) (Report, error) {
	r, err := newRun(job, false)
	if err != nil {
		return Report{}, err
	}
	for _, n := range dag.Ancestors(r.nodes(func(*dag.Node) bool { return true })) {
		r.selected[n.Index] = true
	}
	empty := make([]string, len(r.selected))
	r.sql.Override = func(n *dag.Node) (string, bool) { return empty[n.Index], empty[n.Index] != "" }
	results := r.each(ctx, r.nodes(func(n *dag.Node) bool { return n.Kind != dag.Exposure }), true, func(t *task, ctx context.Context) error {
		t.result.Action = checkAction
		found, err := t.bindRows(ctx)
		if err != nil {
			return err
		}
		if len(found) > 0 {
			empty[t.node.Index] = t.sql.Empty(found)
		}
		return t.bindRest(ctx)
	})
	return Report{Results: results}, context.Cause(ctx)
}

// bindRows returns the columns that readers of the node will see.
func (t *task) bindRows(ctx context.Context) (columns, error) {
	n := t.node
	_, files := t.sql.Files(n)
	var rows string
	switch {
	case n.Kind == dag.Check:
		return nil, nil
	case n.Go != nil:
		rows = t.sql.Empty(n.Go.Columns)
	case n.Body.Text != "":
		rows = t.sql.Model(n)
	case n.Kind == dag.Source:
		kind, err := t.run.catalog.kind(ctx, t.s, n.Relation)
		if err != nil {
			return nil, err
		}
		if files && filesExist(n.Files) || !files && kind != "" {
			rows = t.sql.Read(n)
		} else if n.Seed == nil && len(n.Columns) == 0 {
			return nil, fmt.Errorf("%s does not exist in %s; to check without it, declare its columns or give it a sample", n.Relation, t.run.DB.Location())
		} else if n.Seed == nil {
			rows = t.sql.Empty(n.TypedColumns())
		}
	}
	if rows == "" {
		file, err := openSeed(n)
		if err != nil {
			return nil, err
		}
		for _, err := range file.Rows() {
			if err != nil {
				return nil, err
			}
		}
		rows = t.sql.Empty(file.Columns())
	}
	found, err := t.columnsOf(ctx, rows)
	if n.History != nil {
		found = slices.Concat(found, historyColumns(n.History).without(found))
		t.report(found)
	}
	return found, err
}

// bindRest binds what a first build alone would not: later builds' SQL, and the tests.
func (t *task) bindRest(ctx context.Context) error {
	n, rows := t.node, t.subjectRows()
	if n.Load != nil && n.Body.Text != "" {
		read := t.laterRows(rows)
		if isBatched(n) {
			read = t.batchRows(t.allPeriods())
		}
		if _, err := t.columnsOf(ctx, t.sql.Wrap(read.bindings, read.body)); err != nil {
			return err
		}
	}
	if len(n.Tests) == 0 {
		return nil
	}
	q := testSQL{t.sql, n, rows}
	all := "select 1"
	for _, test := range n.Tests {
		all += " union all select 1 from " + compose.Sub(q.failing(test), "assay_failures")
	}
	_, together := t.s.describe(ctx, all)
	for i := 0; together != nil && i < len(n.Tests); i++ {
		if _, err := t.s.describe(ctx, q.failing(n.Tests[i])); err != nil {
			return fmt.Errorf("the test %s (%s) cannot run: %w", n.Tests[i].Name, n.Tests[i].Site.Pos(), err)
		}
	}
	return together
}

func filesExist(pattern string) bool {
	paths, _ := filepath.Glob(pattern) // a pattern that Glob cannot read is left to the engine
	return len(paths) > 0 || strings.ContainsAny(pattern, "*{")
}
