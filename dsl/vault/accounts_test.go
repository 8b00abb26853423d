package vault_test

import (
	"time"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
)

// Most tests load rows of (system, hour, customer_no, seller_no, city, note) into these two stages.

type (
	Customer struct{}
	Seller   struct{}
	Account  struct{}
)

type account struct {
	dsl.Relation
	CustomerNo, SellerNo, City, Note, RecordSource dsl.Col[string]

	CustomerHK vault.Key[Customer]
	SellerHK   vault.Key[Seller]
	AccountHK  vault.LinkKey[Account]
	Details    vault.Payload[Customer]
}

func stageOf(v vault.Vault, system string) *account {
	return dsl.Model("stg_"+system, func(s *account) dsl.Def {
		return v.Stage(system,
			s.AccountHK.Of(s.CustomerHK, s.SellerHK), s.CustomerHK.Of(s.CustomerNo), s.SellerHK.Of(s.SellerNo),
			s.Details.Of(s.CustomerHK, s.City, vault.Ignored(s.Note)),
		).SQLFor(landed("system, hour, customer_no, seller_no, city, note", "system = '"+system+"'"))
	})
}

var (
	crm, erp = stageOf(dv, "crm"), stageOf(dv, "erp")
	details  = vault.From(crm.Details, erp.Details)

	hubCustomer = vault.NewHub("hub_customer", vault.From(crm.CustomerHK, erp.CustomerHK))
	hubSeller   = vault.NewHub("hub_seller", vault.From(crm.SellerHK, erp.SellerHK), vault.NewRows(0))
	linkAccount = vault.NewLink("link_account", vault.Hubs(hubCustomer, hubSeller), vault.From(crm.AccountHK, erp.AccountHK), vault.NewRows(0))
	satCustomer = vault.NewSatellite("sat_customer", hubCustomer, details)
	accounts    = vault.NewDrivingLink("accounts", linkAccount, erp.CustomerHK, vault.NewRows(0), vault.ResultView())
	customers   = vault.NewView("customers", hubCustomer.Join(satCustomer, accounts))

	withCustomerNo = using{hubCustomer, "customer_hk"}
)

type customer struct {
	dsl.Relation
	CustomerKey                vault.DimKey[Customer]
	CustomerNo, City, SellerNo dsl.Col[string]
}

func dimensionOf(rows dsl.Input, options ...vault.Option) *customer {
	return dsl.Model("dim_customer", func(m *customer) dsl.Def {
		return dv.Dimension(rows, m.CustomerKey.Of(m.CustomerNo), append(options, vault.Type2(m.City))...)
	})
}

// visit is a fact with a row for each customer and note.
type visit struct {
	dsl.Relation
	CustomerNo, Note, SellerNo dsl.Col[string]
	VisitedAt                  dsl.Col[time.Time]
	CustomerKey                vault.DimKey[Customer]
}

// inMart hands landed rows to a fact or dimension with no vault between. Each is a visit that took
// place five hours after it landed, so that later loads can bring its customer's version.
func inMart(system string) *dsl.Relation {
	return dsl.Model("visits_"+system, func(*dsl.Relation) dsl.Def {
		rows := landed("system, hour, customer_no, seller_no, city, note", "system = '"+system+"'")
		return dsl.NoGrain("a fixture").Layer(dv.MartLayer).Table("as for the stages").SQLFor(func(env dsl.Env) string {
			return "select *, load_ts as valid_from, load_ts + interval 5 hour as visited_at from (" + rows(env) + ") as visits"
		})
	})
}

var crmVisits, erpVisits = inMart("crm"), inMart("erp")

func factOf(name string, dimension *customer, options ...vault.Option) *visit {
	return dsl.Model(name, func(m *visit) dsl.Def {
		options = append(options, m.CustomerKey.LookupAt(dimension.CustomerKey, m.VisitedAt, m.CustomerNo))
		return dv.Fact(dsl.OneRowPer("visit", m.CustomerNo, m.Note), append(options, vault.Dataflow(crmVisits), vault.Dataflow(erpVisits))...)
	})
}
