// Command bookshop shows every way to store a model.
package main

import (
	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/warehouse/databricks"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

var Project = dsl.NewProject("bookshop",
	Customers, OrderEvents, DailySales, BookISBNs, BookHistory, LaunchPrices, RepeatCustomers, BoughtTogether,
)

var targets = []pipeline.Target{
	{Name: "local", Schema: "shop", Warehouse: duckdb.File("bookshop.duckdb"), Samples: true},
	{Name: "prod", Catalog: "bookshop", Schema: "shop", Warehouse: databricks.FromEnv()},
}

func main() { pipeline.Main(Project, targets...) }
