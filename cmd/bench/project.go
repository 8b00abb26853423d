package main

import (
	"regexp"
	"slices"
)

// Every tool reads the schema raw and builds the schema gold, in a file of this name.
const warehouseFile = "bench.duckdb"

// project is a workload in no tool's terms.
type project struct {
	sources []source
	models  []model // parents first
}

type source struct{ name, sql string }

type model struct {
	name string
	// sql reads a model as {name} and a source as {raw.name}.
	sql     string
	table   bool
	columns []column
	// grain is tested as unique and not null.
	grain, notNull []string
	keys           []foreignKey
}

type column struct{ name, goType string }

type foreignKey struct{ column, parent, parentColumn string }

// input is a model or source that a model reads.
type input struct {
	name   string
	source bool
}

var placeholder = regexp.MustCompile(`\{(raw\.)?(\w+)\}`)

// query spells the model's SQL with a tool's way of naming an input.
func (m model) query(spell func(input) string) string {
	return placeholder.ReplaceAllStringFunc(m.sql, func(text string) string {
		match := placeholder.FindStringSubmatch(text)
		return spell(input{name: match[2], source: match[1] != ""})
	})
}

func (m model) inputs() (inputs []input) {
	m.query(func(in input) string {
		if !slices.Contains(inputs, in) {
			inputs = append(inputs, in)
		}
		return ""
	})
	return inputs
}

// required lists the columns that are tested as not null.
func (m model) required() []string { return slices.Concat(m.grain, m.notNull) }

func (in input) relation() string {
	if in.source {
		return "raw." + in.name
	}
	return "gold." + in.name
}

func (p project) last() model { return p.models[len(p.models)-1] }
