package advise

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/pipeline/internal/console"
)

// Spell writes seconds with about three digits.
func Spell(seconds float64) string {
	switch {
	case seconds >= 5400:
		return Count(seconds/3600) + " h"
	case seconds >= 120:
		return Count(seconds/60) + " min"
	case seconds >= 1:
		return Count(seconds) + " s"
	}
	return Count(seconds*1000) + " ms"
}

// Count writes a number with one decimal place at most, and none from 100 up.
func Count(x float64) string {
	if x >= 100 {
		x = math.Round(x)
	}
	return strconv.FormatFloat(math.Round(x*10)/10, 'f', -1, 64)
}

// Report lays out every model's numbers, and then each change with its line to paste.
func Report(verdicts []Verdict, rates Rates) string {
	measured := func(d time.Duration) string {
		if d == 0 {
			return "-"
		}
		return Spell(d.Seconds())
	}
	var rows [][]string
	var changes strings.Builder
	for _, v := range verdicts {
		now := string(v.Node.Materialization)
		if !v.Node.Stored() {
			now = fmt.Sprintf("ephemeral x%d", v.Inlined)
		}
		rows = append(rows, []string{
			v.Node.Name, now, strconv.FormatInt(v.Rows, 10), Count(v.Reads), measured(v.Query), measured(v.Build), measured(v.Read),
			Spell(v.Cost), cmp.Or(string(v.Become), "keep"),
		})
		if v.Become != "" {
			changes.WriteString("\n" + v.explain(verdicts))
		}
	}
	return fmt.Sprintf("Assuming, each day, -reads %s of a model and -builds %s.\n\n", Count(rates.Reads), Count(rates.Builds)) +
		console.Table([]string{"model", "now", "rows", "reads/day", "query", "build", "table read", "cost/day", "advice"}, rows) +
		cmp.Or(changes.String(), fmt.Sprintf("\nNo change would save a third of a model's cost and %s a day.\n", Spell(rates.MinSaving.Seconds())))
}

func (v Verdict) explain(all []Verdict) string {
	change := map[dag.Materialization]string{dag.Table: "promote it to a table", dag.View: "turn it back into a view", dag.Incremental: "make it incremental"}[v.Become]
	if !v.Node.Stored() {
		change = fmt.Sprintf("it is inlined in %s; %s", console.Plural(v.Inlined, "model"), change)
	}
	lines := []string{fmt.Sprintf("%s: %s: %s, and %s a day becomes %s.", v.Node.Site.Pos(), v.Node.Name, change, Spell(v.Cost), Spell(v.Then))}
	if v.Caveat != "" {
		lines = append(lines, v.Caveat)
	}
	for _, other := range all {
		if other.Become == dag.Table && computes(v.Node, other.Node, map[*dag.Node]bool{}) {
			lines = append(lines, fmt.Sprintf("Its time includes that of %s; promote that first, and ask again.", other.Node.Name))
		}
	}
	return strings.Join(append(lines, "  "+v.Paste), "\n  ") + "\n"
}

// computes reports whether running a model's query also runs another's.
func computes(n, other *dag.Node, seen map[*dag.Node]bool) bool {
	seen[n] = true
	return slices.ContainsFunc(n.Inputs, func(in dag.Input) bool {
		return in.Node == other || !seen[in.Node] && computedOnRead(in.Node) && computes(in.Node, other, seen)
	})
}

// Line is a verdict for programs. Its times are in seconds.
type Line struct {
	Model           string              `json:"model"`
	At              string              `json:"at"`
	Materialization dag.Materialization `json:"materialization"`
	Rows            int64               `json:"rows"`
	ReadsPerDay     float64             `json:"reads_per_day"`
	Inlined         int                 `json:"inlined,omitempty"`
	Query           float64             `json:"query_seconds"`
	Build           float64             `json:"build_seconds,omitempty"`
	Read            float64             `json:"table_read_seconds,omitempty"`
	Cost            float64             `json:"seconds_per_day"`
	Advice          dag.Materialization `json:"advice,omitempty"`
	Then            float64             `json:"advised_seconds_per_day,omitempty"`
	Paste           string              `json:"paste,omitempty"`
	Caveat          string              `json:"caveat,omitempty"`
}

// Line returns the verdict for programs.
func (v Verdict) Line() Line {
	return Line{
		Model: v.Node.Name, At: v.Node.Site.Pos().String(), Materialization: v.Node.Materialization, Rows: v.Rows, ReadsPerDay: v.Reads,
		Inlined: v.Inlined, Query: v.Query.Seconds(), Build: v.Build.Seconds(), Read: v.Read.Seconds(), Cost: v.Cost,
		Advice: v.Become, Then: v.Then, Paste: v.Paste, Caveat: v.Caveat,
	}
}
