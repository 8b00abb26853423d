package dsl_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/internal/dag"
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

func TestALibraryCanWrapAQuery(t *testing.T) {
	files := fstest.MapFS{"a.sql": {Data: []byte("select 1 as id; -- done")}, "a.csv": {}}
	compile := func(end func(dsl.Builder) dsl.Def) (string, error) {
		model := dsl.Model("ids", func(m *dsl.Relation) dsl.Def {
			b := dsl.OneRowPer("id", dsl.ColumnOf[int64](m, "id"))
			return end(b.Wrap(func(_ dsl.Env, query string) string {
				id := dsl.GrainOf(b)[0]
				return "select " + id.Name() + " from (" + query + "\n) as " + dsl.NameOf(dsl.OwnerOf(id))
			}))
		})
		g, err := dsl.NewProject("shop", model).Compile(dsl.Target{})
		if err != nil {
			return "", err
		}
		return (*dag.Graph)(g).Node("ids").Body.Text, nil
	}
	sql, err := compile(func(b dsl.Builder) dsl.Def { return b.SQLFile(files, "a.sql") })
	require.NoError(t, err)
	require.Equal(t, "select id from (select 1 as id  -- done\n) as ids", sql)
	_, err = compile(func(b dsl.Builder) dsl.Def { return b.SQL("select 1) union (select 2") })
	require.ErrorContains(t, err, "ids: its SQL cannot be used: a ) has no matching (")
	_, err = compile(func(b dsl.Builder) dsl.Def { return b.CSV(files, "a.csv") })
	require.ErrorContains(t, err, "ids: its query is wrapped by a library, so CSV, Go and IncrementalSQL do not apply")
}

func TestALayerCanKeepForeignKeysToItself(t *testing.T) {
	mart := dsl.NewLayer("mart").OwnForeignKeys()
	id := func(in dsl.Input) dsl.Col[int64] { return dsl.ColumnOf[int64](in, "id") }
	model := func(name string, layer dsl.Layer, parents ...dsl.Input) *dsl.Relation {
		return dsl.Model(name, func(m *dsl.Relation) dsl.Def {
			b := dsl.OneRowPer("id", id(m)).Layer(layer)
			for _, parent := range parents {
				b = b.Test(id(m).References(id(parent)))
			}
			return b.SQL("select 1 as id")
		})
	}
	fact := model("fact", mart.Nested("sales"), model("hub", dsl.NewLayer("raw")), model("dimension", mart))
	g, err := dsl.NewProject("shop", fact).Compile(dsl.Target{})
	require.NoError(t, err)
	declared := map[string]bool{}
	for _, test := range (*dag.Graph)(g).Node("fact").Tests {
		if test.Parent != nil {
			declared[test.Parent.ID] = !test.NoConstraint
		}
	}
	require.Equal(t, map[string]bool{"hub": false, "dimension": true}, declared)
}
