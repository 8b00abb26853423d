// Command rentals takes GPU rentals from bronze through silver to a gold star.
package main

import (
	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/warehouse/databricks"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

// Project lists only the fact: all else is what it reads or refers to.
var Project = dsl.NewProject("rentals", FctRentals)

var targets = []pipeline.Target{
	{Name: "local", Schema: "gpu", Warehouse: duckdb.File("rentals.duckdb"), Samples: true},
	{Name: "prod", Catalog: "rentals", Schema: "gpu", Warehouse: databricks.FromEnv()},
}

func main() { pipeline.Main(Project, targets...) }
