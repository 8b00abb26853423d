package dsl

import "github.com/assay-pipeline/assay/internal/dag"

// Refresh configures a materialized view.
type Refresh struct {
	// Schedule is a Quartz cron expression in UTC. Without one, only builds refresh the view.
	Schedule string
	// OnChange is what a build does when the query or configuration has changed.
	OnChange ConfigChange
}

// ConfigChange is what a build does with a materialized view whose definition has changed.
type ConfigChange string

const (
	// ApplyChange replaces the view. It is the default.
	ApplyChange ConfigChange = ""
	// ContinueOnChange keeps the old definition and warns.
	ContinueOnChange = ConfigChange(dag.ContinueOnChange)
	// FailOnChange keeps the old definition and fails.
	FailOnChange = ConfigChange(dag.FailOnChange)
)

// MaterializedView stores the model as a materialized view, and says why. An engine that has none
// builds a table, and says so.
func (b Builder) MaterializedView(why string, refresh Refresh) Builder {
	return b.set(store(storage{kind: dag.MaterializedView, why: why, refresh: refresh}))
}

// Materializer is a materialization of your own.
type Materializer interface {
	// Name identifies it in output.
	Name() string
	// Statements returns what publishes rows that have passed their tests. They must leave a table
	// at p.Table. They run in one transaction where the engine has them.
	Statements(p Publication) ([]string, error)
}

// Publication is what a [Materializer] works with. All names in it are quoted.
type Publication struct {
	Env Env
	// Table is where to publish.
	Table string
	// Exists is false on the first build and with -full-refresh: create or replace the table then.
	Exists bool
	// Rows is a query for the model's tested rows, and Columns is their columns.
	Rows    string
	Columns []string
}

// Materialize stores the model through a [Materializer], and says why. The table counts as holding
// history, so changing the model to a view or plain table takes -full-refresh.
func (b Builder) Materialize(why string, m Materializer) Builder {
	return b.set(store(storage{kind: dag.Custom, why: why, materializer: m}))
}
