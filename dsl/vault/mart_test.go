package vault_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
)

func TestAmbiguousRowsAreRefusedInAMart(t *testing.T) {
	t.Parallel()
	dimension := dimensionOf(erpVisits)
	merged := factOf("merged", dimension, vault.NewRows(0))
	s := onDuckDB(t, merged)
	s.load("('crm', 1, 'c1', 's1', 'A', 'x')", "('crm', 1, 'c2', 's1', 'A', 'x')", "('erp', 1, 'c2', 's1', 'A', 'x')")
	loaded := s.rows("customer_no, seller_no, customer_key", merged)
	assert.Equal(t, []string{"c1 s1 " + zeroKey, "c2 s1 " + sha("2:c2|17:-2208988800000000")}, loaded)

	assert.Equal(t, []string{"error merged grain_unique"}, s.try("('crm', 1, 'c1', 's1', 'A', 'x')", "('crm', 1, 'c1', 's2', 'A', 'x')"))
	assert.Equal(t, []string{"error merged not_null_load_ts"}, s.try("('crm', 2, 'c1', 's1', 'A', 'x')", "('crm', null, 'c1', 's2', 'A', 'x')"))
	assert.Contains(t, s.try("('erp', 1, 'c1', 's', 'A', '')", "('erp', 2, 'c1', 's', 'A', '')", "('erp', 2, 'c1', 's', 'B', '')"), "error dim_customer grain_unique")
	assert.Equal(t, loaded, s.rows("customer_no, seller_no, customer_key", merged))
}

type node struct {
	dsl.Relation
	ID, ParentID, Top, Middle, Bottom dsl.Col[string]
}

var tree = dsl.Model("tree", func(m *node) dsl.Def {
	nodes := dsl.Model("nodes", func(*dsl.Relation) dsl.Def {
		return dsl.NoGrain("a fixture").Layer(dv.MartLayer).Ephemeral().SQLFor(landed("hour, id, parent_id", "true"))
	})
	return dv.Hierarchy(dsl.OneRowPer("node", m.ID), nodes, m.ParentID, vault.Levels(m.ID, m.Top, m.Middle, m.Bottom))
})

func TestHierarchy(t *testing.T) {
	t.Parallel()
	s := onDuckDB(t, tree)
	good := []string{"(0, 'a', null)", "(0, 'b', 'a')", "(0, 'c', 'b')", "(0, 'd', 'a')", "(0, 'e', 'missing')"}
	assert.Equal(t, []string{"warn tree references_parent_id"}, s.try(good...))

	for name, bad := range map[string]string{
		"a cycle":                 "(0, 'x', 'y'), (0, 'y', 'x')",
		"its own parent":          "(0, 'x', 'x')",
		"a cycle of many levels":  "(0, 'v', 'w'), (0, 'w', 'x'), (0, 'x', 'y'), (0, 'y', 'z'), (0, 'z', 'v')",
		"one level more than fit": "(0, 'x', 'c')",
	} {
		assert.Contains(t, s.try(append(good, bad)...), "error tree no_cycle_and_at_most_3_levels", name)
	}
	assert.Contains(t, s.try(append(good, "(0, 'd', 'b')")...), "error tree grain_unique", "two parents")
	assert.Equal(t, []string{"a 1 a a a", "b 2 a b b", "c 3 a b c", "d 2 a d d", "e 1 e e e"}, s.rows("id, depth, top, middle, bottom", tree))
}
