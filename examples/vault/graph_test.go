package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/pipeline/pipelinetest"
)

func TestNothingLeftOut(t *testing.T) {
	t.Parallel()
	pipelinetest.NothingLeftOut(t, ".", Project)
}

func TestAncestorsOfTheSalesTransactions(t *testing.T) {
	selected, err := pipelinetest.Validate(t, Project, nil).Select("+dim_sales_transaction")
	require.NoError(t, err)
	require.ElementsMatch(t, []string{
		"dim_sales_transaction", "lsat_sale", "link_sale",
		"hub_order", "hub_customer", "hub_product", "hub_store", "hub_seller",
		"stg_shop_sale", "stg_till_sale", "stg_shop_customer",
		"source:vault_landing.shop_sales", "source:vault_landing.till_sales", "source:vault_landing.shop_customers",
	}, selected)
}
