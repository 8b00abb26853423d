// Package vault declares a Data Vault and its marts. All that it makes are ordinary models of
// package dsl, whose SQL runs on DuckDB and on Databricks.
//
// A stage ([Vault.Stage]) hashes landed rows. Its hash columns are the dataflows of the raw vault:
// [NewHub], [NewLink], [NewSatellite], [NewDrivingLink] and [NewReference]. The business vault adds
// [Vault.Rule], [NewView], [NewPointInTime] and [NewBridge], and a mart is made of
// [Vault.Dimension], [Vault.Fact], [Vault.Hierarchy], [Vault.Composite] and [Vault.Output].
//
// The type parameter E names the entity that a key identifies. Any named type will do:
//
//	type Customer struct{}
//
// As in package dsl, declaring never fails; compiling reports all problems.
package vault

import (
	"slices"

	"github.com/assay-pipeline/assay/dsl"
)

// Vault holds what the objects of one vault share. Change its fields before declaring with it.
type Vault struct {
	// The layers take settings, and models of your own, like any others.
	StageLayer, RawLayer, BusinessLayer, MartLayer dsl.Layer
	// NoForeignKeys keeps the keys between objects from being declared on Databricks. They are
	// still tested.
	NoForeignKeys bool
}

// New returns a vault with the layers stage, raw_vault, business_vault and mart, each in a schema of
// that name. Only the stage reads sources, and only the raw vault reads the stage.
func New() Vault {
	layer := func(name string) dsl.Layer { return dsl.NewLayer(name).Schema(name) }
	stage := layer("stage")
	raw := layer("raw_vault").NoSources().Reads(stage)
	business := layer("business_vault").NoSources().Reads(raw)
	mart := layer("mart").NoSources().Reads(raw, business).OwnForeignKeys()
	return Vault{StageLayer: stage, RawLayer: raw, BusinessLayer: business, MartLayer: mart}
}

// From lists the dataflows that feed an object: hash columns of stages. The first gives the object's
// columns their names.
func From[T any](first T, more ...T) []T { return append([]T{first}, more...) }

// Composite makes a model a table of the mart, which joins and prepares vault objects for dimensions
// and facts. Go on with With and SQL.
func (v Vault) Composite(b dsl.Builder) dsl.Builder {
	return inLayer(b, v.MartLayer).Table("it prepares vault objects once for all that read it")
}

// Output makes a model a view of the mart that has each distinct row of its declared columns once.
// Go on with With and SQL.
func (v Vault) Output(b dsl.Builder) dsl.Builder {
	grain := dsl.GrainOf(b)
	if len(grain) == 0 {
		return b.Invalid("an output view needs a grain; start with OneRowPer")
	}
	return inLayer(b, v.MartLayer).View().Wrap(func(env dsl.Env, query string) string {
		columns := names(dsl.ColumnsOf(dsl.OwnerOf(grain[0])))
		return "with vault_rows as (" + query + "\n)\nselect distinct " + writer{env}.list("", columns) + " from vault_rows"
	})
}

func inLayer(b dsl.Builder, layer dsl.Layer) dsl.Builder {
	if layer == (dsl.Layer{}) {
		return b.Invalid("its vault has no layers; make the vault with vault.New")
	}
	return b.Layer(layer)
}

// The columns that objects add to the user's.
const (
	loadTS       = "load_ts"
	recordSource = "record_source"
	dataflowName = "dataflow"
	rowHash      = "row_hash"
	validFrom    = "valid_from"
	validTo      = "valid_to"
	isCurrent    = "is_current"
)

var validityColumns = []string{validFrom, validTo, isCurrent}

func names(columns []dsl.Column) []string {
	return each(columns, func(c dsl.Column) string {
		if c == nil {
			return ""
		}
		return c.Name()
	})
}

func each[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func without(all []string, some ...string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
}
