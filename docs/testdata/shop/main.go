package main

import (
	"example.com/user/models"

	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/warehouse/databricks"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

func main() {
	pipeline.Main(models.Project, // the first target is the default
		pipeline.Target{Name: "local", Schema: "gold", Warehouse: duckdb.File("shop.duckdb")},
		pipeline.Target{Name: "prod", Catalog: "shop", Schema: "gold", Warehouse: databricks.FromEnv()},
	)
}
