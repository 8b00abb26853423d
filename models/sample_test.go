package models_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/models"
	"github.com/assay-pipeline/assay/pipeline/pipelinetest"
)

// The numbers were counted in the sample files with Python's csv module.
func TestBuildFromSamples(t *testing.T) {
	built := pipelinetest.Build(t, models.Project, pipelinetest.Samples())

	require.Equal(t, []string{
		"gold_shot/known_shooter_id",
		"source:coaching_analytics.silver_fever_offensive_set_grading/references_call_name",
	}, built.Warnings())

	// The inner joins keep all 121 shots, the orphan's included.
	require.Equal(t, [][]string{{"121", "108", "67", "154", "1"}}, built.Query(t, `
		select count(*), count_if(counts_as_fga), count_if(made), sum(points), count_if(full_name = 'Unknown player')
		from gold_shot
		join gold_player on player_id = shooter_id
		join gold_team on team_id = offense_team_id
		join gold_game using (game_id)`))

	require.Equal(t, [][]string{{"EAS", "36", "37"}, {"NOR", "36", "41"}, {"SOU", "36", "62"}, {"WES", "36", "39"}}, built.Query(t, `
		select abbreviation, count(*), sum(points)
		from gold_possession
		join gold_team on team_id = offense_team_id
		group by 1 order by 1`))

	built.Expect(t, models.GoldGame, `
		game_id,    game_date,  home_team_id, away_team_id
		0022600001, 2026-05-15, sst-1,        sst-2
		0022600002, 2026-05-19, sst-3,        sst-4
		0022600003, 2026-05-23, sst-1,        sst-3
		0022600004, 2026-05-27, sst-2,        sst-4
		0022600005, 2026-05-31, sst-4,        sst-1
		0022600006, 2026-06-04, sst-2,        sst-3
		0022600007, 2026-06-08, sst-2,        sst-1
		unknown,    null,       unknown,      unknown`)

	built.Expect(t, models.GoldOffensiveSetEfficiency, `
		season, as_of_date, set_group,     points, poss
		2025,   2025-09-10, Horns,         359,    335
		2025,   2025-09-10, Motion,        243,    260
		2025,   2025-09-10, Pick and roll, 103,    115
		2025,   2025-09-10, Isolation,     113,    140
		2025,   2025-09-10, Out of bounds, 114,    100
		2026,   2026-05-24, Horns,         37,     46
		2026,   2026-05-24, Motion,        61,     62
		2026,   2026-05-24, Pick and roll, 79,     71
		2026,   2026-05-24, Isolation,     8,      9
		2026,   2026-05-24, Out of bounds, 0,      0
		2026,   2026-06-07, Horns,         93,     100
		2026,   2026-06-07, Motion,        113,    114
		2026,   2026-06-07, Pick and roll, 102,    93
		2026,   2026-06-07, Isolation,     13,     15
		2026,   2026-06-07, Out of bounds, 31,     36
		2026,   2026-06-07, Unknown,       7,      5`)
}
