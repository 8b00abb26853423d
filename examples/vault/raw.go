package main

import (
	"time"

	"github.com/assay-pipeline/assay/dsl/vault"
)

// recent is for the sales, which are many. A store may send its rows up to a day late.
var recent = vault.NewRows(24 * time.Hour)

var (
	HubCustomer = vault.NewHub("hub_customer", vault.From(StgShopCustomer.CustomerHK, StgShopSale.CustomerHK, StgTillSale.CustomerHK))
	HubSeller   = vault.NewHub("hub_seller", vault.From(StgShopSale.SellerHK, StgTillSale.SellerHK, StgShopCustomer.ManagerHK))
	HubProduct  = vault.NewHub("hub_product", vault.From(StgShopSale.ProductHK, StgTillSale.ProductHK))
	HubOrder    = vault.NewHub("hub_order", vault.From(StgShopSale.OrderHK, StgTillSale.OrderHK), recent)
	HubStore    = vault.NewHub("hub_store", vault.From(StgShopSale.StoreHK, StgTillSale.StoreHK),
		vault.Unknown(StgShopSale.StoreNo, "none"))

	SatCustomer = vault.NewSatellite("sat_customer", HubCustomer, vault.From(StgShopCustomer.Details), vault.ResultView())

	LinkSale = vault.NewLink("link_sale", vault.Hubs(HubOrder, HubCustomer, HubProduct, HubStore, HubSeller),
		vault.From(StgShopSale.SaleHK, StgTillSale.SaleHK), recent)
	LsatSale = vault.NewSatellite("lsat_sale", LinkSale, vault.From(StgShopSale.Details, StgTillSale.Details), recent)

	LinkAccount    = vault.NewLink("link_account", vault.Hubs(HubCustomer, HubSeller), vault.From(StgShopCustomer.AccountHK))
	AccountHistory = vault.NewDrivingLink("link_account_history", LinkAccount, StgShopCustomer.CustomerHK,
		vault.Doc("A customer has one account manager at a time."))

	RefCatalog = vault.NewReference("ref_catalog", vault.From(StgShopCatalog.Details), vault.NotHistorized())
)
