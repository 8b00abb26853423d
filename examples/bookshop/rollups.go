package main

import (
	"fmt"

	"github.com/assay-pipeline/assay/dsl"
)

var paymentMethods = []string{"card", "cash", "voucher"}

type methodTotal struct {
	dsl.Relation
	OrderID dsl.Col[OrderID]
	Method  dsl.Col[string]
	Cents   dsl.Col[int64]
}

// PaymentsByMethod is stored nowhere, and its grain is tested all the same.
var PaymentsByMethod = dsl.Model("payments_by_method", func(m *methodTotal) dsl.Def {
	return dsl.OneRowPer("order per method of payment", m.OrderID, m.Method).
		Layer(rollups).
		Test(dsl.Expect("refunds_within_payments", "cents >= 0")).
		With("payments", StgPayments).
		SQL(`select order_id, method, cast(sum(cents) as bigint) as cents from payments group by order_id, method`)
})

type orderTotal struct {
	dsl.Relation
	OrderID   dsl.Col[OrderID]
	PaidCents dsl.Col[int64]
}

var PaymentsByOrder = dsl.Model("payments_by_order", func(m *orderTotal) dsl.Def {
	return dsl.OneRowPer("order with a payment", m.OrderID).
		Layer(rollups).
		With("methods", PaymentsByMethod).
		SQL(`
select
    order_id,
    cast(sum(cents) as bigint) as paid_cents` + perMethod(`,
    cast(sum(case when method = '%[1]s' then cents else 0 end) as bigint) as %[1]s_cents`) + `
from methods
group by order_id`)
})

// perMethod repeats a piece of SQL for each method of payment, as a Jinja loop would.
func perMethod(format string) (sql string) {
	for _, method := range paymentMethods {
		sql += fmt.Sprintf(format, method)
	}
	return sql
}
