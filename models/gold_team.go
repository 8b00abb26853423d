package models

import "github.com/assay-pipeline/assay/dsl"

type team struct {
	dsl.Relation
	TeamID       dsl.Col[TeamID]    `doc:"The tracking vendor's id, or 'unknown'."`
	NBATeamID    dsl.Col[NBATeamID] `doc:"The league's id; -1 for the unknown team."`
	TeamName     dsl.Col[string]
	Abbreviation dsl.Col[string]
}

var GoldTeam = dsl.Model("gold_team", func(m *team) dsl.Def {
	return dsl.OneRowPer("team", m.TeamID).
		Layer(gold).
		Doc("Bridges the league's team id and the tracking vendor's.").
		Test(m.NBATeamID.Unique(), m.NBATeamID.NotNull()).
		With("teams", SilverTeams).
		SQL(`
select id as team_id, nba_id as nba_team_id, name as team_name, abbrev as abbreviation
from teams
where nba_id is not null

union all
select 'unknown', -1, 'Unknown team', 'UNK'`)
})
