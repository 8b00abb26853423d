package vault_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
)

func TestTwoValuesAtOneTimeAreRefused(t *testing.T) {
	t.Parallel()
	viewed := vault.NewSatellite("viewed", hubCustomer, details, vault.ResultView())
	s := onDuckDB(t, satCustomer, viewed)
	refused := []string{"error sat_customer grain_unique", "error viewed grain_unique"}
	s.load("('crm', 1, 'c1', 's1', 'A', 'y')", "('crm', 1, 'c1', 's1', 'A', 'x')")

	assert.Equal(t, refused, s.try("('crm', 2, 'c1', 's1', 'A', '')", "('erp', 2, 'c1', 's1', 'B', '')"), "in a batch, where one is no change")
	assert.Equal(t, refused, s.try("('crm', 1, 'c1', 's1', 'B', '')"), "against a stored row")
	for _, model := range []dsl.Input{satCustomer, viewed} {
		assert.Equal(t, []string{"A x 1 -"}, s.rows("city, note, valid_from, valid_to", model))
	}
}

func TestNewRowsGoesByDataflow(t *testing.T) {
	t.Parallel()
	sat := vault.NewSatellite("sat", hubCustomer, details, vault.NewRows(2*time.Hour))
	s := onDuckDB(t, sat)
	before := []string{"('crm', 1, 'c1', 's', 'A', '')", "('crm', 5, 'c1', 's', 'A', '')", "('crm', 20, 'c2', 's', 'A', '')", "('erp', 2, 'c3', 's', 'A', '')"}
	s.load(before...)
	s.load(append(before,
		"('crm', 17, 'too late', 's', 'A', '')", "('crm', 18, 'in time', 's', 'A', '')",
		"('erp', 3, 'c1', 's', 'B', '')", // the other system lags, and comes between two equal rows
	)...)
	assert.Equal(t, []string{"c1 A 1 3", "c1 A 5 -", "c1 B 3 5", "c2 A 20 -", "c3 A 2 -", "in time A 18 -"},
		s.rows("customer_no, city, valid_from, valid_to", sat, withCustomerNo))
}

func TestUnknownMembers(t *testing.T) {
	t.Parallel()
	hub := vault.NewHub("hub", vault.From(crm.CustomerHK), vault.Unknown(crm.CustomerNo, "it's n/a"))
	link := vault.NewLink("link", vault.Hubs(hub, hubSeller), vault.From(crm.AccountHK), vault.Unknown(crm.RecordSource, "ghost"))
	reference := vault.NewReference("reference", vault.From(crm.Details))
	view := vault.NewView("link_view", link.Join())
	s := onDuckDB(t, view, reference)

	assert.Equal(t, []string{"warn stg_crm details_has_a_key"},
		s.try("('crm', 1, null, 's1', 'A', '')", "('crm', 2, null, null, 'B', '')", "('crm', 3, 'it''s n/a', null, 'C', '')"))
	assert.ElementsMatch(t, []string{zeroKey + " it's n/a system 1900", sha("8:it's n/a") + " it's n/a crm 3"}, s.rows("customer_hk, customer_no, record_source, load_ts", hub))
	assert.ElementsMatch(t, []string{
		line(zeroKey, zeroKey, zeroKey, "ghost"),
		line(sha("-|2:s1"), zeroKey, sha("2:s1"), "crm"),
		line(sha("8:it's n/a|-"), sha("8:it's n/a"), zeroKey, "crm"),
	}, s.rows("account_hk, customer_hk, seller_hk, record_source", link))
	assert.Equal(t, []string{"- s1", "it's n/a -"}, s.rows("customer_no, seller_no", view))
	assert.Equal(t, []string{"it's n/a C 3 -"}, s.rows("customer_no, city, valid_from, valid_to", reference))
}

func TestARowWithNoTimeStopsTheLoad(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"error stg_crm not_null_load_ts"},
		onDuckDB(t, hubCustomer).try("('crm', 1, 'c1', 's', 'A', '')", "('crm', null, 'c2', 's', 'A', '')"))
}

type Referral struct{}

// referral has one hub in two roles, a composite key and a dependent child key, with awkward names.
type referral struct {
	dsl.Relation
	From       dsl.Col[string]
	To         dsl.Col[string] `col:"To Whom"`
	Order      dsl.Col[int64]
	Seller     dsl.Col[string]
	FromHK     vault.Key[Customer]
	ToHK       vault.Key[Customer]
	SellerHK   vault.Key[Seller]
	ReferralHK vault.LinkKey[Referral]
	Details    vault.Payload[Seller]
}

var (
	referrals = dsl.Model("stg_referral", func(s *referral) dsl.Def {
		return dv.Stage("web", s.FromHK.Of(s.From), s.ToHK.Of(s.To), s.SellerHK.Of(s.Seller, s.Order),
			s.ReferralHK.Of(s.FromHK, s.ToHK, s.SellerHK, s.Order), s.Details.Of(s.SellerHK, s.To),
		).SQLFor(func(env dsl.Env) string {
			return landed("hour, "+env.Ident("from")+", "+env.Ident("To Whom")+", seller, "+env.Ident("order"), "true")(env) + " -- all;"
		})
	})
	hubReferrer  = vault.NewHub("hub_referrer", vault.From(referrals.FromHK, referrals.ToHK))
	hubDesk      = vault.NewHub("hub_desk", vault.From(referrals.SellerHK))
	linkReferral = vault.NewLink("link_referral", vault.Hubs(hubDesk, hubReferrer), vault.From(referrals.ReferralHK))
)

func TestRolesAndCompositeKeys(t *testing.T) {
	t.Parallel()
	perDesk := vault.NewDrivingLink("per_desk", linkReferral, referrals.FromHK, vault.AlsoDrivenBy(referrals.SellerHK))
	perOrder := vault.NewDrivingLink("per_order", linkReferral, referrals.FromHK, vault.AlsoDrivenBy(referrals.Order))
	chain := vault.NewBridge("chain", linkReferral.Via(hubReferrer, linkReferral))
	view := vault.NewView("referrals", linkReferral.Join())
	desks := vault.NewReference("desks", vault.From(referrals.Details))
	s := onDuckDB(t, perDesk, perOrder, chain, view, desks)
	s.load("(1, 'a', 'b', 's', 1)", "(2, 'a', 'c', 's', null)", "(3, 'b', null, 't', 1)")
	s.load("(4, 'a', 'd', 's', null)", "(5, null, 'e', 'u', 1)")

	for _, driving := range []dsl.Input{perDesk, perOrder} {
		assert.Equal(t, []string{"- 3 -", "b 1 -", "c 2 4", "d 4 -"}, s.rows(`"To Whom", valid_from, valid_to`, driving))
	}
	assert.Equal(t, []string{"s - c 2 4", "s - d 4 -", "s 1 b 1 -", "t 1 - 3 -", "u 1 e 5 -"}, s.rows(`seller, "order", "To Whom", valid_from, valid_to`, desks))
	assert.Equal(t, []string{"- e u 1 1", "a b s 1 1", "a c s - -", "a d s - -", "b - t 1 1"}, s.rows(`"from", "To Whom", seller, "order", seller_hk_order`, view))
	// Only a's referral of b goes on. That of nobody is not joined to that from nobody.
	assert.ElementsMatch(t, []string{
		line(sha("1:b"), sha("1:t|1:1")), line(sha("1:c"), zeroKey), line(sha("1:d"), zeroKey), line(zeroKey, zeroKey), line(sha("1:e"), zeroKey),
	}, s.rows("to_hk, link_referral_seller_hk", chain))
}
