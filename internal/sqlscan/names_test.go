package sqlscan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/internal/sqlscan"
)

func TestNamesAreOnlyWhatCanBeAColumn(t *testing.T) {
	for sql, want := range map[string][]string{
		`year = 2024 and not month in (1.5, 1e3)`:             {"year", "month"},
		`date >= date '2024-01-01' - interval 3 day`:          {"date"},
		`extract(year from day) = year(Day) -- month`:         {"day", "Day"},
		`cast(a as date) < b::date and c like 'date'`:         {"a", "b", "c"},
		`datediff(day, a, f(b, c)) > datediff(day, f(b, c))`:  {"a", "b", "c", "day", "b", "c"},
		`game . "Home ""Team""".name is distinct from "case"`: {`game . "Home ""Team""".name`, `"case"`},
		`case when a then b else c end`:                       {"a", "b", "c"},
	} {
		script, err := sqlscan.Scan(sql, false)
		require.NoError(t, err)
		var got []string
		for _, name := range script.Names() {
			got = append(got, sql[name.Start:name.End])
		}
		assert.Equal(t, want, got, sql)
	}
}

func TestConjuncts(t *testing.T) {
	for sql, want := range map[string][]string{
		`a AND b between 1 and 2 and (c and d)`:       {"a", "b between 1 and 2", "c", "d"},
		`((a and (b or c)) and not (d and e))`:        {"a", "b or c", "not (d and e)"},
		`(a and b) = (c and d)`:                       {"(a and b) = (c and d)"},
		`(a and b) or (c)`:                            {"(a and b) or (c)"},
		`a and b or c`:                                {"a and b or c"},
		`case when a and b or c then d end and 'and'`: {"case when a and b or c then d end", "'and'"},
	} {
		script, err := sqlscan.Scan(sql, false)
		require.NoError(t, err)
		assert.Equal(t, want, script.Conjuncts(), sql)
	}
}
