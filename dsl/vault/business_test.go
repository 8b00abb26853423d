package vault_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
)

type neighbours struct {
	dsl.Relation
	CustomerNo, OtherNo, City dsl.Col[string]
	CustomerHK, OtherHK       vault.Key[Customer]
	PairHK                    vault.LinkKey[Referral]
	Details                   vault.Payload[Referral]
}

func TestDerivedObjectsFollowTheirRule(t *testing.T) {
	t.Parallel()
	current := vault.NewView("cities", hubCustomer.Join(satCustomer))
	rule := dsl.Model("rule", func(s *neighbours) dsl.Def {
		return dv.Rule("same city", s.CustomerHK.Of(s.CustomerNo), s.OtherHK.Of(s.OtherNo), s.PairHK.Of(s.CustomerHK, s.OtherHK), s.Details.Of(s.PairHK, s.City)).
			With("customers", current).SQL(`
select a.customer_no, b.customer_no as other_no, a.city, greatest(a.load_ts, b.load_ts) as load_ts
from customers as a join customers as b on a.city = b.city and a.customer_no < b.customer_no
where a.is_current and b.is_current;`)
	})
	link := vault.NewLink("link_neighbours", vault.Hubs(hubCustomer), vault.From(rule.PairHK))
	view := vault.NewView("neighbours", link.Join(vault.NewSatellite("sat_neighbours", link, vault.From(rule.Details), vault.NotHistorized())))
	s := onDuckDB(t, view)

	s.load("('crm', 1, 'c1', 's', 'A', '')", "('crm', 2, 'c2', 's', 'A', '')", "('crm', 2, 'c3', 's', 'B', '')")
	assert.Equal(t, []string{"c1 c2 A same city"}, s.rows("customer_no, other_no, city, record_source", view))
	s.load("('crm', 3, 'c2', 's', 'B', '')")
	assert.Equal(t, []string{"c2 c3 B"}, s.rows("customer_no, other_no, city", view))
	assert.Contains(t, s.relation(link), "main_business_vault")
}

func TestSatellitesOfTwoSystemsSideBySide(t *testing.T) {
	t.Parallel()
	both := hubCustomer.Join(
		vault.NewSatellite("sat_crm", hubCustomer, vault.From(crm.Details)),
		vault.NewSatellite("sat_erp", hubCustomer, vault.From(erp.Details), vault.NotHistorized()),
	)
	days := dsl.Model("days", func(*dsl.Relation) dsl.Def {
		return dsl.NoGrain("a fixture").Layer(dv.BusinessLayer).SQL("select * from (values (date '2026-01-01'), (date '2026-01-02'), (date '2026-01-02')) as days(day)")
	})
	view := vault.NewView("both", both)
	daily := vault.NewPointInTime("daily", both, vault.AsOf(dsl.ColumnOf[time.Time](days, "day")))
	s := onDuckDB(t, view, daily)

	assert.Equal(t, []string{"warn sat_erp changes_not_loaded"},
		s.try("('crm', 1, 'c1', 's', 'A', '')", "('erp', 2, 'c1', 's', 'X', '')", "('erp', 3, 'c1', 's', 'Y', '')", "('crm', 24, 'c1', 's', 'B', '')"))
	assert.Equal(t, []string{"A - 1 2", "A X 2 24", "B X 24 -"}, s.rows("city, sat_erp_city, valid_from, valid_to", view))
	assert.Equal(t, []string{"0 - -", "24 24 2"}, s.rows("as_of, sat_crm_load_ts, sat_erp_load_ts", daily))
}
