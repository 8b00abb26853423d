package vault

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

// Joined is a hub or link with some of its satellites.
type Joined struct {
	parent  *keyTable
	details []*history
}

// Join chooses satellites of the hub, and driving-key links that it drives.
func (h *Hub[E]) Join(details ...Detail[E]) Joined { return join(h.keys(), details) }

// Join chooses satellites of the link.
func (l *Link[E]) Join(details ...Detail[E]) Joined { return join(l.keys(), details) }

func join[E any](parent *keyTable, details []Detail[E]) Joined {
	return Joined{parent, each(details, func(d Detail[E]) *history {
		if d == nil {
			return nil
		}
		var entity E
		return d.detail(entity)
	})}
}

// NewView declares an output view of the business vault, with a row for each key and period in which
// none of its satellites changed. It has the business keys, a link's from its hubs, and the
// satellites' columns; one whose name is taken gets its satellite's name as a prefix. The unknown
// member is left out.
//
//go:noinline
func NewView(name string, of Joined, options ...Option) *dsl.Relation {
	return dsl.Model(name, func(m *dsl.Relation) dsl.Def { return of.view(newDraft(m, "a view", options)) })
}

// NewPointInTime declares a table with a row for each key and period in which none of its satellites
// changed. Its columns "<satellite>_load_ts" point to the versions then valid, and are NULL before
// the first. Its option is [AsOf].
//
//go:noinline
func NewPointInTime(name string, of Joined, options ...Option) *dsl.Relation {
	return dsl.Model(name, func(m *dsl.Relation) dsl.Def {
		return of.pointInTime(newDraft(m, "a point-in-time table", options, "AsOf"))
	})
}

func (j Joined) check(d *draft) {
	if j.parent == nil {
		d.problem("its hub or link is nil or invalid")
		return
	}
	d.vault = j.parent.vault
	for i, h := range j.details {
		switch {
		case h == nil:
			d.problem("satellite %d is nil or invalid", i+1)
		case h.parent != j.parent:
			d.problem("%s describes %s, not %s", dsl.NameOf(h.model), h.parent.name(), j.parent.name())
		case len(h.keys) > 1:
			d.problem("%s is driven by more than the key of %s", dsl.NameOf(h.model), j.parent.name())
		case slices.Index(j.details, h) < i:
			d.problem("%s is joined twice", dsl.NameOf(h.model))
		}
	}
}

func satelliteAlias(i int) string { return fmt.Sprint("satellite_", i+1) }

func (j Joined) bind(b dsl.Builder) dsl.Builder {
	b = b.With("parent", j.parent.model)
	for i, h := range j.details {
		b = b.With(satelliteAlias(i), h.readable)
	}
	return b
}

// changes adds the step vault_points: the parent's rows, once for each instant vault_at at which a
// satellite has a version. A key with no version has the time that it was first seen.
func (j Joined) changes(w writer, q *query) {
	key := w.Ident(j.parent.keyName())
	if len(j.details) == 0 {
		q.step("vault_points", "select *, load_ts as vault_at from parent where %s <> %s", key, unknownKey)
		return
	}
	starts := make([]string, len(j.details))
	for i, h := range j.details {
		starts[i] = fmt.Sprintf("select %s as vault_key, load_ts from %s", w.Ident(h.keys[0]), satelliteAlias(i))
	}
	q.step("vault_starts", "%s", strings.Join(starts, "\nunion\n"))
	q.step("vault_points", `select parent.*, coalesce(s.load_ts, parent.load_ts) as vault_at
from parent
left join vault_starts as s on s.vault_key = parent.%[1]s
where parent.%[1]s <> %[2]s`, key, unknownKey)
}

// versionsAt joins the points, as p, to each satellite's version.
func (j Joined) versionsAt(w writer) string {
	from := "from vault_points as p"
	for i, h := range j.details {
		alias := satelliteAlias(i)
		when := validAt(alias, "p.vault_at")
		if h.notHistorized {
			when = alias + ".load_ts <= p.vault_at"
		}
		from += fmt.Sprintf("\nleft join %[1]s on %[1]s.%[2]s = p.%[3]s and %[4]s", alias, w.Ident(h.keys[0]), w.Ident(j.parent.keyName()), when)
	}
	return from
}

// pick is a column of a select list, taken from an alias.
type pick struct{ alias, column, as string }

func (w writer) picks(picks []pick) string {
	return strings.Join(each(picks, func(p pick) string {
		return p.alias + "." + w.Ident(p.column) + " as " + w.Ident(p.as)
	}), ",\n    ")
}

func (j Joined) view(d *draft) dsl.Def {
	if j.check(d); d.failed() {
		return d.refuse()
	}
	t := j.parent
	var picks []pick
	take := func(alias, column, prefix string, like dsl.Column) {
		picks = append(picks, pick{alias, column, d.copyApart(prefix, like)})
	}
	for _, c := range From(t.key(), t.feeds[0].parts...) {
		take("p", c.Name(), "", c)
	}
	hubAlias := func(i int) string { return fmt.Sprint("hub_", i+1) }
	for i, r := range t.roles {
		for at, c := range r.key.parts {
			take(hubAlias(i), r.hub.values[at].Name(), r.key.column.Name(), c)
		}
	}
	for i, h := range j.details {
		for _, c := range h.payload {
			take(satelliteAlias(i), c.Name(), dsl.NameOf(h.model), c)
		}
	}
	d.declareRecordSource()
	d.declareLoadTS()
	d.declareValidity()
	b := j.bind(dsl.OneRowPer(nounOf(t.entity)+" and version", d.column(t.keyName()), d.column(validFrom))).View()
	for i, r := range t.roles {
		b = b.With(hubAlias(i), r.hub.model)
	}
	return d.finish(b, d.vault.BusinessLayer).SQLFor(func(env dsl.Env) string {
		w := writer{env}
		var q query
		j.changes(w, &q)
		from := j.versionsAt(w)
		for i, r := range t.roles {
			// A business key that was NULL stays NULL, whatever the hub calls its unknown member.
			from += fmt.Sprintf("\nleft join %[1]s on %[1]s.%[2]s = p.%[3]s and %[1]s.%[2]s <> %[4]s",
				hubAlias(i), w.Ident(r.hub.keyName()), w.Ident(r.key.column.Name()), unknownKey)
		}
		return q.end("select\n    %s,\n    p.record_source, p.vault_at as load_ts, p.vault_at as valid_from,\n    %s\n%s",
			w.picks(picks), validity("p."+w.Ident(t.keyName()), "p.vault_at"), from)
	})
}

func (j Joined) pointInTime(d *draft) dsl.Def {
	if j.check(d); d.failed() {
		return d.refuse()
	}
	key := d.copyAs(j.parent.keyName(), j.parent.key())
	picks := []pick{{"p", key.Name(), key.Name()}}
	for i, h := range j.details {
		name := dsl.NameOf(h.model)
		pointer := described[time.Time](d.model, name+"_"+loadTS, "The load_ts of the version of "+name+" that is valid.")
		picks = append(picks, pick{satelliteAlias(i), loadTS, pointer.Name()})
	}
	d.references(key.Name(), j.parent.model, key.Name())
	noun := nounOf(j.parent.entity)
	var b dsl.Builder
	if d.asOf == nil {
		d.declareValidity()
		b = dsl.OneRowPer(noun+" and version", key, d.column(validFrom))
	} else {
		asOf := described[time.Time](d.model, "as_of", "The instant that the row describes.")
		b = dsl.OneRowPer(noun+" and instant", key, asOf).With("instants", dsl.OwnerOf(d.asOf))
	}
	b = j.bind(b).Table("it saves its readers a range join for each satellite")
	return d.finish(b, d.vault.BusinessLayer).SQLFor(func(env dsl.Env) string {
		w := writer{env}
		var q query
		hashKey := w.Ident(key.Name())
		times := "p.vault_at as as_of"
		if d.asOf == nil {
			j.changes(w, &q)
			times = "p.vault_at as valid_from,\n    " + validity("p."+hashKey, "p.vault_at")
		} else {
			q.step("vault_instants", "select distinct cast(%s as timestamp) as vault_at from instants", w.Ident(d.asOf.Name()))
			q.step("vault_points", "select parent.%[1]s, i.vault_at from parent cross join vault_instants as i where parent.%[1]s <> %[2]s", hashKey, unknownKey)
		}
		return q.end("select\n    %s,\n    %s\n%s", w.picks(picks), times, j.versionsAt(w))
	})
}
