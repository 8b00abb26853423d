package vault

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/assay-pipeline/assay/dsl"
)

// draft gathers the columns, tests and problems of a model while its function runs.
type draft struct {
	model dsl.Input
	vault Vault
	options
	problems []string
	tests    []dsl.Test
}

// newDraft applies options, of which the kind of object takes Doc, Edit and the allowed ones.
func newDraft(model dsl.Input, kind string, given []Option, allowed ...string) *draft {
	d := &draft{model: model}
	for _, o := range given {
		switch {
		case o.apply == nil:
			d.problem("an option is an empty vault.Option")
		case o.name == "Doc" || o.name == "Edit" || slices.Contains(allowed, o.name):
			o.apply(&d.options)
		default:
			d.problem("%s does not apply to %s", o.name, kind)
		}
	}
	if d.lookback != nil && *d.lookback < 0 {
		d.problem("a lookback cannot be negative")
	}
	return d
}

func (d *draft) problem(format string, args ...any) {
	d.problems = append(d.problems, fmt.Sprintf(format, args...))
}

func (d *draft) failed() bool { return len(d.problems) > 0 }

func (d *draft) report(b dsl.Builder) dsl.Builder {
	for _, problem := range d.problems {
		b = b.Invalid(problem)
	}
	return b
}

// refuse ends a definition that has problems.
func (d *draft) refuse() dsl.Def { return d.report(dsl.NoGrain("it is invalid")).SQL("select 1") }

// finish applies what the draft has gathered, the user's edits last.
func (d *draft) finish(b dsl.Builder, layer dsl.Layer) dsl.Builder {
	b = d.report(inLayer(b, layer)).Test(d.tests...)
	if d.doc != "" {
		b = b.Doc(d.doc)
	}
	for _, edit := range d.edits {
		if edit != nil {
			b = edit(b)
		}
	}
	return b
}

func (d *draft) has(name string) bool { return declares(d.model, name) }

func declares(model dsl.Input, name string) bool {
	return slices.ContainsFunc(dsl.ColumnsOf(model), func(c dsl.Column) bool { return strings.EqualFold(c.Name(), name) })
}

// column returns a column that is already declared.
func (d *draft) column(name string) dsl.Col[any] { return dsl.ColumnOf[any](d.model, name) }

// copyAs declares a column like another model's.
func (d *draft) copyAs(name string, like dsl.Column) dsl.Col[any] {
	if d.has(name) {
		d.problem("it would have two columns named %s; rename one in the stage", name)
	}
	return dsl.ColumnLike(d.model, name, like)
}

// copyApart declares a column like another model's, after a prefix if its name is taken.
func (d *draft) copyApart(prefix string, like dsl.Column) string {
	name := like.Name()
	for d.has(name) {
		name = prefix + "_" + name
	}
	return dsl.ColumnLike(d.model, name, like).Name()
}

// owns checks that columns belong to the model at hand.
func (d *draft) owns(role string, columns ...dsl.Column) {
	for _, c := range columns {
		switch owner := dsl.OwnerOf(c); {
		case owner == nil:
			d.problem("%s has a column that belongs to no model", role)
		case dsl.NameOf(owner) != dsl.NameOf(d.model):
			d.problem("%s has the column %s; use a column of %s", role, fullName(c), dsl.NameOf(d.model))
		}
	}
}

// reserve refuses declared columns that would clash with the ones that generated SQL uses.
func (d *draft) reserve(reserved ...string) {
	for _, name := range names(dsl.ColumnsOf(d.model)) {
		if lower := strings.ToLower(name); strings.HasPrefix(lower, "vault_") || slices.Contains(reserved, lower) {
			d.problem("the column name %s is reserved; rename it", name)
		}
	}
}

func fullName(c dsl.Column) string { return dsl.NameOf(dsl.OwnerOf(c)) + "." + c.Name() }

func described[T any](model dsl.Input, name, doc string) dsl.Col[T] {
	return dsl.ColumnOf[T](model, name, reflect.StructTag(fmt.Sprintf("doc:%q", doc)))
}

func (d *draft) declareLoadTS() dsl.Col[time.Time] {
	return described[time.Time](d.model, loadTS, "When the row was landed.")
}

func (d *draft) declareRecordSource() dsl.Col[string] {
	return described[string](d.model, recordSource, "The system that the row came from.")
}

func (d *draft) declareDataflow() {
	described[string](d.model, dataflowName, "The dataflow that loaded the row.")
}

func (d *draft) declareValidFrom() dsl.Col[time.Time] {
	return described[time.Time](d.model, validFrom, "The first instant at which this version holds.")
}

func (d *draft) declareValidity() {
	d.declareValidFrom()
	described[time.Time](d.model, validTo, "When the next version starts; NULL while there is none.")
	described[bool](d.model, isCurrent, "Whether this is the latest version.")
}

func (d *draft) checkValidity(historized bool) {
	switch {
	case !historized && (d.resultView || d.persist != nil):
		d.problem("it keeps no history, so ResultView and PersistValidity do not apply")
	case historized && !d.persistsValidity() && !d.resultView:
		d.problem("it is historized, but nothing gives its validity; persist it or add a ResultView")
	}
}

// references tests a key, and declares it unless the vault has foreign keys off.
func (d *draft) references(column string, parent dsl.Input, parentColumn string) {
	test := d.column(column).References(dsl.ColumnOf[any](parent, parentColumn))
	if d.vault.NoForeignKeys {
		test = test.NoConstraint()
	}
	d.tests = append(d.tests, test)
}

// unique tests a business key. Values that were chosen for the unknown member may also be a real
// member's, so it is then left out.
func (d *draft) unique(key string, businessKey []string) {
	columns := each(businessKey, func(name string) dsl.Column { return d.column(name) })
	test := d.column(businessKey[0]).Unique()
	if len(columns) > 1 {
		test = dsl.UniqueTogether(columns[0], columns[1], columns[2:]...)
	}
	if slices.ContainsFunc(d.unknown, func(u unknownValue) bool { return slices.Contains(businessKey, u.column) }) {
		test = test.Where(key + " <> " + unknownKey)
	}
	d.tests = append(d.tests, test.Named("business_key_unique"))
}

// checkUnknown refuses values for columns that are not among the settable ones.
func (d *draft) checkUnknown(settable []string) {
	for _, u := range d.unknown {
		if !slices.Contains(settable, u.column) {
			d.problem("Unknown cannot set %q; it can set %s", u.column, strings.Join(settable, ", "))
		}
	}
}

// unknownRow selects the unknown member: the user's values, else the defaults, else NULL.
func (d *draft) unknownRow(w writer, columns []string, defaults map[string]string) string {
	return "select " + strings.Join(each(columns, func(name string) string {
		value, ok := defaults[name]
		if !ok {
			value = "null"
		}
		for _, u := range d.unknown {
			if u.column == name {
				value = w.Literal(u.value)
			}
		}
		return value + " as " + w.Ident(name)
	}), ", ")
}

// nounOf spells an entity's type for a sentence: SalesOrder is "sales order".
func nounOf(entity reflect.Type) string {
	var noun strings.Builder
	inWord := false
	for _, r := range entity.Name() {
		if inWord && unicode.IsUpper(r) {
			noun.WriteByte(' ')
		}
		inWord = unicode.IsLower(r)
		noun.WriteRune(unicode.ToLower(r))
	}
	if noun.Len() == 0 {
		return "key"
	}
	return noun.String()
}
