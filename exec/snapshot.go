package exec

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/compose"
	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/internal/sqltype"
	"github.com/assay-pipeline/assay/warehouse"
)

// historyColumns is what a snapshot adds to its query's columns, in the order that dbt has them.
func historyColumns(h *dag.History) (added columns) {
	add := func(name string, family sqltype.Family) {
		if name != "" {
			added = append(added, warehouse.Column{Name: name, Type: warehouse.Type{Family: family}})
		}
	}
	add(h.Columns.VersionID, sqltype.Text)
	add(h.Columns.UpdatedAt, sqltype.Timestamp)
	add(h.Columns.ValidFrom, sqltype.Timestamp)
	add(h.Columns.ValidTo, sqltype.Timestamp)
	add(h.Columns.IsCurrent, sqltype.Boolean)
	add(h.Columns.IsDeleted, sqltype.Boolean)
	return added
}

func (t *task) snapshot(ctx context.Context) error {
	h := t.node.History
	t.result.Action = string(dag.Snapshot)
	t.recordProofs()
	table, err := t.versionedTable(ctx)
	if err != nil {
		return err
	}
	input, found, err := t.settledRows(ctx, t.allRows())
	if err != nil {
		return err
	}
	own := historyColumns(h)
	for i, c := range own {
		// A flag that is declared as text holds 'True' or 'False', as dbt's does.
		isText := func(d dag.Column) bool { return strings.EqualFold(d.Name, c.Name) && d.Type.Family == sqltype.Text }
		if c.Type.Family == sqltype.Boolean && slices.ContainsFunc(t.node.Columns, isText) {
			own[i].Type.Family = sqltype.Text
		}
	}
	if t.run.planning {
		found = slices.Concat(table, found.without(table)).without(own)
	}
	if clash := own.without(own.without(found)); len(clash) > 0 {
		return fmt.Errorf("its query has a column %s, which the snapshot adds itself; rename one of the two", clash[0].Name)
	}
	if err := t.test(ctx, t.inputTests(), subject{rows: input.query, ifWithheld: input.lasting}); err != nil {
		return err
	}
	if table == nil {
		versions := versionSQL{task: t, input: found, table: slices.Concat(found, own)}
		with := replacement{kind: warehouse.Table, rows: versions.first(input.query), settled: true}
		if input.lasting != "" {
			with.lasting = versions.first(input.lasting)
		}
		return t.replace(ctx, with)
	}

	if t.run.FullRefresh {
		t.note("-full-refresh does not replace a snapshot")
	}
	if err := t.testTakenOver(ctx); err != nil {
		return err
	}
	// The table's own types stand for the columns that the snapshot adds.
	shape, err := reshape(table, slices.Concat(found, table.without(table.without(own)), own.without(table)), widenColumns)
	if err != nil {
		return err
	}
	if len(own.without(table)) > 0 {
		shape.rewrite = true
		shape.fill = map[string]string{h.Columns.IsCurrent: t.sql.Dialect.Ident(h.Columns.ValidTo) + " is null", h.Columns.IsDeleted: "false"}
	}
	versions := versionSQL{task: t, input: found, table: shape.after, old: compose.Sub(t.oldRows(shape), "assay_history")}
	return t.extend(ctx, extension{
		reshaping: shape, input: input, batch: versions.changes, readsTable: true,
		key: append(slices.Clone(t.node.Grain.Columns), h.Columns.ValidFrom),
	})
}

// versionedTable returns the columns of the table to continue, or nil if the snapshot starts now.
func (t *task) versionedTable(ctx context.Context) (columns, error) {
	if t.existing != warehouse.Table {
		return nil, nil
	}
	table, err := t.tableColumns(ctx)
	if err != nil {
		return nil, err
	}
	names := t.node.History.Columns
	for _, name := range append([]string{names.ValidFrom, names.ValidTo}, t.node.Grain.Columns...) {
		switch {
		case table.has(name):
		case t.trusted && (t.last.History == "" || t.last.History == incrementalMark && t.run.FullRefresh):
			return nil, nil
		case t.trusted && t.last.History == incrementalMark:
			return nil, t.incrementalAtStake()
		default:
			return nil, fmt.Errorf("%s exists and has no column %s; to continue it as a snapshot, name its columns with Versioning.Columns, and otherwise rename or drop it yourself", t.name, name)
		}
	}
	return table, nil
}

// inputTests judge the query's rows, which must say of each key once what it is and since when.
func (t *task) inputTests() []*dag.Test {
	n := t.node
	tests := []*dag.Test{{Name: "grain_unique", Kind: dag.Unique, Columns: n.Grain.Columns, Site: n.Site, OfGrain: true, RowLocal: true}}
	if at := n.History.UpdatedAt; at != "" {
		tests = append(tests, &dag.Test{Name: "version_time_not_null", Kind: dag.NotNull, Columns: []string{at}, Site: n.Site, RowLocal: true})
	}
	return tests
}

// testTakenOver refuses a history that is already broken, as changes to it could hide the damage.
func (t *task) testTakenOver(ctx context.Context) error {
	i := slices.IndexFunc(t.node.Tests, func(test *dag.Test) bool { return test.Kind == dag.Windows })
	if t.proven(t.node.Tests[i]) {
		return nil
	}
	existing, reported := *t.node.Tests[i], len(t.result.Tests)
	existing.Name = "existing_windows"
	err := t.test(ctx, []*dag.Test{&existing}, subject{rows: t.own(), ifWithheld: t.own()})
	if err == nil {
		t.result.Tests = t.result.Tests[:reported]
	}
	return err
}
