package metric

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/dag"
)

// Link is a relationship that a References test declares.
type Link struct {
	From, To dag.Field
	// Unsafe says why a join along the link could change a total, if it could.
	Unsafe string
}

// Links returns the relationships among nodes, each once.
func Links(nodes []*dag.Node) []Link {
	type ends struct{ from, to dag.Field }
	var links []Link
	at := map[ends]int{}
	unique := map[dag.Field]bool{}
	for _, n := range nodes {
		if len(n.Grain.Columns) == 1 && n.History == nil {
			unique[dag.Field{Of: n, Column: n.Grain.Columns[0]}] = true
		}
		for _, t := range n.Tests {
			if len(t.Columns) != 1 {
				continue
			}
			field := dag.Field{Of: n, Column: t.Columns[0]}
			if n.Kind == dag.Check {
				field.Of = n.Inputs[0].Node
			}
			if t.Kind == dag.Unique && t.Strict() && t.Where == "" {
				unique[field] = true
			}
			if t.Kind != dag.Relationship {
				continue
			}
			link := Link{From: field, To: dag.Field{Of: t.Parent, Column: t.ParentColumn}}
			if t.Where != "" {
				link.Unsafe = fmt.Sprintf("%s refers to %s only in some rows, as its test has a Where", fieldName(field), t.Parent.Name)
			}
			if i, seen := at[ends{link.From, link.To}]; !seen {
				at[ends{link.From, link.To}], links = len(links), append(links, link)
			} else if link.Unsafe == "" {
				links[i] = link
			}
		}
	}
	for i, l := range links {
		switch {
		case unique[l.To]:
		case l.To.Of.History != nil:
			links[i].Unsafe = fmt.Sprintf("the join to %s would fan out, as a snapshot has a row for each version of %s", l.To.Of.Name, l.To.Column)
		default:
			links[i].Unsafe = fmt.Sprintf("the join to %s would fan out, as %s is neither its grain nor tested to be unique", l.To.Of.Name, l.To.Column)
		}
	}
	return links
}

func fieldName(f dag.Field) string { return f.Of.Name + "." + f.Column }

// path is links, each of which starts where the one before it ends.
type path []Link

// keys returns the columns that the path leaves by.
func (p path) keys() []string {
	keys := make([]string, len(p))
	for i, l := range p {
		keys[i] = l.From.Column
	}
	return keys
}

// linkMap lists links under the node that they leave.
type linkMap map[*dag.Node][]Link

// shortest returns a shortest path along allowed links to each node that has one, and those nodes,
// nearest first.
func (m linkMap) shortest(from *dag.Node, allowed func(Link) bool) (map[*dag.Node]path, []*dag.Node) {
	paths, order := map[*dag.Node]path{from: nil}, []*dag.Node{from}
	for i := 0; i < len(order); i++ {
		for _, l := range m[order[i]] {
			if _, seen := paths[l.To.Of]; !seen && allowed(l) {
				paths[l.To.Of], order = append(slices.Clip(paths[order[i]]), l), append(order, l.To.Of)
			}
		}
	}
	return paths, order
}

// two returns no path, the only path, or two of several. Any second path avoids some link of the first.
func (m linkMap) two(from, to *dag.Node, allowed func(Link) bool) []path {
	paths, _ := m.shortest(from, allowed)
	first, found := paths[to]
	if !found {
		return nil
	}
	for _, avoided := range first {
		paths, _ = m.shortest(from, func(l Link) bool { return l != avoided && allowed(l) })
		if second, found := paths[to]; found {
			return []path{first, second}
		}
	}
	return []path{first}
}

func safe(l Link) bool { return l.Unsafe == "" }

// through allows the safe links that agree with a dimension's Via.
func through(via []dag.Field) func(Link) bool {
	return func(l Link) bool {
		return safe(l) && !slices.ContainsFunc(via, func(key dag.Field) bool { return key.Of == l.From.Of && key != l.From })
	}
}

// reversed is the link walked from its parent, which is never safe.
func (l Link) reversed() Link {
	return Link{From: l.To, To: l.From, Unsafe: fmt.Sprintf("the join would fan out, as a row of %s can have many rows of %s", l.To.Of.Name, l.From.Of.Name)}
}

func declared(n *dag.Node, name string) (dag.Column, bool) {
	i := slices.IndexFunc(n.Columns, func(c dag.Column) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return dag.Column{Name: name}, false
	}
	return n.Columns[i], true
}
