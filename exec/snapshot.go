package exec

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assay-pipeline/assay/internal/compose"
	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/warehouse"
)

// addedTo returns the columns that the snapshot adds to those of its query.
func (t *task) addedTo(query columns) (columns, error) {
	own := t.node.HistoryColumns(query)
	for _, c := range own {
		if query.has(c.Name) {
			return nil, fmt.Errorf("its query has a column %s, which the snapshot adds itself; rename one of the two", c.Name)
		}
	}
	return own, nil
}

// checkValidity refuses types that would leave a gap between one version and the next.
func (t *task) checkValidity(table columns) error {
	from, _ := table.find(t.node.History.Columns.ValidFrom)
	to, _ := table.find(t.node.History.Columns.ValidTo)
	if to.Type.Tick() > max(from.Type.Tick(), time.Microsecond) {
		return fmt.Errorf("%s is %s, too coarse to end a version just where the next starts; give it the type of %s, %s", to.Name, to.Type, from.Name, from.Type)
	}
	return nil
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
	if t.run.planning {
		found = slices.Concat(table, found.without(table)).without(t.node.HistoryColumns(nil))
	}
	own, err := t.addedTo(found)
	if err != nil {
		return err
	}
	missing := own.without(table)
	if err := t.checkValidity(slices.Concat(table, missing)); err != nil {
		return err
	}
	t.next.Filled = own.names()
	for _, name := range t.last.Filled {
		if table.has(name) && !own.has(name) && !found.has(name) {
			return fmt.Errorf("%s has the column %s, which the snapshot filled and would now leave to go stale; set its Versioning back, or rename or drop the column yourself", t.name, name)
		}
	}
	if err := t.test(ctx, t.inputTests(), subject{rows: input.query, ifWithheld: input.lasting, ifPublished: t.own()}); err != nil {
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
	shape, err := reshape(table, slices.Concat(found, table.without(table.without(own)), missing), widenColumns)
	if err != nil {
		return err
	}
	if len(missing) > 0 {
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
	for i, name := range append([]string{names.ValidFrom, names.ValidTo}, t.node.Grain.Columns...) {
		switch {
		case table.has(name):
		case t.trusted && (t.last.History == "" || t.last.History == incrementalMark && t.run.FullRefresh):
			return nil, nil
		case t.trusted && t.last.History == incrementalMark:
			return nil, t.incrementalAtStake()
		case i >= 2:
			return nil, fmt.Errorf("%s has no column %s, which is in the snapshot's grain; add and fill that column, or rename or drop the table, yourself", t.name, name)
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
	if err := t.refuseEndlessDate(ctx); err != nil {
		return err
	}
	existing, reported := *t.node.Tests[i], len(t.result.Tests)
	existing.Name = "existing_windows"
	err := t.test(ctx, []*dag.Test{&existing}, subject{rows: t.own(), ifWithheld: t.own()})
	if err == nil {
		t.result.Tests = t.result.Tests[:reported]
	}
	return err
}

// refuseEndlessDate finds a table whose current versions end on a far date, as dbt's can. Taken for
// ended, each would be followed by a version that starts then.
func (t *task) refuseEndlessDate(ctx context.Context) error {
	d, name := t.sql.Dialect, t.node.History.Columns.ValidTo
	row, err := t.s.row(ctx, fmt.Sprintf("select count(*) - count(%s), max(%[1]s) from %s", d.Ident(name), d.Relation(t.name)), 2)
	if err != nil {
		return err
	}
	const yearsAhead = 10
	end, _ := row[1].(time.Time)
	if row[0] != int64(0) || end.Before(t.run.Now.AddDate(yearsAhead, 0, 0)) {
		return nil
	}
	if mark, err := t.s.history(ctx, t.name); err != nil || mark == snapshotMark {
		return err
	}
	return fmt.Errorf("the current versions in %s end at %s, where Assay's end in NULL; set %s to NULL in those rows", t.name, valueText(end), name)
}
