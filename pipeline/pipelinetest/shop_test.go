package pipelinetest_test

import (
	"context"
	"strings"
	"testing/fstest"
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

var files = fstest.MapFS{
	"countries.csv": {Data: []byte("code,name\nFR,France\nNO,Norway\n")},
	"customers.csv": {Data: []byte("id,country,email\n1,fr,one@example.com\n2,no,two@example.com\n")},
}

var raw = dsl.Schema{Name: "raw"}

type rawCustomer struct {
	dsl.Relation
	ID      dsl.Col[int64]
	Country dsl.Col[string]
}

var rawCustomers = dsl.Source(raw, "customers", func(*rawCustomer) dsl.SourceDef {
	return dsl.Landed("Its email column is only in its sample.").Sample(files, "customers.csv")
})

type order struct {
	dsl.Relation
	OrderID, CustomerID dsl.Col[int64]
	Price               dsl.Col[dsl.Decimal] `type:"decimal(9,2)"`
	UpdatedAt           dsl.Col[time.Time]
}

var rawOrders = dsl.Source(raw, "orders", func(*order) dsl.SourceDef { return dsl.Landed("Changed in place.") })

var rawNotes = raw.Source("notes", "It declares no column.")

type country struct {
	dsl.Relation
	Code, Name dsl.Col[string]
}

var countries = dsl.Model("countries", func(m *country) dsl.Def {
	return dsl.OneRowPer("country", m.Code).CSV(files, "countries.csv")
})

type customer struct {
	dsl.Relation
	CustomerID dsl.Col[int64]
	Code       dsl.Col[string]
}

var tidy = dsl.Model("tidy", func(m *customer) dsl.Def {
	return dsl.OneRowPer("customer", m.CustomerID).
		Ephemeral().
		Test(m.Code.References(countries.Code).Warn()).
		With("landed", rawCustomers).
		SQL(`select id as customer_id, upper(country) as code, email, length(email) as email_length from landed`)
})

var home = dsl.Var("home", "FR", "The domestic country.")

var customers = dsl.Model("customers", func(m *customer) dsl.Def {
	return dsl.OneRowPer("customer", m.CustomerID).
		Table("it is joined often").
		With("tidy", tidy).
		With("countries", countries).
		SQLFor(func(env dsl.Env) string {
			return `select *, code = ` + env.Literal(home.Get(env)) + ` as domestic, email_length / 3 as third, ` +
				env.Literal(env.Target()) + ` as target from tidy left join countries using (code)`
		})
})

var customerHistory = dsl.Model("customer_history", func(m *customer) dsl.Def {
	return dsl.OneRowPer("customer", m.CustomerID).
		Snapshot(dsl.ByChange(m.Code).CloseDeleted()).
		With("customers", customers).
		SQL(`select customer_id, code from customers`)
})

// ordersTaking is an incremental model that chooses its new rows by a predicate.
func ordersTaking(strategy dsl.Strategy, newRows string) *order {
	return dsl.Model("orders", func(m *order) dsl.Def {
		return dsl.OneRowPer("order", m.OrderID).
			Incremental("it is large", strategy).
			With("landed", rawOrders).
			NewRows("landed", newRows).
			SQL(`select * from landed`)
	})
}

var orders = ordersTaking(dsl.Merge(), `updated_at >= (select max(updated_at) - interval 3 day from this)`)

var shouted = dsl.Model("shouted", func(*dsl.Relation) dsl.Def {
	type row struct{ Email string }
	return dsl.NoGrain("addresses repeat").With("tidy", tidy).Go(dsl.Func(func(ctx context.Context, in *dsl.Inputs, emit func(row) error) error {
		for r, err := range dsl.Read[row](ctx, in, tidy) {
			if err == nil {
				err = emit(row{strings.ToUpper(r.Email)})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}))
})

var shop = dsl.NewProject("shop", customerHistory, orders)

// over is a table, "probe", that runs a query on the alias "input", and a project of it.
func over(in dsl.Input, query string, tests ...dsl.Test) (dsl.Project, *dsl.Relation) {
	probe := dsl.Model("probe", func(*dsl.Relation) dsl.Def {
		return dsl.NoGrain("a probe").Table("an error then aborts its transaction").With("input", in).Test(tests...).SQL(query)
	})
	return dsl.NewProject("probe", probe), probe
}

func day(n int) time.Time { return time.Date(2026, time.March, n, 0, 0, 0, 0, time.UTC) }
