package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/models"
	"github.com/assay-pipeline/assay/pipeline"
)

func run(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	require.Zero(t, pipeline.Command(t.Context(), models.Project, targets, args, &out, &out), &out)
	return out.String()
}

func TestEveryDefaultRunShowsTheTwoWarnings(t *testing.T) {
	t.Chdir(t.TempDir())
	for range 2 {
		out := run(t)
		require.ElementsMatch(t, []string{
			"WARN  gold_shot: known_shooter_id",
			"WARN  source:coaching_analytics.silver_fever_offensive_set_grading: references_call_name",
		}, regexp.MustCompile(`(?m)^(WARN|ERROR) .*`).FindAllString(out, -1))
		require.Contains(t, out, "ssp-99")
		require.Contains(t, out, "Zipper")
		require.Contains(t, out, "basketball.duckdb")
		require.Regexp(t, `\nDone\. PASS=\d+ WARN=2 ERROR=0 SKIP=0 TOTAL=\d+\n$`, out)
		require.Equal(t, "shots\n121\n", run(t, "query", "-format", "csv", "select count(*) as shots from coaching_analytics.gold_shot"))
	}
}

func TestDatabricksTargetsReadTheRightCatalogsAndLoadNoSample(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("DATABRICKS_HOST", "") // a dry run connects when it can
	for target, catalog := range map[string]string{"dev": "`dev_basketball`", "prod": "`basketball`"} {
		plan := run(t, "-target", target, "-dry-run")
		require.Contains(t, plan, catalog+".`coaching_analytics`.`gold_shot`")
		require.Contains(t, plan, catalog+".`coaching_analytics`.`silver_fever_offensive_set_grading`")
		require.Contains(t, plan, "`basketball`.`second_spectrum`.`silver_markings_shots`")
		require.NotContains(t, plan, "`dev_basketball`.`second_spectrum`")
		require.NotContains(t, plan, "sample/")
		require.Contains(t, run(t, "-target", target, "-dry-run", "-samples"), "sample/")
	}
}
