package dbt

import "encoding/json"

// SemanticModel names a model's measures, dimensions and entities.
type SemanticModel struct {
	Resource
	Measures, Dimensions, Entities []Element
	PrimaryEntity                  string `json:"primary_entity"`
}

// Element is a measure, dimension or entity.
type Element struct {
	Name, Type, Agg string
	// Expr is empty when the column has the element's name.
	Expr        Text
	NonAdditive json.RawMessage `json:"non_additive_dimension"`
	Params      struct {
		Granularity string `json:"time_granularity"`
	} `json:"type_params"`
}

// Metric is a metric of the semantic layer.
type Metric struct {
	Resource
	Label, Type string
	Filter      Filter
	Params      struct {
		Measure, Numerator, Denominator MetricInput
		// From dbt 1.12 a simple metric may hold its aggregation itself, in place of a measure.
		Expr        Text
		Aggregation struct {
			Element
			SemanticModel string `json:"semantic_model"`
		} `json:"metric_aggregation_params"`
		FillNulls Text `json:"fill_nulls_with"`
		Timespine bool `json:"join_to_timespine"`
	} `json:"type_params"`
}

// MetricInput names a measure or a metric.
type MetricInput struct {
	Name          string
	Filter        Filter
	FillNulls     Text            `json:"fill_nulls_with"`
	Timespine     bool            `json:"join_to_timespine"`
	OffsetWindow  json.RawMessage `json:"offset_window"`
	OffsetToGrain Text            `json:"offset_to_grain"`
}

// Filter is predicates in which Jinja calls name the columns.
type Filter struct {
	Predicates []struct {
		Template string `json:"where_sql_template"`
	} `json:"where_filters"`
}
