"""CSV files whose cells a spreadsheet neither runs nor rounds."""

import codecs
import csv
import re
from pathlib import Path

import duckdb
import pyarrow.csv

from pipelines.reporting.feed import Feed, Task, quoted

# A leading apostrophe makes a cell text. Cells that have one get another, so that dropping one undoes it.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r'])"
# Spreadsheets show twelve digits as 1.23E+11, and save them so. They also drop leading zeros.
_LONG_NUMBER = r"^\s*(-?\d{12,}|0\d+)\s*$"
_NEGATIVE_NUMBER = r"^-\d{1,11}(\.\d+)?$"

_REVIEW_COLUMNS = ["id", "text", "label", "picked_as"]


def write_rows(feed: Feed, path: Path) -> None:
    """Every row and column. A task's best classes become two columns each."""
    stored = feed.db.table("stored")
    ranked = {f"{task.name}_top" for task in feed.tasks if not task.is_yes_no}
    cells = []
    for name, kind in zip(stored.columns, stored.types, strict=True):
        column = quoted(name)
        if name in ranked:
            (classes,) = feed.row(f"SELECT coalesce(max(len({column})), 0) FROM stored")
            for place in range(1, classes + 1):
                cells.append((f"{name}_{place}", _guarded(f"{column}[{place}].label")))
                cells.append((f"{name}_{place}_prob", f"{column}[{place}].prob"))
        elif kind.id == "timestamp with time zone":
            cells.append((name, f"make_timestamp(epoch_us({column}))::VARCHAR"))
        elif kind.id in ("boolean", "float", "double"):
            cells.append((name, column))
        else:
            cells.append((name, _guarded(f"{column}::VARCHAR")))
    columns = ", ".join(f"{value} AS {quoted(_guarded_name(name))}" for name, value in cells)
    _write(feed.db.sql(f"SELECT {columns} FROM stored"), path)


def write_review(feed: Feed, task: Task, size: int, path: Path) -> None:
    """Distinct tweets to label: half those that the model is least sure of, half random, and shuffled."""
    sureness = f"abs({task.prob} - 0.5)" if task.is_yes_no else task.prob
    feed.db.execute(f"""
        CREATE VIEW candidates AS SELECT duplicate_key AS key, {sureness} AS sureness, id, text, is_retweet
        FROM stored WHERE {task.prob} IS NOT NULL AND NOT (is_retweet AND is_cut_off(text, is_retweet));

        CREATE TABLE choices AS SELECT key, min(sureness) AS sureness FROM candidates GROUP BY key;
    """)
    size = min(size, feed.row("SELECT count(*) FROM choices")[0])
    picked = feed.db.sql(f"""
        WITH unsure AS (
            SELECT key, 'unsure' AS picked_as FROM choices ORDER BY sureness, key LIMIT {size - size // 2}
        ), by_chance AS (
            SELECT key, 'random' FROM choices ANTI JOIN unsure USING (key)
            ORDER BY hash(key) LIMIT {size // 2}
        )
        SELECT {_guarded("id")} AS id, {_guarded("text")} AS text, NULL::VARCHAR AS label, picked_as
        FROM candidates JOIN (FROM unsure UNION ALL FROM by_chance) USING (key)
        QUALIFY row_number() OVER (PARTITION BY key ORDER BY is_retweet, sureness, id) = 1
        ORDER BY md5(key::VARCHAR)
    """)
    _write(picked, path)


def is_blank_review(path: Path) -> bool:
    """Whether replacing the file loses nobody's work."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = csv.DictReader(file)
            return rows.fieldnames in (None, _REVIEW_COLUMNS) and not any(row["label"] for row in rows)
    except csv.Error:
        return False


def _guarded(cell: str) -> str:
    risky = f"{_FORMULA}|{_LONG_NUMBER}".replace("'", "''")
    return f"""CASE WHEN NOT regexp_matches({cell}, '{risky}') THEN {cell}
        WHEN regexp_matches({cell}, '{_NEGATIVE_NUMBER}') THEN {cell} ELSE '''' || {cell} END"""


def _guarded_name(name: str) -> str:
    return f"'{name}" if re.match(_FORMULA, name) else name


def _write(rows: duckdb.DuckDBPyRelation, path: Path) -> None:
    batches = rows.to_arrow_reader(20_000)
    with path.open("wb") as file:
        # Without this mark, Excel does not read the file as UTF-8.
        file.write(codecs.BOM_UTF8)
        with pyarrow.csv.CSVWriter(file, batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
