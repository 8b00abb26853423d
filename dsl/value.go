package dsl

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay-pipeline/assay/internal/sqltype"
)

// rowShape maps a struct's fields to columns.
type rowShape struct {
	columns []sqltype.Column
	fields  [][]int
	// families is that of each field's Go type, which a type tag may differ from.
	families []sqltype.Family
}

func shapeOf(row reflect.Type) (rowShape, error) {
	var shape rowShape
	if row.Kind() != reflect.Struct {
		return shape, fmt.Errorf("a row must be a struct, not %s", row)
	}
	for _, field := range reflect.VisibleFields(row) {
		t := field.Type
		if field.Anonymous && t.Kind() == reflect.Pointer {
			return shape, fmt.Errorf("the row embeds a pointer to %s; embed the struct itself", field.Name)
		}
		if !field.IsExported() || field.Anonymous && familyOf(t) == "" {
			continue
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if familyOf(t) == "" {
			return shape, fmt.Errorf("row field %s is a %s, which no column can hold", field.Name, t)
		}
		typ, problem := sqlType(t, field.Tag.Get("type"))
		if problem != "" {
			return shape, fmt.Errorf("row field %s: %s", field.Name, problem)
		}
		name := columnName(field)
		if slices.ContainsFunc(shape.columns, func(c sqltype.Column) bool { return strings.EqualFold(c.Name, name) }) {
			return shape, fmt.Errorf("two row fields name the column %s", name)
		}
		shape.columns = append(shape.columns, sqltype.Column{Name: name, Type: typ})
		shape.fields = append(shape.fields, field.Index)
		shape.families = append(shape.families, familyOf(t))
	}
	if len(shape.columns) == 0 {
		return shape, fmt.Errorf("the row type %s has no exported field", row)
	}
	return shape, nil
}

func (s rowShape) extract(row reflect.Value, values []any) (err error) {
	for i, index := range s.fields {
		if values[i], err = plainValue(reflect.Indirect(row.FieldByIndex(index)), s.families[i]); err != nil {
			return fmt.Errorf("column %s: %w", s.columns[i].Name, err)
		}
		if digits, ok := values[i].(string); ok && s.columns[i].Type.Family == sqltype.Decimal {
			m := plainDecimal.FindStringSubmatch(digits)
			if m == nil || len(m[1]) > s.columns[i].Type.Scale {
				return fmt.Errorf("column %s: %q does not fit %s", s.columns[i].Name, digits, s.columns[i].Type)
			}
		}
	}
	return nil
}

// plainDecimal captures the decimal places that are not trailing zeros.
var plainDecimal = regexp.MustCompile(`^-?\d+(?:\.(\d*?)0*)?$`)

// plainValue converts a user's value to the Go type that carries its family.
func plainValue(v reflect.Value, family sqltype.Family) (any, error) {
	if !v.IsValid() {
		return nil, nil
	}
	switch family {
	case sqltype.Text, sqltype.Decimal:
		return v.String(), nil
	case sqltype.Boolean:
		return v.Bool(), nil
	case sqltype.Float:
		return v.Float(), nil
	case sqltype.Integer:
		if v.CanInt() {
			return v.Int(), nil
		}
		if v.Uint() > math.MaxInt64 {
			return nil, fmt.Errorf("%d is too large for a 64-bit integer", v.Uint())
		}
		return int64(v.Uint()), nil
	case sqltype.Binary:
		if v.IsNil() {
			return nil, nil
		}
		return v.Bytes(), nil
	case sqltype.Timestamp:
		return v.Convert(timeType).Interface().(time.Time).UTC(), nil
	case sqltype.Date:
		d := v.Convert(dateType).Interface().(Date)
		if dateOf(d.midnight()) != d {
			return nil, fmt.Errorf("%d-%02d-%02d is not a date", d.Year, d.Month, d.Day)
		}
		return d.midnight(), nil
	}
	return nil, fmt.Errorf("a %s has no SQL value", v.Type())
}

func dateOf(t time.Time) Date { return Date{t.Year(), t.Month(), t.Day()} }

func (s rowShape) fill(row reflect.Value, values []any) error {
	for i, index := range s.fields {
		if err := setField(row.FieldByIndex(index), s.families[i], values[i]); err != nil {
			return fmt.Errorf("column %s: %w", s.columns[i].Name, err)
		}
	}
	return nil
}

func setField(field reflect.Value, family sqltype.Family, value any) error {
	if value == nil {
		if field.Kind() != reflect.Pointer && family != sqltype.Binary {
			return fmt.Errorf("it is NULL; make the field a *%s", field.Type())
		}
		field.SetZero()
		return nil
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	n, isInteger := value.(int64)
	t, isTime := value.(time.Time)
	given := reflect.ValueOf(value)
	switch {
	case isInteger && field.CanInt() && !field.OverflowInt(n):
		field.SetInt(n)
	case isInteger && field.CanUint() && n >= 0 && !field.OverflowUint(uint64(n)):
		field.SetUint(uint64(n))
	case isTime && family == sqltype.Date:
		field.Set(reflect.ValueOf(dateOf(t)).Convert(field.Type()))
	case !isInteger && (given.Kind() == field.Kind() || given.CanFloat() && field.CanFloat()):
		field.Set(given.Convert(field.Type()))
	default:
		return fmt.Errorf("%v does not fit a %s", value, field.Type())
	}
	return nil
}
