"""Compares dbt's last run with Assay's: every relation's columns, types and rows, and every test's verdict.

usage: compare.py DBT_TARGET_FOLDER DBT_DATABASE ASSAY_TARGET_FOLDER ASSAY_DATABASE
"""

import json
import os
import re
import sys
from collections import Counter
from datetime import datetime, timedelta, timezone

import duckdb

RECENTLY = datetime.now(timezone.utc).replace(tzinfo=None) - timedelta(hours=12)
SEVERITY = ["pass", "warn", "error"]


def read(folder, name):
    with open(os.path.join(folder, name), encoding="utf-8") as file:
        return json.load(file)


def relations(path, folder, snapshots):
    """Returns the columns and rows of each table and view. Views may read files relative to folder."""
    found = {}
    with duckdb.connect(path, read_only=True) as db:
        db.execute("set file_search_path = ?", [os.path.abspath(folder)])
        for schema, table in db.execute("select table_schema, table_name from information_schema.tables").fetchall():
            if table.startswith(("assay_", "_assay")):
                continue
            result = db.sql(f'from "{schema}"."{table}"')
            rows = result.fetchall()
            if (schema, table) in snapshots:
                rows = [without_clock(row, result.columns) for row in rows]
            found[f"{schema}.{table}"] = list(zip(result.columns, map(str, result.types))), Counter(map(spell, rows))
    return found


def spell(row):
    """Rounds floats, whose last digits depend on the order of a sum."""
    return repr([float(f"{value:.12g}") if isinstance(value, float) else value for value in row])


def is_recent(value):
    return isinstance(value, datetime) and value.replace(tzinfo=None) > RECENTLY


def without_clock(row, columns):
    """Masks the times that a snapshot took from its run, and the ids that are hashed from them."""
    row = {name: "run" if is_recent(value) else value for name, value in zip(columns, row)}
    if row.get("dbt_updated_at") == "run":
        row["dbt_scd_id"] = "hash"
    return row.values()


def subject_of(test, manifest):
    """Returns Assay's id of what a generic test is about."""
    if test.get("attached_node"):
        node = manifest["nodes"][test["attached_node"]]
        return node["name"] + (f"_v{node['version']}" if node.get("version") else "")
    names = re.findall(r"'([^']+)'", test["test_metadata"]["kwargs"]["model"])
    source = next(s for s in manifest["sources"].values() if [s["source_name"], s["name"]] == names)
    if source["relation_name"].endswith(")"):
        return "_".join(names)
    for node in manifest["nodes"].values():
        if node.get("relation_name") == source["relation_name"]:
            return node["name"]
    return f"source:{source['schema']}.{source['identifier']}"


def verdict_of(test, manifest, results):
    """Finds the test in Assay's results: by dbt's name, else by Assay's own, else as part of the grain."""
    named = [t["status"] for r in results for t in r.get("tests", []) if t["name"] in (test["name"], test["name"] + "_warning")]
    if named or not test.get("test_metadata"):
        return max(named, key=SEVERITY.index, default="missing")
    kind, arguments = test["test_metadata"]["name"], test["test_metadata"]["kwargs"]
    kind = {"relationships": "references", "unique_combination_of_columns": "unique"}.get(kind, kind)
    columns = arguments.get("combination_of_columns") or [arguments.get("column_name", "")]
    own = "_".join([kind] + [column.strip('"') for column in columns]).lower()
    subject = subject_of(test, manifest)
    waiting = "check:" + subject.split(".")[-1].replace(" ", "_") + "." + own
    verdicts = {t["name"].lower(): t["status"] for r in results if r["node"] in (subject, waiting) for t in r.get("tests", [])}
    return verdicts.get(own) or verdicts.get("grain_" + kind, "missing")


def main(dbt_target, dbt_database, assay_target, assay_database):
    manifest = read(dbt_target, "manifest.json")
    snapshots = {(n["schema"], n["alias"]) for n in manifest["nodes"].values() if n["resource_type"] == "snapshot"}
    theirs = relations(dbt_database, os.path.join(dbt_target, ".."), snapshots)
    ours = relations(assay_database, os.path.join(assay_target, ".."), snapshots)
    faults = [f"{name}: only one side has it" for name in sorted(theirs.keys() ^ ours.keys())]
    for name in sorted(theirs.keys() & ours.keys()):
        (their_columns, their_rows), (our_columns, our_rows) = theirs[name], ours[name]
        if their_columns != our_columns:
            faults.append(f"{name}: dbt has the columns {their_columns}, Assay {our_columns}")
        elif their_rows != our_rows:
            faults.append(f"{name}: only dbt has {list(their_rows - our_rows)[:3]}, only Assay {list(our_rows - their_rows)[:3]}")

    results = read(assay_target, "run_results.json")["results"]
    verdicts = Counter()
    for result in read(dbt_target, "run_results.json")["results"]:
        if result["unique_id"].startswith("test."):
            test, expected = manifest["nodes"][result["unique_id"]], result["status"].replace("fail", "error")
            verdicts[expected] += 1
            if (verdict := verdict_of(test, manifest, results)) != expected:
                faults.append(f"{test['name']}: dbt says {expected}, Assay {verdict}")

    rows = sum(rows.total() for _, rows in theirs.values())
    print(f"{len(theirs)} relations, {rows} rows, {verdicts.total()} verdicts {dict(verdicts)}, {len(faults)} differences")
    sys.exit("\n".join(faults) if faults else 0 if theirs else "dbt built nothing")


if __name__ == "__main__":
    main(*sys.argv[1:])
