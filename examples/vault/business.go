package main

import (
	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
)

type regionRule struct {
	dsl.Relation
	CustomerHK vault.Key[Customer]
	Region     dsl.Col[string]
	Details    vault.Payload[Customer]
}

var RuleRegion = dsl.Model("rule_region", func(s *regionRule) dsl.Def {
	return dv.Rule("sales regions", s.Details.Of(s.CustomerHK, s.Region)).
		With("customers", SatCustomer).
		SQL(`
select customer_hk, load_ts, case when city in ('Leeds', 'York', 'Derby') then 'north' else 'south' end as region
from customers`)
})

var (
	SatRegion = vault.NewSatellite("sat_customer_region", HubCustomer, vault.From(RuleRegion.Details))

	Customers = vault.NewView("customers", HubCustomer.Join(SatCustomer, SatRegion, AccountHistory))
	Sales     = vault.NewView("sales", LinkSale.Join(LsatSale))

	PitCustomer       = vault.NewPointInTime("pit_customer", HubCustomer.Join(SatCustomer, AccountHistory))
	BridgeSaleManager = vault.NewBridge("bridge_sale_manager", LinkSale.Via(HubCustomer, AccountHistory),
		vault.Doc("Each sale with the present account manager of its customer."))
)
