package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"
)

// scriptCommand makes this program run a script on the warehouse in its working folder. All use of
// DuckDB goes through it, because Linux counts a parent's peak memory towards its children's.
const scriptCommand = "run-script"

const statementEnd = ";\n"

// runScript runs statements on one connection, and prints the value of each select that is not NULL.
func runScript(ctx context.Context, path string, stdout io.Writer) (err error) {
	script, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	db, err := sql.Open("duckdb", warehouseFile)
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	for statement := range strings.SplitSeq(strings.TrimSuffix(string(script), statementEnd), statementEnd) {
		var value sql.NullString
		if strings.HasPrefix(statement, "select") {
			err = db.QueryRowContext(ctx, statement).Scan(&value)
		} else {
			_, err = db.ExecContext(ctx, statement)
		}
		if err != nil {
			return err
		}
		if value.Valid {
			fmt.Fprintln(stdout, value.String)
		}
	}
	return db.Close()
}

const floorName = "bare statements"

// floor is no tool at all: each model's statement, then one query for all its tests.
func (b *bench) floor() tool {
	return tool{
		name: floorName,
		files: func(p project) map[string]string {
			return map[string]string{"build.sql": buildScript(p.models...), p.last().name + ".sql": buildScript(p.last())}
		},
		build:   b.script("build.sql"),
		rebuild: func(model string) []string { return b.script(model + ".sql") },
	}
}

func (b *bench) script(path string) []string { return []string{b.self, scriptCommand, path} }

func sourceScript(p project) string {
	script := "create schema raw" + statementEnd
	for _, s := range p.sources {
		script += "create table raw." + s.name + " as " + s.sql + statementEnd
	}
	return script
}

func buildScript(models ...model) string {
	var script strings.Builder
	script.WriteString("create schema if not exists gold" + statementEnd)
	for _, m := range models {
		kind, relation := "view", "gold."+m.name
		if m.table {
			kind = "table"
		}
		fmt.Fprintf(&script, "create or replace %s %s as %s%s", kind, relation, m.query(input.relation), statementEnd)

		grain := strings.Join(m.grain, ", ")
		failures := []string{"count(*) - count(distinct " + grain + ")"}
		if len(m.grain) > 1 {
			failures[0] = fmt.Sprintf("(select count(*) from (select 1 from %s group by %s having count(*) > 1))", relation, grain)
		}
		for _, name := range m.required() {
			failures = append(failures, "count(*) - count("+name+")")
		}
		for _, k := range m.keys {
			failures = append(failures, "(select count(*) from "+k.orphans(relation)+")")
		}
		fmt.Fprintf(&script, "select if(%s > 0, error('a test of %s failed'), null) from %s%s", strings.Join(failures, " + "), m.name, relation, statementEnd)
	}
	return script.String()
}

// orphans is the rest of a FROM clause for the rows of a relation that break the key.
func (k foreignKey) orphans(relation string) string {
	return fmt.Sprintf("%s as child anti join gold.%s as parent on child.%s = parent.%s where child.%[3]s is not null", relation, k.parent, k.column, k.parentColumn)
}

// digestScript prints a line for each model that depends on all its values, but not on row order.
func digestScript(models []model) string {
	var script strings.Builder
	for _, m := range models {
		fmt.Fprintf(&script, "select concat('%[1]s has ', count(*), ' rows with checksum ', sum(hash(hash(*columns(*))))) from gold.%[1]s%[2]s", m.name, statementEnd)
	}
	return script.String()
}
