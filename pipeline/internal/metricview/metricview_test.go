package metricview

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay-pipeline/assay/warehouse"
	"github.com/assay-pipeline/assay/warehouse/databricks"
)

// catalog stands in for Unity Catalog, which no local engine has.
type catalog struct {
	warehouse.Conn
	kind    warehouse.Kind
	listing error
	ran     []string
}

func (c *catalog) List(context.Context, string, string) (warehouse.Listing, error) {
	return warehouse.Listing{Exists: true, Kinds: map[string]warehouse.Kind{"sales_metrics": c.kind}}, c.listing
}

func (c *catalog) Exec(_ context.Context, statement string) error {
	c.ran = append(c.ran, statement)
	return nil
}

func TestCreateReplacesOnlyAMetricView(t *testing.T) {
	op := warehouse.CreateMetricView{Name: warehouse.Name{Catalog: "c", Schema: "s", Table: "Sales_metrics"}, YAML: "version: 1.1\n"}
	create := func(c *catalog) error { return Create(t.Context(), c, databricks.FromEnv().Dialect(), op) }

	ours := &catalog{kind: warehouse.MetricView}
	assert.NoError(t, create(ours))
	assert.Equal(t, []string{"create or replace view `c`.`s`.`Sales_metrics` with metrics language yaml as $$\nversion: 1.1\n$$"}, ours.ran)

	for want, c := range map[string]*catalog{"a view has that name": {kind: warehouse.View}, "denied": {listing: errors.New("denied")}} {
		assert.ErrorContains(t, create(c), want)
		assert.Empty(t, c.ran)
	}
}
