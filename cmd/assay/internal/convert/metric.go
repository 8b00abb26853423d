package convert

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/cmd/assay/internal/dbt"
	"github.com/assay-pipeline/assay/cmd/assay/internal/gocode"
)

// metrics declares the simple metrics, and then the ratios of those.
func (c *converter) metrics() {
	all := dbt.Sorted(c.Manifest.Metrics)
	slices.SortStableFunc(all, func(a, b dbt.Metric) int { return cmp.Compare(b.Type, a.Type) })
	over := map[string]dbt.SemanticModel{}
	for _, m := range all {
		var code string
		err := fmt.Errorf("a %s metric", m.Type)
		switch m.Type {
		case "simple":
			code, err = c.simpleMetric(m, over)
		case "ratio":
			code, err = c.ratioMetric(m, over)
		}
		if err != nil {
			c.report.add(leftOut, m.Name, "%v", err)
			continue
		}
		if m.Label != "" && m.Label != m.Name {
			code += ".\nLabel(" + gocode.String(m.Label) + ")"
		}
		if doc := strings.TrimSpace(m.Description); doc != "" {
			code += ".\nDoc(" + gocode.String(doc) + ")"
		}
		if len(m.Tags) > 0 {
			code += ".\nTags(" + gocode.Strings(m.Tags...) + ")"
		}
		if len(m.Meta) > 0 {
			c.report.add(leftOut, m.Name, "a metric's meta")
		}
		c.items[m.ID] = c.scope.Claim(gocode.Exported(m.Name), "Metric")
		c.declarations["metrics"] += "var " + c.items[m.ID] + " = " + code + "\n\n"
		c.report.metrics++
	}
	for _, model := range dbt.Sorted(c.Manifest.SemanticModels) {
		for _, d := range model.Dimensions {
			if d.Expr != "" && string(d.Expr) != d.Name {
				c.report.add(leftOut, model.Name+"."+d.Name, "a dimension that is not a column of that name; metrics group by columns")
			}
		}
	}
}

// measureOf finds what a simple metric aggregates.
func (c *converter) measureOf(m dbt.Metric) (dbt.SemanticModel, dbt.Element, bool) {
	for _, model := range c.Manifest.SemanticModels {
		if own := m.Params.Aggregation; model.Name == own.SemanticModel {
			own.Name, own.Expr = m.Name, cmp.Or(own.Expr, m.Params.Expr)
			return model, own.Element, true
		}
		if i := slices.IndexFunc(model.Measures, func(e dbt.Element) bool { return e.Name == m.Params.Measure.Name }); i >= 0 {
			return model, model.Measures[i], true
		}
	}
	return dbt.SemanticModel{}, dbt.Element{}, false
}

var aggregates = map[string]string{
	"sum": "Sum", "count": "CountValues", "count_distinct": "CountDistinct", "min": "Min", "max": "Max", "average": "Average",
}

// simpleMetric also records, by the metric's name, the semantic model that it is over.
func (c *converter) simpleMetric(m dbt.Metric, over map[string]dbt.SemanticModel) (string, error) {
	model, measure, found := c.measureOf(m)
	rows := c.resolveAll(model.DependsOn.Nodes)
	switch {
	case !found || len(rows) == 0:
		return "", errors.New("a metric whose measure is not in the manifest")
	case dbt.IsSet(measure.NonAdditive):
		return "", errors.New("a metric with a non-additive dimension; see Metric.AtLatest")
	}
	where, err := c.metricFilter(model, m.Filter, m.Params.Measure.Filter)
	if err != nil {
		return "", err
	}
	r, name, expression := rows[0], gocode.String(m.Name), cmp.Or(string(measure.Expr), measure.Name)
	var code string
	switch function := aggregates[measure.Agg]; {
	case expression == "1" && (measure.Agg == "sum" || measure.Agg == "count"):
		code = gocode.Call("dsl.Count", name, r.id)
	case measure.Agg == "sum_boolean":
		code = gocode.Call("dsl.Count", name, r.id) + ".Where(" + gocode.String(expression) + ")"
	case function == "":
		return "", fmt.Errorf("a metric that aggregates by %s", measure.Agg)
	default:
		code = gocode.Call("dsl."+function, name, c.measured(r, measure.Name, expression, function == "Sum" || function == "Average"))
	}
	if fill := cmp.Or(m.Params.Measure.FillNulls, m.Params.FillNulls); fill != "" {
		c.report.add(differs, m.Name, "the metric is NULL, not %s, where it has no rows", fill)
	}
	if m.Params.Measure.Timespine || m.Params.Timespine {
		c.report.add(differs, m.Name, "the metric has no row for a period without data, where dbt joined it to the time spine")
	}
	over[m.Name] = model
	return code + whereCall(where), nil
}

// measured spells the column that a measure aggregates. An expression gets a model that computes it.
func (c *converter) measured(r *relation, measure, expression string, isAdded bool) string {
	name := c.plainColumn(expression)
	if !r.canDeclare(name) {
		id := c.scope.Claim(gocode.Unexported(measure)+"Measure", "_")
		name = measure + "_value"
		c.declarations["metrics"] += fmt.Sprintf(
			"var %s = dsl.Model(%q, func(*dsl.Relation) dsl.Def {\nreturn dsl.NoGrain(%q).\nEphemeral().\nWith(\"measured\", %s).\nSQL(%s)\n})\n\n",
			id, selectable(measure+"_measure_of_"+r.name), "it only adds a measure to "+r.name, r.id, gocode.Block(fmt.Sprintf("select *, %s as %s from measured", expression, name)))
		return fmt.Sprintf("dsl.ColumnOf[float64](%s, %q)", id, name)
	}
	if col := r.column(name); !isAdded || slices.Contains([]string{"int64", "float64", "dsl.Decimal"}, col.goType) {
		return r.id + "." + col.field
	}
	return fmt.Sprintf("dsl.ColumnOf[float64](%s, %q)", r.id, name)
}

func (c *converter) ratioMetric(m dbt.Metric, over map[string]dbt.SemanticModel) (string, error) {
	arguments := []string{gocode.String(m.Name)}
	for i, side := range []dbt.MetricInput{m.Params.Numerator, m.Params.Denominator} {
		if dbt.IsSet(side.OffsetWindow) || side.OffsetToGrain != "" {
			return "", fmt.Errorf("a ratio of %s at another time", side.Name)
		}
		id := ""
		for _, used := range m.DependsOn.Nodes {
			if c.Manifest.Metrics[used].Name == side.Name {
				id = c.items[used]
			}
		}
		if id == "" {
			return "", fmt.Errorf("a ratio of %s, which was not carried over", side.Name)
		}
		where, err := c.metricFilter(over[side.Name], m.Filter, side.Filter)
		if err != nil {
			return "", err
		}
		if where != "" {
			id = gocode.Call("dsl.Filtered", gocode.String(m.Name+[]string{"_numerator", "_denominator"}[i]), id, gocode.String(where))
		}
		arguments = append(arguments, id)
	}
	return gocode.Call("dsl.RatioOf", arguments...), nil
}

func whereCall(predicate string) string {
	if predicate == "" {
		return ""
	}
	return ".\nWhere(" + gocode.String(predicate) + ")"
}

var semanticName = regexp.MustCompile(`^\{\{\s*(?:Dimension|TimeDimension|Entity)\(\s*['"](?:(\w+?)__)?(\w+)['"]\s*(?:,\s*['"](\w+)['"]\s*)?\)\s*\}\}$`)

// metricFilter writes filters as one predicate over the semantic model's own columns.
func (c *converter) metricFilter(model dbt.SemanticModel, filters ...dbt.Filter) (predicate string, err error) {
	isOwn := func(entity string) bool {
		return entity == "" || entity == model.PrimaryEntity ||
			slices.ContainsFunc(model.Entities, func(e dbt.Element) bool { return e.Name == entity && e.Type != "foreign" })
	}
	column := func(tag string) string {
		m := semanticName.FindStringSubmatch(tag)
		for _, e := range slices.Concat(model.Dimensions, model.Entities) {
			if m != nil && isOwn(m[1]) && e.Name == m[2] {
				sql := cmp.Or(string(e.Expr), e.Name)
				if grain := cmp.Or(m[3], e.Params.Granularity); grain != "" {
					return "date_trunc('" + strings.ToLower(grain) + "', " + sql + ")"
				} else if c.plainColumn(sql) == "" {
					return "(" + sql + ")"
				}
				return sql
			}
		}
		err = fmt.Errorf("a metric filtered by %s, which is not a column of its own model", tag)
		return tag
	}
	var terms []string
	for _, filter := range filters {
		for _, p := range filter.Predicates {
			terms = append(terms, strings.TrimSpace(jinjaTag.ReplaceAllStringFunc(p.Template, column)))
		}
	}
	if len(terms) > 1 {
		return "(" + strings.Join(terms, ") and (") + ")", err
	}
	return strings.Join(terms, ""), err
}

func (c *converter) exposures() {
	for _, e := range dbt.Sorted(c.Manifest.Exposures) {
		arguments := []string{gocode.String(selectable(e.Name)), gocode.String(strings.TrimSpace(e.Description))}
		for _, id := range e.DependsOn.Nodes {
			if r := c.byID[id]; r != nil {
				arguments = append(arguments, r.id)
			} else if c.items[id] != "" {
				arguments = append(arguments, c.items[id])
			}
		}
		calls := []string{gocode.Call("dsl.NewExposure", arguments...)}
		add := func(method string, values ...string) {
			if strings.Join(values, "") != "" {
				calls = append(calls, method+"("+gocode.Strings(values...)+")")
			}
		}
		add("Type", e.Type)
		add("Owner", strings.Join(slices.Concat(e.Owner.Name, e.Owner.Email), ", "))
		add("URL", e.URL)
		add("Tags", e.Tags...)
		if e.Label+e.Maturity != "" || len(e.Meta) > 0 {
			c.report.add(leftOut, e.Name, "an exposure's label, maturity and meta")
		}
		c.items[e.ID] = c.scope.Claim(gocode.Exported(e.Name), "Exposure")
		c.declarations["exposures"] += "var " + c.items[e.ID] + " = " + strings.Join(calls, ".\n") + "\n\n"
		c.report.exposures++
	}
}
