package convert

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/cmd/assay/internal/dbt"
	"github.com/assay-pipeline/assay/cmd/assay/internal/scaffold"
)

// object is JSON as a manifest has it.
type object map[string]any

func (o object) with(more object) object {
	o = maps.Clone(o)
	maps.Copy(o, more)
	return o
}

func (o object) config(more object) object {
	return o.with(object{"config": o["config"].(object).with(more)})
}

func (o object) after(ids ...string) object {
	return o.with(object{"depends_on": object{"nodes": ids}})
}

func entry(kind, name string) object {
	return object{"unique_id": kind + "." + name, "resource_type": kind, "name": name, "package_name": "p", "config": object{}}
}

func model(name, sql string) object {
	return entry("model", name).config(object{"materialized": "view"}).with(object{
		"database": "db", "schema": "main", "alias": name, "relation_name": `"db"."main"."` + name + `"`,
		"path": name + ".sql", "raw_code": sql, "compiled_code": sql,
	})
}

func source(schema, name string) object {
	return entry("source", schema+"."+name).with(object{"name": name, "source_name": schema, "database": "db", "schema": schema, "identifier": name})
}

func generic(kind, subject string, arguments object) object {
	return entry("test", kind+"_"+subject).after("model." + subject).with(object{
		"attached_node": "model." + subject, "test_metadata": object{"name": kind, "kwargs": arguments},
		"compiled_code": `select 1 from "db"."main"."` + subject + `"`,
	})
}

// sample is a small dbt project, and what its conversion must say.
type sample struct {
	adapter string
	entries []object
	catalog dbt.Catalog
	// dir is the dbt project's folder.
	dir string
	// want is pieces of the files or of the report, and refuse is pieces of neither.
	want, refuse []string
}

var sections = map[any]string{"source": "sources", "macro": "macros", "metric": "metrics", "semantic_model": "semantic_models", "unit_test": "unit_tests"}

func (s sample) convert(t *testing.T, module string) (scaffold.Files, Report) {
	t.Helper()
	if s.adapter == "" {
		s.adapter = "duckdb"
	}
	manifest := map[string]object{"metadata": {"project_name": "p", "adapter_type": s.adapter}}
	for _, e := range s.entries {
		section, special := sections[e["resource_type"]]
		if !special {
			section = "nodes"
		}
		manifest[section] = object{e["unique_id"].(string): e}.with(manifest[section])
	}
	text, err := json.Marshal(manifest)
	require.NoError(t, err)
	in := Input{Catalog: s.catalog, Module: module, ProjectDir: s.dir}
	require.NoError(t, json.Unmarshal(text, &in.Manifest))
	in.Incremental = in.Manifest
	files, report, err := Convert(in)
	require.NoError(t, err)
	return files, report
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
