package models

import "github.com/assay-pipeline/assay/dsl"

// PPP reads one snapshot a season, because each repeats the possessions of those before it.
var PPP = dsl.Ratio("ppp", GoldOffensiveSetEfficiency.Points, GoldOffensiveSetEfficiency.Poss).
	AtLatest(GoldOffensiveSetEfficiency.AsOfDate, GoldOffensiveSetEfficiency.Season).
	Label("Points per possession").
	Doc("Summed points over summed possessions of called sets, as of each season's latest grading. NULL when there are none.").
	Verified()

var (
	FGA = dsl.Count("fga", GoldShot).Where("counts_as_fga").
		Label("Field-goal attempts").
		Doc("Official attempts: a shot that was fouled and missed is not one.").
		Verified()
	FGM = dsl.Filtered("fgm", FGA, "made").
		Label("Field goals made").
		Doc("Official attempts that went in.").
		Verified()
	FG3M = dsl.Filtered("fg3m", FGM, "is_three").
		Label("Three-pointers made").
		Doc("Field goals made from beyond the arc.").
		Verified()

	FGPct = dsl.RatioOf("fg_pct", FGM, FGA).
		Label("Field-goal percentage").
		Doc("The share of official attempts that went in, from 0 to 1.").
		Verified()
	EFGPct = dsl.Derived("efg_pct", "(fgm + 0.5 * fg3m) / fga", FGM, FG3M, FGA).
		Label("Effective field-goal percentage").
		Doc("Field-goal percentage with a made three counted as one and a half.").
		Verified()

	Possessions = dsl.Count("possessions", GoldPossession).
			Label("Possessions").
			Doc("Tracked possessions, with or without a called set.")
	FGAPerPossession = dsl.RatioOf("fga_per_possession", FGA, Possessions).
				Label("Attempts per possession").
				Doc("Turnovers and free throws lower it; offensive rebounds raise it.")
)

var dimensions = dsl.Group(
	dsl.NewDimension("season", GoldGame.Season, GoldOffensiveSetEfficiency.Season).
		Label("Season").Doc("The season of the game, or of the grading.").Verified(),
	dsl.NewDimension("game_date", GoldGame.GameDate).
		Label("Game date").Doc("The day of the game.").Verified(),
	dsl.NewDimension("set_group", GoldOffensiveSetEfficiency.SetGroup).
		Label("Set family").Verified(),
	dsl.NewDimension("shooter", GoldPlayer.FullName).
		Label("Shooter").Doc("The shooter's name. Group by shooter_id too where two players share one."),
	// A shot also leads to its shooter's latest team and to its game's two teams.
	dsl.NewDimension("team", GoldTeam.TeamName).Via(GoldShot.OffenseTeamID, GoldPossession.OffenseTeamID).
		Label("Team").Doc("The team that had the ball.").Verified(),
)

// Glossary is the club's metrics and what they are grouped by.
var Glossary = dsl.Group[dsl.Item](PPP, FGPct, EFGPct, FGAPerPossession, dimensions)
