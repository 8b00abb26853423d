package dsl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/assay-pipeline/assay/internal/dag"
)

// checkLayerRules applies the rules of each model's layers, the project's defaults included.
func (c *compiler) checkLayerRules(decls []*decl) {
	rulesOf := func(d *decl) []*layerSpec {
		var layers []*layerSpec
		for _, l := range []*layerSpec{d.layer, c.project.defaults} {
			for ; l != nil; l = l.parent {
				layers = append(layers, l)
			}
		}
		return layers
	}
	guards := func(l *layerSpec) bool { return l.guardsSources }
	var guard *layerSpec
	met := map[*layerSpec]bool{}
	for _, d := range c.decls {
		for _, l := range rulesOf(d) {
			if met[l] {
				continue
			}
			met[l] = true
			c.checkLayer(l)
			// A layer that only a Reads rule names still guards.
			for _, named := range plus(l.reads, l) {
				if guard == nil && named != nil && named.guardsSources {
					guard = named
				}
			}
		}
	}
	for _, d := range decls {
		if d.kind != dag.Model {
			continue
		}
		layers := rulesOf(d)
		if i := slices.IndexFunc(layers, func(l *layerSpec) bool { return l.prefix != "" }); i >= 0 && !strings.HasPrefix(d.name, layers[i].prefix) {
			c.problem(d.site, d.name, "names in %s start with %q", layers[i].phrase(), layers[i].prefix)
		}
		for _, in := range d.inputs {
			if in.decl == nil {
				continue
			}
			if in.decl.kind == dag.Source {
				if slices.ContainsFunc(layers, func(l *layerSpec) bool { return l.noSources }) {
					c.problem(d.site, d.name, "it reads %s, and layer %s may not read sources", c.nodes[in.decl].ID, d.layer.path())
				} else if guard != nil && !slices.ContainsFunc(layers, guards) {
					c.problem(d.site, d.name, "it reads %s, but only layer %s may read sources", c.nodes[in.decl].ID, guard.path())
				}
				continue
			}
			allows := func(l *layerSpec) bool { return l != nil && l.contains(in.decl.layer) }
			for _, l := range layers {
				if l.limitsReads && !allows(l) && !slices.ContainsFunc(l.reads, allows) {
					c.problem(d.site, d.name, "it reads %s (%s), which layer %s may not read", in.decl.name, layerPhrase(in.decl.layer), l.path())
				}
			}
		}
	}
}

func (c *compiler) checkLayer(l *layerSpec) {
	if l.named && (l.name == "" || strings.ContainsFunc(l.name, breaksSelectors) || strings.Contains(l.name, ".")) {
		c.problem(l.site, "layer "+strconv.Quote(l.name), "a layer's name cannot be empty, or hold a space, a dot or any of %s", selectorSymbols)
	}
}

// phrase names the layer that states a rule.
func (l *layerSpec) phrase() string {
	if l.path() == "" {
		return "this project"
	}
	return "layer " + l.path()
}

func layerPhrase(l *layerSpec) string {
	if l.path() == "" {
		return "in no layer"
	}
	return "layer " + l.path()
}
