package dsl

import "strings"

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
