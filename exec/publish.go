package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/internal/fingerprint"
	"github.com/assay-pipeline/assay/warehouse"
)

// atomically makes work one transaction, where the engine has them.
func (t *task) atomically(ctx context.Context, work func() error) error {
	if !t.features.Transactions {
		t.touched = true
		return work()
	}
	if err := t.s.exec(ctx, "hide the work until it is whole", "begin"); err != nil {
		return err
	}
	if err := cmp.Or(work(), ctx.Err()); err != nil {
		// Closing the session would roll back too, but after an interrupt not before it returns.
		ctx, cancel := tidying(ctx)
		defer cancel()
		_ = t.s.exec(ctx, "give up", "rollback")
		return err
	}
	t.touched = true
	return t.s.exec(context.WithoutCancel(ctx), "publish", "commit")
}

// replacement is a whole new relation for a model.
type replacement struct {
	kind warehouse.Kind
	rows string
	// settled says that rows reads a scratch table, so that it gives the same rows each time.
	settled bool
	// lasting gives the same rows after the run, or is empty.
	lasting string
	// columns is set when the rows have already been checked and tested.
	columns columns
}

// replace builds, tests and publishes a relation in place of whatever is there.
func (t *task) replace(ctx context.Context, with replacement) error {
	if t.features.Transactions {
		return t.atomically(ctx, func() error { return t.replaceInPlace(ctx, with) })
	}
	return t.replaceFromStage(ctx, with)
}

func (t *task) replaceInPlace(ctx context.Context, with replacement) (err error) {
	if t.existing != "" && t.existing != with.kind {
		if err := t.s.do(ctx, "make way for a "+string(with.kind), warehouse.Drop{Name: t.name, Kind: t.existing}); err != nil {
			return err
		}
	}
	if err := t.create(ctx, t.name, with); err != nil {
		return err
	}
	if with.columns == nil {
		if with.columns, err = t.columnsOf(ctx, t.own()); err != nil {
			return err
		}
		if err := t.testInPlace(ctx, with); err != nil {
			return err
		}
	}
	return t.annotate(ctx, with.kind, with.columns, true)
}

// testInPlace tests inside the transaction. A test that cannot run may abort that, and so fail all
// later ones; they are then tried again outside it, only to tell the user which is at fault.
func (t *task) testInPlace(ctx context.Context, with replacement) error {
	before := len(t.result.Tests)
	of := subject{rows: t.own(), ifWithheld: with.lasting, ifPublished: t.own()}
	err := t.test(ctx, t.node.Tests, of)
	var failed failedTests
	if err == nil || errors.As(err, &failed) && !failed.couldNotRun || t.s.exec(ctx, "give up", "rollback") != nil {
		return err
	}
	t.result.Tests, of.rows = t.result.Tests[:before], with.rows
	return cmp.Or(t.test(ctx, t.node.Tests, of), err)
}

func (t *task) judge(ctx context.Context, rows string, with replacement) (columns, error) {
	found, err := t.columnsOf(ctx, rows)
	if err != nil {
		return nil, err
	}
	return found, t.test(ctx, t.node.Tests, subject{rows: rows, ifWithheld: with.lasting, ifPublished: t.own()})
}

func (t *task) replaceFromStage(ctx context.Context, with replacement) (err error) {
	if with.kind == warehouse.Table && !with.settled && !t.node.Unstaged && len(t.node.Tests) > 0 {
		if with.rows, err = t.stage(ctx, "stage the rows, to test them before anyone reads them", "stage", with.rows); err != nil {
			return err
		}
	}
	if with.columns == nil {
		if with.columns, err = t.judge(ctx, with.rows, with); err != nil {
			return err
		}
	}
	t.touched = true
	if t.existing == "" || t.existing == with.kind {
		err = t.create(ctx, t.name, with)
	} else {
		err = t.changeKind(ctx, with.kind, func(name warehouse.Name) error { return t.create(ctx, name, with) })
	}
	if err != nil {
		return err
	}
	return t.annotate(ctx, with.kind, with.columns, true)
}

func (t *task) create(ctx context.Context, name warehouse.Name, with replacement) error {
	want := t.annotations(with.kind, with.columns)
	var op warehouse.Op
	switch with.kind {
	case warehouse.View:
		op = warehouse.CreateView{Name: name, Query: with.rows, Columns: t.known(with.columns), Annotations: want}
	case warehouse.MaterializedView:
		op = warehouse.CreateMaterializedView{Name: name, Query: with.rows, Columns: t.known(with.columns), Annotations: want, Schedule: t.node.Refresh.Schedule}
	default:
		op = warehouse.CreateTable{Name: name, Query: with.rows, Columns: t.known(with.columns), Annotations: want}
	}
	return t.s.do(ctx, "build the "+string(with.kind), op)
}

// known keeps a plan's guess at the columns out of a statement that must list them all.
func (t *task) known(found columns) columns {
	if t.run.planning {
		return nil
	}
	return found
}

func renamable(kind warehouse.Kind) bool { return kind == warehouse.Table || kind == warehouse.View }

// changeKind replaces a relation by one of another kind without a transaction. The old one is only
// set aside until the new one stands, and [schemaState.repair] finishes what a killed run began.
func (t *task) changeKind(ctx context.Context, kind warehouse.Kind, create func(warehouse.Name) error) error {
	spare := warehouse.Name(beside(t.node.Relation, incoming))
	install := func(context.Context) error { return create(t.name) }
	if renamable(kind) {
		if err := create(spare); err != nil {
			return err
		}
		install = func(ctx context.Context) error {
			return t.s.do(ctx, "publish", warehouse.Rename{From: spare, To: t.name, Kind: kind})
		}
	}
	return t.swap(ctx, install)
}

func (t *task) swap(ctx context.Context, install func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, aside := context.WithoutCancel(ctx), warehouse.Name(beside(t.node.Relation, outgoing))
	if t.features.Transactions || !renamable(t.existing) {
		// A rollback brings it back, or it holds no rows of its own.
		if err := t.s.do(ctx, "drop the "+string(t.existing), warehouse.Drop{Name: t.name, Kind: t.existing}); err != nil {
			return err
		}
		return install(ctx)
	}
	if err := t.s.do(ctx, "set the "+string(t.existing)+" aside", warehouse.Rename{From: t.name, To: aside, Kind: t.existing}); err != nil {
		return err
	}
	if err := install(ctx); err != nil {
		if t.s.do(ctx, "put it back", warehouse.Rename{From: aside, To: t.name, Kind: t.existing}) != nil {
			return fmt.Errorf("%w; the old %s is at %s until the next run", err, t.existing, aside)
		}
		return err
	}
	return t.s.do(ctx, "drop the old "+string(t.existing), warehouse.Drop{Name: aside, Kind: t.existing})
}

func (t *task) view(ctx context.Context) error {
	t.result.Action = string(dag.View)
	rows := t.sql.Model(t.node)
	return t.replace(ctx, replacement{kind: warehouse.View, rows: rows, lasting: rows})
}

func (t *task) table(ctx context.Context) error {
	t.result.Action, t.next.BuiltFrom = string(dag.Table), fingerprint.Rows(t.node) // it may become incremental
	if t.node.Seed != nil {
		t.result.Action = "seed"
	}
	return t.rebuild(ctx, t.allRows())
}

// rebuild replaces the model's table by all its rows.
func (t *task) rebuild(ctx context.Context, read reading) error {
	rows, err := t.rows(ctx, read)
	if err != nil {
		return err
	}
	return t.replace(ctx, replacement{kind: warehouse.Table, rows: rows.query, settled: rows.settled, lasting: rows.lasting})
}
