package main

import (
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

// A relationship between two of these types does not compile.
type (
	CustomerID int64
	GPUID      int64
	GPUModel   string
)

var silver = dsl.NewLayer("silver").Schema("silver").GuardsSources()

// latestPer starts a query with a CTE, "latest", that has the last row to land for each key. The
// tidy query reads "landed" and keeps its loaded_at. Keys are compared once they are tidy.
func latestPer(key, tidy string) string {
	return `with tidy as (` + tidy + `
),
ranked as (
    select *, row_number() over (partition by ` + key + ` order by cast(loaded_at as timestamp) desc) as recency
    from tidy
),
latest as (select * from ranked where recency = 1)
`
}

type stagedCustomer struct {
	dsl.Relation
	CustomerID  dsl.Col[CustomerID]
	Name, Email dsl.Col[string]
	Country     dsl.Col[string] `doc:"Two capital letters."`
}

var StgCustomers = dsl.Model("stg_customers", func(m *stagedCustomer) dsl.Def {
	return dsl.OneRowPer("customer", m.CustomerID).
		Layer(silver).
		Test(m.Country.NotNull()).
		With("landed", BronzeCustomers).
		SQL(latestPer("customer_id", `
    select
        cast(customer_id as bigint) as customer_id,
        trim(name) as name,
        lower(trim(email)) as email,
        upper(nullif(trim(country), '')) as country,
        loaded_at
    from landed`) + `
select customer_id, name, email, country from latest`)
})

type gpu struct {
	dsl.Relation
	GPUID    dsl.Col[GPUID] `col:"gpu_id"`
	GPUModel dsl.Col[GPUModel]
	MemoryGB dsl.Col[int64]
	Region   dsl.Col[string]
}

var StgGPUs = dsl.Model("stg_gpus", func(m *gpu) dsl.Def {
	return dsl.OneRowPer("GPU", m.GPUID).
		Layer(silver).
		Test(m.GPUModel.NotNull()).
		With("landed", BronzeGPUs).
		SQL(latestPer("gpu_id", `
    select
        cast(gpu_id as bigint) as gpu_id,
        upper(trim(model)) as gpu_model,
        cast(memory_gb as bigint) as memory_gb,
        lower(trim(region)) as region,
        loaded_at
    from landed`) + `
select gpu_id, gpu_model, memory_gb, region from latest`)
})

type stagedRental struct {
	dsl.Relation
	RentalID           dsl.Col[int64]
	CustomerID         dsl.Col[CustomerID]
	GPUID              dsl.Col[GPUID] `col:"gpu_id"`
	StartedAt, EndedAt dsl.Col[time.Time]
}

var StgRentals = dsl.Model("stg_rentals", func(m *stagedRental) dsl.Def {
	return dsl.OneRowPer("finished rental", m.RentalID).
		Layer(silver).
		Test(m.StartedAt.NotNull(), dsl.Expect("ends_after_start", "ended_at >= started_at")).
		With("landed", BronzeRentals).
		SQL(latestPer("rental_id", `
    select
        cast(rental_id as bigint) as rental_id,
        cast(customer_id as bigint) as customer_id,
        cast(gpu_id as bigint) as gpu_id,
        cast(started_at as timestamp) as started_at,
        cast(nullif(trim(ended_at), '') as timestamp) as ended_at,
        loaded_at
    from landed`) + `
select rental_id, customer_id, gpu_id, started_at, ended_at
from latest
where ended_at is not null`)
})

type gpuPrice struct {
	dsl.Relation
	GPUModel   dsl.Col[GPUModel]
	HourlyRate dsl.Col[dsl.Decimal] `type:"decimal(8,2)"`
	ValidFrom  dsl.Col[time.Time]   `doc:"The first moment at which the rate holds."`
	ValidTo    dsl.Col[time.Time]   `doc:"The first moment at which it no longer does; NULL for the latest rate."`
	IsCurrent  dsl.Col[bool]
}

var DimGPUPrice = dsl.Model("dim_gpu_price", func(m *gpuPrice) dsl.Def {
	return dsl.OneRowPer("GPU model per price change", m.GPUModel, m.ValidFrom).
		Layer(silver).
		Test(m.HourlyRate.NotNull(), noOverlap(m.GPUModel)).
		With("landed", BronzeGPUPrices).
		SQL(latestPer("gpu_model, valid_from", `
    select
        upper(trim(model)) as gpu_model,
        cast(hourly_rate as decimal(8,2)) as hourly_rate,
        cast(effective_at as timestamp) as valid_from,
        loaded_at
    from landed`) + `
select gpu_model, hourly_rate, valid_from, valid_to, valid_to is null as is_current
from (
    select *, lead(valid_from) over (partition by gpu_model order by valid_from) as valid_to
    from latest
) as windows`)
})

// noOverlap is a reusable test: at no moment does a key have two rows. A fact that joined such rows
// would be counted twice.
func noOverlap(key dsl.Column) dsl.Test {
	return dsl.NoRows("no_overlapping_windows", func(env dsl.Env) string {
		name := env.Ident(key.Name())
		return `
select earlier.*, later.valid_from as next_from
from this as earlier
join this as later on later.` + name + ` = earlier.` + name + ` and later.valid_from > earlier.valid_from
where earlier.valid_to is null or earlier.valid_to > later.valid_from`
	})
}
