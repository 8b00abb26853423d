"""Copies dbt's artifacts for go test, without dbt's own macros and without what differs from run to run.

usage: slim.py DBT_TARGET_FOLDER OUT_FOLDER
"""

import json
import os
import sys

DROPPED = {"checksum", "compiled_path", "created_at", "docs", "root_path", "stats", "unrendered_config", "child_map", "parent_map"}
METADATA = ["dbt_schema_version", "dbt_version", "project_name", "adapter_type"]
SEED_LOADER = "macro.dbt_duckdb.duckdb__load_csv_rows"


def slim(value):
    if isinstance(value, dict):
        return {key: item if key == "rows" else slim(item) for key, item in value.items() if key not in DROPPED and item not in (None, [], {})}
    return [slim(item) for item in value] if isinstance(value, list) else value


def copy(source, destination):
    with open(source, encoding="utf-8") as file:
        artifact = slim(json.load(file))
    artifact["metadata"] = {key: value for key, value in artifact["metadata"].items() if key in METADATA}
    macros = artifact.get("macros", {})
    artifact["macros"] = {key: macro for key, macro in macros.items() if not key.startswith("macro.dbt")}
    if SEED_LOADER in macros:  # the import looks for only these words in it
        artifact["macros"][SEED_LOADER] = {"macro_sql": " ".join(w for w in ("COPY", "NULLSTR") if w in macros[SEED_LOADER]["macro_sql"])}
    sections = (
        json.dumps(name) + ": {\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(section[key])}" for key in sorted(section)) + "\n}"
        for name, section in artifact.items()
    )
    os.makedirs(os.path.dirname(destination), exist_ok=True)
    with open(destination, "w", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(sections) + "\n}\n")


target, out = sys.argv[1:]
copy(f"{target}/full/manifest.json", f"{out}/manifest.json")
copy(f"{target}/incremental/manifest.json", f"{out}/incremental/manifest.json")
copy(f"{target}/incremental/catalog.json", f"{out}/incremental/catalog.json")
