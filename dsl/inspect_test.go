package dsl_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
)

func TestALibraryCanReadAndCopyColumns(t *testing.T) {
	type wrapped struct{ dsl.Col[[]byte] }
	type sale struct {
		dsl.Relation
		SaleKey wrapped
		Price   dsl.Col[dsl.Decimal] `type:"decimal(9,2)"`
		Note    dsl.Col[any]
	}
	describe := func(in dsl.Input) (columns []string) {
		for _, c := range dsl.ColumnsOf(in) {
			columns = append(columns, c.Name()+" "+dsl.FamilyOf(c))
		}
		return columns
	}
	sales := dsl.Model("sales", func(m *sale) dsl.Def { return dsl.OneRowPer("sale", m.SaleKey).SQL("select 1") })
	costs := dsl.Model("costs", func(m *dsl.Relation) dsl.Def {
		return dsl.OneRowPer("cost", dsl.ColumnLike(m, "cost", sales.Price)).SQL("select 1")
	})
	dsl.ColumnLike(costs, "too_late", sales.Price)

	require.Equal(t, []string{"sale_key binary", "price decimal", "note "}, describe(sales))
	require.Equal(t, []string{"cost decimal"}, describe(costs))
	_, err := dsl.NewProject("shop", sales, costs).Compile(dsl.Target{})
	require.NoError(t, err)
}

func TestALayerCanRefuseSources(t *testing.T) {
	landed := dsl.Schema{Name: "raw"}.Source("sales", "As landed.")
	reader := func(name string, layer dsl.Layer) *dsl.Relation {
		return dsl.Model(name, func(*dsl.Relation) dsl.Def {
			return dsl.NoGrain("a test").Layer(layer).With("landed", landed).SQL("select * from landed")
		})
	}
	_, err := dsl.NewProject("shop", reader("free", dsl.NewLayer("other")), reader("gold", dsl.NewLayer("mart").NoSources().Nested("sales"))).Compile(dsl.Target{})
	require.Regexp(t, `^inspect_test.go:\d+: gold: it reads source:raw.sales, and layer mart.sales may not read sources$`, err)
}
