package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/assay-pipeline/assay/cmd/assay/internal/convert"
	"github.com/assay-pipeline/assay/cmd/assay/internal/dbt"
	"github.com/assay-pipeline/assay/cmd/assay/internal/scaffold"
)

const reportFile = "IMPORT.md"

// artifacts is where a dbt project's files are. All but the manifest are optional.
type artifacts struct{ manifest, incremental, catalog, project, duckDB string }

func importDBT(flags *flag.FlagSet, args []string, stdout io.Writer) error {
	var to destination
	var from artifacts
	to.addFlags(flags)
	flags.StringVar(&to.dir, "out", "", "the `folder` to write the module to")
	flags.StringVar(&from.manifest, "manifest", filepath.Join("target", "manifest.json"), "the manifest `file` of dbt compile --full-refresh")
	flags.StringVar(&from.incremental, "incremental", "", "the manifest `file` compiled without --full-refresh (default: incremental/manifest.json beside the other)")
	flags.StringVar(&from.catalog, "catalog", "", "the catalog.json `file` (default: beside either manifest)")
	flags.StringVar(&from.project, "project", "", "the dbt project's `folder`, for seeds (default: the nearest above the manifest)")
	flags.StringVar(&from.duckDB, "duckdb", "", "the DuckDB `file` to build in, such as dbt's own (default: a new one)")
	rest, err := parse(flags, args)
	if err != nil {
		return err
	}
	if len(rest) > 0 || to.dir == "" {
		return usageError{errors.New("import-dbt takes only flags, and needs -out")}
	}
	in, err := from.read(to.dir)
	if err != nil {
		return err
	}
	var report convert.Report
	err = to.write(func(module string) (files scaffold.Files, err error) {
		in.Module = module
		if files, report, err = convert.Convert(in); err == nil {
			files[reportFile] = []byte(report.String())
		}
		return files, err
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "%s\nThis report is also in %s. In that folder, \"go run . -dry-run\" shows what a build would do.\n", report, filepath.Join(to.dir, reportFile))
	return nil
}

func (a artifacts) read(out string) (in convert.Input, err error) {
	if in.Manifest, err = dbt.ReadManifest(a.manifest); err != nil {
		return in, err
	}
	target := filepath.Dir(a.manifest)
	if file := orExisting(a.incremental, filepath.Join(target, "incremental", "manifest.json")); file != "" {
		if in.Incremental, err = dbt.ReadManifest(file); err != nil {
			return in, err
		}
		a.catalog = orExisting(a.catalog, filepath.Join(filepath.Dir(file), "catalog.json"))
	}
	if file := orExisting(a.catalog, filepath.Join(target, "catalog.json")); file != "" {
		if in.Catalog, err = dbt.ReadCatalog(file); err != nil {
			return in, err
		}
	}
	if in.OutDir, err = filepath.Abs(out); err != nil {
		return in, err
	}
	if a.duckDB != "" {
		if in.DuckDB, err = filepath.Abs(a.duckDB); err != nil {
			return in, err
		}
	}
	if a.project != "" {
		in.ProjectDir, err = filepath.Abs(a.project)
		return in, err
	}
	target, err = filepath.Abs(target)
	in.ProjectDir = projectAbove(target)
	return in, err
}

// orExisting returns the file that the user named or, without one, the usual file if it exists.
func orExisting(named, usual string) string {
	if _, err := os.Stat(usual); named == "" && err == nil {
		return usual
	}
	return named
}

func projectAbove(target string) string {
	for dir := target; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if orExisting("", filepath.Join(dir, "dbt_project.yml")) != "" {
			return dir
		}
	}
	return filepath.Dir(target)
}
