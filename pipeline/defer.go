package pipeline

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/internal/dag"
)

// deferredGraph compiles the project for a target that one connection can read beside its own.
func deferredGraph(project dsl.Project, own, other Target) (*dag.Graph, error) {
	g, err := other.compile(project)
	if err != nil {
		return nil, err
	}
	if here, there := own.Warehouse.Dialect().Engine(), g.Project().Engine.Name; here != there {
		return nil, fmt.Errorf("-defer: %s is on %s and %s is on %s; both must be on one warehouse", own.Name, here, other.Name, there)
	}
	if own.features().OneCatalog && !reflect.DeepEqual(own.Warehouse, other.Warehouse) {
		return nil, fmt.Errorf("-defer: %s and %s are different databases; give them one file and different schemas", own.Name, other.Name)
	}
	return g, nil
}

// refuseSharedRelations keeps a trial build from replacing a relation of the target it defers to.
func refuseSharedRelations(nodes []*dag.Node, deferred *dag.Graph) error {
	theirs := map[string]bool{}
	for _, n := range deferred.Nodes() {
		if n.Stored() {
			theirs[n.Relation.Key()] = true
		}
	}
	var errs []error
	for _, n := range nodes {
		if n.Stored() && theirs[n.Relation.Key()] {
			errs = append(errs, fmt.Errorf("-defer: building %s would replace %s, which belongs to the target %s; build in another schema or catalog, or exclude it",
				n.ID, n.Relation, deferred.Project().Target))
		}
	}
	return errors.Join(errs...)
}

// withOwnNodes returns the deferred graph with the named nodes placed as on the run's own target.
// A retry so reads what its first attempt built, although it does not select it. The result is only
// for looking up where a node is: it has no edges.
func withOwnNodes(deferred, own *dag.Graph, names []string) *dag.Graph {
	moved := make(map[string]*dag.Node, len(names))
	for _, name := range names {
		moved[name] = own.Node(name)
	}
	nodes := make([]*dag.Node, len(deferred.Nodes()))
	for i, n := range deferred.Nodes() {
		if moved[n.ID] != nil {
			n = moved[n.ID]
		}
		placed := *n
		placed.Parents, placed.Children = nil, nil
		nodes[i] = &placed
	}
	return dag.NewGraph(deferred.Project(), nodes)
}
