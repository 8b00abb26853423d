package models

import (
	"fmt"

	"github.com/assay-pipeline/assay/dsl"
)

// Each kind of id has its own type, so a relationship between unlike ids does not compile.
type (
	// PlayerID is the tracking vendor's id of a player.
	PlayerID string
	// TeamID is the tracking vendor's id of a team.
	TeamID string
	// NBAPlayerID is the league's id of a player.
	NBAPlayerID int64
	// NBATeamID is the league's id of a team.
	NBATeamID int64
	// GameID is the league's id of a game. It is text because its leading zeros count.
	GameID string
	// CallName is what the bench calls a play.
	CallName string
)

// known warns of the rows of a fact whose key was not in its dimension. Such a row points at the
// dimension's "unknown" member, so that no join drops it.
func known(key dsl.Column) dsl.Test {
	return dsl.Expect("known_"+key.Name(), fmt.Sprintf("%s <> 'unknown'", key.Name())).Warn()
}
