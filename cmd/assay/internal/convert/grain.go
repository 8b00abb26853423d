package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/cmd/assay/internal/gocode"
	"github.com/assay-pipeline/assay/internal/dag"
)

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func sameColumns(a, b []string) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(name string) bool { return !containsFold(b, name) })
}

// proof finds a test of the whole relation that one failure fails.
func (r *relation) proof(kind testKind, columns ...string) *dataTest {
	for _, t := range r.dataTests {
		if t.kind == kind && t.isStrict() && sameColumns(t.columns, columns) {
			return t
		}
	}
	return nil
}

// provenKey returns columns that dbt already holds to be a key, so that making them the grain cannot
// fail a build that dbt passes. It prefers the configured unique_key, then the first column described.
func provenKey(r *relation) []string {
	var keys [][]string
	for _, t := range r.dataTests {
		if t.kind == unique && t.isStrict() && (len(t.columns) > 1 || r.proof(notNull, t.columns[0]) != nil) {
			keys = append(keys, t.columns)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	rank := func(key []string) int {
		if sameColumns(key, r.Config.UniqueKey) {
			return -1
		}
		for i, described := range r.Columns {
			if sameColumns(key, []string{described.Key}) {
				return i
			}
		}
		return len(r.Columns)
	}
	return slices.MinFunc(keys, func(a, b []string) int { return rank(a) - rank(b) })
}

// grain writes the model's first call, and drops the tests that it implies.
func (c *converter) grain(r *relation) {
	if r.key == nil {
		r.start = `dsl.NoGrain("no dbt test proves a key")`
		c.report.add(noGrain, r.name, "no unique and not_null pair, unique_combination_of_columns or merge key")
		return
	}
	// A snapshot's tests are of all versions, and its grain is of one moment.
	implied := func(t *dataTest) {
		if t != nil && r.ResourceType != "snapshot" {
			t.isImplied = true
		}
	}
	implied(r.proof(unique, r.key...))
	columns := r.own(r.key...)
	for i, name := range r.key {
		required := r.proof(notNull, name)
		if implied(required); required == nil && len(r.key) > 1 {
			columns[i] += ".Nullable()"
		}
	}
	r.start = gocode.Call("dsl.OneRowPer", append([]string{gocode.String(noun(r))}, columns...)...)
}

var (
	keySuffix   = regexp.MustCompile(`(^|_)(id|key|sk|pk|code|uuid)$`)
	modelPrefix = regexp.MustCompile(`^.*__|^(stg|int|dim|fct|fact|base|raw)_`)
	plural      = regexp.MustCompile(`([^su])s$`)
)

// noun says what a row stands for: customer_id gives "customer".
func noun(r *relation) string {
	nouns := make([]string, len(r.key))
	for i, name := range r.key {
		if nouns[i] = keySuffix.ReplaceAllString(dag.SnakeCase(name), ""); nouns[i] == "" {
			nouns[i] = modelPrefix.ReplaceAllString(strings.ToLower(r.Name), "")
			if stem, found := strings.CutSuffix(nouns[i], "ies"); found {
				nouns[i] = stem + "y"
			}
			nouns[i] = plural.ReplaceAllString(nouns[i], "$1")
		}
	}
	return strings.ReplaceAll(strings.Join(nouns, " and "), "_", " ")
}
