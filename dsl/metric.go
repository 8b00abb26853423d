package dsl

import "github.com/assay-pipeline/assay/internal/dag"

// Number is the column types that can be added up.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64 | Decimal
}

// Metric is a figure that the metric command computes at any grouping. Its name holds only letters,
// digits and underscores.
type Metric struct{ decl *decl }

type metricSpec struct {
	kind     string
	label    string
	verified bool
	// measures is one aggregate or, for a ratio, two. A metric without any has a formula over uses.
	measures []measure
	formula  string
	uses     []*decl
	filters  []text
	moment   *moment
}

type measure struct {
	aggregate dag.Aggregate
	of        *decl
	column    string
}

type moment struct {
	time     Column
	per      []Column
	earliest bool
}

func measureOf(aggregate dag.Aggregate, c Column) measure {
	if c == nil || c.column() == nil {
		return measure{}
	}
	return measure{aggregate, c.column().owner, c.Name()}
}

func newMetric(name string, m metricSpec) Metric {
	s := &spec{metric: &m}
	for _, part := range m.measures {
		s.inputs = append(s.inputs, binding{decl: part.of})
	}
	for _, used := range m.uses {
		s.inputs = append(s.inputs, binding{decl: used})
	}
	return Metric{&decl{kind: dag.Metric, name: name, site: dag.Here(), spec: s}}
}

func aggregated(name string, aggregate dag.Aggregate, c Column) Metric {
	return newMetric(name, metricSpec{kind: string(aggregate), measures: []measure{measureOf(aggregate, c)}})
}

func divided(name, kind string, numerator, denominator measure) Metric {
	return newMetric(name, metricSpec{kind: kind, measures: []measure{numerator, denominator}})
}

// Sum adds up a column. It is NULL where there is no value to add.
func Sum[T Number](name string, c Col[T]) Metric { return aggregated(name, dag.Sum, c) }

// Count counts the rows of a model or source.
func Count(name string, rows Input) Metric {
	return newMetric(name, metricSpec{kind: string(dag.Count), measures: []measure{{aggregate: dag.Count, of: declOf(rows)}}})
}

// CountValues counts the rows in which a column is not NULL.
func CountValues(name string, c Column) Metric { return aggregated(name, dag.Count, c) }

// CountDistinct counts a column's different values, leaving out NULL.
func CountDistinct(name string, c Column) Metric { return aggregated(name, dag.CountDistinct, c) }

// Min is a column's least value.
func Min(name string, c Column) Metric { return aggregated(name, dag.Min, c) }

// Max is a column's greatest value.
func Max(name string, c Column) Metric { return aggregated(name, dag.Max, c) }

// Average is the mean of a column's values, leaving out NULL.
func Average[T Number](name string, c Col[T]) Metric {
	return divided(name, "average", measureOf(dag.Sum, c), measureOf(dag.Count, c))
}

// Ratio divides the sum of one column by the sum of another, which may be of another model. It
// divides in floating point after summing, and is NULL where the denominator is zero.
func Ratio[N, D Number](name string, numerator Col[N], denominator Col[D]) Metric {
	return divided(name, "ratio", measureOf(dag.Sum, numerator), measureOf(dag.Sum, denominator))
}

// RatioOf is [Ratio] for two metrics.
func RatioOf(name string, numerator, denominator Metric) Metric {
	return newMetric(name, metricSpec{
		kind: "ratio", formula: numerator.Name() + " / " + denominator.Name(), uses: []*decl{numerator.decl, denominator.decl},
	})
}

// Filtered is another metric over only the rows that satisfy a predicate, as in [Metric.Where].
func Filtered(name string, m Metric, predicate string) Metric {
	return newMetric(name, metricSpec{kind: "filtered", formula: m.Name(), uses: []*decl{m.decl}}).Where(predicate)
}

// Derived computes a formula over other metrics, which it calls by their names:
//
//	dsl.Derived("margin", "(revenue - cost) / revenue", Revenue, Cost)
//
// A formula has numbers, brackets, + - * / and the functions abs, coalesce, greatest, least, nullif,
// power and round. It divides as [Ratio] does.
func Derived(name, formula string, uses ...Metric) Metric {
	m := metricSpec{kind: "derived", formula: formula}
	for _, used := range uses {
		m.uses = append(m.uses, used.decl)
	}
	return newMetric(name, m)
}

func (m Metric) collect(c *collector) { c.add(m.decl) }

// Name is the name that the metric was declared with.
func (m Metric) Name() string {
	if m.decl == nil {
		return ""
	}
	return m.decl.name
}

func (m Metric) with(change func(*spec)) Metric {
	if m.decl == nil {
		return m
	}
	return Metric{changed(m.decl, func(d *decl) { d.spec = changed(d.spec, change) })}
}

func (m Metric) set(change func(*metricSpec)) Metric {
	return m.with(func(s *spec) { s.metric = changed(s.metric, change) })
}

// Label is what people call the metric, such as "Points per possession".
func (m Metric) Label(label string) Metric { return m.set(func(s *metricSpec) { s.label = label }) }

// Doc describes the metric in the glossary.
func (m Metric) Doc(description string) Metric { return m.with(func(s *spec) { s.doc = description }) }

// Verified records that the metric's owners have agreed on this definition.
func (m Metric) Verified() Metric { return m.set(func(s *metricSpec) { s.verified = true }) }

// Tags adds tags for the tag: selector.
func (m Metric) Tags(tags ...string) Metric {
	return m.with(func(s *spec) { tagged(tags)(&s.settings) })
}

// Where counts only the rows that satisfy a SQL predicate over their own model's columns. It applies
// to all that the metric is made of: both sides of a ratio, and every metric in a formula.
func (m Metric) Where(predicate string) Metric {
	return m.set(func(s *metricSpec) { s.filters = plus(s.filters, textOf(predicate)) })
}

// AtLatest makes the metric semi-additive, for a balance or a cumulative snapshot. Of each period
// asked for, it reads only the rows at the latest time. With per, that time is found apart for each
// value of those columns: each account's last balance, or each season's last snapshot.
func (m Metric) AtLatest(time Column, per ...Column) Metric {
	return m.set(func(s *metricSpec) { s.moment = &moment{time: time, per: per} })
}

// AtEarliest is [Metric.AtLatest] for an opening balance.
func (m Metric) AtEarliest(time Column, per ...Column) Metric {
	return m.set(func(s *metricSpec) { s.moment = &moment{time: time, per: per, earliest: true} })
}

// Dimension is an entry of the glossary that metrics are grouped and filtered by. A column needs no
// declaration for that; one gives it a description, a name of its own, or a join path.
type Dimension struct{ spec *dimensionSpec }

type dimensionSpec struct {
	name, label, doc string
	verified         bool
	site             dag.Site
	columns, via     []Column
}

// NewDimension declares a dimension. Further columns say where other models hold the same thing, so
// that metrics of those models can stand side by side.
func NewDimension[T any](name string, c Col[T], same ...Col[T]) Dimension {
	columns := []Column{c}
	for _, other := range same {
		columns = append(columns, other)
	}
	return Dimension{&dimensionSpec{name: name, columns: columns, site: dag.Here()}}
}

func (d Dimension) collect(c *collector) {
	if d.spec == nil {
		c.add(nil)
		return
	}
	if !c.first(d.spec, d.spec.site) {
		return
	}
	c.dimensions = append(c.dimensions, d.spec)
	for _, col := range plus(d.spec.columns, d.spec.via...) {
		if col != nil && col.column() != nil {
			c.add(col.column().owner)
		}
	}
}

func (d Dimension) with(change func(*dimensionSpec)) Dimension {
	return Dimension{changed(d.spec, change)}
}

// Label is what people call the dimension.
func (d Dimension) Label(label string) Dimension {
	return d.with(func(s *dimensionSpec) { s.label = label })
}

// Doc describes the dimension in the glossary.
func (d Dimension) Doc(description string) Dimension {
	return d.with(func(s *dimensionSpec) { s.doc = description })
}

// Verified records that the dimension's owners have agreed on this definition.
func (d Dimension) Verified() Dimension { return d.with(func(s *dimensionSpec) { s.verified = true }) }

// Via chooses among several relationships that lead to the dimension, such as a game's home and away
// teams. A path uses at least one of these keys, and leaves their models by no other.
func (d Dimension) Via(keys ...Column) Dimension {
	return d.with(func(s *dimensionSpec) { s.via = plus(s.via, keys...) })
}
