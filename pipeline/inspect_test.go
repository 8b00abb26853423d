package pipeline_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/warehouse"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

func TestListFormats(t *testing.T) {
	w := newWorkspace(t, shopProject)
	assert.Equal(t, "source:lake.raw.orders\nstaged\norders\nrevenue\nregions\n", w.exits(0, "ls").out)
	assert.Equal(t, `flowchart LR
  n0[("source:lake.raw.orders")]
  n1["staged"]
  n0 --> n1
`, w.exits(0, "ls", "-select", "+staged", "-format", "mermaid").out)
	assert.Equal(t, `digraph {
  rankdir=LR
  "orders" [shape=box]
  "revenue" [shape=box]
  "orders" -> "revenue"
}
`, w.exits(0, "ls", "-select", "tag:money", "-format", "dot").out)

	type config struct {
		ID, Schema, Materialization, Reason, File string
		Grain, Parents                            []string
	}
	var got config
	require.NoError(t, json.Unmarshal([]byte(w.exits(0, "ls", "-json", "-select", "orders", "-target", "ci").out), &got))
	assert.Equal(t, config{"orders", "pr", "table", "read often", "shop_test.go", []string{"id"}, []string{"staged"}}, got)
}

// withCatalogs is a warehouse whose names have three parts. It is never opened.
type withCatalogs struct{ warehouse.Warehouse }

type catalogDialect struct{ warehouse.Dialect }

func (w withCatalogs) Dialect() warehouse.Dialect         { return catalogDialect{w.Warehouse.Dialect()} }
func (catalogDialect) Engine() string                     { return "databricks" }
func (catalogDialect) Features(string) warehouse.Features { return warehouse.Features{} }

func TestCatalogFlagsMoveModelsAndSourcesApart(t *testing.T) {
	w := newWorkspace(t, shopProject)
	w.targets[0].Warehouse = withCatalogs{duckdb.Memory()}
	assert.Regexp(t, `"catalog":"lake".*\n.*"catalog":"dev"`, w.exits(0, "ls", "-json", "-select", "+staged", "-catalog", "dev").out)
	w.targets[0].SourceCatalogs = map[string]string{"LAKE": "sea"}
	assert.Contains(t, w.exits(0, "ls", "-json", "-select", "source:raw").out, `"catalog":"sea"`)
	assert.Contains(t, w.exits(0, "ls", "-json", "-select", "source:raw", "-source-catalog", "lake=pond").out, `"catalog":"pond"`)
}

func TestCompileClearsOnlyItsOwnFiles(t *testing.T) {
	w := newWorkspace(t, shopProject)
	assert.Contains(t, w.exits(0, "compile").out, "4 models")
	require.NoError(t, os.WriteFile(w.artifact("compiled/mine.sql"), []byte("select 1"), 0o600))
	w.project = dsl.NewProject("shop", shopRegions)
	w.exits(0, "compile")
	assert.NoFileExists(t, w.artifact("compiled/orders.sql"))
	assert.FileExists(t, w.artifact("compiled/regions.sql"))
	assert.Equal(t, "select 1", w.read("compiled/mine.sql"))
}

func TestQueryFormats(t *testing.T) {
	w := newWorkspace(t, shopProject)
	const query = `-- SQL may start like a flag
		select * from (values (1, 'a,"b"', 12345678901234567890.10, date '2026-01-31'), (20, '', null, null)) t(n, s, d, day)`
	assert.Equal(t, ""+
		" n  s                            d  day\n"+
		"--  -----  -----------------------  ----------\n"+
		" 1  a,\"b\"  12345678901234567890.10  2026-01-31\n"+
		"20                            NULL  NULL\n"+
		"(2 rows)\n", w.exits(0, "query", query).out)
	assert.Equal(t, `n,s,d,day
1,"a,""b""",12345678901234567890.10,2026-01-31
20,"",,
`, w.exits(0, "-format", "csv", "query", query).out)
	assert.Equal(t, `[
{"n":1,"s":"a,\"b\"","d":12345678901234567890.10,"day":"2026-01-31"},
{"n":20,"s":"","d":null,"day":null}
]
`, w.exits(0, "query", query, "-json").out)

	assert.JSONEq(t, `[]`, w.exits(0, "query", "-json", "select 1 where false").out)
	assert.JSONEq(t, `[{"x":1,"x_2":"NaN"}]`, w.exits(0, "query", "-json", "select 1 as x, 'nan'::double as x").out)
	assert.Contains(t, w.exits(0, "query", "select chr(27) || '[2J' || chr(10) as s").out, `\x1b[2J\n`)
	assert.Regexp(t, `\n2499\n\(2500 rows\)\n$`, w.exits(0, "query", "select range as n from range(2500)").out)
}

func TestPruneDropsOnlyWhenConfirmed(t *testing.T) {
	w := newShop(t)
	w.exits(0)
	assert.Equal(t, "Nothing to prune.\n", w.exits(0, "prune").out)
	w.sql("create table gold.by_hand as select 1")
	w.project = dsl.NewProject("shop", shopRevenue)

	const listing = "unclaimed  gold.regions (table)\nNothing was dropped. To drop 1 relation, add -yes.\n"
	assert.Equal(t, listing, w.exits(0, "prune").out)
	assert.Equal(t, listing, w.exits(0, "prune", "-yes", "-dry-run").out)
	assert.JSONEq(t, `{"schema":"gold","table":"regions","kind":"table","dropped":false}`, w.exits(0, "prune", "-json").out)
	w.exits(2, "prune", "-yes", "-select", "orders")
	assert.Equal(t, "by_hand orders regions revenue staged", w.relations("gold"))

	assert.Equal(t, "dropped    gold.regions (table)\nDropped 1 relation.\n", w.exits(0, "prune", "-yes").out)
	assert.Equal(t, "by_hand orders revenue staged", w.relations("gold"))
}
