// Package diagram writes part of a graph in the languages of drawing tools.
package diagram

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/assay-pipeline/assay/internal/dag"
)

type shape struct{ dot, open, close string }

func shapeOf(n *dag.Node) shape {
	switch n.Kind {
	case dag.Model:
		return shape{"box", "[", "]"}
	case dag.Source:
		return shape{"cylinder", "[(", ")]"}
	case dag.Exposure:
		return shape{"ellipse", "([", "])"}
	}
	return shape{"hexagon", "{{", "}}"}
}

// Mermaid draws nodes and the edges among them as a flowchart.
func Mermaid(nodes []*dag.Node) string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	for _, n := range nodes {
		s := shapeOf(n)
		fmt.Fprintf(&b, "  n%d%s\"%s\"%s\n", n.Index, s.open, mermaidText(n.ID), s.close)
	}
	eachEdge(nodes, func(from, to *dag.Node) { fmt.Fprintf(&b, "  n%d --> n%d\n", from.Index, to.Index) })
	return b.String()
}

// mermaidText spells as entities what Mermaid could take for its own syntax, Markdown or HTML.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.:- ", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Dot draws nodes and the edges among them for Graphviz.
func Dot(nodes []*dag.Node) string {
	var b strings.Builder
	b.WriteString("digraph {\n  rankdir=LR\n")
	for _, n := range nodes {
		fmt.Fprintf(&b, "  \"%s\" [shape=%s]\n", dotText.Replace(n.ID), shapeOf(n).dot)
	}
	eachEdge(nodes, func(from, to *dag.Node) {
		fmt.Fprintf(&b, "  \"%s\" -> \"%s\"\n", dotText.Replace(from.ID), dotText.Replace(to.ID))
	})
	b.WriteString("}\n")
	return b.String()
}

// eachEdge needs the nodes to have parents first.
func eachEdge(nodes []*dag.Node, visit func(from, to *dag.Node)) {
	drawn := make(map[*dag.Node]bool, len(nodes))
	for _, n := range nodes {
		drawn[n] = true
		for _, parent := range n.Parents {
			if drawn[parent] {
				visit(parent, n)
			}
		}
	}
}
