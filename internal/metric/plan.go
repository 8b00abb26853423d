// Package metric turns metrics into SQL at any grouping, and describes them as a glossary.
package metric

import (
	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/internal/sqlscan"
)

// HasSubquery reports whether a predicate looks beyond the row at hand.
func HasSubquery(engine dag.Engine, predicate string) bool {
	script, err := sqlscan.Scan(predicate, engine.BackslashEscapes)
	return err == nil && (script.HasName("select", "over") || len(script.Refs()) > 0)
}
