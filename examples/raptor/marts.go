package main

import "github.com/assay-pipeline/assay/dsl"

var marts = dsl.NewLayer("marts").Reads(staging)

type player struct {
	dsl.Relation
	PlayerID                dsl.Col[PlayerID]
	PlayerName              dsl.Col[string] `doc:"As spelt in the player's latest season."`
	FirstSeason, LastSeason dsl.Col[int64]
}

var DimPlayer = dsl.Model("dim_player", func(m *player) dsl.Def {
	return dsl.OneRowPer("player", m.PlayerID).
		Layer(marts).
		Test(m.PlayerName.NotNull()).
		With("stints", StgTeamStints).
		SQL(`
select
    player_id,
    first(player_name order by season desc, player_name) as player_name,
    min(season) as first_season,
    max(season) as last_season
from stints
group by player_id`)
})

type playerTeamSeason struct {
	dsl.Relation
	PlayerID                                  dsl.Col[PlayerID]
	Season                                    dsl.Col[int64]  `doc:"The year in which the season ended."`
	SeasonType                                dsl.Col[string] `doc:"RS for the regular season, PO for the playoffs."`
	Team                                      dsl.Col[string]
	Poss                                      dsl.Col[int64]   `doc:"Possessions played."`
	MP                                        dsl.Col[int64]   `doc:"Minutes played."`
	RaptorOffense, RaptorDefense, RaptorTotal dsl.Col[float64] `doc:"Points above average per 100 possessions."`
	WarTotal                                  dsl.Col[float64] `doc:"Wins above replacement; NULL where the source has none."`
}

var FctPlayerTeamSeason = dsl.Model("fct_player_team_season", func(m *playerTeamSeason) dsl.Def {
	return dsl.OneRowPer("player per team per part of a season", m.PlayerID, m.Season, m.SeasonType, m.Team).
		Layer(marts).
		Doc("A player who was traded has a row for each team.").
		Test(
			m.PlayerID.References(DimPlayer.PlayerID),
			m.Poss.NotNull(), m.MP.NotNull(),
			m.WarTotal.NotNull().Warn(),
		).
		With("stints", StgTeamStints).
		SQL(`select * exclude (player_name) from stints`)
})

var PossPerMinute = dsl.Ratio("poss_per_minute", FctPlayerTeamSeason.Poss, FctPlayerTeamSeason.MP).
	Label("Possessions per minute").
	Doc("Pace. It divides the sums: a mean of the rows' own ratios would weigh a minute like a season.").
	Verified()
