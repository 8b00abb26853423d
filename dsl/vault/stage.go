package vault

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/dsl"
)

// Hash is the value of a hash key of the entity E: 32 bytes of SHA-256.
type Hash[E any] []byte

// Key is a stage's column for the hash of a hub's business key.
type Key[E any] struct {
	dsl.Col[Hash[E]]
	spec *hashSpec
}

// LinkKey is a stage's column for the hash of a relationship.
type LinkKey[E any] struct {
	dsl.Col[Hash[E]]
	spec *hashSpec
}

// AnyKey is a [Key] or a [LinkKey].
type AnyKey[E any] interface {
	dsl.Column
	keyOf(E)
}

func (Key[E]) keyOf(E)     {}
func (LinkKey[E]) keyOf(E) {}

type hubKey interface{ hubEntity() reflect.Type }

func (Key[E]) hubEntity() reflect.Type { return reflect.TypeFor[E]() }

// Payload is a stage's column for the row hash of the columns that describe an E.
type Payload[E any] struct {
	dsl.Col[[]byte]
	spec *hashSpec
}

// Hashed says how a stage fills a hash column. The columns' Of methods make one.
type Hashed struct{ spec *hashSpec }

type hashSpec struct {
	column dsl.Column
	isLink bool
	// parts is the columns as given. Those of a link key include hub keys.
	parts []dsl.Column
	// keyColumn is set for a payload.
	keyColumn dsl.Column

	// The rest is set once a valid stage has taken the hash.
	stage *stage
	// values is what is hashed.
	values []dsl.Column
}

type stage struct {
	model   dsl.Input
	vault   Vault
	derived bool
	hashes  map[string]*hashSpec
}

// Of hashes the columns of a business key. When all are NULL, the key is the unknown member's.
func (k *Key[E]) Of(businessKey dsl.Column, more ...dsl.Column) Hashed {
	k.spec = &hashSpec{column: k.Col, parts: From(businessKey, more...)}
	return Hashed{k.spec}
}

// Of hashes the business keys of the stage's [Key] columns that a link relates. Any other column,
// such as a line number, is a dependent child key.
func (k *LinkKey[E]) Of(first, second dsl.Column, more ...dsl.Column) Hashed {
	k.spec = &hashSpec{column: k.Col, isLink: true, parts: append([]dsl.Column{first, second}, more...)}
	return Hashed{k.spec}
}

// Of names the columns that describe a key, and hashes those that are not [Ignored].
func (p *Payload[E]) Of(key AnyKey[E], column dsl.Column, more ...dsl.Column) Hashed {
	if key == nil {
		key = Key[E]{} // which the stage reports
	}
	p.spec = &hashSpec{column: p.Col, keyColumn: key, parts: From(column, more...)}
	return Hashed{p.spec}
}

type ignored struct{ dsl.Column }

// Ignored leaves a column of a [Payload] out of change detection. It is stored with each version as
// it was when that version began.
func Ignored(column dsl.Column) dsl.Column {
	if column == nil {
		return nil
	}
	return ignored{column}
}

func isIgnored(c dsl.Column) bool {
	_, is := c.(ignored)
	return is
}

// Stage starts a model that adds a record source and hashes to landed rows. Go on with With and SQL.
// The query gives load_ts and every declared column that is not hashed here; with an empty system,
// it gives record_source too.
func (v Vault) Stage(system string, hash Hashed, more ...Hashed) dsl.Builder {
	return v.stage(system, From(hash, more...), false)
}

// Rule is [Vault.Stage] for a business rule, whose query reads the vault. What it feeds is derived:
// it lies in the business vault and is rebuilt from the rule's rows by every build.
func (v Vault) Rule(name string, hash Hashed, more ...Hashed) dsl.Builder {
	return v.stage(name, From(hash, more...), true)
}

func (v Vault) stage(system string, hashes []Hashed, derived bool) dsl.Builder {
	b := dsl.NoGrain("it keeps rows as they come, repeats included")
	if slices.ContainsFunc(hashes, func(h Hashed) bool { return h.spec == nil || dsl.OwnerOf(h.spec.column) == nil }) {
		return b.Invalid("a hash does not come from Of on a field of the stage")
	}
	specs := each(hashes, func(h Hashed) *hashSpec { return h.spec })
	d := newDraft(dsl.OwnerOf(specs[0].column), "a stage", nil)
	s := &stage{model: d.model, vault: v, derived: derived, hashes: map[string]*hashSpec{}}
	d.reserve()
	d.tests = append(d.tests, d.declareLoadTS().NotNull(), d.declareRecordSource().NotNull())
	for _, h := range specs {
		d.owns("the hash "+h.column.Name(), append([]dsl.Column{h.column}, h.parts...)...)
		if s.hashes[h.column.Name()] != nil {
			d.problem("%s is hashed twice", h.column.Name())
		}
		s.hashes[h.column.Name()] = h
	}
	for _, h := range specs {
		if !d.failed() {
			s.resolve(d, h)
		}
	}
	if d.failed() {
		return d.report(b)
	}
	for _, h := range specs {
		h.stage = s
	}
	return d.finish(b, s.layer(v.StageLayer)).Wrap(func(env dsl.Env, query string) string { return s.sql(writer{env}, system, query) })
}

// layer returns the business vault's for all that comes of a rule.
func (s *stage) layer(otherwise dsl.Layer) dsl.Layer {
	if s.derived {
		return s.vault.BusinessLayer
	}
	return otherwise
}

// resolve works out what a hash is made of.
func (s *stage) resolve(d *draft, h *hashSpec) {
	name, hubKeys := h.column.Name(), 0
	for _, part := range h.parts {
		_, isHubKey := part.(hubKey)
		switch inner := s.hashes[part.Name()]; {
		case isIgnored(part) && h.keyColumn == nil:
			d.problem("the key %s cannot ignore %s", name, part.Name())
		case isHubKey && h.isLink && inner == nil:
			d.problem("%s is made of %s, which the stage does not hash", name, part.Name())
		case isHubKey && h.isLink:
			h.values, hubKeys = append(h.values, inner.parts...), hubKeys+1
		case inner != nil:
			d.problem("%s cannot be made of the hash %s; give the columns themselves", name, part.Name())
		case !isIgnored(part):
			h.values = append(h.values, part)
		}
	}
	d.hashable(h.values)
	switch {
	case d.failed():
	case h.isLink && hubKeys == 0:
		d.problem("the link key %s has no hub key", name)
	case len(h.values) == 0:
		d.problem("%s ignores all its columns, so it could never change", name)
	case h.keyColumn != nil:
		d.owns("the key of "+name, h.keyColumn)
		d.tests = append(d.tests, s.hasKey(h))
	}
}

// hasKey warns of the rows that a satellite leaves out because they describe nothing.
func (s *stage) hasKey(payload *hashSpec) dsl.Test {
	return dsl.Expect(payload.column.Name()+"_has_a_key", func(env dsl.Env) string {
		w := writer{env}
		if key := s.hashes[payload.keyColumn.Name()]; key != nil {
			return "not (" + w.allNull(names(key.values)) + ")"
		}
		return fmt.Sprintf("coalesce(%s <> %s, false)", w.Ident(payload.keyColumn.Name()), unknownKey)
	}).Warn()
}

func (s *stage) sql(w writer, system, rows string) string {
	items := each(names(dsl.ColumnsOf(s.model)), func(name string) string {
		value := w.Ident(name)
		switch h := s.hashes[name]; {
		case h != nil && h.keyColumn != nil:
			value = w.hash(h.values)
		case h != nil:
			value = w.hashKey(h.values)
		case name == loadTS:
			value = "cast(load_ts as timestamp)"
		case name == recordSource && system != "":
			value = w.Literal(system)
		default:
			return value
		}
		return value + " as " + w.Ident(name)
	})
	return "with vault_rows as (" + rows + "\n)\nselect\n    " + strings.Join(items, ",\n    ") + "\nfrom vault_rows"
}
