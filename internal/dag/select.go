package dag

import (
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Selection is a request in dbt's selector grammar: spaces unite and commas intersect.
type Selection struct {
	// Include is everything when empty.
	Include, Exclude []string
	// States maps "modified" and "new" to node IDs. It is nil when there is no saved state.
	States map[string][]string
}

// Select returns the chosen nodes, parents first. A term that matches nothing is an error.
func (g *Graph) Select(s Selection) ([]*Node, error) {
	chosen, includeErr := g.union(s.Include, s.States)
	excluded, excludeErr := g.union(s.Exclude, s.States)
	if err := errors.Join(includeErr, excludeErr); err != nil {
		return nil, err
	}
	var nodes []*Node
	for i, n := range g.nodes {
		if (len(s.Include) == 0 || chosen[i] || checksOnly(n, chosen)) && !excluded[i] && !checksAny(n, excluded, chosen) {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// checksOnly reports whether n is a check that reads chosen nodes, and no model besides.
func checksOnly(n *Node, chosen []bool) bool {
	return n.Kind == Check && slices.ContainsFunc(n.Parents, func(p *Node) bool { return chosen[p.Index] }) &&
		!slices.ContainsFunc(n.Parents, func(p *Node) bool { return p.Kind == Model && !chosen[p.Index] })
}

// checksAny reports whether n is a check that reads an excluded node and was not itself asked for.
func checksAny(n *Node, excluded, chosen []bool) bool {
	return n.Kind == Check && !chosen[n.Index] && slices.ContainsFunc(n.Parents, func(p *Node) bool { return excluded[p.Index] })
}

func (g *Graph) union(selectors []string, states map[string][]string) ([]bool, error) {
	union := make([]bool, len(g.nodes))
	var errs []error
	for _, selector := range selectors {
		if strings.TrimSpace(selector) == "" {
			errs = append(errs, errors.New("a selector is empty"))
		}
		for group := range strings.FieldsSeq(selector) {
			terms := strings.Split(group, ",")
			hits := map[*Node]int{}
			for _, term := range terms {
				matched, err := g.term(term, states)
				errs = append(errs, err)
				for _, n := range matched {
					if hits[n]++; hits[n] == len(terms) {
						union[n.Index] = true
					}
				}
			}
		}
	}
	return union, errors.Join(errs...)
}

var termSyntax = regexp.MustCompile(`^(?:(@)|(\d*)(\+))?([^@+]+)(?:(\+)(\d*))?$`)

func (g *Graph) term(term string, states map[string][]string) ([]*Node, error) {
	m := termSyntax.FindStringSubmatch(term)
	if m == nil || m[1] != "" && m[5] != "" {
		return nil, fmt.Errorf("%q is not a selector; the forms are x, +x, x+, 2+x, x+2 and @x", term)
	}
	matched, err := g.match(m[4], states)
	if err != nil {
		return nil, err
	}
	if m[1] != "" {
		return Ancestors(reach(matched, math.MaxInt, children)), nil
	}
	up, down := reach(matched, depth(m[3], m[2]), parents), reach(matched, depth(m[5], m[6]), children)
	return reach(append(up, down...), 0, nil), nil
}

func depth(plus, digits string) int {
	if plus == "" {
		return 0
	}
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return math.MaxInt
}

func parents(n *Node) []*Node  { return n.Parents }
func children(n *Node) []*Node { return n.Children }

// Ancestors returns the nodes and all that they depend on, each once, nearest first.
func Ancestors(nodes []*Node) []*Node { return reach(nodes, math.MaxInt, parents) }

// reach returns, once each, the nodes at most depth steps from the start.
func reach(start []*Node, depth int, next func(*Node) []*Node) []*Node {
	seen := map[*Node]bool{}
	var found []*Node
	add := func(nodes []*Node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				found = append(found, n)
			}
		}
	}
	add(start)
	for done := 0; depth > 0 && done < len(found); depth-- {
		level := found[done:]
		done = len(found)
		for _, n := range level {
			add(next(n))
		}
	}
	return found
}

// methods gives the values under which each selector method finds a node.
var methods = map[string]func(*Node) []string{
	"": func(n *Node) []string {
		if n.Kind == Model {
			return []string{n.Name}
		}
		return nil
	},
	"tag":                 func(n *Node) []string { return n.Tags },
	"layer":               func(n *Node) []string { return prefixes(n.Layer, ".") },
	"path":                func(n *Node) []string { return prefixes(n.Site.Pos().Path(), "/") },
	"config.materialized": func(n *Node) []string { return prefixes(string(n.Materialization), "/") },
	"source": func(n *Node) []string {
		if n.Kind != Source {
			return nil
		}
		return append(prefixes(n.Name, "."), n.Relation.Schema, n.Relation.Schema+"."+n.Relation.Table)
	},
	"exposure": named(Exposure),
	"metric":   named(Metric),
	"check":    named(Check),
}

func named(kind Kind) func(*Node) []string {
	return func(n *Node) []string {
		if n.Kind != kind {
			return nil
		}
		return []string{n.Name}
	}
}

func prefixes(name, separator string) []string {
	if name == "" {
		return nil
	}
	parts := strings.Split(name, separator)
	all := make([]string, len(parts))
	for i := range parts {
		all[i] = strings.Join(parts[:i+1], separator)
	}
	return all
}

func (g *Graph) match(atom string, states map[string][]string) ([]*Node, error) {
	// A long list of names must not search the graph once for each.
	if n := g.byID[atom]; n != nil && n.Kind != Source {
		return []*Node{n}, nil
	}
	method, pattern, hasMethod := strings.Cut(atom, ":")
	if !hasMethod {
		method, pattern = "", atom
		if strings.Contains(atom, "/") {
			method = "path"
		}
	}
	if method == "state" {
		return g.matchState(pattern, states)
	}
	values, known := methods[method]
	if !known {
		return nil, fmt.Errorf("%q has an unknown method; use tag, layer, path, source, exposure, metric, check, state or config.materialized", atom)
	}
	pattern = strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/"))
	matches := func(value string) bool {
		value = strings.ToLower(value)
		ok, _ := path.Match(pattern, value) // a bad pattern matches nothing, which is reported below
		return ok || value == pattern
	}
	var matched []*Node
	var candidates []string
	for _, n := range g.nodes {
		own := values(n)
		if slices.ContainsFunc(own, matches) {
			matched = append(matched, n)
		}
		candidates = append(candidates, own...)
	}
	if len(matched) > 0 {
		return matched, nil
	}
	for _, n := range g.project.Disabled {
		if slices.ContainsFunc(values(n), matches) {
			return nil, fmt.Errorf("%q matches only %s, which is disabled", atom, n.ID)
		}
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("%q matches nothing", atom)
	}
	return nil, fmt.Errorf("%q matches nothing; the nearest is %q", atom, strings.TrimPrefix(method+":", ":")+Nearest(pattern, candidates))
}

func (g *Graph) matchState(state string, states map[string][]string) ([]*Node, error) {
	if state != "modified" && state != "new" {
		return nil, fmt.Errorf("%q is not a state; use state:modified or state:new", state)
	}
	if states == nil {
		return nil, fmt.Errorf("state:%s needs a saved manifest to compare with; name one with -state", state)
	}
	var nodes []*Node
	for _, id := range states[state] {
		if n := g.byID[id]; n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// Nearest returns the candidate that takes the fewest edits to reach from name, letter case aside.
func Nearest(name string, candidates []string) string {
	best, least := "", math.MaxInt
	for _, c := range candidates {
		if d := editDistance(strings.ToLower(name), strings.ToLower(c)); d < least {
			best, least = c, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
