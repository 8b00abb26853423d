package main

import (
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

var gold = dsl.NewLayer("gold").Schema("gold").Reads(silver).
	Table("reports read it all day, and silver ranks every bronze row on each query")

var homeCountry = dsl.Var("home_country", "US", "The country whose customers are domestic.")

type customer struct {
	dsl.Relation
	CustomerID           dsl.Col[CustomerID]
	Name, Email, Country dsl.Col[string]
	Tier                 dsl.Col[string] `doc:"domestic or international."`
}

var DimCustomer = dsl.Model("dim_customer", func(m *customer) dsl.Def {
	return dsl.OneRowPer("customer", m.CustomerID).
		Layer(gold).
		Test(m.Tier.In("domestic", "international")).
		With("customers", StgCustomers).
		SQLFor(func(env dsl.Env) string {
			return `
select *, case when country = upper(` + env.Literal(homeCountry.Get(env)) + `) then 'domestic' else 'international' end as tier
from customers`
		})
})

var DimGPU = dsl.Model("dim_gpu", func(m *gpu) dsl.Def {
	return dsl.OneRowPer("GPU", m.GPUID).
		Layer(gold).
		With("gpus", StgGPUs).
		SQL(`select * from gpus`)
})

type day struct {
	dsl.Relation
	DateDay, MonthStart  dsl.Col[dsl.Date]
	Year, Quarter, Month dsl.Col[int64]
	DayOfWeek            dsl.Col[int64] `doc:"1 is Monday and 7 is Sunday."`
	IsWeekend            dsl.Col[bool]
}

var DimDate = dsl.Model("dim_date", func(m *day) dsl.Def {
	return dsl.OneRowPer("day of 2025 and 2026", m.DateDay).
		Layer(gold).
		SQL(`
with days as (
    -- The engines number weekdays differently, so count from the first day, a Wednesday.
    select date '2025-01-01' + cast(n as int) as date_day, (n + 2) % 7 + 1 as day_of_week
    from range(730) as numbers (n)
)

select
    date_day,
    cast(date_trunc('month', date_day) as date) as month_start,
    year(date_day) as year,
    quarter(date_day) as quarter,
    month(date_day) as month,
    day_of_week,
    day_of_week >= 6 as is_weekend
from days`)
})

type rental struct {
	dsl.Relation
	RentalID           dsl.Col[int64]
	CustomerID         dsl.Col[CustomerID]
	GPUID              dsl.Col[GPUID] `col:"gpu_id"`
	StartDate          dsl.Col[dsl.Date]
	StartedAt, EndedAt dsl.Col[time.Time]
	Seconds            dsl.Col[int64]
	HourlyRate         dsl.Col[dsl.Decimal] `type:"decimal(8,2)" doc:"The rate in force when the rental began."`
	Revenue            dsl.Col[dsl.Decimal] `type:"decimal(12,2)" doc:"Charged by the second, and rounded to the cent."`
	DiscountedRevenue  dsl.Col[dsl.Decimal] `type:"decimal(12,2)" doc:"Revenue, less 10% for a rental longer than 24 hours."`
}

var FctRentals = dsl.Model("fct_rentals", func(m *rental) dsl.Def {
	return dsl.OneRowPer("finished rental", m.RentalID).
		Layer(gold).
		Test(
			m.CustomerID.NotNull(), m.CustomerID.References(DimCustomer.CustomerID),
			m.GPUID.References(DimGPU.GPUID),
			m.StartDate.References(DimDate.DateDay),
			// The joins are outer, so a rental with no price fails here and does not vanish.
			m.Revenue.NotNull(),
		).
		With("rentals", StgRentals).
		With("gpus", DimGPU).
		With("prices", DimGPUPrice).
		SQLFor(func(env dsl.Env) string {
			return `
with timed as (
    select rentals.*, ` + secondsBetween(env, "started_at", "ended_at") + ` as seconds, prices.hourly_rate
    from rentals
    left join gpus on gpus.gpu_id = rentals.gpu_id
    left join prices
        on prices.gpu_model = gpus.gpu_model
        and rentals.started_at >= prices.valid_from
        and (rentals.started_at < prices.valid_to or prices.is_current)
),

priced as (
    -- DuckDB divides decimals as floats. Counted in cents, a half is still exact and rounds up.
    select *, cast(round(100 * hourly_rate * seconds / 3600) / 100 as decimal(12,2)) as revenue
    from timed
)

select
    *,
    cast(started_at as date) as start_date,
    cast(case when seconds > 24 * 3600 then round(revenue * 0.9, 2) else revenue end as decimal(12,2)) as discounted_revenue
from priced`
		})
})

// secondsBetween is the one expression of this project that the engines spell differently.
func secondsBetween(env dsl.Env, from, to string) string {
	if env.Engine() == dsl.Databricks {
		return "timestampdiff(second, " + from + ", " + to + ")"
	}
	return "date_sub('second', " + from + ", " + to + ")"
}
