package main

import "github.com/assay-pipeline/assay/dsl"

var tryObvious = dsl.Var("obvious", false, "Also build the two models whose grain does not hold.")

// The models of this layer look right, and fail on the real files.
var obvious = marts.Nested("obvious").EnabledIf(tryObvious.Get)

type namedPlayer struct {
	dsl.Relation
	PlayerID   dsl.Col[PlayerID]
	PlayerName dsl.Col[string]
}

var ObviousDimPlayer = dsl.Model("obvious_dim_player", func(m *namedPlayer) dsl.Def {
	return dsl.OneRowPer("player", m.PlayerID).
		Layer(obvious).
		Doc("Wrong: some names are spelt in two ways.").
		With("stints", StgTeamStints).
		SQL(`select distinct player_id, player_name from stints`)
})

var ObviousFctPlayerSeason = dsl.Model("obvious_fct_player_season", func(m *teamStint) dsl.Def {
	return dsl.OneRowPer("player per part of a season", m.PlayerID, m.Season, m.SeasonType).
		Layer(obvious).
		Doc("Wrong: players are traded.").
		With("stints", StgTeamStints).
		SQL(`select * from stints`)
})
