package main

import (
	"encoding/csv"
	"fmt"
	"math/big"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/pipeline/pipelinetest"
)

func TestNothingLeftOut(t *testing.T) { pipelinetest.NothingLeftOut(t, ".", Project) }

func TestARentalIsPricedWhenItBegins(t *testing.T) {
	pipelinetest.Unit(t, Project, FctRentals, pipelinetest.Given{
		pipelinetest.Rows(DimGPU, `
			gpu_id, gpu_model
			1,      H100`),
		pipelinetest.Rows(DimGPUPrice, `
			gpu_model, hourly_rate, valid_from, valid_to,   is_current
			H100,      2.00,        2025-01-01, 2025-06-01, false
			H100,      1.15,        2025-06-01, null,       true`),
		pipelinetest.Rows(StgRentals, `
			rental_id, gpu_id, started_at,          ended_at
			1,         1,      2025-05-31 23:59:59, 2025-06-01 02:59:59
			2,         1,      2025-06-01 00:00:00, 2025-06-01 00:30:00
			3,         1,      2025-07-01 00:00:00, 2025-07-02 00:00:00
			4,         1,      2025-07-01 00:00:00, 2025-07-02 00:00:01
			5,         1,      2024-12-31 23:59:59, 2025-01-01 01:00:00`),
	}, `
		rental_id, revenue, discounted_revenue
		1,         6.00,    6.00
		2,         0.58,    0.58
		3,         27.60,   27.60
		4,         27.60,   24.84
		5,         null,    null`)
}

func TestBadRentalsAreNotPublished(t *testing.T) {
	built := pipelinetest.Build(t, Project, pipelinetest.Samples())
	built.Then(t,
		pipelinetest.Rows(BronzeRentals, `
			rental_id, customer_id, gpu_id, started_at,          ended_at,            loaded_at
			1,         99,          1,      2026-02-01 10:00:00, 2026-02-01 11:00:00, 2026-02-02 02:00:00
			2,         1,           1,      2024-12-31 10:00:00, 2024-12-31 11:00:00, 2026-02-02 02:00:00`),
		pipelinetest.Fails(FctRentals, "references_customer_id"),
		pipelinetest.Fails(FctRentals, "references_start_date"),
		pipelinetest.Fails(FctRentals, "not_null_revenue"),
	)
	require.Equal(t, [][]string{{"83"}}, built.Query(t, "select count(*) from main_gold.fct_rentals"))
}

func TestOverlappingWindowsAreCaught(t *testing.T) {
	windows := dsl.Model("windows", func(m *gpuPrice) dsl.Def {
		return dsl.NoGrain("a probe").Test(noOverlap(m.GPUModel)).With("prices", DimGPUPrice).SQL("select * from prices")
	})
	for name, end := range map[string]string{"late end": "2025-06-01 00:00:01", "no end": "null"} {
		t.Run(name, func(t *testing.T) {
			pipelinetest.Build(t, dsl.NewProject("probe", windows), pipelinetest.Fails(windows, "no_overlapping_windows"),
				pipelinetest.Rows(DimGPUPrice, `
					gpu_model, valid_from, valid_to
					H100,      2025-01-01, `+end+`
					H100,      2025-06-01, null`))
		})
	}
}

// The wanted rows are worked out in Go from the bronze files, with exact fractions.
func TestSampleAgainstPlainGo(t *testing.T) {
	built := pipelinetest.Build(t, Project, pipelinetest.Samples())

	want := "customer_id, tier\n"
	for id, customer := range latestRows(t, "customers.csv", "customer_id") {
		want += id + ", " + map[bool]string{true: "domestic", false: "international"}[customer["country"] == "US"] + "\n"
	}
	built.Expect(t, DimCustomer, want)

	want = "date_day, month_start, quarter, day_of_week, is_weekend\n"
	for d := moment(t, "2025-01-01 00:00:00"); d.Year() < 2027; d = d.AddDate(0, 0, 1) {
		weekend := d.Weekday() == time.Saturday || d.Weekday() == time.Sunday
		want += fmt.Sprintf("%s, %s-01, %d, %d, %t\n", d.Format(time.DateOnly), d.Format("2006-01"), (d.Month()+2)/3, (d.Weekday()+6)%7+1, weekend)
	}
	built.Expect(t, DimDate, want)

	gpus, prices := latestRows(t, "gpus.csv", "gpu_id"), latestRows(t, "gpu_prices.csv", "model", "effective_at")
	want = "rental_id, revenue, discounted_revenue\n"
	for id, rental := range latestRows(t, "rentals.csv", "rental_id") {
		if rental["ended_at"] == "" {
			continue
		}
		var inForce row
		for _, price := range prices {
			at := price["effective_at"]
			if price["model"] == gpus[rental["gpu_id"]]["model"] && at <= rental["started_at"] && at > inForce["effective_at"] {
				inForce = price
			}
		}
		length := moment(t, rental["ended_at"]).Sub(moment(t, rental["started_at"]))
		revenue := toTheCent(t, inForce["hourly_rate"], big.NewRat(int64(length), int64(time.Hour)))
		discounted := revenue
		if length > 24*time.Hour {
			discounted = toTheCent(t, revenue, big.NewRat(9, 10))
		}
		want += id + ", " + revenue + ", " + discounted + "\n"
	}
	built.Expect(t, FctRentals, want)

	readme, err := os.ReadFile("README.md")
	require.NoError(t, err)
	_, query, _ := strings.Cut(string(readme), `query "`)
	query, printed, _ := strings.Cut(query, `"`)
	months := built.Query(t, strings.ReplaceAll(query, "gpu_gold", "main_gold"))
	require.Len(t, months, 9)
	for _, row := range months {
		require.Contains(t, strings.Join(strings.Fields(printed), " "), strings.Join(row, " "))
	}
}

type row map[string]string

// latestRows reads a bronze file in capitals, and keeps the last row to land for each key.
func latestRows(t *testing.T, file string, key ...string) map[string]row {
	text, err := sample.ReadFile("sample/" + file)
	require.NoError(t, err)
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	latest := map[string]row{}
	for _, record := range records[1:] {
		r, id := row{}, ""
		for i, name := range records[0] {
			r[name] = strings.ToUpper(strings.TrimSpace(record[i]))
		}
		for _, name := range key {
			id += r[name]
		}
		if r["loaded_at"] > latest[id]["loaded_at"] {
			latest[id] = r
		}
	}
	return latest
}

func moment(t *testing.T, text string) time.Time {
	at, err := time.Parse(time.DateTime, text)
	require.NoError(t, err)
	return at
}

func toTheCent(t *testing.T, amount string, factor *big.Rat) string {
	exact, ok := new(big.Rat).SetString(amount)
	require.True(t, ok, amount)
	return exact.Mul(exact, factor).FloatString(2)
}
