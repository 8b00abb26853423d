package vault

import (
	"reflect"
	"slices"

	"github.com/assay-pipeline/assay/dsl"
)

// Satellite is a model with the versions of what describes a hub or link of E. With [ResultView] it
// is the view, "<name>_result".
type Satellite[E any] struct {
	dsl.Relation
	table *history
}

// DrivingLink is a model with the relationship that each E has had, one at a time. With [ResultView]
// it is the view, "<name>_result".
type DrivingLink[E any] struct {
	dsl.Relation
	table *history
}

// Detail is a [Satellite] or a [DrivingLink].
type Detail[E any] interface {
	dsl.Input
	detail(E) *history
}

func (s *Satellite[E]) detail(E) *history {
	if s == nil {
		return nil
	}
	return s.table
}

func (l *DrivingLink[E]) detail(E) *history {
	if l == nil {
		return nil
	}
	return l.table
}

var historyOptions = []string{"NewRows", "NotHistorized", "ResultView", "PersistValidity"}

func payloadSpecs[E any](from []Payload[E]) []*hashSpec {
	return each(from, func(p Payload[E]) *hashSpec { return p.spec })
}

// NewSatellite declares a satellite of a hub or a link. Its options are [NewRows], [NotHistorized],
// [ResultView] and [PersistValidity].
//
//go:noinline
func NewSatellite[E any](name string, parent Parent[E], from []Payload[E], options ...Option) *Satellite[E] {
	var keys *keyTable
	if parent != nil {
		keys = parent.keys()
	}
	s, table := declareHistory[*Satellite[E]](name, func(m dsl.Input) (*history, dsl.Def) {
		return defineSatellite(newDraft(m, "a satellite", options, historyOptions...), keys, payloadSpecs(from))
	})
	s.table = table
	return s
}

// NewReference declares a reference table: a payload under its business key itself, with no hub and
// no unknown member. Its options are those of [NewSatellite].
//
//go:noinline
func NewReference[E any](name string, from []Payload[E], options ...Option) *dsl.Relation {
	r, _ := declareHistory[*dsl.Relation](name, func(m dsl.Input) (*history, dsl.Def) {
		return defineReference(newDraft(m, "a reference table", options, historyOptions...), reflect.TypeFor[E](), payloadSpecs(from))
	})
	return r
}

// NewDrivingLink declares the history of a link in which each value of a driving key has one
// relationship at a time: a new one ends the one before. The key is a column of one of the link's
// stages. Its options are [AlsoDrivenBy], [NewRows], [ResultView] and [PersistValidity].
//
//go:noinline
func NewDrivingLink[E, L any](name string, link *Link[L], driver Key[E], options ...Option) *DrivingLink[E] {
	l, table := declareHistory[*DrivingLink[E]](name, func(m dsl.Input) (*history, dsl.Def) {
		d := newDraft(m, "a driving-key link", options, "AlsoDrivenBy", "NewRows", "ResultView", "PersistValidity")
		return defineDrivingLink(d, link.keys(), From[dsl.Column](driver, d.drivers...))
	})
	l.table = table
	return l
}

// declareHistory declares a table, and returns it or its result view.
func declareHistory[P dsl.Input](name string, define func(m dsl.Input) (*history, dsl.Def)) (P, *history) {
	var h *history
	model := dsl.Model(name, func(m P) (def dsl.Def) {
		h, def = define(m)
		return def
	})
	if h == nil {
		return model, nil
	}
	if h.resultView {
		model = dsl.Model(name+"_result", func(m P) dsl.Def { return h.defineResultView(m) })
	}
	h.readable = model
	return model, h
}

func defineSatellite(d *draft, parent *keyTable, feeds []*hashSpec) (*history, dsl.Def) {
	if parent == nil {
		d.problem("its hub or link is nil or invalid")
	}
	if d.takeFeeds(feeds); d.failed() {
		return nil, d.refuse()
	}
	for _, f := range feeds {
		parent.checkFedBy(d, f.stage, f.keyColumn)
	}
	key := d.copyAs(parent.keyName(), parent.key()).Name()
	d.references(key, parent.model, key)
	h := &history{draft: d, parent: parent, noun: nounOf(parent.entity), keys: From(key)}
	return h.describedBy(feeds, func(f *hashSpec) []dsl.Column { return From(f.keyColumn) })
}

func defineReference(d *draft, entity reflect.Type, feeds []*hashSpec) (*history, dsl.Def) {
	if d.takeFeeds(feeds); d.failed() {
		return nil, d.refuse()
	}
	keyOf := func(f *hashSpec) *hashSpec { return f.stage.hashes[f.keyColumn.Name()] }
	for _, f := range feeds {
		if keyOf(f) == nil || keyOf(f).isLink {
			d.problem("%s is not a Key that its stage hashes, so it has no business key", fullName(f.keyColumn))
			return nil, d.refuse()
		}
		d.alike(fullName(feeds[0].keyColumn), keyOf(feeds[0]).parts, fullName(f.keyColumn), keyOf(f).parts)
	}
	h := &history{draft: d, noun: nounOf(entity)}
	for _, c := range keyOf(feeds[0]).parts {
		h.keys = append(h.keys, d.copyAs(c.Name(), c).Name())
	}
	if len(h.keys) > 1 {
		h.nullable = h.keys
	}
	return h.describedBy(feeds, func(f *hashSpec) []dsl.Column { return keyOf(f).parts })
}

// describedBy adds payloads to a table whose keys are declared.
func (h *history) describedBy(feeds []*hashSpec, keys func(*hashSpec) []dsl.Column) (*history, dsl.Def) {
	h.compared = described[[]byte](h.model, rowHash, "The hash of the columns whose change makes a new version.").Name()
	for _, c := range feeds[0].parts {
		h.payload = append(h.payload, h.copyAs(c.Name(), c))
		if isIgnored(c) {
			h.ignored = append(h.ignored, c.Name())
		}
	}
	h.flows = each(feeds, func(f *hashSpec) dataflow { return f.flow(From(f.keyColumn), keys(f), From(f.column), f.parts) })
	return h.define(feeds[0].stage)
}

func defineDrivingLink(d *draft, link *keyTable, drivers []dsl.Column) (*history, dsl.Def) {
	if link == nil {
		d.problem("its link is nil or invalid")
		return nil, d.refuse()
	}
	d.takeFeeds(link.feeds)
	var driving []int // places in the link key
	for _, driver := range drivers {
		if dsl.OwnerOf(driver) == nil {
			d.problem("the driving key has a column that belongs to no model")
			return nil, d.refuse()
		}
		if at := link.placeOf(driver); at < 0 || slices.Contains(driving, at) {
			d.problem("the driving key %s is not a part of %s, or is given twice", fullName(driver), link.name())
		} else {
			driving = append(driving, at)
		}
	}
	if len(driving) == len(link.feeds[0].parts) {
		d.problem("the driving key is all of %s, so no relationship could ever end", link.name())
	}
	if d.failed() {
		return nil, d.refuse()
	}

	// columnsOf splits a dataflow into the driving key and what it relates to, business keys included.
	columnsOf := func(f *hashSpec) (keys, related []dsl.Column) {
		keys, related = each(driving, func(at int) dsl.Column { return f.parts[at] }), From(f.column)
		for at, part := range f.parts {
			if slices.Contains(driving, at) {
				continue
			}
			related = append(related, part)
			if hubKey := f.stage.hashes[part.Name()]; hubKey != nil {
				related = append(related, hubKey.parts...)
			}
		}
		return keys, related
	}
	keys, related := columnsOf(link.feeds[0])
	h := &history{draft: d, link: link, keys: names(keys), compared: link.keyName()}
	for _, c := range keys {
		if d.copyAs(c.Name(), c); slices.Contains(names(link.values), c.Name()) {
			h.nullable = append(h.nullable, c.Name())
		}
	}
	for _, c := range related {
		h.payload = append(h.payload, d.column(d.copyApart("related", c)))
	}
	for _, r := range link.roles {
		if r.key.column.Name() == h.keys[0] {
			h.parent, h.noun = r.hub, nounOf(r.hub.entity)
		}
	}
	d.references(link.keyName(), link.model, link.keyName())
	h.flows = each(link.feeds, func(f *hashSpec) dataflow {
		keys, related := columnsOf(f)
		hubKeys := slices.DeleteFunc(slices.Clone(keys), func(c dsl.Column) bool { return f.stage.hashes[c.Name()] == nil })
		return f.flow(hubKeys, keys, related)
	})
	return h.define(link.feeds[0].stage)
}

// placeOf finds a stage's column among the parts of a link's key, or returns -1.
func (t *keyTable) placeOf(key dsl.Column) int {
	for _, f := range t.feeds {
		if at := slices.Index(each(f.parts, fullName), fullName(key)); at >= 0 {
			return at
		}
	}
	return -1
}
