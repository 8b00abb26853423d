package pipeline_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

type keyed struct {
	dsl.Relation
	ID dsl.Col[int64]
}

type landedOrder struct {
	dsl.Relation
	At dsl.Col[time.Time]
}

var (
	minimumCents = dsl.Var("minimum", 0, "The smallest order that counts.")

	landedOrders = dsl.Source(dsl.Schema{Catalog: "lake", Name: "raw"}, "orders", func(s *landedOrder) dsl.SourceDef {
		return dsl.Landed("Orders as landed.").Fresh(s.At, time.Hour, 24*time.Hour)
	})

	stagedOrders = dsl.Model("staged", func(*dsl.Relation) dsl.Def {
		return dsl.NoGrain("rows can land twice").With("landed", landedOrders).SQLFor(func(e dsl.Env) string {
			return "select id, cents from landed where cents >= " + e.Literal(minimumCents.Get(e))
		})
	})

	shopOrders = dsl.Model("orders", func(m *keyed) dsl.Def {
		return dsl.OneRowPer("order", m.ID).Table("read often").Tags("money").With("staged", stagedOrders).SQL("select * from staged")
	})

	shopRevenue = revenueAs("select sum(cents) as cents from orders")

	shopRegions = dsl.Model("regions", func(m *keyed) dsl.Def {
		return dsl.OneRowPer("region", m.ID).Table("tiny").SQL("select 1 as id")
	})

	shopProject = dsl.NewProject("shop", shopRevenue, shopRegions)
)

func revenueAs(query string) *dsl.Relation {
	return dsl.Model("revenue", func(*dsl.Relation) dsl.Def {
		return dsl.NoGrain("one total").Table("read often").Tags("money").With("orders", shopOrders).SQL(query)
	})
}

func viewOf(name, query string) *dsl.Relation {
	return dsl.Model(name, func(*dsl.Relation) dsl.Def { return dsl.NoGrain("a test").SQL(query) })
}

// workspace is a project with a DuckDB file and an artifact folder of its own.
type workspace struct {
	t         *testing.T
	project   dsl.Project
	targets   []pipeline.Target
	dir, file string
}

func newWorkspace(t *testing.T, project dsl.Project) *workspace {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "shop.duckdb")
	return &workspace{t: t, project: project, dir: dir, file: file, targets: []pipeline.Target{
		{Name: "local", Schema: "gold", Warehouse: duckdb.File(file)},
		{Name: "ci", Schema: "pr", Warehouse: duckdb.File(file)},
	}}
}

// newShop has three landed orders worth 600 cents.
func newShop(t *testing.T) *workspace {
	w := newWorkspace(t, shopProject)
	w.sql(`create schema raw; create table raw.orders (id bigint, cents bigint, "at" timestamp default current_timestamp);
		insert into raw.orders (id, cents) values (1, 100), (2, 200), (3, 300)`)
	return w
}

// printed is what a command wrote.
type printed struct{ out, errs string }

func (p printed) lastLine() string {
	lines := strings.Split(strings.TrimSpace(p.out), "\n")
	return lines[len(lines)-1]
}

// exits runs a command line and demands an exit code.
func (w *workspace) exits(code int, args ...string) printed {
	w.t.Helper()
	return w.exitsUnder(w.t.Context(), code, args...)
}

func (w *workspace) exitsUnder(ctx context.Context, code int, args ...string) printed {
	w.t.Helper()
	var out, errs strings.Builder
	got := pipeline.Command(ctx, w.project, w.targets, append([]string{"-target-path", w.artifact("")}, args...), &out, &errs)
	require.Equal(w.t, code, got, "%q\n%s%s", args, &out, &errs)
	return printed{out.String(), errs.String()}
}

// sql returns a query's rows as CSV without the header, parted by spaces.
func (w *workspace) sql(query string) string {
	w.t.Helper()
	_, rows, _ := strings.Cut(w.exits(0, "query", "-format", "csv", query).out, "\n")
	return strings.ReplaceAll(strings.TrimSpace(rows), "\n", " ")
}

func (w *workspace) relations(schema string) string {
	w.t.Helper()
	return w.sql("select table_name from information_schema.tables where table_schema = '" + schema + "' and table_name <> 'assay_ledger' order by 1")
}

func (w *workspace) artifact(name string) string { return filepath.Join(w.dir, "target", name) }

func (w *workspace) read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.artifact(name))
	require.NoError(w.t, err)
	return string(content)
}

// statuses reads run_results.json as an outside program would.
func (w *workspace) statuses() map[string]string {
	w.t.Helper()
	var file struct {
		Results []struct{ Node, Status string }
	}
	require.NoError(w.t, json.Unmarshal([]byte(w.read("run_results.json")), &file))
	statuses := map[string]string{}
	for _, r := range file.Results {
		statuses[r.Node] = r.Status
	}
	return statuses
}
