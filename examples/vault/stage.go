package main

import (
	"time"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
)

// The entities. A key of one cannot be given where a key of another belongs.
type (
	Customer struct{}
	Order    struct{}
	Product  struct{}
	Seller   struct{}
	Store    struct{}
	Sale     struct{}
	Account  struct{}
	Entry    struct{}
)

type stagedCustomer struct {
	dsl.Relation
	CustomerNo, Name, City, ManagerNo dsl.Col[string]
	Logins                            dsl.Col[int64]
	CustomerHK                        vault.Key[Customer]
	ManagerHK                         vault.Key[Seller]
	AccountHK                         vault.LinkKey[Account]
	Details                           vault.Payload[Customer]
}

var StgShopCustomer = dsl.Model("stg_shop_customer", func(s *stagedCustomer) dsl.Def {
	return dv.Stage("shop",
		s.CustomerHK.Of(s.CustomerNo),
		s.ManagerHK.Of(s.ManagerNo),
		s.AccountHK.Of(s.CustomerHK, s.ManagerHK),
		s.Details.Of(s.CustomerHK, s.Name, s.City, vault.Ignored(s.Logins)),
	).With("landed", ShopCustomers).SQLFor(arrived(`select *, landed_at as load_ts from landed`))
})

type stagedEntry struct {
	dsl.Relation
	Code, ParentCode, Title dsl.Col[string]
	EntryHK                 vault.Key[Entry]
	Details                 vault.Payload[Entry]
}

var StgShopCatalog = dsl.Model("stg_shop_catalog", func(s *stagedEntry) dsl.Def {
	return dv.Stage("shop", s.EntryHK.Of(s.Code), s.Details.Of(s.EntryHK, s.ParentCode, s.Title)).
		With("landed", ShopCatalog).SQLFor(arrived(`select *, landed_at as load_ts from landed`))
})

// stagedSale is the shape that both systems' sales take.
type stagedSale struct {
	dsl.Relation
	OrderNo, CustomerNo, ProductNo, StoreNo, SellerNo, Payment dsl.Col[string]

	SoldAt   dsl.Col[time.Time]
	Quantity dsl.Col[int64]
	Amount   dsl.Col[dsl.Decimal] `type:"decimal(12,2)"`

	OrderHK    vault.Key[Order]
	CustomerHK vault.Key[Customer]
	ProductHK  vault.Key[Product]
	StoreHK    vault.Key[Store]
	SellerHK   vault.Key[Seller]
	SaleHK     vault.LinkKey[Sale]
	Details    vault.Payload[Sale]
}

func (s *stagedSale) from(system string, source dsl.Input, query string) dsl.Def {
	return dv.Stage(system,
		s.OrderHK.Of(s.OrderNo),
		s.CustomerHK.Of(s.CustomerNo),
		s.ProductHK.Of(s.ProductNo),
		s.StoreHK.Of(s.StoreNo),
		s.SellerHK.Of(s.SellerNo),
		s.SaleHK.Of(s.OrderHK, s.CustomerHK, s.ProductHK, s.StoreHK, s.SellerHK),
		s.Details.Of(s.SaleHK, s.SoldAt, s.Quantity, s.Amount, s.Payment),
	).With("landed", source).SQLFor(arrived(query))
}

var StgShopSale = dsl.Model("stg_shop_sale", func(s *stagedSale) dsl.Def {
	return s.from("shop", ShopSales, `select *, 'WEB' as store_no, landed_at as load_ts from landed`)
})

var StgTillSale = dsl.Model("stg_till_sale", func(s *stagedSale) dsl.Def {
	return s.from("till", TillSales, `
select
    receipt as order_no,
    upper(card) as customer_no,
    article as product_no,
    branch as store_no,
    clerk as seller_no,
    tender as payment,
    rung_at as sold_at,
    units as quantity,
    cast(cents * 0.01 as decimal(12, 2)) as amount,
    landed_at as load_ts
from landed`)
})
