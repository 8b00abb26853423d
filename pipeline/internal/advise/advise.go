// Package advise weighs how models are stored: a view pays on every read, a table on every build.
package advise

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/internal/sqltype"
)

// ReadsKey is the Meta key by which a model states a read rate of its own.
const ReadsKey = "reads_per_day"

// Rates is how a warehouse is used in a day.
type Rates struct {
	// Reads is of each model, by people and dashboards.
	Reads, Builds float64
	// MinSaving is the least time a day that is worth a change.
	MinSaving time.Duration
}

// Demand is how often a model's rows are wanted.
type Demand struct {
	// Reads is in a day. It counts what views pass on, and what builds and tests read.
	Reads float64
	// Inlined is how many models hold a copy of an ephemeral model's SQL.
	Inlined int
}

// Demands works out the demand for every model.
func Demands(g *dag.Graph, rates Rates) (map[*dag.Node]Demand, error) {
	demands, hosts := map[*dag.Node]Demand{}, map[*dag.Node]map[*dag.Node]bool{}
	for _, n := range slices.Backward(g.Nodes()) {
		if n.Kind != dag.Model {
			continue
		}
		d := Demand{Inlined: len(hosts[n]), Reads: demands[n].Reads}
		if n.Stored() {
			own, err := statedReads(n, rates.Reads)
			if err != nil {
				return nil, err
			}
			d.Reads += own
		}
		if len(n.Tests) > 0 {
			d.Reads += rates.Builds
		}
		demands[n] = d
		passedOn, inlinedIn := rates.Builds, map[*dag.Node]bool{n: true}
		if computedOnRead(n) {
			passedOn = d.Reads
		}
		if !n.Stored() {
			inlinedIn = hosts[n]
		}
		for _, in := range n.Inputs {
			demands[in.Node] = Demand{Reads: demands[in.Node].Reads + passedOn}
			if in.Node.Materialization == dag.Ephemeral {
				if hosts[in.Node] == nil {
					hosts[in.Node] = map[*dag.Node]bool{}
				}
				for host := range inlinedIn {
					hosts[in.Node][host] = true
				}
			}
		}
	}
	return demands, nil
}

func computedOnRead(n *dag.Node) bool {
	return n.Materialization == dag.View && n.Body.Text != "" || n.Materialization == dag.Ephemeral
}

func statedReads(n *dag.Node, usual float64) (float64, error) {
	text, stated := n.Meta[ReadsKey]
	if !stated {
		return usual, nil
	}
	reads, err := ParseRate(text)
	if err != nil {
		return 0, dag.Problem{Pos: n.Site.Pos(), Subject: n.ID, Message: fmt.Sprintf("its %s is %q; %v", ReadsKey, text, err)}
	}
	return reads, nil
}

// ParseRate reads how many times a day something happens.
func ParseRate(text string) (float64, error) {
	rate, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(rate >= 0) || math.IsInf(rate, 0) {
		return 0, errors.New("it must be a number of times a day, such as 200 or 0.5")
	}
	return rate, nil
}

// Weighable reports whether a model has SQL, and is stored in a way that can change without loss.
func Weighable(n *dag.Node) bool {
	return n.Kind == dag.Model && n.Body.Text != "" && (computedOnRead(n) || n.Materialization == dag.Table)
}

// Timing is what was measured of one model.
type Timing struct {
	Rows int64
	// Query is the time to compute all rows, Build to store them, and Read to read them once stored.
	// The last two are zero if the query costs too little to be worth storing.
	Query, Build, Read time.Duration
	// Recent is set for a table that has a time column.
	Recent *Recent
}

// Recent is the rows within Lookback of a table's latest time.
type Recent struct {
	Column dag.Column
	Rows   int64
	Build  time.Duration
}

// Lookback is the window that advice to go incremental assumes.
const Lookback = 72 * time.Hour

// Verdict is the advice on one model. Its costs are warehouse time in a day.
type Verdict struct {
	Node *dag.Node
	Demand
	Timing
	Cost float64
	// Become is empty when the model is best left alone.
	Become dag.Materialization
	Then   float64
	// Paste is Go to put in the model's declaration, and Caveat what to know before that.
	Paste, Caveat string
}

// A change must save this share of the cost, which timing noise does not.
const leastShare = 1.0 / 3

// Weigh compares the ways to store a model.
func Weigh(n *dag.Node, demand Demand, t Timing, rates Rates) Verdict {
	asView := demand.Reads * t.Query.Seconds()
	stored := func(build time.Duration) float64 { return rates.Builds*build.Seconds() + demand.Reads*t.Read.Seconds() }
	v := Verdict{Node: n, Demand: demand, Timing: t, Cost: asView}
	if !computedOnRead(n) {
		v.Cost = stored(t.Build)
	}
	offer := func(become dag.Materialization, cost float64, paste, caveat string) {
		if saving := v.Cost - cost; saving >= rates.MinSaving.Seconds() && saving > leastShare*v.Cost && (v.Become == "" || cost < v.Then) {
			v.Become, v.Then, v.Paste, v.Caveat = become, cost, paste, caveat
		}
	}
	switch {
	case computedOnRead(n) && t.Build == 0:
	case computedOnRead(n):
		why := fmt.Sprintf("read %s times a day at %s each, against %s from a table", Count(demand.Reads), Spell(t.Query.Seconds()), Spell(t.Read.Seconds()))
		caveat := "Its rows are then as old as the last build."
		if !n.Stored() {
			why, caveat = fmt.Sprintf("inlined in %d models, at %s each", demand.Inlined, Spell(t.Query.Seconds())), ""
		}
		offer(dag.Table, stored(t.Build), fmt.Sprintf("Table(%q).", why), caveat)
	default:
		if !n.Body.Opaque && len(n.PartitionBy)+len(n.ClusterBy) == 0 {
			offer(dag.View, asView, "View().", "A view shows its inputs' rows even when its tests fail.")
		}
		if r := t.Recent; r != nil {
			why := fmt.Sprintf("a full build takes %s, and its last 3 days take %s", Spell(t.Build.Seconds()), Spell(r.Build.Seconds()))
			offer(dag.Incremental, stored(r.Build),
				fmt.Sprintf("Incremental(%q, dsl.Merge()).Cursor(dsl.Lookback(m.%s, 72*time.Hour)).", why, fieldOf(r.Column.Name)),
				fmt.Sprintf("Right only if no row is deleted, and every row that is new or changed has its %s in the last 3 days; verify checks that.", r.Column.Name))
		}
	}
	return v
}

// cursorOf picks the declared time column that most likely moves when a row changes.
func cursorOf(n *dag.Node) (dag.Column, bool) {
	columns := slices.DeleteFunc(slices.Clone(n.Columns), func(c dag.Column) bool {
		return c.Type.Family != sqltype.Timestamp && c.Type.Family != sqltype.Date
	})
	if len(columns) == 0 || len(n.Grain.Columns) == 0 || n.Body.Opaque {
		return dag.Column{}, false
	}
	for _, hint := range []string{"updated", "modified", "loaded", "synced"} {
		if i := slices.IndexFunc(columns, func(c dag.Column) bool { return strings.Contains(strings.ToLower(c.Name), hint) }); i >= 0 {
			return columns[i], true
		}
	}
	return columns[0], true
}

// fieldOf is the field that gives a column its name when no tag does.
func fieldOf(column string) string {
	var field strings.Builder
	for word := range strings.FieldsFuncSeq(column, func(r rune) bool { return r == '_' || r == ' ' }) {
		letters := []rune(word)
		field.WriteString(strings.ToUpper(string(letters[:1])) + string(letters[1:]))
	}
	return field.String()
}

// Rank puts the greatest saving first, and then the greatest cost.
func Rank(verdicts []Verdict) {
	saving := func(v Verdict) float64 {
		if v.Become == "" {
			return 0
		}
		return v.Cost - v.Then
	}
	slices.SortStableFunc(verdicts, func(a, b Verdict) int { return cmp.Or(cmp.Compare(saving(b), saving(a)), cmp.Compare(b.Cost, a.Cost)) })
}
