package dsl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-pipeline/assay/internal/dag"
)

// grainTests adds the tests that every model gets without asking.
func (f definer) grainTests() {
	n := f.n
	implied := func(name string, kind dag.TestKind, columns ...string) {
		if len(columns) > 0 && columns[0] != "" {
			n.Tests = append(n.Tests, &dag.Test{Name: name, Kind: kind, Columns: columns, Site: n.Site, OfGrain: true, RowLocal: true})
		}
	}
	if n.History != nil {
		implied("grain_windows", dag.Windows, n.Grain.Columns...)
	} else {
		implied("grain_unique", dag.Unique, n.Grain.Columns...)
	}
	implied("grain_not_null", dag.NotNull, n.Grain.Required()...)
	if n.Load != nil {
		// A row with no time belongs to no batch, and would otherwise be lost in silence.
		implied("batch_time_not_null", dag.NotNull, n.Load.TimeColumn)
	}
}

func (f definer) addTest(s *testSpec) {
	t := &dag.Test{
		Kind: s.kind, Site: s.site, Columns: f.own(s.site, "a test", s.columns...), Inputs: f.bind(s.inputs, s.site, true),
		NoConstraint: s.noConstraint, Tolerate: s.tolerate, WarnUpTo: s.warnUpTo,
	}
	t.Name = testName(s)
	role := "the test " + t.Name
	if s.sql.given() && strings.TrimSpace(s.name) == "" {
		f.problem(s.site, f.n.ID, "a test's name is empty")
	}
	if s.tolerate < 0 || s.warnUpTo < 0 {
		f.problem(s.site, f.n.ID, "%s has a negative threshold", role)
	}
	switch s.kind {
	case dag.AcceptedValues:
		t.Values = f.acceptedValues(role, s)
	case dag.Relationship:
		if s.parent == nil {
			f.problem(s.site, f.n.ID, "%s refers to a column that belongs to no model", role)
			return
		}
		if t.Parent, t.ParentColumn = f.nodes[s.parent.owner], s.parent.name; t.Parent != f.n {
			f.dependOn(s.parent.owner, s.site)
		}
		t.NoConstraint = t.NoConstraint || f.d.layer.keepsKeysFrom(s.parent.owner.layer)
	}
	reads := f.newReads(t.Inputs, s.site)
	var sql, where dag.SQL
	if s.sql.given() {
		sql = reads.scan(role, s.sql, f.d != nil)
	}
	if s.where.given() {
		where = reads.scan("the filter of "+role, s.where, true)
	}
	reads.reportUnused()
	t.SQL, t.Where, t.Opaque = sql.Text, where.Text, sql.Opaque || where.Opaque
	t.RowLocal = !reads.beyondRow && !t.Opaque
	f.n.Tests = append(f.n.Tests, t)
}

func (f definer) acceptedValues(role string, s *testSpec) []string {
	literals := make([]string, 0, len(s.values))
	for _, v := range s.values {
		literal, err := f.literal(v)
		if err != nil {
			f.problem(s.site, f.n.ID, "%s has an unusable value: %v", role, err)
			return nil
		}
		// NULL always passes, and inside NOT IN it would let every other value pass too.
		if literal != f.engine.Literal(nil) {
			literals = append(literals, literal)
		}
	}
	if len(literals) == 0 {
		f.problem(s.site, f.n.ID, "%s accepts no value", role)
	}
	return literals
}

func testName(s *testSpec) string {
	parts := []string{string(s.kind)}
	for _, c := range s.columns {
		if c != nil {
			parts = append(parts, c.Name())
		}
	}
	return cmp.Or(s.name, strings.Join(parts, "_"))
}

// nameTests numbers the tests of a node that share a name.
func nameTests(n *dag.Node) {
	taken := make(map[string]bool, len(n.Tests))
	for _, t := range n.Tests {
		base := t.Name
		for i := 2; taken[t.Name]; i++ {
			t.Name = base + "_" + strconv.Itoa(i)
		}
		taken[t.Name] = true
	}
}

// placeChecks gives each test of a Checks to its subject, and returns nodes for those that must wait
// until their subject is published.
func (c *compiler) placeChecks() []*dag.Node {
	var nodes []*dag.Node
	taken := map[string]bool{}
	for _, s := range c.checks {
		owner := s.owner()
		subject := c.nodes[owner]
		if owner == nil && (s.kind != dag.Query || s.where.given()) {
			c.problem(s.site, testName(s), "the test has no subject; name one with On")
			continue
		}
		var others []*dag.Node
		for _, d := range s.reads() {
			if d != owner {
				others = append(others, c.nodes[d])
			}
		}
		if c.disabled[subject] || owner == nil && slices.ContainsFunc(others, func(n *dag.Node) bool { return c.disabled[n] }) {
			continue
		}
		if owner != nil && !slices.Contains(dag.Ancestors(others), subject) {
			definer{c, owner, subject}.addTest(s)
			continue
		}

		base := testName(s)
		if owner != nil {
			base = owner.name + "." + base
		}
		base = strings.Join(strings.FieldsFunc(base, breaksSelectors), "_")
		name := base
		for i := 2; taken[name]; i++ {
			name = base + "_" + strconv.Itoa(i)
		}
		taken[name] = true
		n := &dag.Node{ID: string(dag.Check) + ":" + name, Kind: dag.Check, Name: name, Site: s.site}
		f := definer{c, owner, n}
		if owner != nil {
			n.Inputs = []dag.Input{{Alias: "this", Node: f.dependOn(owner, s.site)}}
		}
		f.addTest(s)
		nodes = append(nodes, n)
	}
	return nodes
}
