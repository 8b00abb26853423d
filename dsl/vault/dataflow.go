package vault

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

// dataflow is one input of a table.
type dataflow struct {
	// name is stored with each row, and tells where the dataflow's last load ended.
	name string
	from dsl.Input
	// columns names the input's columns in the order of the table's.
	columns []string
	// keys is the hash keys that must be known for a row to be read.
	keys []string
	// mayLackTime is set unless a stage has tested load_ts.
	mayLackTime bool
}

func flowAlias(i int) string { return fmt.Sprint("dataflow_", i+1) }

func withFlows(b dsl.Builder, flows []dataflow) dsl.Builder {
	for i, f := range flows {
		b = b.With(flowAlias(i), f.from)
	}
	return b
}

// readFlows selects the rows of all dataflows under the table's column names, with dataflow and
// vault_flow, the dataflow's number from 1. With a lookback it takes only each one's new rows.
func (w writer) readFlows(flows []dataflow, columns []string, lookback *time.Duration) string {
	selects := make([]string, len(flows))
	for i, f := range flows {
		var items, filters []string
		for j, name := range columns {
			items = append(items, "f."+w.Ident(f.columns[j])+" as "+w.Ident(name))
		}
		for _, key := range w.idents("f.", f.keys) {
			filters = append(filters, key+" <> "+unknownKey)
		}
		if lookback != nil {
			filters = append(filters, f.isNew(w, *lookback))
		}
		selects[i] = fmt.Sprintf("select %s, cast(f.load_ts as timestamp) as load_ts, %s as dataflow, %d as vault_flow\nfrom %s as f",
			strings.Join(items, ", "), w.Literal(f.name), i+1, flowAlias(i))
		if len(filters) > 0 {
			selects[i] += "\nwhere " + strings.Join(filters, " and ")
		}
	}
	return strings.Join(selects, "\nunion all\n")
}

func (f dataflow) isNew(w writer, lookback time.Duration) string {
	recent := fmt.Sprintf("f.load_ts >= (select coalesce(max(t.load_ts) - interval %d second, timestamp '0001-01-01 00:00:00') from this as t where t.dataflow = %s)",
		int64(math.Ceil(lookback.Seconds())), w.Literal(f.name))
	if f.mayLackTime {
		return "(f.load_ts is null or " + recent + ")" // read, for the table's own test to refuse
	}
	return recent
}

// takeFeeds checks that hash columns can feed one object, which then belongs to their vault.
func (d *draft) takeFeeds(feeds []*hashSpec) {
	if len(feeds) == 0 {
		d.problem("it has no dataflow; list them with From")
	}
	for i, f := range feeds {
		switch {
		case f == nil || f.stage == nil:
			d.problem("dataflow %d is not hashed by a valid stage; give its Of to Stage or Rule", i+1)
			return
		case slices.Index(feeds, f) < i:
			d.problem("%s feeds it twice", fullName(f.column))
		case f.stage.derived != feeds[0].stage.derived:
			d.problem("it is fed by both a stage and a rule; give the rule an object of its own")
		case f.stage.derived && d.lookback != nil:
			d.problem("what a rule feeds is rebuilt, so NewRows does not apply")
		}
		d.vault = feeds[0].stage.vault
		d.alike(fullName(feeds[0].column), feeds[0].parts, fullName(f.column), f.parts)
	}
}

// alike checks that two lists of columns can be matched by position.
func (d *draft) alike(firstName string, first []dsl.Column, otherName string, other []dsl.Column) {
	if len(first) != len(other) {
		d.problem("%s has (%s), but %s has (%s)", otherName, strings.Join(names(other), ", "), firstName, strings.Join(names(first), ", "))
		return
	}
	for i, c := range other {
		if at := slices.Index(names(first), c.Name()); at >= 0 && at != i {
			d.problem("%s has %s in place %d, but %s has it in place %d", otherName, c.Name(), i+1, firstName, at+1)
		} else if kindOf(c) != kindOf(first[i]) {
			d.problem("%s is %s, but %s is %s", fullName(c), kindOf(c), fullName(first[i]), kindOf(first[i]))
		}
	}
}

func kindOf(c dsl.Column) string {
	if key, is := c.(hubKey); is {
		return "a key of " + key.hubEntity().String()
	}
	if isIgnored(c) {
		return "ignored"
	}
	if family := dsl.FamilyOf(c); family != "" {
		return family
	}
	return "of any type"
}

// flow makes a hash column a dataflow that gives columns, then the record source.
func (h *hashSpec) flow(keys []dsl.Column, columns ...[]dsl.Column) dataflow {
	return dataflow{
		name: fullName(h.column), from: h.stage.model, keys: names(keys),
		columns: append(names(slices.Concat(columns...)), recordSource),
	}
}

// load ends the definition of a table that stages feed. Its query is told whether the table exists.
func (d *draft) load(b dsl.Builder, from *stage, flows []dataflow, strategy dsl.Strategy, sql func(w writer, exists bool) string) dsl.Def {
	if b = withFlows(b, flows); from.derived {
		b = b.Table("it is derived from the vault, and follows its rule through all history")
	} else {
		b = b.Incremental("it keeps what its sources may no longer hold", strategy).
			IncrementalSQLFor(func(env dsl.Env) string { return sql(writer{env}, true) })
	}
	return d.finish(b, from.layer(d.vault.RawLayer)).SQLFor(func(env dsl.Env) string { return sql(writer{env}, false) })
}

// copyStaged declares columns like a stage's, and then those that every loaded table has. It returns
// the names that dataflows fill.
func (d *draft) copyStaged(columns []dsl.Column) []string {
	for _, c := range columns {
		d.copyAs(c.Name(), c)
	}
	return d.addLoadColumns()
}

func (d *draft) addLoadColumns() []string {
	d.reserve(append([]string{loadTS, recordSource, dataflowName}, validityColumns...)...)
	d.declareRecordSource()
	filled := names(dsl.ColumnsOf(d.model))
	d.declareLoadTS()
	d.declareDataflow()
	return filled
}

// newRows is the lookback that applies to a load.
func (d *draft) newRows(exists bool) *time.Duration {
	if !exists {
		return nil
	}
	return d.lookback
}
