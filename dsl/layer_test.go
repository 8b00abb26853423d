package dsl_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/internal/dag"
)

func TestTheClosestSettingWins(t *testing.T) {
	defaults := dsl.Defaults().Table("project").Schema("p").Catalog("pc").PersistDocs(false).
		Tags("all").Meta("owner", "project").Meta("tier", "3").Grant("select", "everyone").Grant("modify", "etl").Before(dsl.Statement("p"))
	outer := dsl.NewLayer("outer").Ephemeral().Schema("o").Tags("outer", "all").Meta("owner", "outer").Before(dsl.Statement("o"))
	inner := outer.Nested("inner").Table("inner").ExactSchema("i").PersistDocs(true).Meta("tier", "1").Grant("SELECT", "finance")
	own := keyless.Layer(inner).View().Schema("").Catalog("").PersistDocs(false).Tags("own").Meta("owner", "own").Before(dsl.Statement("m"))
	g := compile(t, dsl.NewProject("shop",
		reader("plain", keyless), reader("outer", keyless.Layer(outer)), reader("inner", keyless.Layer(inner)), reader("own", own),
	).Defaults(defaults), dsl.Target{Catalog: "dev", Schema: "gold"})

	type resolved struct {
		Layer, Relation string
		Stored          dag.Materialization
		Reason          string
		Docs            bool
		Tags            []string
		Owner, Tier     string
		Before          []string
	}
	for name, want := range map[string]resolved{
		"plain": {"", "pc.gold_p.plain", dag.Table, "project", false, []string{"all"}, "project", "3", []string{"p"}},
		"outer": {"outer", "pc.gold_o.outer", dag.Ephemeral, "", false, []string{"all", "outer"}, "outer", "3", nil},
		"inner": {"outer.inner", "pc.i.inner", dag.Table, "inner", true, []string{"all", "outer"}, "outer", "1", []string{"p", "o"}},
		"own":   {"outer.inner", "dev.gold.own", dag.View, "", false, []string{"all", "outer", "own"}, "own", "1", []string{"p", "o", "m"}},
	} {
		n := g.Node(name)
		assert.Equal(t, want, resolved{n.Layer, n.Relation.String(), n.Materialization, n.Reason, n.PersistDocs, n.Tags, n.Meta["owner"], n.Meta["tier"], n.Before})
	}
	assert.Equal(t, map[string][]string{"SELECT": {"finance"}, "MODIFY": {"etl"}}, g.Node("inner").Grants)
}

func TestWithNoSettingsAModelIsADocumentedViewInTheTargetsSchema(t *testing.T) {
	n := compile(t, dsl.NewProject("shop", reader("plain", keyless)), dsl.Target{}).Node("plain")
	assert.Equal(t, []any{dag.View, "main.plain", true}, []any{n.Materialization, n.Relation.String(), n.PersistDocs})
}

func TestDefaultsLeaveSeedsTablesAndSourcesAlone(t *testing.T) {
	seed := model("seed", keyless.CSV(fstest.MapFS{"a.csv": {}}, "a.csv"))
	project := dsl.NewProject("shop", seed, dsl.Schema{Name: "raw"}.Source("t", "")).Defaults(dsl.Defaults().Ephemeral().Schema("x").Tags("all"))
	g := compile(t, project, dsl.Target{})
	assert.Equal(t, dag.Table, g.Node("seed").Materialization)
	assert.Equal(t, "raw.t", g.Node("source:raw.t").Relation.String())
	assert.Empty(t, g.Node("source:raw.t").Tags)
}

func TestAModelOfADisabledLayerCanSwitchItselfOn(t *testing.T) {
	off := keyless.Layer(dsl.NewLayer("drafts").Enabled(false).Nested("old"))
	g := compile(t, dsl.NewProject("shop", model("draft", off.SQL("not even ( SQL")), reader("kept", off.Enabled(true))), dsl.Target{})
	assert.Equal(t, []string{"kept"}, ids(g.Nodes()))
}

func TestAProjectCanNameItsSchemas(t *testing.T) {
	project := dsl.NewProject("shop", reader("a", keyless.Schema("finance")), reader("b", keyless.ExactSchema("fixed")), reader("c", keyless)).
		NameSchemas(func(e dsl.Env, name string) string { return name + "_of_" + e.Target() })
	var schemas []string
	for _, n := range compile(t, project, dsl.Target{Name: "ci", Schema: "gold"}).Nodes() {
		schemas = append(schemas, n.Relation.Schema)
	}
	assert.Equal(t, []string{"finance_of_ci", "fixed", "gold"}, schemas)
}

func TestALayerReadsItselfAndWhatItNames(t *testing.T) {
	staging := dsl.NewLayer("staging")
	marts := dsl.NewLayer("marts").Reads(staging)
	finance := marts.Nested("finance").Reads(staging.Nested("erp"))
	in := func(name string, layer dsl.Layer, inputs ...dsl.Input) dsl.Input {
		return reader(name, keyless.Layer(layer), inputs...)
	}
	erp, web, core := in("erp", staging.Nested("erp")), in("web", staging), in("core", marts)
	ledger := in("ledger", finance, erp)

	compile(t, dsl.NewProject("shop", in("fine", marts, erp, web, core, ledger), in("also", finance, ledger)), dsl.Target{})
	assert.Equal(t, []string{
		"it reads loose (in no layer), which layer marts may not read",
		"it reads alike (layer staging2), which layer marts may not read",
		"it reads web (layer staging), which layer marts.finance may not read",
		"it reads core (layer marts), which layer marts.finance may not read",
	}, problemsOf(t,
		in("inherits", marts.Nested("sales"), reader("loose", keyless), in("alike", dsl.NewLayer("staging2"))),
		in("narrower", finance, web, core),
	))
}

func TestOnlyGuardingLayersReadSources(t *testing.T) {
	landed := dsl.Schema{Name: "raw"}.Source("t", "")
	staging, history := dsl.NewLayer("staging").GuardsSources(), dsl.NewLayer("history").GuardsSources()
	// No model joins history, so only the rule makes it known.
	marts := dsl.NewLayer("marts").Reads(history.Nested("crm"))
	assert.Equal(t, []string{"it reads source:raw.t, but only layer history or staging may read sources"},
		problemsOf(t, reader("fine", keyless.Layer(staging.Nested("crm")), landed), reader("jumper", keyless.Layer(marts), landed)))
}

func TestLayerProblemsAreReportedOnceAndInPlace(t *testing.T) {
	defaults := dsl.Defaults().Prefix("gold_").GuardsSources().NoSources() // @defaults
	staging := dsl.NewLayer("staging").Prefix("stg_").Table("")            // @staging
	landed := dsl.Schema{Name: "raw"}.Source("t", "")
	staged := func(*untyped) dsl.Def { return keyless.Layer(staging.Nested("crm")).SQL("select 1") }
	project := dsl.NewProject("shop",
		dsl.Model("stg_a", staged),
		dsl.Model("gold_b", staged), // @prefix
		dsl.Model("c", func(*untyped) dsl.Def { return keyless.With("l", landed).SQL("from l") }), // @loose
	).Defaults(defaults)
	assertProblems(t, project, dsl.Target{},
		`@defaults: defaults: Reads and GuardsSources tell layers apart, so they need one from NewLayer`,
		`@staging: layer "staging": the reason for storing its models as table is empty; say why a view will not do`,
		`@prefix: gold_b: names in layer staging start with "stg_"`,
		`@loose: c: names in this project start with "gold_"`,
		`@loose: c: it reads source:raw.t, and this project may not read sources`,
	)
}

func TestCatalogSettingsMergeAndHooksAddUp(t *testing.T) {
	layer := dsl.NewLayer("marts").View().EnabledIf(func(e dsl.Env) bool { return e.Target() == "prod" }).
		CatalogTag("pii", "no").CatalogTag("tier", "gold").Property("a", "layer").Property("b", "layer").After(dsl.Statement("layer"))
	m := reader("m", keyless.Layer(layer).CatalogTag("pii", "yes").Property("b", "own").After(dsl.Statement("own")))
	project := dsl.NewProject("shop", m).Defaults(dsl.Defaults().Table("all")).After(dsl.Statement("run"))
	assert.Empty(t, compile(t, project, dsl.Target{}).Nodes())

	g := compile(t, project, dsl.Target{Name: "prod"})
	n := g.Node("m")
	assert.Equal(t, dag.View, n.Materialization)
	assert.Equal(t, map[string]string{"pii": "yes", "tier": "gold"}, n.CatalogTags)
	assert.Equal(t, map[string]string{"a": "layer", "b": "own"}, n.Properties)
	assert.Equal(t, [][]string{{"layer", "own"}, {"run"}}, [][]string{n.After, g.Project().AfterRun})
}
