package sqlscan

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	duckDB     = false
	databricks = true
)

func scan(t *testing.T, sql string, dialect bool) Script {
	t.Helper()
	script, err := Scan(sql, dialect)
	require.NoError(t, err, sql)
	return script
}

func assertRefs(t *testing.T, dialect bool, want map[string]string) {
	t.Helper()
	for sql, names := range want {
		var got []string
		for _, ref := range scan(t, sql, dialect).Refs() {
			name := strings.Join(ref.Parts, ".")
			if ref.Function {
				name += "()"
			} else if name == "" {
				name = "<file>"
			}
			got = append(got, name)
		}
		assert.Equal(t, names, strings.Join(got, " "), sql)
	}
}

var refsOnBoth = map[string]string{
	"select 1":                            "",
	"SELECT * FROM Gold . Orders":         "gold.orders",
	"select * from shop.gold.orders as o": "shop.gold.orders",
	"select * from\u00a0größe":            "größe",
	"select 100. from a":                  "a",

	"select * from a, b x, c as y":                                    "a b c",
	"select * from a left join b using (k, l) cross join c, d":        "a b c d",
	"select * from a join b on f(a.x, b.x) and a.y in (1, 2), c":      "a b c",
	"select * from (a join b on true) join (select 1, x from c) on 1": "a b c",
	"select * from a, lateral (select x, y from b)":                   "a b",
	"select * from range(3), a":                                       "range() a",
	"select * from (values (1, 2), (3, 4)) t(x, y), a":                "a",
	"select * from values (1, 2), (3, 4) t(x, y), a":                  "a",

	"select x, y from a where z in (select z from b) group by x, y order by x, y":   "a b",
	"select (select max(x) from b), y from a":                                       "b a",
	"select x from a union all select y from b except select z from c":              "a b c",
	"select sum(x) over w, y from a window w as (order by x, y), v as (order by y)": "a",
	"select x from a qualify rank() over (order by x, y) = 1 order by x, y":         "a",
	"from a select x, y": "a",
	"table a":            "a",

	"select 'from b', x -- from c\nfrom a /* join d /* nested */ join e */":     "a",
	"select 'it''s from b' from a":                                              "a",
	"select x -- from b\rfrom a":                                                "a",
	"select b.x, b from a as b":                                                 "a",
	"select t.from, x as join from a t":                                         "a",
	"select extract(year from b), substring(x from c for 2) from a":             "a",
	"select trim(both 'x' from (select y from b)) from a":                       "b a",
	"select x is distinct from b, x is not distinct from c from a":              "a",
	"select cast(x as timestamp with time zone), b from a":                      "a",
	"select * from sort, cluster.x, minus, a":                                   "sort cluster.x minus a",
	"select * from a pivot (sum(x) for y in (1, 2)), b":                         "a b",
	"select * from (select * from a) unpivot include nulls (x for y in (b, c))": "a",

	"with c as (select * from a), d (x) as (select * from c) select * from c, d, b":    "a b",
	"with a as (select * from a) select * from a":                                      "a",
	"with c as (select * from d), d as (select 1) select * from c":                     "d",
	"with c as (select 1) select * from gold.c":                                        "gold.c",
	"select * from (with c as (select 1) select * from c) x, c":                        "c",
	"with recursive r as (select * from a union all select * from r) select * from r":  "a",
	"with recursive r as (select * from r union all select * from r) select 1 from a ": "r a",
}

func TestRefsOnDuckDB(t *testing.T) {
	assertRefs(t, duckDB, refsOnBoth)
	assertRefs(t, duckDB, map[string]string{
		`select * from "Order ""Items""", "gold"."a.b"`: `order "items" gold.a.b`,
		`select "from" b, x from a`:                     "a",
		`select '\' from a`:                             "a",
		`select e'\' from b' from a`:                    "a",
		`select $$ from b $$, $q$ $$ from c $q$ from a`: "a",
		"select x -- \\\nfrom a":                        "a",
		`select * from 'orders.csv', a`:                 "<file> a",
		`select total: x from o: a, p: gold.b`:          "a gold.b",
		`select [x, y], {'k': x, 'l': y} from a`:        "a",
		`select * from a join b on a.x = [1, y]`:        "a b",
		`select * from a asof join b using (t)`:         "a b",
		`select * from a where exists (from b)`:         "a b",
		`from a union all by name from b`:               "a b",
		`pivot a on x, y using sum(z)`:                  "a",
		`with c as (from a) unpivot c on x, y`:          "a",
		`select * from (summarize a)`:                   "a",
		`with c as not materialized (from a) from c`:    "a",
	})
}

func TestRefsOnDatabricks(t *testing.T) {
	assertRefs(t, databricks, refsOnBoth)
	assertRefs(t, databricks, map[string]string{
		"select * from `My ``Catalog`.gold.`a`":                    "my `catalog.gold.a",
		`select "from b", 'it\'s from c' from a`:                   "a",
		`select r'\' from a`:                                       "a",
		"select x -- \\\nfrom b\nfrom a":                           "a",
		`select /*+ broadcast(b) */ x from a`:                      "a",
		`select * from a lateral view explode(m) t as key, value`:  "a",
		`select * from a distribute by x, y`:                       "a",
		`from a |> extend 1 as x, b |> join c on true |> drop x,y`: "a c",
	})
}

func TestTextThatIsNeverClosedIsRefused(t *testing.T) {
	for sql, want := range map[string]string{
		"select 'a":        "a ' is never closed",
		`select "a`:        `a " is never closed`,
		"select `a":        "a ` is never closed",
		"select /* /* */1": "a /* comment is never closed",
		"select $a$ b $$":  "a $a$ string is never closed",
	} {
		_, err := Scan(sql, duckDB)
		assert.EqualError(t, err, want, sql)
	}
}

func TestAFragmentLosesOnlyItsClosingSemicolons(t *testing.T) {
	for sql, want := range map[string]string{
		"select 1;":                  "select 1 ",
		"select 1; ;\n-- the end;":   "select 1   \n-- the end;",
		"select ';' /* ; */ -- ; (":  "select ';' /* ; */ -- ; (",
		`select ")" from (select 1)`: `select ")" from (select 1)`,
	} {
		got, err := scan(t, sql, duckDB).Fragment()
		require.NoError(t, err, sql)
		assert.Equal(t, want, got)
	}
}

func TestAFragmentCannotLeaveItsBrackets(t *testing.T) {
	for sql, want := range map[string]string{
		" -- nothing\n;":      "it is empty",
		"select 1; select 2":  "it holds more than one statement",
		"select 1) union (  ": "a ) has no matching (",
		"select (1":           "a ( is never closed",
	} {
		_, err := scan(t, sql, duckDB).Fragment()
		assert.EqualError(t, err, want, sql)
	}
}

func TestVolatile(t *testing.T) {
	for _, sql := range []string{
		"select NOW ()", "select current_date", "order by random()", "from read_csv('a')", "from a using sample 5",
		"from a tablesample (5 percent)", "select date 'Today'", "select ai_query('m', x)",
	} {
		assert.True(t, scan(t, sql, duckDB).Volatile(), sql)
	}
	for _, sql := range []string{
		"select now, age, random from a", "select 'now()' -- current_date", `select "current_date"`, "select read_at from a join b using (sample)",
	} {
		assert.False(t, scan(t, sql, duckDB).Volatile(), sql)
	}
}

func TestHasNameSeesNeitherStringsNorComments(t *testing.T) {
	assert.True(t, scan(t, `sum(x) OVER ()`, duckDB).HasName("select", "over"))
	assert.False(t, scan(t, `overs = 'over' -- select`, duckDB).HasName("select", "over"))
}

func TestHalfTypedSQLNeverPanics(t *testing.T) {
	pieces := strings.Fields(`from join with recursive as ( ) [ ] , . : ; ' " $ $$ \ -- /* */ | > a 1 e r values union pivot lateral é`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var sql strings.Builder
		for range random.IntN(12) {
			sql.WriteString(pieces[random.IntN(len(pieces))] + []string{"", " ", "\n"}[random.IntN(3)])
		}
		require.NotPanics(t, func() {
			if script, err := Scan(sql.String(), random.IntN(2) == 0); err == nil {
				script.Refs()
				script.Volatile()
				_, _ = script.Fragment()
			}
		}, sql.String())
	}
}
