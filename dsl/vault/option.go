package vault

import (
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

// Option adjusts an object. One that does not apply to the object is a validation error.
type Option struct {
	name  string
	apply func(*options)
}

type options struct {
	doc           string
	edits         []func(dsl.Builder) dsl.Builder
	unknown       []unknownValue
	lookback      *time.Duration
	notHistorized bool
	persist       *bool
	resultView    bool
	drivers       []dsl.Column
	asOf          dsl.Column
	type2         []dsl.Column
	flows         []dsl.Input
	lookups       []lookup
	insertOnly    bool
}

type unknownValue struct {
	column string
	value  any
}

// Doc describes any object.
func Doc(description string) Option {
	return Option{"Doc", func(o *options) { o.doc = description }}
}

// Edit gives any object the settings of an ordinary model: tests, tags, grants, clustering.
func Edit(edit func(dsl.Builder) dsl.Builder) Option {
	return Option{"Edit", func(o *options) { o.edits = append(o.edits, edit) }}
}

// Unknown sets a value of the unknown member of a hub, link or dimension. For a hub or link, give the
// column of its first stage.
func Unknown[T any](column dsl.Col[T], value T) Option {
	return Option{"Unknown", func(o *options) { o.unknown = append(o.unknown, unknownValue{column.Name(), value}) }}
}

// NewRows makes a raw vault object or a fact read from each dataflow only the rows whose load_ts is
// no more than lookback before the latest that it has from that dataflow. Ties are read.
func NewRows(lookback time.Duration) Option {
	return Option{"NewRows", func(o *options) { o.lookback = &lookback }}
}

// NotHistorized makes a satellite or reference table keep one row per key, the first loaded. Rows
// that differ from it are reported by a warning.
func NotHistorized() Option {
	return Option{"NotHistorized", func(o *options) { o.notHistorized = true }}
}

// ResultView computes a historized object's valid_to and is_current in a view, which is then what
// other models read. The table stores no validity, unless [PersistValidity] asks for it.
func ResultView() Option {
	return Option{"ResultView", func(o *options) { o.resultView = true }}
}

// PersistValidity says whether a historized object's table stores validity, as it does by default.
// Switching it off takes a [ResultView].
func PersistValidity(on bool) Option {
	return Option{"PersistValidity", func(o *options) { o.persist = &on }}
}

// AlsoDrivenBy adds another hub key, or a dependent child key, to the driving key of a [DrivingLink].
func AlsoDrivenBy(key dsl.Column) Option {
	return Option{"AlsoDrivenBy", func(o *options) { o.drivers = append(o.drivers, key) }}
}

// AsOf gives a point-in-time table one row per key and value of another model's column, in place of
// one per change. A date stands for its midnight.
func AsOf[T time.Time | dsl.Date](times dsl.Col[T]) Option {
	return Option{"AsOf", func(o *options) { o.asOf = times }}
}

// Type2 names the columns of a dimension whose change starts a new version. The others are type 1:
// every version shows their latest value.
func Type2(column dsl.Column, more ...dsl.Column) Option {
	return Option{"Type2", func(o *options) { o.type2 = append(append(o.type2, column), more...) }}
}

// Dataflow feeds a fact from a model that has load_ts and the fact's columns, by name.
func Dataflow(rows dsl.Input) Option {
	return Option{"Dataflow", func(o *options) { o.flows = append(o.flows, rows) }}
}

// InsertOnly makes a fact keep the first row loaded for each value of its grain. By default a later
// row replaces it.
func InsertOnly() Option {
	return Option{"InsertOnly", func(o *options) { o.insertOnly = true }}
}

func (o options) persistsValidity() bool {
	if o.persist != nil {
		return *o.persist
	}
	return !o.resultView
}
