package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/pipeline/pipelinetest"
)

func TestNothingLeftOut(t *testing.T) { pipelinetest.NothingLeftOut(t, ".", Project) }

func TestLayersGiveDefaultsThatModelsOverride(t *testing.T) {
	graph := pipelinetest.Validate(t, Project, pipelinetest.Edges{
		PaymentsByOrder: {PaymentsByMethod},
		Orders:          {StgOrders, PaymentsByOrder},
	})
	for selector, want := range map[string][]string{
		"tag:marts,tag:hourly": {"order_events"},
		"layer:experiments":    {"repeat_customers"},
	} {
		selected, err := graph.Select(selector)
		require.NoError(t, err)
		require.Equal(t, want, selected)
	}
}

// The sample is small enough to add up on paper, which is where these numbers come from.
func TestTwoBuildsFromSamples(t *testing.T) {
	built := pipelinetest.Build(t, Project, pipelinetest.Samples(), pipelinetest.At(march(7)))

	require.Equal(t, [][]string{
		{"main", "VIEW", "repeat_customers stg_books stg_customers stg_events stg_orders stg_payments"},
		{"main_marts", "BASE TABLE", "book_history book_isbns customers daily_sales launch_prices order_events orders"},
	}, built.Query(t, `
		select table_schema, table_type, string_agg(table_name, ' ' order by table_name)
		from information_schema.tables
		where table_catalog <> 'temp' and table_schema <> 'shop_raw' and table_name <> 'assay_ledger'
		group by all order by all`))
	built.Expect(t, Orders, `
		order_id, total_cents, paid_cents, card_cents, cash_cents, voucher_cents
		101,      2500,        2500,       2500,       0,          0
		102,      2400,        2400,       1400,       0,          1000
		103,      2700,        2700,       0,          2700,       0
		104,      1500,        0,          0,          0,          0
		105,      3000,        3000,       3000,       0,          0
		106,      1200,        0,          0,          0,          0`)
	built.Expect(t, Customers, `
		customer_id, first_order_date, order_count, paid_cents
		1,           2026-03-02,       3,           5200
		2,           2026-03-02,       2,           5400
		3,           2026-03-03,       1,           0
		4,           null,             0,           0`)
	built.Expect(t, DailySales, `
		order_date, order_count, copies, paid_cents
		2026-03-02, 2,           3,      4900
		2026-03-03, 2,           4,      2700
		2026-03-05, 2,           11,     3000`)
	built.Expect(t, RepeatCustomers, `
		customer_id
		1
		2`)
	built.Expect(t, BookISBNs, `
		book_id, isbn13
		1,       9780000000019
		2,       9780000000026
		3,       9780000000064
		4,       null
		5,       null`)

	// Book 1 gets dearer, 2 stays as it is, 6 is new, and the rest are withdrawn.
	built.Then(t, pipelinetest.At(march(8)), pipelinetest.Rows(RawBooks, `
		id, title,               price_cents
		1,  Sample Atlas,        2800
		2,  "Samples, Volume 2", 1200
		6,  Late Sample,         700`).Replacing())
	built.Expect(t, BookHistory, `
		book_id, price_cents, valid_from, valid_to,   is_current
		1,       2500,        2026-03-07, 2026-03-08, false
		1,       2800,        2026-03-08, null,       true
		2,       1200,        2026-03-07, null,       true
		3,       900,         2026-03-07, 2026-03-08, false
		4,       1500,        2026-03-07, 2026-03-08, false
		5,       300,         2026-03-07, 2026-03-08, false
		6,       700,         2026-03-08, null,       true`)
	built.Expect(t, LaunchPrices, `
		book_id, price_cents
		1,       2500
		2,       1200
		3,       900
		4,       1500
		5,       300
		6,       700`)
}

func TestKeepFirstNeverChangesARow(t *testing.T) {
	pipelinetest.Unit(t, Project, LaunchPrices, pipelinetest.Given{
		pipelinetest.Rows(LaunchPrices, `
			book_id, price_cents
			1,       500`),
		pipelinetest.Rows(StgBooks, `
			book_id, price_cents
			1,       600
			2,       700`),
	}, `
		book_id, price_cents
		1,       500
		2,       700`)
}

func TestAnEphemeralModelIsTested(t *testing.T) {
	pipelinetest.Build(t, Project, pipelinetest.Samples(), pipelinetest.Select("orders"),
		pipelinetest.Rows(RawPayments, `
			id, order_id, method, cents
			9,  101,      cash,   -100`),
		pipelinetest.Fails(PaymentsByMethod, "refunds_within_payments"),
	)
}

func TestLateEventsAreAppendedOnce(t *testing.T) {
	built := pipelinetest.Incremental(t, Project,
		pipelinetest.Batch{pipelinetest.Samples(), pipelinetest.Select("order_events")},
		pipelinetest.Batch{pipelinetest.Rows(RawEvents, `
			id, order_id, kind,      happened_at
			11, 102,      shipped,   2026-03-04 10:20:00
			12, 102,      delivered, 2026-03-06 10:20:00
			13, 105,      shipped,   2026-03-07 08:00:00`)},
	)
	require.Equal(t, [][]string{{"13"}}, built.Query(t, "select count(*) from main_marts.order_events"))
}

func TestISBNs(t *testing.T) {
	pipelinetest.Unit(t, Project, BookISBNs, pipelinetest.Given{pipelinetest.Rows(StgBooks, `
		book_id, isbn
		1,       0-306-40615-2
		2,       978 0 306 40615 7
		3,       0-306-40651-2
		4,       978-0-306-40615-8
		5,       n/a`)}, `
		book_id, isbn13
		1,       9780306406157
		2,       9780306406157
		3,       null
		4,       null
		5,       null`)
}

func march(day int) time.Time { return time.Date(2026, time.March, day, 0, 0, 0, 0, time.UTC) }
