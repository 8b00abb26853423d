// Package graph is a compiled project: an immutable, validated DAG.
//
// Nodes go by the names that "ls" prints: a model's own name, or "source:raw.orders",
// "exposure:dashboard", "metric:revenue" and "check:name".
package graph

import (
	"slices"

	"github.com/assay-pipeline/assay/internal/dag"
)

// Graph is what dsl.Project.Compile returns. It is safe for concurrent use.
type Graph dag.Graph

// Names returns all enabled nodes, parents first.
func (g *Graph) Names() []string { return names((*dag.Graph)(g).Nodes()) }

// Parents returns, sorted, the nodes that must pass before the named one: its inputs and what its
// tests read. The boolean says whether there is such a node.
func (g *Graph) Parents(name string) ([]string, bool) {
	n := (*dag.Graph)(g).Node(name)
	if n == nil {
		return nil, false
	}
	parents := names(n.Parents)
	slices.Sort(parents)
	return parents, true
}

// Select returns, parents first, the nodes that a selector in dbt's grammar matches, less those
// that the excluding selectors match. A term that matches nothing is an error.
func (g *Graph) Select(selector string, exclude ...string) ([]string, error) {
	nodes, err := (*dag.Graph)(g).Select(dag.Selection{Include: []string{selector}, Exclude: exclude})
	return names(nodes), err
}

func names(nodes []*dag.Node) []string {
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.ID
	}
	return ids
}
