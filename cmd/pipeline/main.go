// Command pipeline builds the basketball gold layer.
package main

import (
	"github.com/assay-pipeline/assay/models"
	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/warehouse/databricks"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

const (
	schema  = "coaching_analytics"
	threads = 4
)

// The first target is the default. Only it loads sample silver unasked.
var targets = []pipeline.Target{
	{Name: "local", Schema: schema, Threads: threads, Warehouse: duckdb.File("basketball.duckdb"), Samples: true},
	{Name: "dev", Catalog: "dev_basketball", Schema: schema, Threads: threads, Warehouse: databricks.FromEnv()},
	{Name: "prod", Catalog: "basketball", Schema: schema, Threads: threads, Warehouse: databricks.FromEnv()},
}

func main() { pipeline.Main(models.Project, targets...) }
