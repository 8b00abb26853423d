package dsl

import (
	"strings"

	"github.com/assay-pipeline/assay/internal/sqlscan"
)

// The functions of this file are for libraries that write models from other models.

// ColumnsOf returns the columns that a model or source has declared, in order.
func ColumnsOf(in Input) []Column {
	d := declOf(in)
	if d == nil {
		return nil
	}
	columns := make([]Column, len(d.columns))
	for i, c := range d.columns {
		columns[i] = Col[any]{c}
	}
	return columns
}

// FamilyOf returns the kind of type that a column was declared with: "text", "integer", "float",
// "boolean", "date", "timestamp", "decimal", "binary", "other", or "" when it is unchecked.
func FamilyOf(c Column) string {
	if c == nil || c.column() == nil {
		return ""
	}
	return string(c.column().typ.Family)
}

// ColumnLike is [ColumnOf] for a column with the type and description of another model's.
func ColumnLike(in Input, name string, like Column) Col[any] {
	d := declOf(in)
	if d == nil || like == nil || like.column() == nil {
		return Col[any]{}
	}
	for _, c := range d.columns {
		if strings.EqualFold(c.name, name) {
			return Col[any]{c}
		}
	}
	c := &column{owner: d, name: name, typ: like.column().typ, doc: like.column().doc}
	if d.defining {
		d.columns = append(d.columns, c)
	}
	return Col[any]{c}
}

// OwnerOf returns the model or source that a column belongs to, or nil.
func OwnerOf(c Column) *Relation {
	if c == nil || c.column() == nil {
		return nil
	}
	return &Relation{c.column().owner}
}

// GrainOf returns the columns that [OneRowPer] was given.
func GrainOf(b Builder) []Column {
	var s spec
	b.last.apply(&s)
	return plus(s.grain)
}

// Wrap puts a library's SQL around the query that will end the definition. The query arrives without
// a closing semicolon but may end in a comment. Start it on the first line, so that errors in it keep
// their line numbers.
func (b Builder) Wrap(around func(env Env, query string) string) Builder {
	return b.with(func(s *spec) {
		inner := s.wrap
		if s.wrap = around; inner != nil {
			s.wrap = func(env Env, query string) string { return around(env, inner(env, query)) }
		}
	})
}

func (f definer) wrappedBody() text {
	body := f.d.body
	if f.d.wrap == nil {
		return body
	}
	query, ok := f.write(f.n, body)
	script, err := sqlscan.Scan(query, f.engine.BackslashEscapes)
	if err == nil {
		query, err = script.Fragment()
	}
	if ok && err == nil { // otherwise scanning the bare query reports the fault
		body.make = func(env Env) string { return f.d.wrap(env, query) }
	}
	return body
}
