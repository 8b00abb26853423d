package vault_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
	"github.com/assay-pipeline/assay/internal/compose"
	"github.com/assay-pipeline/assay/internal/dag"
)

type event struct {
	system                       string
	hour                         int
	customer, seller, city, note any
}

const hours = 24

// randomEvents gives each of many customers a history of its own, so that one build tries many cases.
// They are in order of time, and few values make repeats and returns common.
func randomEvents(random *rand.Rand) (events []event) {
	one := func(values ...any) any { return values[random.IntN(len(values))] }
	for hour := range hours {
		for customer := range 80 {
			if random.IntN(12) > customer%5 {
				continue
			}
			e := event{one("crm", "erp").(string), hour, fmt.Sprint("c", customer), one("s1", "s2", nil), one("A", "B", "", nil), one("x", "y", "z")}
			if events = append(events, e); random.IntN(8) == 0 {
				events = append(events, e)
			}
		}
	}
	return events
}

func tuples(events []event) (rows []string) {
	text := func(v any) string {
		if v == nil {
			return "null"
		}
		return fmt.Sprintf("'%s'", v)
	}
	for _, e := range events {
		rows = append(rows, fmt.Sprintf("('%s', %d, %s, %s, %s, %s)", e.system, e.hour, text(e.customer), text(e.seller), text(e.city), text(e.note)))
	}
	return rows
}

var (
	satRecent    = vault.NewSatellite("sat_recent", hubCustomer, details, vault.NewRows(0))
	refFirst     = vault.NewReference("ref_first", details, vault.NotHistorized())
	dimCustomer  = dimensionOf(customers, vault.ResultView())
	mergedVisits = factOf("merged", dimCustomer, vault.NewRows(0))
	firstVisits  = factOf("first_visits", dimCustomer, vault.InsertOnly())

	everyLoad = []dsl.Input{hubCustomer, hubSeller, linkAccount, satCustomer, satRecent, accounts, refFirst, dimCustomer, mergedVisits, firstVisits}
)

func TestSeveralLoadsEqualOne(t *testing.T) {
	// The first seed's landing area keeps all rows, and the second's only the latest batch.
	for seed, keepsRows := range []bool{true, false} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			all := dsl.Group(everyLoad...)
			checkLoads(t, uint64(seed), keepsRows, onDuckDB(t, all), onDuckDB(t, all))
		})
	}
}

func checkLoads(t *testing.T, seed uint64, keepsRows bool, atOnce, inSteps *site) {
	random := rand.New(rand.NewPCG(seed, 6))
	events := randomEvents(random)
	rows := tuples(events)
	load := func(s *site, rows []string) {
		assert.Subset(t, []string{"warn ref_first changes_not_loaded"}, s.try(rows...))
	}
	load(atOnce, rows)
	checkAgainstGo(t, atOnce, events)
	checkJoinsScale(t, atOnce)

	// A cut can part rows of one time. Only the last batch is loaded twice.
	third := len(rows) / 3
	cuts := []int{0, 1 + random.IntN(third), third + 1 + random.IntN(third), len(rows)}
	var batch []string
	for i, end := range cuts[1:] {
		if batch = rows[cuts[i]:end]; keepsRows {
			batch = rows[:end]
		}
		load(inSteps, batch)
	}
	for _, when := range []string{"after three loads", "after the last again"} {
		for _, model := range everyLoad {
			assert.Equal(t, atOnce.rows("*", model), inSteps.rows("*", model), "%s %s", dsl.NameOf(model), when)
		}
		if when == "after three loads" {
			load(inSteps, batch)
		}
	}
}

// checkJoinsScale looks in DuckDB's plans for the join that compares every pair of rows.
func checkJoinsScale(t *testing.T, s *site) {
	for _, model := range []dsl.Input{customers, mergedVisits} {
		query := compose.Composer{Dialect: s.job.Dialect}.Model((*dag.Graph)(s.job.Graph).Node(dsl.NameOf(model)))
		plan := strings.Join(s.query("explain (format json) "+query), "")
		assert.Contains(t, plan, "HASH_JOIN")
		assert.False(t, strings.Contains(plan, "BLOCKWISE_NL_JOIN"), dsl.NameOf(model))
	}
}

// changes keeps the events at which a value differs from the one before.
func changes(events []event, value func(event) any) []event {
	return slices.CompactFunc(slices.Clone(events), func(a, b event) bool { return value(a) == value(b) })
}

func checkAgainstGo(t *testing.T, s *site, events []event) {
	byCustomer := map[any][]event{}
	for _, e := range events {
		byCustomer[e.customer] = append(byCustomer[e.customer], e)
	}
	end := func(versions []event, i int) any {
		if i+1 == len(versions) {
			return nil
		}
		return versions[i+1].hour
	}
	var versions, relationships, first, members, merged, inserted []string
	for customer, history := range byCustomer {
		cities, sellers := changes(history, func(e event) any { return e.city }), changes(history, func(e event) any { return e.seller })
		start := func(i int) any { return map[bool]any{true: 1900, false: cities[i].hour}[i == 0] }
		for i, e := range cities {
			versions = append(versions, line(customer, e.city, e.note, e.hour, end(cities, i), i+1 == len(cities)))
			members = append(members, line(customer, e.city, history[len(history)-1].seller, start(i), end(cities, i)))
		}
		for i, e := range sellers {
			relationships = append(relationships, line(customer, e.seller, e.hour, end(sellers, i)))
		}
		first = append(first, line(customer, history[0].city, history[0].system))

		latest := map[any]string{}
		for _, e := range history {
			valid := 0
			for valid+1 < len(cities) && cities[valid+1].hour <= e.hour+5 {
				valid++
			}
			row := line(customer, e.note, e.hour, "visits_"+e.system, cities[valid].city, start(valid))
			if latest[e.note] == "" {
				inserted = append(inserted, row)
			}
			latest[e.note] = row
		}
		for _, row := range latest {
			merged = append(merged, row)
		}
	}
	members = append(members, "- unknown unknown 1900 -")

	same := func(want, got []string, what string) {
		slices.Sort(want)
		assert.Equal(t, want, got, what)
	}
	same(versions, s.rows("customer_no, city, note, valid_from, valid_to, is_current", satCustomer, withCustomerNo), "satellite")
	same(relationships, s.rows("customer_no, seller_no, valid_from, valid_to", accounts, withCustomerNo), "driving-key link")
	same(first, s.rows("customer_no, city, record_source", refFirst), "reference table")
	same(members, s.rows("customer_no, city, seller_no, valid_from, valid_to", dimCustomer), "dimension")
	const facts = "dim_customer.customer_no, note, load_ts, dataflow, city, valid_from"
	same(merged, s.rows(facts, mergedVisits, using{dimCustomer, "customer_key"}), "merged fact")
	same(inserted, s.rows(facts, firstVisits, using{dimCustomer, "customer_key"}), "insert-only fact")
}
