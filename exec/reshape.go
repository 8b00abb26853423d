package exec

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/compose"
	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/warehouse"
)

// reshaping is how a table's columns must change to take a batch.
type reshaping struct {
	before, after columns
	// rewrite says that adding columns is not enough, so that the table must be written anew.
	rewrite bool
	// fill has, for an added column that is not NULL in old rows, its expression over them.
	fill map[string]string
}

func (r reshaping) added() columns { return r.after.without(r.before) }

// widenColumns is a snapshot's policy: it adds columns, and retypes only without loss.
const widenColumns dag.SchemaChange = "widen"

func reshape(table, batch columns, policy dag.SchemaChange) (reshaping, error) {
	r := reshaping{before: table}
	var changes, retyped []string
	for _, old := range table {
		now, kept := batch.find(old.Name)
		switch {
		case !kept && policy == dag.SyncColumns:
			r.rewrite = true
			continue
		case !kept:
			changes = append(changes, "has lost "+old.Name)
		case old.Type.Holds(now.Type):
		case policy == dag.SyncColumns || policy == widenColumns && now.Type.Holds(old.Type):
			r.rewrite, old.Type = true, now.Type
		default:
			retyped = append(retyped, fmt.Sprintf("gives %s as %s where the table has %s", old.Name, now.Type, old.Type))
		}
		r.after = append(r.after, old)
	}
	for _, c := range batch.without(table) {
		changes = append(changes, "has gained "+c.Name)
		if policy != dag.IgnoreColumns {
			r.after = append(r.after, c)
		}
	}
	switch {
	case len(retyped) > 0 && policy == widenColumns:
		return r, fmt.Errorf("its query %s, which could lose data; cast in the query, or alter the table yourself", strings.Join(retyped, ", and "))
	case len(retyped) > 0:
		return r, fmt.Errorf("its query %s, which could lose data; cast in the query, use OnSchemaChange(dsl.SyncColumns), or pass -full-refresh", strings.Join(retyped, ", and "))
	case len(changes) > 0 && policy == "":
		return r, fmt.Errorf("its query %s; say what to do with OnSchemaChange, or pass -full-refresh", strings.Join(changes, ", and "))
	}
	return r, nil
}

// incomparable matches the types whose values Databricks cannot compare.
var incomparable = regexp.MustCompile(`(?i)\bmap<|\bvariant\b`)

// refuseLossyCasts lets a column take a narrower type only if each old value survives the way there
// and back. One batch of whole numbers, as a CSV file can give, must not round all history.
func (t *task) refuseLossyCasts(ctx context.Context, r reshaping) error {
	d := t.sql.Dialect
	for _, old := range r.before {
		now, kept := r.after.find(old.Name)
		if !kept || now.Type.Holds(old.Type) || incomparable.MatchString(old.Type.SQL) {
			continue
		}
		harmed := fmt.Sprintf("try_cast(try_cast(%s as %s) as %s) is distinct from %[1]s", d.Ident(old.Name), d.TypeName(now.Type), d.TypeName(old.Type))
		counts, err := t.s.counts(ctx, "try the new type of "+old.Name, countOf(filtered(t.own(), harmed)), 1)
		if err != nil {
			return err
		}
		if counts[0] > 0 {
			return fmt.Errorf("its query gives %s as %s where the table has %s, which would change %s; cast in the query, alter the table yourself, or pass -full-refresh",
				old.Name, now.Type, old.Type, counted(counts[0], "old value", "old values"))
		}
	}
	return nil
}

// item is the expression that gives a wanted column from an alias that has some columns.
func (t *task) item(alias string, have columns, want warehouse.Column) string {
	got, found := have.find(want.Name)
	switch {
	case !found:
		return t.sql.Cast("null", want.Type)
	case got.Type != want.Type:
		return t.sql.Cast(alias+"."+t.sql.Dialect.Ident(got.Name), want.Type)
	}
	return alias + "." + t.sql.Dialect.Ident(got.Name)
}

// selectList names each of the columns, in order.
func (t *task) selectList(want columns, expression func(warehouse.Column) string) string {
	items := make([]string, len(want))
	for i, c := range want {
		items[i] = expression(c) + " as " + t.sql.Dialect.Ident(c.Name)
	}
	return "select " + strings.Join(items, ", ")
}

// oldRows is the table's rows in its new shape.
func (t *task) oldRows(r reshaping) string {
	if slices.Equal(r.before, r.after) {
		return t.own()
	}
	return t.selectList(r.after, func(c warehouse.Column) string {
		if fill, found := r.fill[c.Name]; found && !r.before.has(c.Name) {
			return t.sql.Cast(fill, c.Type)
		}
		return t.item("assay_old", r.before, c)
	}) + " from " + compose.Sub(t.own(), "assay_old")
}

func (t *task) tableColumns(ctx context.Context) (columns, error) { return t.s.describe(ctx, t.own()) }
