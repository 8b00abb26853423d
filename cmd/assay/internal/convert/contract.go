package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/cmd/assay/internal/dbt"
	"github.com/assay-pipeline/assay/internal/sqltype"
)

// exactType completes a type that a user wrote, as the engine does.
func (c *converter) exactType(sql string) string {
	switch t := sqltype.Parse(sql); {
	case t.Family != sqltype.Decimal || t.Precision > 0:
		return sql
	case c.onDuckDB():
		return "decimal(18,3)"
	}
	return "decimal(10,0)"
}

// contract declares all columns of a model with an enforced contract, and makes tests of its constraints.
func (c *converter) contract(r *relation) {
	constraints := slices.Clone(r.Constraints)
	var columns []dbt.CatalogColumn
	for _, entry := range r.Columns {
		name := cmp.Or(c.plainColumn(entry.Value.Name), entry.Value.Name)
		columns = append(columns, dbt.CatalogColumn{Name: name, Type: c.exactType(entry.Value.DataType)})
		for _, constraint := range entry.Value.Constraints {
			constraint.Columns = []string{name}
			constraints = append(constraints, constraint)
		}
	}
	if !r.Config.Contract.Enforced || r.isSource || r.ResourceType != "model" {
		if len(constraints) > 0 {
			c.report.add(leftOut, r.name, "constraints outside an enforced contract")
		}
		return
	}
	if r.known == nil {
		r.known = columns
	}
	for _, col := range r.known {
		r.column(col.Name)
	}
	r.call("Contract")
	c.orderColumns(r)
	for _, constraint := range constraints {
		if !c.constrain(r, constraint) {
			c.report.add(leftOut, r.name, "the %s constraint %s", constraint.Type, cmp.Or(constraint.Expression, constraint.Name, constraint.To))
		}
	}
}

func (c *converter) constrain(r *relation, constraint dbt.Constraint) bool {
	columns := []string(constraint.Columns)
	add := func(kind testKind, columns ...string) {
		if r.proof(kind, columns...) == nil {
			r.dataTests = append(r.dataTests, &dataTest{kind: kind, columns: columns})
		}
	}
	switch {
	case constraint.Type == "check":
		t := &dataTest{kind: rowCheck, predicate: constraint.Expression}
		t.Name = cmp.Or(constraint.Name, strings.Join(append([]string{"check"}, columns...), "_"))
		r.dataTests = append(r.dataTests, t)
	case !r.canDeclareAll(columns):
		return false
	case constraint.Type == "unique":
		add(unique, columns...)
	case constraint.Type == "not_null" || constraint.Type == "primary_key":
		if constraint.Type == "primary_key" {
			add(unique, columns...)
		}
		for _, column := range columns {
			add(notNull, column)
		}
	case constraint.Type == "foreign_key" && len(columns) == 1 && len(constraint.ToColumns) == 1:
		// Compilation replaces the ref with the relation's name.
		parent := c.resolve(constraint.To, r.parents)
		if i := slices.IndexFunc(r.parents, func(p *relation) bool { return p.RelationName == constraint.To }); i >= 0 {
			parent = r.parents[i]
		}
		t := &dataTest{kind: relationships, columns: columns, parent: parent, field: constraint.ToColumns[0]}
		t.Name = r.name + "." + columns[0] + " foreign key"
		r.dataTests = append(r.dataTests, t)
	default:
		return false
	}
	return true
}

// orderColumns puts the columns in the contract's order, as dbt does, unless the SQL seems to end
// with them in that order.
func (c *converter) orderColumns(r *relation) {
	script, _ := c.scan(r.query) // it was bound
	last := map[string]int{}
	for i, chain := range script.Chains() {
		if chain.Next[0] == "," || chain.Next[0] == "from" || chain.Next[0] == "" {
			last[chain.Parts[len(chain.Parts)-1]] = i + 1
		}
	}
	var names []string
	var places []int
	for _, col := range r.known {
		names, places = append(names, c.sqlName(col.Name)), append(places, last[strings.ToLower(col.Name)])
	}
	if len(names) > 1 && (places[0] == 0 || !slices.IsSorted(places)) {
		r.query = selectFrom(strings.Join(names, ", "), r.query, "unordered")
	}
}
