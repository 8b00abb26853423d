package main

import "github.com/assay-pipeline/assay/dsl"

type repeatCustomer struct {
	dsl.Relation
	CustomerID dsl.Col[CustomerID]
	OrderCount dsl.Col[int64]
}

// RepeatCustomers is switched back on: a model's own setting beats its layer's.
var RepeatCustomers = dsl.Model("repeat_customers", func(m *repeatCustomer) dsl.Def {
	return dsl.OneRowPer("customer with more than one order", m.CustomerID).
		Layer(experiments).
		Enabled(true).
		With("customers", Customers).
		SQL(`select customer_id, order_count from customers where order_count > 1`)
})

type bookPair struct {
	dsl.Relation
	BookID, OtherBookID dsl.Col[BookID]
	Buyers              dsl.Col[int64]
}

// BoughtTogether is off with its layer. Go still checks its references.
var BoughtTogether = dsl.Model("bought_together", func(m *bookPair) dsl.Def {
	return dsl.OneRowPer("pair of books", m.BookID, m.OtherBookID).
		Layer(experiments).
		With("orders", Orders).
		SQL(`
select one.book_id, other.book_id as other_book_id, count(distinct one.customer_id) as buyers
from orders as one
join orders as other on other.customer_id = one.customer_id and other.book_id > one.book_id
group by one.book_id, other.book_id`)
})
