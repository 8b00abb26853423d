// Package teams has declarations in each of the forms that users write.
package teams

import (
	"slices"

	"github.com/assay-pipeline/assay/dsl"
)

func Constant(name string) *dsl.Relation {
	return dsl.Model(name, func(*dsl.Relation) dsl.Def { return dsl.NoGrain("one row").SQL("select 1 as n") })
}

func each(names ...string) (models []dsl.Item) {
	for _, name := range names {
		models = append(models, Constant(name))
	}
	return models
}

func setting(name string) dsl.Variable[int] { return dsl.Var(name, 0, "A setting.") }

func tested(in dsl.Input) dsl.Item { return dsl.Group(dsl.Checks(dsl.Expect("any", "true").On(in))) }

type pair struct{ Home, Away *dsl.Relation }

func newPair(name string) pair { return pair{Constant("home_" + name), Constant("away_" + name)} }

var (
	Teams     = Constant("teams")
	Alias     = Teams
	Divisions = each("east", "west")
	Kits      = newPair("kits")
	Count     = dsl.Count("team_count", Teams)
	Labelled  = Count.Label("Teams")
	All       = slices.Concat(append(Divisions, Teams), []dsl.Item{Kits.Home, Labelled, Season, Tested})
	Season    = setting("season")
	Tested    = tested(Teams)

	Layer = dsl.NewLayer("league")
	Start = dsl.NoGrain("one row").With("teams", Teams)
	Later = func() dsl.Item { return Constant("later") }

	Mascots = Constant("mascots")
	Leagues = each("minor", "major")
	Flags   = newPair("flags")
	Listed  = []dsl.Item{
		Constant("owners"),
		Constant("scouts"),
	}
)
