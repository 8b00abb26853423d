package models

import "github.com/assay-pipeline/assay/dsl"

type customer struct {
	dsl.Relation
	CustomerID dsl.Col[CustomerID]
	Country    dsl.Col[string]
	CentsPaid  dsl.Col[int64] `doc:"The total of the customer's paid orders."`
}

// Every build proves the grain and runs the tests before it publishes the model.
var Customers = dsl.Model("customers", func(m *customer) dsl.Def {
	return dsl.OneRowPer("customer", m.CustomerID).
		Doc("Everyone with an account, and what they have paid.").
		Test(m.Country.NotNull(), dsl.Expect("paid_is_not_negative", "cents_paid >= 0")).
		With("accounts", RawCustomers).
		With("orders", RawOrders).
		SQL(`
select
    accounts.id as customer_id,
    upper(accounts.country) as country,
    coalesce(sum(orders.cents), 0) as cents_paid
from accounts
left join orders on orders.customer_id = accounts.id and orders.status = 'paid'
group by all`)
})
