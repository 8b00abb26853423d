package vault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/dsl"
)

type lookup struct {
	column    dsl.Column
	dimension *dimension
	by        []dsl.Column
	at        dsl.Column
}

// Lookup fills a fact's column with the key of the member that has a business key, given as columns
// of the fact, or else with the unknown member's.
func (k DimKey[E]) Lookup(dimension DimKey[E], businessKey dsl.Column, more ...dsl.Column) Option {
	return k.LookupAt(dimension, nil, businessKey, more...)
}

// LookupAt is [DimKey.Lookup] for the version that was valid at the fact's date or time.
func (k DimKey[E]) LookupAt(dimension DimKey[E], at, businessKey dsl.Column, more ...dsl.Column) Option {
	l := lookup{column: k.Col, dimension: dimension.spec, by: From(businessKey, more...), at: at}
	return Option{"Lookup", func(o *options) { o.lookups = append(o.lookups, l) }}
}

// Fact defines an incremental table of the mart, begun with OneRowPer. Its options are [Dataflow],
// [DimKey.Lookup], [DimKey.LookupAt], [InsertOnly] and [NewRows].
//
// Every build also looks up the rows already loaded, so that they follow a dimension row that
// arrives late.
//
//go:noinline
func (v Vault) Fact(b dsl.Builder, options ...Option) dsl.Def {
	grain := dsl.GrainOf(b)
	if len(grain) == 0 || dsl.OwnerOf(grain[0]) == nil {
		return (&draft{problems: From("a fact needs a grain; start with OneRowPer")}).refuse()
	}
	d := newDraft(dsl.OwnerOf(grain[0]), "a fact", options, "Dataflow", "Lookup", "InsertOnly", "NewRows")
	d.vault = v
	f := fact{draft: d, grain: names(grain), keys: names(each(d.lookups, func(l lookup) dsl.Column { return l.column }))}
	f.given = without(without(names(dsl.ColumnsOf(d.model)), f.keys...), loadTS, dataflowName)
	if f.check(); d.failed() {
		return d.refuse()
	}
	d.tests = append(d.tests, d.declareLoadTS().NotNull())
	d.declareDataflow()
	f.inputs = each(d.flows, func(in dsl.Input) dataflow {
		return dataflow{name: dsl.NameOf(in), from: in, columns: f.given, mayLackTime: true}
	})
	b = withFlows(b, f.inputs)
	for i, l := range d.lookups {
		dimension := dsl.OwnerOf(l.dimension.key)
		b = b.With(dimensionAlias(i), dimension)
		d.references(l.column.Name(), dimension, l.dimension.key.Name())
	}
	b = b.Incremental("events only accumulate", dsl.Merge()).
		IncrementalSQLFor(func(env dsl.Env) string { return f.sql(writer{env}, true) })
	return d.finish(b, v.MartLayer).SQLFor(func(env dsl.Env) string { return f.sql(writer{env}, false) })
}

type fact struct {
	*draft
	inputs []dataflow
	// given is the columns that dataflows fill, and keys those that lookups do.
	grain, given, keys []string
}

func dimensionAlias(i int) string { return fmt.Sprint("dimension_", i+1) }

func (f fact) check() {
	f.reserve()
	if len(f.flows) == 0 {
		f.problem("it has no Dataflow")
	}
	for i, l := range f.lookups {
		role := "the lookup of " + l.column.Name()
		columns := From(l.column, l.by...)
		if l.at != nil {
			columns = append(columns, l.at)
		}
		if f.owns(role, columns...); f.failed() {
			continue
		}
		switch {
		case l.dimension == nil || !l.dimension.defined:
			f.problem("%s does not name the key of a valid dimension", role)
			continue
		case slices.Index(f.keys, l.column.Name()) < i:
			f.problem("%s is looked up twice", l.column.Name())
		case slices.Contains(f.grain, l.column.Name()):
			f.problem("%s can change with its dimension, so it cannot be in the grain; use the business key", l.column.Name())
		case l.at == nil && l.dimension.historized:
			f.problem("%s has versions; use LookupAt to say when the event happened", dsl.NameOf(dsl.OwnerOf(l.dimension.key)))
		case l.at != nil && dsl.FamilyOf(l.at) != "timestamp" && dsl.FamilyOf(l.at) != "date":
			f.problem("%s needs a date or timestamp, and %s is %s", role, l.at.Name(), kindOf(l.at))
		}
		f.alike(fullName(l.dimension.key), each(l.dimension.businessKey, f.plain), role, each(l.by, f.plain))
	}
}

// plain forgets that a column is a hub key, which a dimension's business key need not say.
func (fact) plain(c dsl.Column) dsl.Column { return dsl.ColumnOf[any](dsl.OwnerOf(c), c.Name()) }

func (f fact) sql(w writer, exists bool) string {
	var q query
	given, grain := w.list("", f.given), w.list("", f.grain)
	order := "load_ts desc"
	if f.insertOnly {
		order = "load_ts"
	}
	q.step("vault_rows", "%s", w.readFlows(f.inputs, f.given, f.newRows(exists)))
	q.step("vault_distinct", "select %[1]s, load_ts, min(dataflow) as dataflow from vault_rows group by %[1]s, load_ts", given)
	// Different rows of one time all stay, and one with no time comes first, for the tests to refuse.
	q.step("vault_ranked", `select *,
    rank() over (partition by %[1]s order by %[2]s nulls first) as vault_rank,
    count(*) over (partition by %[1]s, load_ts) as vault_ties
from vault_distinct`, grain, order)

	values := given + ", load_ts, dataflow"
	taken := "select " + values + " from vault_ranked as r\nwhere vault_rank = 1"
	if exists {
		taken += " and not exists (\n    select 1 from this as t where " + f.storedStays(w) + ")"
	}
	q.step("vault_taken", "%s", taken)

	var noKeys, storedKeys, found, joins, moved string
	for i, l := range f.lookups {
		key := fmt.Sprintf("coalesce(%s.%s, %s)", dimensionAlias(i), w.Ident(l.dimension.key.Name()), unknownKey)
		noKeys += fmt.Sprintf(", %s as vault_key_%d", unknownKey, i)
		storedKeys += ", " + w.Ident(l.column.Name())
		found += fmt.Sprintf(",\n    %s as %s", key, w.Ident(l.column.Name()))
		joins += l.join(w, dimensionAlias(i))
		moved += fmt.Sprintf("\n    or (f.vault_key_%d is distinct from %s)", i, key)
	}
	result := "select " + w.list("f.", f.given) + ", f.load_ts, f.dataflow" + found
	if !exists || len(f.lookups) == 0 {
		return q.end("%s\nfrom vault_taken as f%s", result, joins)
	}
	q.step("vault_facts", `select %[1]s, true as vault_new%[2]s from vault_taken
union all
select %[1]s, false%[3]s from this as t
where not exists (select 1 from vault_taken as r where %[4]s)`, values, noKeys, storedKeys, w.same("r", "t", f.grain))
	return q.end("%s\nfrom vault_facts as f%s\nwhere f.vault_new%s", result, joins, moved)
}

// storedStays is the condition that the stored row t is kept in place of the row r.
func (f fact) storedStays(w writer) string {
	if f.insertOnly {
		return w.same("t", "r", f.grain)
	}
	unchanged := w.same("t", "r", append(without(f.given, f.grain...), loadTS))
	return fmt.Sprintf("%s\n    and (t.load_ts > r.load_ts or r.vault_ties = 1 and %s)", w.same("t", "r", f.grain), unchanged)
}

func (l lookup) join(w writer, alias string) string {
	conditions := From(fmt.Sprintf("%s.%s <> %s", alias, w.Ident(l.dimension.key.Name()), unknownKey))
	for i, c := range l.dimension.businessKey {
		conditions = append(conditions, fmt.Sprintf("(%s.%s is not distinct from f.%s)", alias, w.Ident(c.Name()), w.Ident(l.by[i].Name())))
	}
	if l.dimension.historized {
		conditions = append(conditions, validAt(alias, "cast(f."+w.Ident(l.at.Name())+" as timestamp)"))
	}
	return "\nleft join " + alias + " on " + strings.Join(conditions, "\n    and ")
}
