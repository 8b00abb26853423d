package main

import (
	"embed"

	"github.com/assay-pipeline/assay/dsl"
)

//go:embed sample/*.csv
var sample embed.FS

var bronze = dsl.Schema{Name: "gpu_bronze"}

// landed is what every bronze table has. All columns land as text, and a row may land again.
type landed struct {
	dsl.Relation
	LoadedAt dsl.Col[string] `doc:"When the row landed. The latest row of an id is the true one."`
}

func (l *landed) describe(doc, file string) dsl.SourceDef {
	return dsl.Landed(doc).Test(l.LoadedAt.NotNull()).Sample(sample, "sample/"+file)
}

type bronzeCustomer struct {
	landed
	CustomerID, Name, Email, Country dsl.Col[string]
}

var BronzeCustomers = dsl.Source(bronze, "customers", func(s *bronzeCustomer) dsl.SourceDef {
	return s.describe("Accounts.", "customers.csv")
})

type bronzeGPU struct {
	landed
	GPUID                   dsl.Col[string] `col:"gpu_id"`
	Model, MemoryGB, Region dsl.Col[string]
}

var BronzeGPUs = dsl.Source(bronze, "gpus", func(s *bronzeGPU) dsl.SourceDef {
	return s.describe("The cards for rent.", "gpus.csv")
})

type bronzeRental struct {
	landed
	RentalID, CustomerID dsl.Col[string]
	GPUID                dsl.Col[string] `col:"gpu_id"`
	StartedAt, EndedAt   dsl.Col[string]
}

var BronzeRentals = dsl.Source(bronze, "rentals", func(s *bronzeRental) dsl.SourceDef {
	return s.describe("Rentals. One that is running has no end.", "rentals.csv")
})

type bronzePrice struct {
	landed
	Model, EffectiveAt, HourlyRate dsl.Col[string]
}

var BronzeGPUPrices = dsl.Source(bronze, "gpu_prices", func(s *bronzePrice) dsl.SourceDef {
	return s.describe("Each change of a GPU model's price.", "gpu_prices.csv")
})
