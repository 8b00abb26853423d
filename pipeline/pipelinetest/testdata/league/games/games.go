// Package games holds two projects, which between them reach all that is declared.
package games

import (
	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/pipeline/pipelinetest/testdata/league/teams"
)

var Games = dsl.Model("games", func(*dsl.Relation) dsl.Def {
	return dsl.NoGrain("one row").With("teams", teams.Teams).SQL("select * from teams")
})

var Replays = dsl.Model("replays", func(*dsl.Relation) dsl.Def {
	return dsl.NoGrain("one row").Enabled(false).SQL("select 1")
})

var Tickets = dsl.Schema{Name: "raw"}.Source("tickets", "As landed.")

var Scoreboard = dsl.NewExposure("scoreboard", "In the arena.", Games).
	Type("dashboard")

var Audit = dsl.Checks(dsl.Expect("positive", "n > 0").On(Games))

var Project = dsl.NewProject("league", Games, Replays, dsl.Group(teams.All...), teams.Listed[0])

var Rest = dsl.NewProject("rest", Tickets, Scoreboard, Audit, teams.Mascots, teams.Leagues[0], teams.Flags.Away, teams.Listed[1])
