package metric

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/dag"
)

// functions has the least and the most arguments of each function that means the same on every engine.
var functions = map[string][2]int{
	"abs": {1, 1}, "coalesce": {2, math.MaxInt}, "greatest": {2, math.MaxInt}, "least": {2, math.MaxInt},
	"nullif": {2, 2}, "power": {2, 2}, "round": {1, 2},
}

var (
	formulaToken = regexp.MustCompile(`\d*\.\d+|[\pL\d_]+|--|\S`)
	number       = regexp.MustCompile(`^\d*\.?\d+$`)
	word         = regexp.MustCompile(`^[\pL_]`)
)

// ParseFormula reads arithmetic over metrics, each of which it must name. It is parsed, unlike other
// SQL, so that every division can be made safe.
func ParseFormula(formula string, uses []*dag.Node) (dag.Term, error) {
	p := parser{tokens: formulaToken.FindAllString(formula, -1), uses: uses, used: map[*dag.Node]bool{}}
	term := p.sum()
	if len(p.tokens) > 0 {
		p.unexpected()
	}
	if len(uses) == 0 {
		p.fail(errors.New("it uses no metric"))
	}
	for _, n := range uses {
		if !p.used[n] {
			p.fail(fmt.Errorf("it never names the metric %s", n.Name))
		}
	}
	return term, p.err
}

type parser struct {
	tokens []string
	uses   []*dag.Node
	used   map[*dag.Node]bool
	err    error
}

// fail keeps the first error and ends the parse.
func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.tokens = nil
}

func (p *parser) unexpected() {
	if len(p.tokens) == 0 {
		p.fail(errors.New("it ends too soon"))
		return
	}
	p.fail(fmt.Errorf("%q is out of place", p.tokens[0]))
}

// take consumes and returns the next token if it is one of these.
func (p *parser) take(symbols ...string) string {
	if len(p.tokens) == 0 || !slices.Contains(symbols, p.tokens[0]) {
		return ""
	}
	taken := p.tokens[0]
	p.tokens = p.tokens[1:]
	return taken
}

func (p *parser) sum() dag.Term     { return p.chain(p.product, "+", "-") }
func (p *parser) product() dag.Term { return p.chain(p.operand, "*", "/") }

func (p *parser) chain(next func() dag.Term, ops ...string) dag.Term {
	term := next()
	for op := p.take(ops...); op != ""; op = p.take(ops...) {
		term = dag.Term{Op: op, Args: []dag.Term{term, next()}}
	}
	return term
}

func (p *parser) close() {
	if p.take(")") == "" {
		p.unexpected()
	}
}

func (p *parser) operand() dag.Term {
	switch {
	case p.take("-") != "":
		return dag.Term{Op: "-", Args: []dag.Term{p.operand()}}
	case p.take("(") != "":
		defer p.close()
		return p.sum()
	case len(p.tokens) > 0 && number.MatchString(p.tokens[0]):
		return dag.Term{Number: p.take(p.tokens[0])}
	case len(p.tokens) == 0 || !word.MatchString(p.tokens[0]):
		p.unexpected()
		return dag.Term{}
	}
	name := p.take(p.tokens[0])
	if p.take("(") != "" {
		return p.call(strings.ToLower(name))
	}
	for _, n := range p.uses {
		if strings.EqualFold(n.Name, name) {
			p.used[n] = true
			return n.Metric.Formula
		}
	}
	p.fail(fmt.Errorf("%s is not among the metrics listed after it", name))
	return dag.Term{}
}

func (p *parser) call(name string) dag.Term {
	arity, known := functions[name]
	if !known {
		p.fail(fmt.Errorf("it calls %s, and the functions are %s", name, strings.Join(slices.Sorted(maps.Keys(functions)), ", ")))
	}
	term := dag.Term{Op: name, Args: []dag.Term{p.sum()}}
	for p.take(",") != "" {
		term.Args = append(term.Args, p.sum())
	}
	p.close()
	if len(term.Args) < arity[0] || len(term.Args) > arity[1] {
		p.fail(fmt.Errorf("it gives %s the wrong number of arguments", name))
	}
	return term
}
