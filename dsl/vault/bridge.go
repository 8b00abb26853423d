package vault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/dsl"
)

// AnyLink is a [Link] or a [DrivingLink] of any entity.
type AnyLink interface {
	dsl.Input
	leg() leg
}

// Path is a walk over links. [Link.Via] starts one.
type Path struct{ legs []leg }

type leg struct {
	link *keyTable
	// current is set when only a driving-key link's present relationships are followed.
	current *history
	via     *keyTable
}

func (l *Link[E]) leg() leg { return leg{link: l.keys()} }

func (l *DrivingLink[E]) leg() leg {
	if l == nil || l.table == nil {
		return leg{}
	}
	return leg{link: l.table.link, current: l.table}
}

// Via starts a path at the link, and goes on as [Path.Via] does.
func (l *Link[E]) Via(hub AnyHub, next AnyLink) Path { return Path{From(l.leg())}.Via(hub, next) }

// Via goes on through a hub to another link, or to the current rows of a driving-key link. Where the
// hub plays several roles, the path leaves by the last one reached and enters by the link's first.
func (p Path) Via(hub AnyHub, next AnyLink) Path {
	var l leg
	if hub != nil && next != nil {
		l = next.leg()
		l.via = hub.hub()
	}
	return Path{append(slices.Clone(p.legs), l)}
}

// NewBridge declares a table with a row for each way along a path, and the hash keys of its links and
// hubs. Where a way ends early, the rest is the unknown key. A column whose name is taken gets its
// link's name as a prefix.
//
//go:noinline
func NewBridge(name string, path Path, options ...Option) *dsl.Relation {
	return dsl.Model(name, func(m *dsl.Relation) dsl.Def { return path.bridge(newDraft(m, "a bridge", options)) })
}

func (l leg) model() dsl.Input {
	if l.current != nil {
		return l.current.readable
	}
	return l.link.model
}

// hop joins a leg's column to one that the path has reached.
type hop struct{ from, to pick }

func legAlias(i int) string { return fmt.Sprint("link_", i+1) }

func (p Path) bridge(d *draft) dsl.Def {
	if len(p.legs) == 0 || slices.ContainsFunc(p.legs, func(l leg) bool { return l.link == nil }) {
		d.problem("its path is empty, or has a hub or link that is nil or invalid")
		return d.refuse()
	}
	d.vault = p.legs[0].link.vault
	var picks []pick
	var grain []dsl.Column
	hops := make([]hop, len(p.legs))
	reached := map[*keyTable]pick{}
	for i, l := range p.legs {
		take := func(c dsl.Column, parent *keyTable) pick {
			taken := pick{legAlias(i), c.Name(), d.copyApart(l.link.name(), c)}
			d.references(taken.as, parent.model, parent.keyName())
			picks = append(picks, taken)
			return taken
		}
		entry := slices.IndexFunc(l.link.roles, func(r role) bool { return r.hub == l.via })
		if i > 0 {
			from, isReached := reached[l.via]
			if entry < 0 || !isReached {
				d.problem("the hub of step %d is not in both %s and a link before it", i, l.link.name())
				return d.refuse()
			}
			hops[i] = hop{from, pick{alias: legAlias(i), column: l.link.roles[entry].key.column.Name()}}
		}
		grain = append(grain, d.column(take(l.link.key(), l.link).as))
		for at, r := range l.link.roles {
			if at != entry {
				reached[r.hub] = take(r.key.column, r.hub)
			}
		}
	}
	b := dsl.OneRowPer("way along its links", grain[0], grain[1:]...).Table("it saves its readers a join for each link")
	for i, l := range p.legs {
		b = b.With(legAlias(i), l.model())
	}
	return d.finish(b, d.vault.BusinessLayer).SQLFor(func(env dsl.Env) string { return p.sql(writer{env}, picks, hops) })
}

func (p Path) sql(w writer, picks []pick, hops []hop) string {
	at := func(c pick) string { return c.alias + "." + w.Ident(c.column) }
	items := each(picks, func(c pick) string { return fmt.Sprintf("coalesce(%s, %s) as %s", at(c), unknownKey, w.Ident(c.as)) })
	sql := "select\n    " + strings.Join(items, ",\n    ") + "\nfrom " + legAlias(0)
	for i := 1; i < len(p.legs); i++ {
		// Two rows that both lack a key are not related.
		sql += fmt.Sprintf("\nleft join %[1]s on %[2]s = %[3]s and %[2]s <> %[4]s", legAlias(i), at(hops[i].to), at(hops[i].from), unknownKey)
		if p.legs[i].current != nil {
			sql += " and " + legAlias(i) + ".is_current"
		}
	}
	return sql + "\nwhere " + at(picks[0]) + " <> " + unknownKey
}
