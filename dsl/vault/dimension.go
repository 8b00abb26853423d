package vault

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/dsl"
)

// Surrogate is the value of a dimension key of the entity E: the hash of a business key and, with
// type 2 columns, of the version's valid_from.
type Surrogate[E any] []byte

// DimKey is the key column of a dimension of E, or a fact's column that refers to it.
type DimKey[E any] struct {
	dsl.Col[Surrogate[E]]
	spec *dimension
}

// Members says what tells a dimension's members apart. [DimKey.Of] makes one.
type Members struct{ spec *dimension }

type dimension struct {
	key         dsl.Column
	entity      reflect.Type
	businessKey []dsl.Column
	// defined is set once Dimension has found it valid.
	defined    bool
	historized bool
}

// Of names the business key that a dimension's key is made of.
func (k *DimKey[E]) Of(businessKey dsl.Column, more ...dsl.Column) Members {
	k.spec = &dimension{key: k.Col, entity: reflect.TypeFor[E](), businessKey: From(businessKey, more...)}
	return Members{k.spec}
}

// Dimension defines a table of the mart with a row per member, or per version with [Type2], and one
// for the unknown member. It takes its declared columns by name from rows, whose valid_from, if they
// have one, orders each member's history. A member's first version is valid from 1900.
//
// Its options are [Type2], [Unknown], [ResultView] and [PersistValidity]. With a result view the
// model is the view, and the table is "<name>_versions".
//
//go:noinline
func (v Vault) Dimension(rows dsl.Input, members Members, options ...Option) dsl.Def {
	dim := members.spec
	if dim == nil || dsl.OwnerOf(dim.key) == nil {
		return (&draft{problems: From("its members do not come from Of on a field of the dimension")}).refuse()
	}
	d := newDraft(dsl.OwnerOf(dim.key), "a dimension", options, "Type2", "Unknown", "ResultView", "PersistValidity")
	t := dimensionTable{draft: d, dimension: dim, rows: rows}
	if t.check(); d.failed() {
		return d.refuse()
	}
	dim.defined = true

	key, noun, unique := dim.key.Name(), nounOf(dim.entity), names(dim.businessKey)
	if dim.historized {
		d.declareValidity()
		noun, unique = noun+" and version", append(unique, validFrom)
	}
	d.unique(key, unique)
	const why = "facts look up its keys, which a view would hash again for each of them"
	b := dsl.OneRowPer(noun, dim.key)
	if !d.resultView {
		return d.finish(b.Table(why).With("members", rows), v.MartLayer).SQLFor(t.sql)
	}
	stored := slices.Concat(From(key), t.columns, From(validFrom))
	versions := dsl.Model(dsl.NameOf(d.model)+"_versions", func(m *dsl.Relation) dsl.Def {
		for _, name := range stored {
			dsl.ColumnLike(m, name, d.column(name))
		}
		return inLayer(dsl.OneRowPer(noun, dsl.ColumnOf[any](m, key)), v.MartLayer).Table(why).With("members", rows).SQLFor(t.sql)
	})
	return d.finish(b.View().With("versions", versions), v.MartLayer).SQLFor(func(env dsl.Env) string {
		w := writer{env}
		member := fmt.Sprintf("%s, %s = %s", w.list("", names(dim.businessKey)), w.Ident(key), unknownKey)
		return fmt.Sprintf("select %s,\n    %s\nfrom versions", w.list("", stored), validity(member, validFrom))
	})
}

type dimensionTable struct {
	*draft
	*dimension
	rows dsl.Input
	// columns is what rows gives: the business key and the attributes.
	columns []string
}

func (t *dimensionTable) check() {
	t.historized = len(t.type2) > 0
	t.columns = without(names(dsl.ColumnsOf(t.model)), t.key.Name())
	if t.historized {
		t.columns = without(t.columns, validityColumns...)
	}
	t.reserve()
	t.owns("the business key", t.businessKey...)
	t.owns("Type2", t.type2...)
	t.hashable(t.businessKey)
	t.checkUnknown(t.columns)
	t.checkValidity(t.historized)
	for _, name := range names(t.type2) {
		if !slices.Contains(t.attributes(), name) && t.has(name) {
			t.problem("%s identifies a member or a version, so it cannot be Type2", name)
		}
	}
}

func (t dimensionTable) attributes() []string { return without(t.columns, names(t.businessKey)...) }

func (t dimensionTable) sql(env dsl.Env) string {
	w := writer{env}
	var q query
	since := beginning
	if t.historized || declares(t.rows, validFrom) {
		since = "coalesce(cast(valid_from as timestamp), " + beginning + ")"
	}
	known := each(t.businessKey, func(c dsl.Column) string {
		if dsl.FamilyOf(c) == "binary" {
			return w.Ident(c.Name()) + " <> " + unknownKey
		}
		return w.Ident(c.Name()) + " is not null"
	})
	q.step("vault_rows", "select distinct %s, %s as vault_since\nfrom members\nwhere %s", w.list("", t.columns), since, strings.Join(known, " or "))

	all, key, columns := From(t.key.Name(), t.columns...), w.Ident(t.key.Name()), w.list("", t.columns)
	defaults := map[string]string{t.key.Name(): unknownKey}
	for _, name := range t.attributes() {
		if dsl.FamilyOf(t.column(name)) == "text" {
			defaults[name] = "'unknown'"
		}
	}
	member := w.list("", names(t.businessKey))
	if !t.historized {
		// Different rows of one member and time all stay, for the grain test to refuse.
		q.step("vault_ranked", "select *, rank() over (partition by %s order by vault_since desc) as vault_rank from vault_rows", member)
		return q.end("select %s as %s, %s\nfrom vault_ranked where vault_rank = 1\nunion all\n%s",
			w.hash(t.businessKey), key, columns, t.unknownRow(w, all, defaults))
	}

	t.versions(w, &q)
	all, columns = append(all, validFrom), columns+", valid_from"
	defaults[validFrom], defaults[isCurrent] = beginning, "true"
	if t.persistsValidity() {
		all, columns = append(all, validTo, isCurrent), columns+",\n    "+validity(member, validFrom)
	}
	return q.end("select %s as %s, %s\nfrom vault_versions\nunion all\n%s",
		w.hash(append(slices.Clone(t.businessKey), t.column(validFrom))), key, columns, t.unknownRow(w, all, defaults))
}

// versions adds the step vault_versions: the rows at which a type 2 column changes, with the latest
// values of the type 1 columns. Different rows of one member and time all stay, for the grain test.
func (t dimensionTable) versions(w writer, q *query) {
	member := w.list("", names(t.businessKey))
	over := "over (partition by " + member + " order by vault_since"
	changes := each(w.idents("", names(t.type2)), func(c string) string {
		return fmt.Sprintf("(lag(r.%[1]s) %[2]s) is distinct from r.%[1]s)", c, over)
	})
	type1 := without(t.attributes(), names(t.type2)...)
	items := each(t.columns, func(name string) string {
		if slices.Contains(type1, name) {
			return fmt.Sprintf("first_value(r.%[1]s) %[2]s desc) as %[1]s", w.Ident(name), over)
		}
		return "r." + w.Ident(name)
	})
	q.step("vault_compared", `select
    %s,
    vault_since,
    rank() %s) as vault_rank,
    count(*) over (partition by %s, vault_since) as vault_ties,
    %s as vault_changed
from vault_rows as r`, strings.Join(items, ",\n    "), over, member, strings.Join(changes, "\n        or "))
	q.step("vault_versions", `select %s, case when vault_rank = 1 then %s else vault_since end as valid_from
from vault_compared
where vault_rank = 1 or vault_ties > 1 or vault_changed`, w.list("", t.columns), beginning)
}
