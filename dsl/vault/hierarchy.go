package vault

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/assay-pipeline/assay/dsl"
)

// Flattened spreads a column over the levels of a hierarchy. [Levels] makes one.
type Flattened struct {
	of     dsl.Column
	levels []dsl.Column
}

// Levels fills one column for each level, the root's first, with that ancestor's value of a column.
// Below its own level a node repeats itself, so that a ragged hierarchy still adds up.
func Levels[T any](of, root dsl.Col[T], below ...dsl.Col[T]) Flattened {
	return Flattened{of, each(From(root, below...), func(c dsl.Col[T]) dsl.Column { return c })}
}

const depth = "depth"

// Hierarchy defines a table of the mart that flattens parent-child rows. Begin it with OneRowPer and
// the node's key. It takes its declared columns by name from rows, the current ones if they declare
// is_current, and adds depth, which is 1 for a root.
//
// A cycle, or a node below the last level, is an error. A node whose parent is missing is a root, with
// a warning.
//
//go:noinline
func (v Vault) Hierarchy(b dsl.Builder, rows dsl.Input, parent dsl.Column, levels Flattened, more ...Flattened) dsl.Def {
	grain := dsl.GrainOf(b)
	if len(grain) != 1 || dsl.OwnerOf(grain[0]) == nil {
		return (&draft{problems: From("a hierarchy needs a grain of one column; start with OneRowPer")}).refuse()
	}
	d := newDraft(dsl.OwnerOf(grain[0]), "a hierarchy", nil)
	h := hierarchy{flattened: From(levels, more...), given: without(names(dsl.ColumnsOf(d.model)), depth), current: declares(rows, isCurrent)}
	d.reserve()
	d.owns("the parent", parent)
	for _, f := range h.flattened {
		d.owns("Levels", From(f.of, f.levels...)...)
		if len(f.levels) != len(levels.levels) {
			d.problem("its Levels differ in number: %d and %d", len(levels.levels), len(f.levels))
		}
		h.given = without(h.given, names(f.levels)...)
	}
	if !d.failed() && dsl.FamilyOf(parent) != dsl.FamilyOf(grain[0]) {
		d.problem("%s is %s, but %s is %s", parent.Name(), kindOf(parent), grain[0].Name(), kindOf(grain[0]))
	}
	if d.failed() {
		return d.refuse()
	}
	h.node, h.parent = grain[0].Name(), parent.Name()
	d.tests = From(
		described[int32](d.model, depth, "The node's level, from 1 for a root.").NotNull().
			Named(fmt.Sprintf("no_cycle_and_at_most_%d_levels", len(levels.levels))),
		d.column(h.parent).References(d.column(h.node)).Warn().NoConstraint(),
	)
	return d.finish(b.Table("it joins its rows once for each level").With("nodes", rows), v.MartLayer).SQLFor(h.sql)
}

type hierarchy struct {
	node, parent string
	given        []string
	flattened    []Flattened
	current      bool
}

// sql climbs by a fixed number of joins, which no cycle can prolong. A node that has an ancestor
// left after the last has no depth.
func (h hierarchy) sql(env dsl.Env) string {
	w := writer{env}
	var q query
	filter := ""
	if h.current {
		filter = " where is_current"
	}
	q.step("vault_nodes", "select distinct %s from nodes%s", w.list("", h.given), filter)

	count := len(h.flattened[0].levels)
	from := "from vault_nodes as up_0"
	// byDepth chooses a value by the number of ancestors found.
	byDepth := func(value func(depth int) string) string {
		cases := "case"
		for depth := 1; depth <= count; depth++ {
			cases += fmt.Sprintf(" when up_%d.%s is null then %s", depth, w.Ident(h.node), value(depth))
		}
		return cases + " end"
	}
	for up := 1; up <= count; up++ {
		from += fmt.Sprintf("\nleft join vault_nodes as up_%[1]d on up_%[1]d.%[3]s = up_%[2]d.%[4]s", up, up-1, w.Ident(h.node), w.Ident(h.parent))
	}
	items := append(w.idents("up_0.", h.given), byDepth(strconv.Itoa)+" as depth")
	for _, f := range h.flattened {
		for i, level := range f.levels {
			ancestor := byDepth(func(depth int) string { return fmt.Sprintf("up_%d.%s", max(depth-1-i, 0), w.Ident(f.of.Name())) })
			items = append(items, ancestor+" as "+w.Ident(level.Name()))
		}
	}
	return q.end("select\n    %s\n%s", strings.Join(items, ",\n    "), from)
}
