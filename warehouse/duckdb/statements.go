package duckdb

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/warehouse"
)

// Statements may return several that change rows, as they run in one transaction.
func (d dialect) Statements(op warehouse.Op) ([]string, error) {
	switch op := op.(type) {
	case warehouse.CreateSchema:
		return []string{"create schema if not exists " + d.Ident(op.Schema)}, nil
	case warehouse.CreateView:
		return []string{"create or replace view " + d.Relation(op.Name) + " as\n" + op.Query}, nil
	case warehouse.CreateTable:
		create := []string{"create or replace table " + d.Relation(op.Name) + " as\n" + op.Query}
		return append(create, d.markHistory(op.Name, op.Columns, op.Annotations.History)...), nil
	case warehouse.CreateScratch:
		return []string{"create or replace temp table " + d.Relation(op.Name) + " as\n" + op.Query}, nil
	case warehouse.CreateLedger:
		return []string{"create table if not exists " + d.Relation(op.Name) + " as\n" + op.Query}, nil
	case warehouse.Drop:
		if op.Name.Catalog == scratchCatalog {
			return nil, nil // it goes with its connection
		}
		return []string{"drop " + string(op.Kind) + " if exists " + d.Relation(op.Name)}, nil
	case warehouse.Rename:
		return []string{"alter " + string(op.Kind) + " " + d.Relation(op.From) + " rename to " + d.Ident(op.To.Table)}, nil
	case warehouse.AddColumns:
		var statements []string
		for _, c := range op.Columns {
			statements = append(statements, "alter table "+d.Relation(op.Name)+" add column "+d.Ident(c.Name)+" "+d.TypeName(c.Type))
		}
		return statements, nil
	case warehouse.Append:
		return []string{d.insert(op.Batch)}, nil
	case warehouse.Merge:
		// Faster than MERGE, whose updates rewrite every column in place.
		return []string{d.deleteMatching(op.Batch, op.Key), d.insert(op.Batch)}, nil
	case warehouse.ReplacePartitions:
		return []string{d.deleteMatching(op.Batch, op.By), d.insert(op.Batch)}, nil
	case warehouse.ReplaceWhere:
		return []string{"delete from " + d.Relation(op.Into) + " where " + op.Predicate, d.insert(op.Batch)}, nil
	case warehouse.Annotate:
		return d.annotate(op), nil
	case warehouse.AddForeignKeys:
		return nil, nil
	}
	return nil, fmt.Errorf("DuckDB cannot carry out %T", op)
}

func (d dialect) insert(b warehouse.Batch) string {
	return "insert into " + d.Relation(b.Into) + " by name\n" + b.Query
}

func (d dialect) deleteMatching(b warehouse.Batch, columns []string) string {
	same := make([]string, len(columns))
	for i, c := range columns {
		same[i] = "assay_old." + d.Ident(c) + " is not distinct from assay_new." + d.Ident(c)
	}
	keys := make([]string, len(columns))
	for i, c := range columns {
		keys[i] = d.Ident(c)
	}
	return "delete from " + d.Relation(b.Into) + " as assay_old using (select distinct " + strings.Join(keys, ", ") +
		" from (\n" + b.Query + "\n)) as assay_new\nwhere " + strings.Join(same, " and ")
}

const historyPrefix = "assay:"

// markHistory stores the mark in a column default that evaluates to NULL. DuckDB has no table
// properties, and the comment is the user's.
func (d dialect) markHistory(table warehouse.Name, columns []warehouse.Column, history string) []string {
	if history == "" || len(columns) == 0 {
		return nil
	}
	mark := d.Literal(historyPrefix + history)
	return []string{"alter table " + d.Relation(table) + " alter column " + d.Ident(columns[0].Name) + " set default case when " + mark + " = '' then null end"}
}

func (d dialect) annotate(op warehouse.Annotate) []string {
	var statements []string
	if op.Want.History != op.Have.History {
		statements = d.markHistory(op.Name, op.Columns, op.Want.History)
	}
	name := d.Relation(op.Name)
	if op.Want.Comment != "" {
		statements = append(statements, "comment on "+string(op.Kind)+" "+name+" is "+d.comment(op.Want.Comment))
	}
	for _, column := range slices.Sorted(maps.Keys(op.Want.ColumnComments)) {
		statements = append(statements, "comment on column "+name+"."+d.Ident(column)+" is "+d.comment(op.Want.ColumnComments[column]))
	}
	return statements
}

// comment drops NULs, as COMMENT ON takes a constant and not an expression.
func (d dialect) comment(text string) string { return d.Literal(strings.ReplaceAll(text, "\x00", "")) }
