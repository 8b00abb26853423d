package main

import "github.com/assay-pipeline/assay/dsl"

var (
	staging = dsl.NewLayer("staging").View().Prefix("stg_").GuardsSources()

	rollups = dsl.NewLayer("rollups").Ephemeral().Reads(staging)

	// Marts are in the schema shop_marts. On Databricks, builds keep their grants to exactly these.
	marts = dsl.NewLayer("marts").Reads(staging, rollups).
		Table("dashboards read them all day").
		Schema("marts").
		Tags("marts").
		Grant("select", "analysts")

	experiments = dsl.NewLayer("experiments").Enabled(false)
)
