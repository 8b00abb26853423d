package dsl

import (
	"strings"

	"github.com/assay-pipeline/assay/internal/dag"
)

// Layer is a group of models with shared defaults and rules. For each setting the closest wins:
// model, nested layer, layer, project. Tags and hooks add up, and maps such as meta merge.
type Layer struct{ spec *layerSpec }

type layerSpec struct {
	settings
	name string
	// named is false for a project's defaults.
	named  bool
	parent *layerSpec
	site   dag.Site

	limitsReads   bool
	reads         []*layerSpec
	guardsSources bool
	noSources     bool
	ownKeys       bool
	prefix        string
}

// NewLayer declares a layer, which a model joins with [Builder.Layer].
//
//go:noinline
func NewLayer(name string) Layer { return Layer{&layerSpec{name: name, named: true, site: dag.Here()}} }

// Defaults starts the settings of a whole project; give it to [Project.Defaults].
//
//go:noinline
func Defaults() Layer { return Layer{&layerSpec{site: dag.Here()}} }

// Nested declares a layer inside l, with l's defaults and rules. Its selector is layer:outer.inner.
//
//go:noinline
func (l Layer) Nested(name string) Layer {
	return Layer{&layerSpec{name: name, named: true, parent: l.spec, site: dag.Here()}}
}

// path is the layer's dotted name, which is also its identity.
func (l *layerSpec) path() string {
	if l == nil {
		return ""
	}
	return strings.TrimPrefix(l.parent.path()+"."+l.name, ".")
}

// contains reports whether other is l or is nested in it.
func (l *layerSpec) contains(other *layerSpec) bool {
	return l.path() == "" || strings.HasPrefix(other.path()+".", l.path()+".")
}

func (l *layerSpec) inherited() settings {
	if l == nil {
		return settings{}
	}
	return l.parent.inherited().under(l.settings)
}

func (l Layer) with(change func(*layerSpec)) Layer { return Layer{changed(l.spec, change)} }

func (l Layer) set(change setting) Layer { return l.with(func(s *layerSpec) { change(&s.settings) }) }

// Reads is a rule: the layer's models may read models of these layers and of their own, and no others.
func (l Layer) Reads(layers ...Layer) Layer {
	return l.with(func(s *layerSpec) {
		s.limitsReads = true
		for _, other := range layers {
			s.reads = plus(s.reads, other.spec)
		}
	})
}

// GuardsSources is a rule: only models of layers that state it may read sources.
func (l Layer) GuardsSources() Layer { return l.with(func(s *layerSpec) { s.guardsSources = true }) }

// NoSources is a rule: the layer's models may not read sources.
func (l Layer) NoSources() Layer { return l.with(func(s *layerSpec) { s.noSources = true }) }

// OwnForeignKeys is a rule: a relationship to anything outside the layer is tested, but not declared
// as a foreign key on Databricks.
func (l Layer) OwnForeignKeys() Layer { return l.with(func(s *layerSpec) { s.ownKeys = true }) }

func (l *layerSpec) keepsKeysFrom(other *layerSpec) bool {
	return l != nil && (l.ownKeys && !l.contains(other) || l.parent.keepsKeysFrom(other))
}

// Prefix is a rule: the names of the layer's models start with it.
func (l Layer) Prefix(prefix string) Layer { return l.with(func(s *layerSpec) { s.prefix = prefix }) }

// View is [Builder.View] as a default.
func (l Layer) View() Layer { return l.set(store(storage{kind: dag.View})) }

// Table is [Builder.Table] as a default.
func (l Layer) Table(why string) Layer { return l.set(store(storage{kind: dag.Table, why: why})) }

// Ephemeral is [Builder.Ephemeral] as a default.
func (l Layer) Ephemeral() Layer { return l.set(store(storage{kind: dag.Ephemeral})) }

// Schema is [Builder.Schema] as a default.
func (l Layer) Schema(name string) Layer { return l.set(inSchema(name, false)) }

// ExactSchema is [Builder.ExactSchema] as a default.
func (l Layer) ExactSchema(name string) Layer { return l.set(inSchema(name, true)) }

// Catalog is [Builder.Catalog] as a default.
func (l Layer) Catalog(name string) Layer { return l.set(inCatalog(name)) }

// Enabled is [Builder.Enabled] as a default.
func (l Layer) Enabled(on bool) Layer { return l.set(enabled(on)) }

// EnabledIf is [Builder.EnabledIf] as a default.
func (l Layer) EnabledIf(decide func(Env) bool) Layer { return l.set(enabledIf(decide)) }

// PersistDocs is [Builder.PersistDocs] as a default.
func (l Layer) PersistDocs(on bool) Layer { return l.set(persistDocs(on)) }

// Tags is [Builder.Tags] for every model of the layer.
func (l Layer) Tags(tags ...string) Layer { return l.set(tagged(tags)) }

// Meta is [Builder.Meta] as a default.
func (l Layer) Meta(key, value string) Layer { return l.set(meta(key, value)) }

// CatalogTag is [Builder.CatalogTag] as a default.
func (l Layer) CatalogTag(key, value string) Layer { return l.set(catalogTag(key, value)) }

// Property is [Builder.Property] as a default.
func (l Layer) Property(key, value string) Layer { return l.set(property(key, value)) }

// Grant is [Builder.Grant] as a default.
func (l Layer) Grant(privilege string, principals ...string) Layer {
	return l.set(granted(privilege, principals))
}

// Before is [Builder.Before] for every stored model of the layer.
func (l Layer) Before(hooks ...Hook) Layer { return l.set(before(hooks)) }

// After is [Builder.After] for every stored model of the layer.
func (l Layer) After(hooks ...Hook) Layer { return l.set(after(hooks)) }
