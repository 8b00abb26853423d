package models_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/models"
	"github.com/assay-pipeline/assay/pipeline/pipelinetest"
)

func TestGraph(t *testing.T) {
	graph := pipelinetest.Validate(t, models.Project, pipelinetest.Edges{
		models.GoldPlayer:                 {models.SilverPlayers, models.SilverPlayerIndex, models.GoldTeam},
		models.GoldShot:                   {models.SilverShots, models.GoldPlayer, models.GoldTeam, models.GoldGame},
		models.GoldOffensiveSetEfficiency: {models.SilverSetGrading, models.GoldOffensiveSet},
	})
	gold, err := graph.Select("tag:gold,layer:gold")
	require.NoError(t, err)
	require.ElementsMatch(t, []string{
		"gold_player", "gold_team", "gold_game", "gold_shot", "gold_possession", "gold_offensive_set", "gold_offensive_set_efficiency",
	}, gold)
}

func TestNothingLeftOut(t *testing.T) { pipelinetest.NothingLeftOut(t, "./...", models.Project) }

func TestSQLBinds(t *testing.T) { pipelinetest.Check(t, models.Project) }

func TestOnlyAFouledMissIsNoAttempt(t *testing.T) {
	pipelinetest.Unit(t, models.Project, models.GoldShot, pipelinetest.Given{
		pipelinetest.Rows(models.SilverShots, `
			id,       outcome, three, fouled
			and-one,  true,    false, true
			fouled,   false,   true,  true
			three,    true,    true,  false
			miss,     false,   false, false
			unmarked, false,   false, null`),
	}, `
		shot_id,  counts_as_fga, points
		and-one,  true,          2
		fouled,   false,         0
		three,    true,          3
		miss,     true,          0
		unmarked, true,          0`)
}

func TestAPlayerIsDescribedByTheLatestSeason(t *testing.T) {
	pipelinetest.Unit(t, models.Project, models.GoldPlayer, pipelinetest.Given{
		pipelinetest.Rows(models.SilverPlayers, `
			id,        nba_id, first_name, last_name
			traded,    1,      Vendor,     One
			unindexed, 2,      Vendor,     Two
			unmatched, null,   Vendor,     Three`),
		pipelinetest.Rows(models.SilverPlayerIndex, `
			person_id, season, player_first_name, player_last_name, jersey_number, height, team_id
			1,         2026,   League,            One,              00,            5-11,   20
			1,         2025,   League,            Uno,              7,             5-10,   10`),
		pipelinetest.Rows(models.GoldTeam, `
			team_id, nba_team_id
			old,     10
			new,     20`),
	}, `
		player_id, nba_player_id, full_name,      jersey_number, height_inches, latest_team_id
		traded,    1,             League One,     00,            71,            new
		unindexed, 2,             Vendor Two,     null,          null,          unknown
		unknown,   -1,            Unknown player, null,          null,          unknown`)
}

func TestOneLeagueIDCannotBelongToTwoPlayers(t *testing.T) {
	pipelinetest.Build(t, models.Project,
		pipelinetest.Select("gold_player"),
		pipelinetest.Rows(models.SilverPlayers, `
			id, nba_id
			a,  1
			b,  1`),
		pipelinetest.Fails(models.GoldPlayer, "unique_nba_player_id"),
	)
}

func TestShotsLoadAsAFullRefreshWould(t *testing.T) {
	built := pipelinetest.Incremental(t, models.Project,
		pipelinetest.Batch{pipelinetest.Select("gold_shot"), pipelinetest.Samples()},
		// A new shot, one that comes two days late, and a correction of an old one.
		pipelinetest.Batch{pipelinetest.Rows(models.SilverShots, `
			id,        game_id,    shooter_id, off_team_id, outcome, three, updated_at
			new,       0022600007, ssp-01,     sst-1,       true,    true,  2026-06-09 06:00:00
			late,      0022600006, ssp-06,     sst-2,       true,    false, 2026-06-03 06:00:00
			shot-0001, 0022600001, ssp-05,     sst-1,       true,    false, 2026-06-09 06:00:00`,
		).Replacing(models.SilverShots.ID)},
		// The shooter of an old shot lands at last.
		pipelinetest.Batch{pipelinetest.Rows(models.SilverPlayers, `
			id,     nba_id
			ssp-99, 7099`)},
	)
	require.Empty(t, built.Warnings())
	require.Equal(t, [][]string{{"ssp-99"}}, built.Query(t, "select shooter_id from gold_shot where shot_id = 'shot-0042'"))
}
