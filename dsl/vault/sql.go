package vault

import (
	"fmt"
	"strings"

	"github.com/assay-pipeline/assay/dsl"
)

// The SQL of this package keeps to what DuckDB, Spark 4.0 and Databricks share: no QUALIFY, no
// recursion, no "select * except". Its own names start with vault_.

const (
	// unknownKey is the hash key of every unknown member: 32 zero bytes.
	unknownKey = "unhex(repeat('0', 64))"
	// beginning is the earliest time that Spark writes to Parquet without a calendar setting.
	beginning = "timestamp '1900-01-01 00:00:00'"
)

// writer writes SQL for a target.
type writer struct{ dsl.Env }

func (w writer) idents(prefix string, columns []string) []string {
	return each(columns, func(name string) string { return prefix + w.Ident(name) })
}

// list quotes names, each after a prefix such as "t.", and joins them with commas.
func (w writer) list(prefix string, columns []string) string {
	return strings.Join(w.idents(prefix, columns), ", ")
}

// same is the condition that two aliases agree on columns, NULL matching NULL.
func (w writer) same(left, right string, columns []string) string {
	return strings.Join(each(w.idents("", columns), func(name string) string {
		return fmt.Sprintf("(%[1]s.%[3]s is not distinct from %[2]s.%[3]s)", left, right, name)
	}), " and ")
}

// validity selects valid_to and is_current for versions that start at a column.
func validity(partition, start string) string {
	next := fmt.Sprintf("lead(%[2]s) over (partition by %[1]s order by %[2]s)", partition, start)
	return fmt.Sprintf("%[1]s as valid_to,\n    (%[1]s) is null as is_current", next)
}

// validAt is the condition that a version's half-open window holds an instant. It has no OR, for
// which DuckDB would compare every pair of rows of an outer join.
func validAt(version, instant string) string {
	return fmt.Sprintf("%[1]s.valid_from <= %[2]s and %[2]s < coalesce(%[1]s.valid_to, timestamp '9999-12-31 23:59:59.999999')", version, instant)
}

// query is a chain of named steps.
type query []string

func (q *query) step(name, format string, args ...any) {
	*q = append(*q, name+" as (\n"+fmt.Sprintf(format, args...)+"\n)")
}

func (q query) end(format string, args ...any) string {
	return "with " + strings.Join(q, ",\n") + "\n" + fmt.Sprintf(format, args...)
}
