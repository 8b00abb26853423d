package models

import (
	"embed"
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

// sample is synthetic silver, loaded only where a target asks for it and the table is absent.
//
//go:embed sample/*.csv
var sample embed.FS

var (
	// Vendor and league data is landed once, so every target reads it from the same catalog.
	secondSpectrum = dsl.Schema{Catalog: "basketball", Name: "second_spectrum"}
	nbaStats       = dsl.Schema{Catalog: "basketball", Name: "nba_stats"}
	// The club's own grading has a copy in each target's catalog.
	coaching = dsl.Schema{Name: "coaching_analytics"}
)

type silverShot struct {
	dsl.Relation
	ID        dsl.Col[string]
	GameID    dsl.Col[GameID]
	Period    dsl.Col[int64]
	ShooterID dsl.Col[PlayerID]
	OffTeamID dsl.Col[TeamID]
	Outcome   dsl.Col[bool] `doc:"True when the shot went in."`
	Three     dsl.Col[bool]
	Fouled    dsl.Col[bool] `doc:"NULL when the vendor marked nothing."`
	Qsq       dsl.Col[float64]
	Region    dsl.Col[string]
	Distance  dsl.Col[float64]
	UpdatedAt dsl.Col[time.Time] `doc:"When the vendor last marked or corrected the shot."`
}

// SilverShots feeds an incremental model, which would never see a row that had no time.
var SilverShots = dsl.Source(secondSpectrum, "silver_markings_shots", func(s *silverShot) dsl.SourceDef {
	return dsl.Landed("Shots as the tracking vendor marked them.").
		Test(s.UpdatedAt.NotNull()).
		Sample(sample, "sample/silver_markings_shots.csv")
})

type silverPossession struct {
	dsl.Relation
	ID                   dsl.Col[string]
	GameID               dsl.Col[GameID]
	Period               dsl.Col[int64]
	OffTeamID, DefTeamID dsl.Col[TeamID]
	PtsScored            dsl.Col[int64]
}

var SilverPossessions = dsl.Source(secondSpectrum, "silver_markings_possessions", func(*silverPossession) dsl.SourceDef {
	return dsl.Landed("Possessions as the tracking vendor marked them.").
		Sample(sample, "sample/silver_markings_possessions.csv")
})

type silverPlayer struct {
	dsl.Relation
	ID                  dsl.Col[PlayerID]
	NBAID               dsl.Col[NBAPlayerID] `col:"nba_id" doc:"NULL until the vendor has matched the player."`
	FirstName, LastName dsl.Col[string]
}

var SilverPlayers = dsl.Source(secondSpectrum, "silver_players", func(*silverPlayer) dsl.SourceDef {
	return dsl.Landed("The tracking vendor's players.").Sample(sample, "sample/silver_players.csv")
})

type silverTeam struct {
	dsl.Relation
	ID           dsl.Col[TeamID]
	NBAID        dsl.Col[NBATeamID] `col:"nba_id"`
	Name, Abbrev dsl.Col[string]
}

var SilverTeams = dsl.Source(secondSpectrum, "silver_teams", func(*silverTeam) dsl.SourceDef {
	return dsl.Landed("The tracking vendor's teams.").Sample(sample, "sample/silver_teams.csv")
})

type silverRosterEntry struct {
	dsl.Relation
	PersonID                        dsl.Col[NBAPlayerID]
	Season                          dsl.Col[int64]
	PlayerFirstName, PlayerLastName dsl.Col[string]
	Position, JerseyNumber          dsl.Col[string]
	Height                          dsl.Col[string] `doc:"Feet and inches, as in 6-2."`
	TeamID                          dsl.Col[NBATeamID]
}

var SilverPlayerIndex = dsl.Source(nbaStats, "silver_player_index", func(s *silverRosterEntry) dsl.SourceDef {
	return dsl.Landed("The league's index of players, one row per player per season.").
		Test(dsl.UniqueTogether(s.PersonID, s.Season)).
		Sample(sample, "sample/silver_player_index.csv")
})

type silverGame struct {
	dsl.Relation
	GameID                 dsl.Col[GameID]
	Season                 dsl.Col[int64]
	GameDate               dsl.Col[dsl.Date]
	HomeTeamID, AwayTeamID dsl.Col[NBATeamID]
}

var SilverSchedule = dsl.Source(nbaStats, "silver_schedule", func(*silverGame) dsl.SourceDef {
	return dsl.Landed("The league's schedule.").Sample(sample, "sample/silver_schedule.csv")
})

type silverGrade struct {
	dsl.Relation
	Season       dsl.Col[int64]
	AsOfDate     dsl.Col[dsl.Date]
	CallName     dsl.Col[CallName]
	Points, Poss dsl.Col[int64]
}

var SilverSetGrading = dsl.Source(coaching, "silver_fever_offensive_set_grading", func(s *silverGrade) dsl.SourceDef {
	return dsl.Landed("The coaches' grading, one row per play call per snapshot. Totals are for the season so far.").
		Test(
			dsl.UniqueTogether(s.Season, s.AsOfDate, s.CallName),
			s.CallName.References(GoldOffensiveSet.CallName).Warn(),
		).
		Sample(sample, "sample/silver_fever_offensive_set_grading.csv")
})
