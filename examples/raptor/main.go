// Command raptor models FiveThirtyEight's RAPTOR ratings of NBA players, straight from their CSV files.
package main

import (
	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

var Project = dsl.NewProject("raptor", FctPlayerTeamSeason, PossPerMinute, ObviousDimPlayer, ObviousFctPlayerSeason)

var local = pipeline.Target{Name: "local", Schema: "ratings", Warehouse: duckdb.File("raptor.duckdb")}

func main() { pipeline.Main(Project, local) }
