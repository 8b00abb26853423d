package advise

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/internal/sqltype"
)

func model(name string, b dsl.Builder, inputs ...dsl.Input) *dsl.Relation {
	return dsl.Model(name, func(*dsl.Relation) dsl.Def {
		query := "select 1"
		for i, in := range inputs {
			b, query = b.With(fmt.Sprint("in", i), in), query+fmt.Sprint(" union all select * from in", i)
		}
		return b.SQL(query)
	})
}

func compile(t *testing.T, items ...dsl.Item) *dag.Graph {
	g, err := dsl.NewProject("shop", items...).Compile(dsl.Target{})
	require.NoError(t, err)
	return (*dag.Graph)(g)
}

var (
	view  = dsl.NoGrain("a test")
	daily = Rates{Reads: 100, Builds: 2, MinSaving: time.Second}
)

func TestDemandPassesThroughViewsAndStopsAtTables(t *testing.T) {
	base := model("base", view.Ephemeral())
	rollup := model("rollup", view.Ephemeral(), base)
	mart := model("mart", view.Table("a test"), rollup, base)
	g := compile(t, model("busy", view.Meta(ReadsKey, "5000"), mart), model("live", view.Test(dsl.Expect("sane", "true")), rollup))
	demands, err := Demands(g, daily)
	require.NoError(t, err)
	for name, want := range map[string]Demand{
		"busy": {Reads: 5000}, "mart": {Reads: 100 + 5000}, "live": {Reads: 100 + 2},
		"rollup": {Reads: 2 + 102, Inlined: 2}, "base": {Reads: 2 + 104, Inlined: 2},
	} {
		assert.Equal(t, want, demands[g.Node(name)], name)
	}

	_, err = Demands(compile(t, model("busy", view.Meta(ReadsKey, "lots"))), daily)
	assert.ErrorContains(t, err, `busy: its reads_per_day is "lots"; it must be a number`)
}

func TestWeigh(t *testing.T) {
	const ms = time.Millisecond
	g := compile(t, model("view", view), model("table", view.Table("a test")), model("ephemeral", view.Ephemeral()),
		dsl.Model("clock", func(*dsl.Relation) dsl.Def { return view.Table("a test").SQL("select now()") }))
	recent := &Recent{Column: dag.Column{Name: "updated_at", Type: sqltype.Type{Family: sqltype.Timestamp}}, Build: 2000 * ms}
	for _, c := range []struct {
		name, node string
		demand     Demand
		timing     Timing
		cost, then float64
		paste      string
	}{
		{"a slow view that is read often", "view", Demand{Reads: 100}, Timing{Query: 2000 * ms, Build: 3000 * ms, Read: 100 * ms}, 200, 16,
			`Table("read 100 times a day at 2 s each, against 100 ms from a table").`},
		{"a slow view that is seldom read", "view", Demand{Reads: 2}, Timing{Query: 2000 * ms, Build: 3000 * ms, Read: 100 * ms}, 4, 0, ""},
		{"a saving that is a small share", "view", Demand{Reads: 100}, Timing{Query: 1000 * ms, Build: 1000 * ms, Read: 900 * ms}, 100, 0, ""},
		{"a saving too small to matter", "view", Demand{Reads: 100}, Timing{Query: 9 * ms, Build: 9 * ms, Read: ms}, 0.9, 0, ""},
		{"a view that was never stored", "view", Demand{Reads: 100}, Timing{Query: 2000 * ms}, 200, 0, ""},
		{"an ephemeral with many hosts", "ephemeral", Demand{Reads: 12, Inlined: 6}, Timing{Query: 5000 * ms, Build: 6000 * ms, Read: 500 * ms}, 60, 18,
			`Table("inlined in 6 models, at 5 s each").`},
		{"a table built more often than read", "table", Demand{Reads: 1}, Timing{Query: 10000 * ms, Build: 30000 * ms, Read: 1000 * ms}, 61, 10, "View()."},
		{"but not one that records the time", "clock", Demand{Reads: 1}, Timing{Query: 10000 * ms, Build: 30000 * ms, Read: 1000 * ms}, 61, 0, ""},
		{"a table of mostly old rows", "table", Demand{Reads: 10}, Timing{Query: 50000 * ms, Build: 60000 * ms, Read: 1000 * ms, Recent: recent}, 130, 14,
			`Incremental("a full build takes 60 s, and its last 3 days take 2 s", dsl.Merge()).Cursor(dsl.Lookback(m.UpdatedAt, 72*time.Hour)).`},
	} {
		v := Weigh(g.Node(c.node), c.demand, c.timing, daily)
		assert.InDelta(t, c.cost, v.Cost, 1e-9, c.name)
		assert.InDelta(t, c.then, v.Then, 1e-9, c.name)
		assert.Equal(t, c.paste, v.Paste, c.name)
	}
}

func TestReportSaysWhichPromotionComesFirst(t *testing.T) {
	g := compile(t, model("top", view, model("middle", view, model("bottom", view))))
	slow := Timing{Rows: 7, Query: 2 * time.Second, Build: 3 * time.Second, Read: time.Second / 10}
	verdicts := []Verdict{Weigh(g.Node("top"), Demand{Reads: 100}, slow, daily), Weigh(g.Node("bottom"), Demand{Reads: 300}, slow, daily)}
	Rank(verdicts)
	report := Report(verdicts, daily)
	assert.Regexp(t, `\nbottom +view +7 +300 +2 s +3 s +100 ms +10 min +table\ntop `, report)
	assert.Regexp(t, `advise_test.go:\d+: top: promote it to a table, and 3.3 min a day becomes 16 s.\n.*\n  Its time includes that of bottom;`, report)
}
