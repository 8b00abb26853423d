package vault

import (
	"reflect"
	"slices"

	"github.com/assay-pipeline/assay/dsl"
)

// Hub is a model with one row per business key of E, and one for the unknown member.
type Hub[E any] struct {
	dsl.Relation
	table *keyTable
}

// Link is a model with one row per relationship E between hubs, and one for the unknown member.
type Link[E any] struct {
	dsl.Relation
	table *keyTable
}

// Parent is what a satellite describes: a [Hub] or a [Link].
type Parent[E any] interface {
	dsl.Input
	// Key is the hash key, for tests that refer to it.
	Key() dsl.Col[Hash[E]]
	keys() *keyTable
}

// AnyHub is a [Hub] of any entity.
type AnyHub interface {
	dsl.Input
	hub() *keyTable
}

// keyTable is a valid hub or link.
type keyTable struct {
	model  dsl.Input
	vault  Vault
	entity reflect.Type
	feeds  []*hashSpec
	// roles is a link's hub keys, and values a hub's business key or a link's dependent child keys.
	// Their columns are those of the first stage, whose names the table has too.
	roles  []role
	values []dsl.Column
}

// role is the part that a hub plays in a link.
type role struct {
	hub *keyTable
	key *hashSpec
}

func (t *keyTable) key() dsl.Column { return t.feeds[0].column }

func (t *keyTable) name() string { return dsl.NameOf(t.model) }

func (t *keyTable) keyName() string {
	if t == nil {
		return ""
	}
	return t.key().Name()
}

func (h *Hub[E]) hub() *keyTable { return h.keys() }

func (h *Hub[E]) keys() *keyTable {
	if h == nil {
		return nil
	}
	return h.table
}

func (l *Link[E]) keys() *keyTable {
	if l == nil {
		return nil
	}
	return l.table
}

// Key is the hub's hash key, for tests that refer to it.
func (h *Hub[E]) Key() dsl.Col[Hash[E]] { return dsl.ColumnOf[Hash[E]](h, h.keys().keyName()) }

// Key is the link's hash key, for tests that refer to it.
func (l *Link[E]) Key() dsl.Col[Hash[E]] { return dsl.ColumnOf[Hash[E]](l, l.keys().keyName()) }

// NewHub declares a hub. Its options are [Unknown] and [NewRows].
//
//go:noinline
func NewHub[E any](name string, from []Key[E], options ...Option) *Hub[E] {
	feeds := each(from, func(k Key[E]) *hashSpec { return k.spec })
	return dsl.Model(name, func(m *Hub[E]) (def dsl.Def) {
		m.table, def = defineKeys(newDraft(m, "a hub", options, "Unknown", "NewRows"), reflect.TypeFor[E](), feeds, nil)
		return def
	})
}

// Hubs lists the hubs that a link joins, in any order. One that plays two roles is listed once.
func Hubs(hub AnyHub, more ...AnyHub) []AnyHub { return From(hub, more...) }

// NewLink declares a link. Its options are [Unknown] and [NewRows].
//
//go:noinline
func NewLink[E any](name string, hubs []AnyHub, from []LinkKey[E], options ...Option) *Link[E] {
	feeds := each(from, func(k LinkKey[E]) *hashSpec { return k.spec })
	return dsl.Model(name, func(m *Link[E]) (def dsl.Def) {
		m.table, def = defineKeys(newDraft(m, "a link", options, "Unknown", "NewRows"), reflect.TypeFor[E](), feeds, hubs)
		return def
	})
}

func defineKeys(d *draft, entity reflect.Type, feeds []*hashSpec, hubs []AnyHub) (*keyTable, dsl.Def) {
	if d.takeFeeds(feeds); d.failed() {
		return nil, d.refuse()
	}
	first := feeds[0]
	t := &keyTable{model: d.model, vault: d.vault, entity: entity, feeds: feeds, values: first.parts}
	if first.isLink {
		t.joinHubs(d, hubs)
	}
	filled := d.copyStaged(From(first.column, first.parts...))
	d.checkUnknown(append(names(t.values), recordSource, loadTS))
	if d.failed() {
		return nil, d.refuse()
	}

	key := t.keyName()
	defaults := map[string]string{key: unknownKey, recordSource: "'system'", loadTS: beginning, dataflowName: "'system'"}
	for _, r := range t.roles {
		defaults[r.key.column.Name()] = unknownKey
		d.references(r.key.column.Name(), r.hub.model, r.hub.keyName())
	}
	d.unique(key, names(first.parts))
	flows := each(feeds, func(f *hashSpec) dataflow { return f.flow(From(f.column), From(f.column), f.parts) })
	all := names(dsl.ColumnsOf(d.model))
	return t, d.load(dsl.OneRowPer(nounOf(entity), d.column(key)), first.stage, flows, dsl.Append(), func(w writer, exists bool) string {
		var q query
		q.step("vault_rows", "%s", w.readFlows(flows, filled, d.newRows(exists)))
		q.step("vault_ranked", "select *, row_number() over (partition by %s order by load_ts, vault_flow, record_source) as vault_rank\nfrom vault_rows", w.Ident(key))
		q.step("vault_members", "select %s from vault_ranked where vault_rank = 1\nunion all\n%s", w.list("", all), d.unknownRow(w, all, defaults))
		if !exists {
			return q.end("select * from vault_members")
		}
		return q.end("select * from vault_members as m\nwhere not exists (select 1 from this as t where t.%[1]s = m.%[1]s)", w.Ident(key))
	})
}

// joinHubs finds the hub of each of a link's keys, by its entity.
func (t *keyTable) joinHubs(d *draft, given []AnyHub) {
	byEntity := map[reflect.Type]*keyTable{}
	for i, h := range given {
		if h == nil || h.hub() == nil {
			d.problem("hub %d is nil or invalid", i+1)
			return
		}
		hub := h.hub()
		if other := byEntity[hub.entity]; other != nil && other != hub {
			d.problem("%s and %s are both hubs of %s; give each an entity of its own", other.name(), hub.name(), hub.entity)
			return
		}
		byEntity[hub.entity] = hub
	}
	t.values = nil
	for i, part := range t.feeds[0].parts {
		key, isKey := part.(hubKey)
		if !isKey {
			t.values = append(t.values, part)
			continue
		}
		hub := byEntity[key.hubEntity()]
		if hub == nil {
			d.problem("none of its hubs is a hub of %s, which %s is a key of", key.hubEntity(), fullName(part))
			continue
		}
		for _, f := range t.feeds {
			hub.checkFedBy(d, f.stage, f.parts[i])
		}
		t.roles = append(t.roles, role{hub, t.feeds[0].stage.hashes[part.Name()]})
	}
	for _, h := range given {
		if !slices.ContainsFunc(t.roles, func(r role) bool { return r.hub == h.hub() }) {
			d.problem("%s has no key of %s", fullName(t.key()), h.hub().name())
		}
	}
}

// checkFedBy makes sure that the table will have the keys that another object loads. A rule's keys
// come from the vault, so they need only be hashed alike.
func (t *keyTable) checkFedBy(d *draft, s *stage, key dsl.Column) {
	switch hashed := s.hashes[key.Name()]; {
	case slices.Contains(t.feeds, hashed):
	case !s.derived:
		d.problem("%s does not feed %s, which would lack its keys; add it to that object's From", fullName(key), t.name())
	case hashed != nil:
		d.alike(fullName(t.key()), t.feeds[0].parts, fullName(key), hashed.parts)
	}
}
