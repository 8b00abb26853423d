// Package metricview writes and creates Unity Catalog metric views.
package metricview

import (
	"context"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/assay-pipeline/assay/internal/compose"
	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/internal/metric"
	"github.com/assay-pipeline/assay/warehouse"
)

// text is always written in double quotes, where any character can be escaped.
type text string

func (t text) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: strings.ToValidUTF8(string(t), "\uFFFD")}, nil
}

type definition struct {
	Version    float64 `yaml:"version"`
	Comment    text    `yaml:"comment"`
	Source     text    `yaml:"source"`
	Dimensions []field `yaml:"dimensions,omitempty"`
	Measures   []field `yaml:"measures"`
}

type field struct {
	Name    text `yaml:"name"`
	Expr    text `yaml:"expr"`
	Label   text `yaml:"display_name,omitempty"`
	Comment text `yaml:"comment,omitempty"`
}

func fields(all []metric.ViewField) []field {
	written := make([]field, len(all))
	for i, f := range all {
		written[i] = field{text(f.Name), text(f.Expr), text(f.Label), text(f.Comment)}
	}
	return written
}

// Plan returns a project's metric views, and the metrics that fit in none.
func Plan(g *dag.Graph, dialect warehouse.Dialect) (ops []warehouse.CreateMetricView, left []*dag.Node, err error) {
	views, left := metric.Views(g, func(n *dag.Node) string {
		if n.Materialization == dag.Ephemeral {
			return compose.Sub(compose.Composer{Dialect: dialect}.Read(n), dialect.Ident(n.Name))
		}
		return dialect.Relation(warehouse.Name(n.Relation))
	})
	owners := map[string]string{}
	for _, n := range g.Nodes() {
		owners[n.Relation.Key()] = n.ID
	}
	for _, v := range views {
		if owner, taken := owners[v.Name.Key()]; taken {
			return nil, nil, fmt.Errorf("the metrics of %s would go in %s, which is the place of %s; rename one of them", v.Fact.ID, v.Name, owner)
		}
		owners[v.Name.Key()] = "the metrics of " + v.Fact.ID
		var written strings.Builder
		encoder := yaml.NewEncoder(&written)
		encoder.SetIndent(2)
		if err := encoder.Encode(definition{1.1, text(v.Comment), text(v.Source), fields(v.Dimensions), fields(v.Measures)}); err != nil {
			return nil, nil, err
		}
		// The statement quotes the YAML with dollar signs.
		ops = append(ops, warehouse.CreateMetricView{Name: warehouse.Name(v.Name), YAML: strings.ReplaceAll(written.String(), "$", `\x24`)})
	}
	return ops, left, nil
}

// Create creates or replaces a metric view. It leaves a relation of any other kind alone.
func Create(ctx context.Context, conn warehouse.Conn, dialect warehouse.Dialect, op warehouse.CreateMetricView) error {
	listing, err := conn.List(ctx, op.Name.Catalog, op.Name.Schema)
	if err != nil {
		return err
	}
	if !listing.Exists {
		return fmt.Errorf("the schema %s does not exist; build first", op.Name.Schema)
	}
	if kind, exists := listing.Kinds[strings.ToLower(op.Name.Table)]; exists && kind != warehouse.MetricView {
		return fmt.Errorf("a %s has that name; drop or rename it", kind)
	}
	statements, err := dialect.Statements(op)
	for _, statement := range statements {
		if err == nil {
			err = conn.Exec(ctx, statement)
		}
	}
	return err
}
