package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/exec"
	"github.com/assay-pipeline/assay/pipeline"
	"github.com/assay-pipeline/assay/pipeline/pipelinetest"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

func TestNothingLeftOut(t *testing.T) { pipelinetest.NothingLeftOut(t, ".", Project) }

func TestSQLBinds(t *testing.T) { pipelinetest.Check(t, Project, pipelinetest.Var("obvious", "true")) }

func TestAPlayerHasTheLatestName(t *testing.T) {
	pipelinetest.Unit(t, Project, DimPlayer, pipelinetest.Given{pipelinetest.Rows(StgTeamStints, `
		player_id, season, player_name
		p1,        2020,   Old Spelling
		p1,        2022,   Plain Spelling
		p1,        2021,   Zesty Spelling`)}, `
		player_id, player_name,    first_season, last_season
		p1,        Plain Spelling, 2020,         2022`)
}

// onRealFiles returns a target with a new database that reads the folder in ASSAY_RAPTOR_DIR.
func onRealFiles(t *testing.T) pipeline.Target {
	folder := os.Getenv("ASSAY_RAPTOR_DIR")
	if folder == "" {
		t.Skip("set ASSAY_RAPTOR_DIR to the absolute path of the folder with the modern_RAPTOR files")
	}
	target := local
	target.Warehouse = duckdb.File(filepath.Join(t.TempDir(), "raptor.duckdb"))
	target.Vars = map[string]string{"dir": folder}
	return target
}

// The answers were counted with Python's csv module, so they depend on no SQL engine.
func TestRealFiles(t *testing.T) {
	target := onRealFiles(t)
	target.Vars["obvious"] = "true"
	report, err := pipeline.Run(t.Context(), Project, target, pipeline.Options{})
	require.ErrorIs(t, err, pipeline.ErrFailed)

	failures := map[string]int64{}
	var findRespelt string
	for _, result := range report.Results {
		require.Equal(t, strings.HasPrefix(result.Node, "obvious_"), result.Status != exec.Pass, "%s: %s", result.Node, result.Message)
		for _, test := range result.Tests {
			if test.Status != exec.Pass {
				failures[result.Node+"/"+test.Name] = test.Failures
			}
			if test.Status == exec.Error && result.Node == "obvious_dim_player" {
				findRespelt = test.Query
			}
		}
	}
	require.Equal(t, map[string]int64{
		"obvious_dim_player/grain_unique":           8,
		"obvious_fct_player_season/grain_unique":    623,
		"fct_player_team_season/not_null_war_total": 2,
	}, failures)

	pace, err := pipeline.Metrics(t.Context(), Project, target, pipeline.MetricQuery{
		Metrics: []dsl.Metric{PossPerMinute}, By: []string{"season"}, Where: "season = 2022",
	})
	require.NoError(t, err)
	require.Len(t, pace.Rows, 1)
	require.InDelta(t, 2.078666, pace.Rows[0][1], 5e-7, "the mean of the rows' ratios is 2.107764")

	answers := [][3]string{
		{"team rows", "7289", `select count(*) from ratings.fct_player_team_season`},
		{"player rows", "4685", `select count(*) from ratings.stg_player_seasons`},
		{"players", "1314", `select count(*) from ratings.dim_player`},
		{"rows of traded players", "1295", `
			select sum(n) from (select count(*) as n from ratings.fct_player_team_season group by player_id, season, season_type) where n > 1`},
		{"a respelt player is found", "1", `select count(*) from (` + findRespelt + `) where player_id = 'kanteen01'`},
		{"and has the latest name", "Enes Freedom", `select player_name from ratings.dim_player where player_id = 'kanteen01'`},
		{"rows with no player", "0", `select count(*) from ratings.stg_team_stints anti join ratings.stg_player_seasons using (player_id)`},
		{"rows with an apostrophe", "92", `select count(*) from ratings.stg_team_stints where contains(player_name, '''')`},
		{"possessions", "11445461", `select sum(poss) from ratings.fct_player_team_season`},
		{"minutes", "5559722", `select sum(mp) from ratings.fct_player_team_season`},
	}
	for _, answer := range answers {
		t.Run(answer[0], func(t *testing.T) {
			var out strings.Builder
			args := []string{"query", "-format", "csv", "select (" + answer[2] + ") as answer"}
			require.Zero(t, pipeline.Command(t.Context(), Project, []pipeline.Target{target}, args, &out, &out), &out)
			require.Equal(t, "answer\n"+answer[1]+"\n", out.String())
		})
	}
}
