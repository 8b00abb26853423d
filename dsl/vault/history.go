package vault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/dsl"
)

// history is a table that describes keys: a satellite, a reference table or a driving-key link.
type history struct {
	*draft
	// readable is what other models read: the table or its result view.
	readable dsl.Input
	// parent is what the keys belong to, and link what a driving-key link is the history of.
	parent, link *keyTable
	layer        dsl.Layer
	noun         string
	flows        []dataflow

	// nullable is the keys that are parts of a business key, and not hashes.
	keys, nullable []string
	// compared is the hash whose change makes a version.
	compared string
	payload  []dsl.Column
	ignored  []string
	// filled is the columns that dataflows give, and stored is all but validity.
	filled, stored []string
}

func (h *history) define(from *stage) (*history, dsl.Def) {
	h.layer, h.filled = from.layer(h.vault.RawLayer), h.addLoadColumns()
	h.stored = names(dsl.ColumnsOf(h.model))
	if h.checkValidity(!h.notHistorized); h.failed() {
		return nil, h.refuse()
	}
	strategy, sql := dsl.Append(), h.versions
	switch {
	case h.notHistorized:
		sql = h.firstRows
		h.tests = append(h.tests, h.warnOfChanges())
	case h.persistsValidity():
		strategy = dsl.Merge()
		h.declareValidity()
	}
	return h, h.load(h.grain(h.draft), from, h.flows, strategy, sql)
}

func (h *history) grain(d *draft) dsl.Builder {
	columns := each(h.keys, func(name string) dsl.Column {
		if slices.Contains(h.nullable, name) {
			return d.column(name).Nullable()
		}
		return d.column(name)
	})
	if h.notHistorized {
		return dsl.OneRowPer(h.noun, columns[0], columns[1:]...)
	}
	return dsl.OneRowPer(h.noun+" and version", columns[0], append(columns[1:], d.column(loadTS))...)
}

// distinctRows drops repeats. Rows of one key and time that differ all stay, so that the grain test
// refuses them: nothing says which is the later.
func (h *history) distinctRows(w writer, q *query, from string) {
	order := slices.Concat([]string{"vault_flow", recordSource}, each(w.idents("", h.ignored), func(c string) string { return c + " nulls last" }))
	q.step("vault_copies", "select *, row_number() over (partition by %s, load_ts, %s order by %s) as vault_copy\nfrom %s",
		w.list("", h.keys), w.Ident(h.compared), strings.Join(order, ", "), from)
	q.step("vault_distinct", "select * from vault_copies where vault_copy = 1")
}

func (h *history) firstRows(w writer, exists bool) string {
	var q query
	q.step("vault_rows", "%s", w.readFlows(h.flows, h.filled, h.newRows(exists)))
	h.distinctRows(w, &q, "vault_rows")
	q.step("vault_ranked", "select *, rank() over (partition by %s order by load_ts) as vault_rank\nfrom vault_distinct", w.list("", h.keys))
	sql := q.end("select %s from vault_ranked as r\nwhere vault_rank = 1", w.list("", h.stored))
	if exists {
		sql += " and not exists (select 1 from this as t where " + w.same("t", "r", h.keys) + ")"
	}
	return sql
}

func (h *history) warnOfChanges() dsl.Test {
	test := dsl.NoRows("changes_not_loaded", func(env dsl.Env) string {
		w := writer{env}
		return fmt.Sprintf("select %s from (\n%s\n) as r\njoin this as t on %s\nwhere t.row_hash <> r.row_hash",
			w.list("r.", h.stored), w.readFlows(h.flows, h.filled, nil), w.same("t", "r", h.keys))
	})
	for i, f := range h.flows {
		test = test.With(flowAlias(i), f.from)
	}
	return test.Warn()
}

// versions lays the rows read among the stored versions of their keys, in order of time, and takes
// those that differ from the row before. So a row can be repeated, late or one of many for its key.
func (h *history) versions(w writer, exists bool) string {
	var q query
	keys, stored, compared := w.list("", h.keys), w.list("", h.stored), w.Ident(h.compared)
	h.rowsToRead(w, &q, exists)
	storedEnd := "cast(null as timestamp)"
	timeline := fmt.Sprintf("select %s, vault_flow, %s as vault_stored_end from vault_rows", stored, storedEnd)
	if exists {
		if h.persistsValidity() {
			storedEnd = validTo
		}
		timeline += fmt.Sprintf("\nunion all\nselect %s, 0, %s from this as t\nwhere exists (select 1 from vault_rows as r where %s)",
			stored, storedEnd, w.same("r", "t", h.keys))
	}
	q.step("vault_timeline", "%s", timeline)
	h.distinctRows(w, &q, "vault_timeline")
	q.step("vault_compared", `select *,
    lag(%[2]s) over (partition by %[1]s order by load_ts) as vault_before,
    count(*) over (partition by %[1]s, load_ts) as vault_ties
from vault_distinct`, keys, compared)
	q.step("vault_versions", "select * from vault_compared\nwhere vault_flow = 0 or vault_ties > 1 or (vault_before is distinct from %s)", compared)
	if !h.persistsValidity() {
		return q.end("select %s from vault_versions where vault_flow > 0 or vault_ties > 1", stored)
	}
	q.step("vault_valid", "select *, load_ts as valid_from,\n    %s\nfrom vault_versions", validity(keys, loadTS))
	return q.end("select %s, valid_from, valid_to, is_current from vault_valid\nwhere vault_flow > 0 or vault_ties > 1 or (valid_to is distinct from vault_stored_end)", stored)
}

func (h *history) rowsToRead(w writer, q *query, exists bool) {
	rows := w.readFlows(h.flows, h.filled, h.newRows(exists))
	if h.newRows(exists) == nil || len(h.flows) == 1 {
		q.step("vault_rows", "%s", rows)
		return
	}
	// One dataflow can lag behind another. Its new row can then come between two equal rows of the
	// other, the second of which was no change when it was read, and now is one.
	q.step("vault_new", "%s", rows)
	q.step("vault_staged", "%s", w.readFlows(h.flows, h.filled, nil))
	q.step("vault_rows", `select * from vault_staged as s
where s.load_ts >= (select min(load_ts) from vault_new)
    and exists (select 1 from vault_new as n where %s and n.load_ts <= s.load_ts)`, w.same("n", "s", h.keys))
}

func (h *history) defineResultView(m dsl.Input) dsl.Def {
	d := &draft{model: m, options: options{doc: h.doc}}
	for _, name := range h.stored {
		d.copyAs(name, h.column(name))
	}
	d.declareValidity()
	return d.finish(h.grain(d), h.layer).View().With("versions", h.model).SQLFor(func(env dsl.Env) string {
		w := writer{env}
		return fmt.Sprintf("select %s, load_ts as valid_from,\n    %s\nfrom versions", w.list("", h.stored), validity(w.list("", h.keys), loadTS))
	})
}
