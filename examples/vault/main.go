// Command vault takes sales from two systems through a Data Vault to a star.
package main

import (
	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/warehouse/databricks"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

var dv = vault.New()

// Project lists what nothing else reads.
var Project = dsl.NewProject("vault", FctSale, CustomerCities, PitCustomer, BridgeSaleManager)

var targets = []pipeline.Target{
	{Name: "local", Schema: "sales", Warehouse: duckdb.File("vault.duckdb"), Samples: true},
	{Name: "prod", Catalog: "retail", Schema: "sales", Warehouse: databricks.FromEnv()},
}

func main() { pipeline.Main(Project, targets...) }
