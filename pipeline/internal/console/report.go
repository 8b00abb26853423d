package console

import (
	"fmt"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/assay-pipeline/assay/exec"
	"github.com/assay-pipeline/assay/pipeline/internal/artifact"
)

const margin = "      "

// Findings writes a run's notes, then its warnings, then its errors, which so end up in view.
func (s Screen) Findings(results []exec.Result) {
	for _, r := range results {
		if len(r.Notes) > 0 {
			fmt.Fprintf(s, "\n%s %s\n%s", s.paint(color.FgCyan, "NOTE "), Line(r.Node), indent(Text(strings.Join(r.Notes, "\n")), margin))
		}
	}
	for _, status := range []exec.Status{exec.Warn, exec.Error} {
		for _, r := range results {
			for _, t := range r.Tests {
				if t.Status == status {
					s.finding(status, r.Node+": "+t.Name, testFinding(t))
				}
			}
			if r.Status == status {
				s.finding(status, r.Node, nodeFinding(r))
			}
		}
	}
}

func (s Screen) finding(status exec.Status, subject, body string) {
	fmt.Fprintf(s, "\n%s %s\n%s", s.label(status), s.paint(color.Bold, Line(subject)), body)
}

func testFinding(t exec.TestResult) string {
	body := indent(Text(t.Message), margin) + sample(t.Sample)
	if t.Query != "" {
		// The query's own lines stay as they are: a margin would change a string that spans them.
		body += margin + "To find them all:\n" + Text(t.Query) + "\n"
	}
	return body
}

func nodeFinding(r exec.Result) string {
	body := indent(Text(r.Message), margin)
	for _, d := range r.Differences {
		body += margin + Plural(d.Count, d.Kind+" row") + ":\n" + sample(d.Sample)
	}
	return body
}

func sample(s exec.Sample) string {
	if len(s.Rows) == 0 {
		return ""
	}
	return indent(Table(s.Columns, s.Rows), margin+"  ")
}

// Done writes the lines that end a run. The last has dbt's form, which scripts look for.
func (s Screen) Done(c artifact.Counts, took time.Duration) {
	fmt.Fprintf(s, "Took %s.\nDone. PASS=%d WARN=%d ERROR=%d SKIP=%d TOTAL=%d\n", elapsed(took), c.Pass, c.Warn, c.Error, c.Skip, c.Total)
}

// Plan writes a dry run as a SQL script, with all else in comments.
func (s Screen) Plan(report exec.Report) {
	count := s.statements("before the run", report.Before)
	for _, r := range report.Results {
		count += s.statements(r.Node, r.Statements)
		for _, remark := range append([]string{r.Why, r.Message}, r.Notes...) {
			if remark != "" {
				s.comment(r.Node + ": " + remark)
			}
		}
	}
	count += s.statements("after the run", report.After)
	s.comment(fmt.Sprintf("Dry run: %s for %s. Nothing was changed.", Plural(count, "statement"), Plural(len(report.Results), "node")))
}

func (s Screen) statements(subject string, statements []exec.Statement) int {
	for _, statement := range statements {
		s.comment(subject + ": " + statement.Cause)
		fmt.Fprint(s, Text(Terminated(statement.SQL))+"\n")
	}
	return len(statements)
}

func (s Screen) comment(text string) {
	fmt.Fprint(s, s.paint(color.Faint, strings.TrimSuffix(indent(Text(text), "-- "), "\n"))+"\n")
}

// Terminated ends a statement with a semicolon that no closing comment can swallow.
func Terminated(statement string) string {
	if strings.Contains(statement[strings.LastIndexByte(statement, '\n')+1:], "--") {
		statement += "\n"
	}
	return statement + ";\n"
}
