package vault_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
	"github.com/assay-pipeline/assay/exec"
	"github.com/assay-pipeline/assay/warehouse/databricks"
)

type odd struct {
	account
	Number    dsl.Col[int64]
	Loose     dsl.Col[any]
	ValidFrom dsl.Col[time.Time]
}

func oddStage(hashes func(s *odd) []vault.Hashed) *odd {
	return dsl.Model("odd", func(s *odd) dsl.Def {
		all := hashes(s)
		return dv.Stage("odd", all[0], all[1:]...).SQL("select 1")
	})
}

func TestProblemsAreNamedAtTheUsersLine(t *testing.T) {
	type hashes = []vault.Hashed
	source := dsl.Schema{Name: "raw"}.Source("customers", "")
	numbered := oddStage(func(s *odd) hashes {
		return hashes{s.CustomerHK.Of(s.Number), s.Details.Of(s.CustomerHK, s.Note, s.City)}
	})
	swapped := oddStage(func(s *odd) hashes {
		return hashes{s.CustomerHK.Of(s.CustomerNo), s.SellerHK.Of(s.SellerNo), s.AccountHK.Of(s.SellerHK, s.CustomerHK), s.Details.Of(s.CustomerHK, s.ValidFrom)}
	})
	otherHub := vault.NewHub("other", vault.From(crm.CustomerHK))
	fact := func(lookup func(m *visit) vault.Option) dsl.Item {
		return dsl.Model("x", func(m *visit) dsl.Def {
			return dv.Fact(dsl.OneRowPer("visit", m.Note), vault.Dataflow(crmVisits), lookup(m))
		})
	}
	const noValidity = "it is historized, but nothing gives its validity; persist it or add a ResultView"
	off := vault.PersistValidity(false)

	for _, c := range []struct {
		item dsl.Item
		want string
	}{
		{vault.NewSatellite("x", hubCustomer, details, off), "x: " + noValidity},
		{vault.NewReference("x", details, off), "x: " + noValidity},
		{vault.NewDrivingLink("x", linkAccount, crm.CustomerHK, off), "x: " + noValidity},
		{dimensionOf(customers, off), "dim_customer: " + noValidity},
		{vault.NewSatellite("x", hubCustomer, details, vault.NotHistorized(), vault.ResultView()), "x: it keeps no history, so ResultView and PersistValidity do not apply"},

		{dimensionOf(source), "dim_customer: it reads source:raw.customers, and layer mart may not read sources"},
		{dimensionOf(crm), "dim_customer: it reads stg_crm (layer stage), which layer mart may not read"},
		{factOf("x", dimCustomer, vault.Dataflow(erp)), "x: it reads stg_erp (layer stage), which layer mart may not read"},
		{dsl.Model("x", func(m *node) dsl.Def {
			return dv.Composite(dsl.OneRowPer("node", m.ID)).With("s", crm).SQL("select * from s")
		}), "x: it reads stg_crm (layer stage), which layer mart may not read"},

		{vault.NewReference("x", details, vault.Unknown(crm.City, "?")), "x: Unknown does not apply to a reference table"},
		{vault.NewHub("x", vault.From(crm.CustomerHK), vault.Unknown(crm.City, "?")), `x: Unknown cannot set "city"; it can set customer_no, record_source, load_ts`},
		{vault.NewHub("x", vault.From(crm.CustomerHK), vault.NewRows(-1)), "x: a lookback cannot be negative"},
		{vault.NewHub[Customer]("x", nil), "x: it has no dataflow; list them with From"},
		{vault.NewHub("x", vault.From(numbered.SellerHK)), "x: dataflow 1 is not hashed by a valid stage; give its Of to Stage or Rule"},
		{vault.NewHub("x", vault.From(crm.CustomerHK, crm.CustomerHK)), "x: stg_crm.customer_hk feeds it twice"},
		{vault.NewHub("x", vault.From(crm.CustomerHK, numbered.CustomerHK)), "x: odd.number is integer, but stg_crm.customer_no is text"},
		{vault.NewSatellite("x", hubCustomer, vault.From(crm.Details, numbered.Details)), "x: odd.details has note in place 1, but stg_crm.details has it in place 2\nx: odd.details has city in place 2, but stg_crm.details has it in place 1"},
		{vault.NewSatellite("x", otherHub, details), "x: stg_erp.customer_hk does not feed other, which would lack its keys; add it to that object's From"},
		{vault.NewSatellite("x", (*vault.Hub[Customer])(nil), details), "x: its hub or link is nil or invalid"},
		{vault.NewReference("x", vault.From(swapped.Details)), "x: the column name valid_from is reserved; rename it"},
		{vault.NewLink("x", vault.Hubs(hubCustomer), vault.From(crm.AccountHK)), "x: none of its hubs is a hub of vault_test.Seller, which stg_crm.seller_hk is a key of"},
		{vault.NewLink("x", vault.Hubs(hubCustomer, hubSeller, otherHub), vault.From(crm.AccountHK)), "x: hub_customer and other are both hubs of vault_test.Customer; give each an entity of its own"},
		{vault.NewDrivingLink("x", linkAccount, referrals.FromHK), "x: the driving key stg_referral.from_hk is not a part of link_account, or is given twice"},
		{vault.NewDrivingLink("x", linkAccount, crm.CustomerHK, vault.AlsoDrivenBy(crm.SellerHK)), "x: the driving key is all of link_account, so no relationship could ever end"},
		{vault.NewView("x", otherHub.Join(satCustomer)), "x: sat_customer describes hub_customer, not other"},
		{vault.NewBridge("x", linkAccount.Via(hubCustomer, linkReferral)), "x: the hub of step 1 is not in both link_referral and a link before it"},
		{vault.NewBridge("x", vault.Path{}), "x: its path is empty, or has a hub or link that is nil or invalid"},

		{oddStage(func(s *odd) hashes { return hashes{s.CustomerHK.Of(s.Loose)} }), "odd: loose has no type that can be hashed; give it one, or cast it to text"},
		{oddStage(func(s *odd) hashes { return hashes{s.CustomerHK.Of(crm.CustomerNo)} }), "odd: the hash customer_hk has the column stg_crm.customer_no; use a column of odd"},
		{oddStage(func(s *odd) hashes { return hashes{s.CustomerHK.Of(nil)} }), "odd: the hash customer_hk has a column that belongs to no model"},
		{oddStage(func(s *odd) hashes { return hashes{s.AccountHK.Of(s.CustomerHK, s.Number)} }), "odd: account_hk is made of customer_hk, which the stage does not hash"},
		{oddStage(func(s *odd) hashes { return hashes{s.Details.Of(s.CustomerHK, vault.Ignored(s.Note))} }), "odd: details ignores all its columns, so it could never change"},
		{stageOf(vault.Vault{}, "crm"), "stg_crm: its vault has no layers; make the vault with vault.New"},

		{fact(func(m *visit) vault.Option { return m.CustomerKey.Lookup(dimCustomer.CustomerKey, m.CustomerNo) }), "x: dim_customer has versions; use LookupAt to say when the event happened"},
		{fact(func(m *visit) vault.Option { return m.CustomerKey.Lookup(firstVisits.CustomerKey, m.CustomerNo) }), "x: the lookup of customer_key does not name the key of a valid dimension"},
		{fact(func(m *visit) vault.Option {
			return m.CustomerKey.LookupAt(dimCustomer.CustomerKey, m.CustomerNo, m.VisitedAt)
		}), "x: the lookup of customer_key needs a date or timestamp, and customer_no is text\nx: x.visited_at is timestamp, but dim_customer.customer_no is text"},
	} {
		_, err := dsl.NewProject("test", c.item).Compile(dsl.Target{})
		if assert.Error(t, err, c.want) {
			assert.Equal(t, c.want, regexp.MustCompile(`(?m)^\w+_test.go:\d+: `).ReplaceAllString(err.Error(), ""))
		}
	}
}

func TestKeysAreDeclaredOnDatabricks(t *testing.T) {
	constraints := func(v vault.Vault) (declared []string) {
		stage := stageOf(v, "crm")
		hub := vault.NewHub("hub", vault.From(stage.CustomerHK))
		sat := vault.NewSatellite("sat", hub, vault.From(stage.Details))
		dimension := dsl.Model("dim", func(m *customer) dsl.Def {
			return v.Dimension(sat, m.CustomerKey.Of(m.CustomerNo), vault.Type2(m.City))
		})
		fact := dsl.Model("fact", func(m *visit) dsl.Def {
			intoTheVault := dsl.ColumnOf[vault.Hash[Customer]](m, "customer_hk").References(hub.Key())
			return v.Fact(dsl.OneRowPer("visit", m.Note), vault.Dataflow(sat),
				m.CustomerKey.LookupAt(dimension.CustomerKey, m.VisitedAt, m.CustomerNo),
				vault.Edit(func(b dsl.Builder) dsl.Builder { return b.Test(intoTheVault) }))
		})
		dialect := databricks.FromEnv().Dialect()
		g, err := exec.Compile(dsl.NewProject("test", fact), dsl.Target{Catalog: "shop"}, dialect)
		require.NoError(t, err)
		plan, err := exec.Plan(t.Context(), exec.Job{Graph: g, Dialect: dialect})
		require.NoError(t, err)
		statements := plan.After
		for _, result := range plan.Results {
			statements = append(statements, result.Statements...)
		}
		constraint := regexp.MustCompile(`^alter table shop\.(\S+) add constraint \S+ (.*)`)
		for _, s := range statements {
			if m := constraint.FindStringSubmatch(strings.ReplaceAll(s.SQL, "`", "")); m != nil {
				declared = append(declared, fmt.Sprint(m[1], " ", m[2]))
			}
		}
		return declared
	}
	ownKeys := []string{
		"main_raw_vault.hub primary key (customer_hk)", "main_raw_vault.hub unique (customer_no)",
		"main_raw_vault.sat primary key (customer_hk, load_ts)",
		"main_mart.dim primary key (customer_key)", "main_mart.dim unique (customer_no, valid_from)",
		"main_mart.fact primary key (note)",
	}
	v := vault.New()
	assert.ElementsMatch(t, append([]string{
		"main_raw_vault.sat foreign key (customer_hk) references shop.main_raw_vault.hub (customer_hk)",
		"main_mart.fact foreign key (customer_key) references shop.main_mart.dim (customer_key)",
	}, ownKeys...), constraints(v))
	v.NoForeignKeys = true
	assert.ElementsMatch(t, ownKeys, constraints(v))
}
