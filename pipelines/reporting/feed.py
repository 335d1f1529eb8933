"""An output folder as DuckDB views, without a stream's redelivered messages."""

import glob
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import duckdb

from pipelines.errors import TweetsiftError
from pipelines.output import Output
from pipelines.output.schema import task_names

# DuckDB spills to disk past its limit, which leaves room for Python and for what it does not count.
_SETTINGS: dict[str, Any] = {
    "memory_limit": "640MB",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,
    "python_enable_replacements": False,
}
# Each thread needs its own share of the memory limit.
_MOST_THREADS = 4
_SMALL_PART = 200_000
_PARTS_AT_ONCE = 500

# No tweet is older than Twitter. Such times stand for "unknown", as 1970 and 9999 do.
_EARLIEST = int(datetime(2006, 3, 21, tzinfo=UTC).timestamp())
_LATEST = int(datetime(2100, 1, 1, tzinfo=UTC).timestamp())


@dataclass(frozen=True)
class Task:
    name: str
    is_yes_no: bool

    @property
    def label(self) -> str:
        return quoted(self.name)

    @property
    def answer(self) -> str:
        """The label's column in `tweets`, where no name of a task can clash with another column."""
        return quoted(f"{self.name} answer")

    @property
    def prob(self) -> str:
        return quoted(f"{self.name}_prob")


DISASTER = Task("disaster", is_yes_no=True)
CATEGORY = Task("category", is_yes_no=False)


@dataclass(frozen=True)
class Feed:
    """Has two views: `stored`, with the folder's columns, and `tweets`, which is alike for every bundle."""

    db: duckdb.DuckDBPyConnection
    output: Output
    tasks: list[Task]

    def rows(self, query: str) -> list[Any]:
        return self.db.execute(query).fetchall()

    def row(self, query: str) -> Any:
        return self.rows(query)[0]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def open_feed(output: Output) -> Iterator[Feed]:
    with (
        tempfile.TemporaryDirectory(prefix="tweetsift-") as scratch,
        duckdb.connect(config={**_SETTINGS, "temp_directory": scratch}) as db,
    ):
        try:
            db.execute(f"""
                SET home_directory = {_literal(scratch)};
                SET TimeZone = 'UTC';
                SET enable_progress_bar = false;
                SET disable_parquet_prefetching = true;
                SET threads = least(current_setting('threads'), {_MOST_THREADS});
            """)
            _create_stored(db, output, scratch)
            tasks = _find_tasks(db)
            _create_tweets(db, tasks, "message_id" if output.is_stream else "source_position")
            yield Feed(db, output, tasks)
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise TweetsiftError(f"cannot read the labelled tweets: {cause}") from error
        except RuntimeError as error:
            # This is how DuckDB passes Ctrl-C on.
            if str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            raise


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _read(parts: list[str], named: bool = False) -> str:
    paths = ", ".join(_literal(glob.escape(part)) for part in parts)
    filename = "'tweetsift part'" if named else "false"
    return f"FROM read_parquet([{paths}], hive_partitioning = false, filename = {filename})"


def _read_stream(db: duckdb.DuckDBPyConnection, parts: list[str], scratch: str) -> str:
    """A slow stream writes many tiny parts. Merged, they are opened once and not by each query."""
    if sum(map(os.path.getsize, parts)) > len(parts) * _SMALL_PART:
        return _read(parts, named=True)
    merged = []
    for start in range(0, len(parts), _PARTS_AT_ONCE):
        merged.append(os.path.join(scratch, f"{start}.parquet"))
        rows = _read(parts[start : start + _PARTS_AT_ONCE], named=True)
        db.execute(f"COPY ({rows}) TO {_literal(merged[-1])}")
    return _read(merged)


def _create_stored(db: duckdb.DuckDBPyConnection, output: Output, scratch: str) -> None:
    if not output.is_stream:
        db.execute(f"CREATE VIEW stored AS {_read(output.parts)}")
        return
    # A message can hold several tweets, even equal ones. All rows of one delivery share a time and a part.
    db.execute(f"""
        CREATE VIEW received AS {_read_stream(db, output.parts, scratch)};

        CREATE TABLE redeliveries AS
        SELECT DISTINCT message_id, received_at, "tweetsift part" FROM received
        WHERE hash(message_id) IN (SELECT hash(message_id) FROM received GROUP BY ALL HAVING count(*) > 1);

        CREATE OR REPLACE TABLE redeliveries AS FROM redeliveries
        QUALIFY row_number() OVER (PARTITION BY message_id ORDER BY received_at, "tweetsift part") > 1;

        CREATE VIEW stored AS SELECT * EXCLUDE ("tweetsift part")
        FROM received ANTI JOIN redeliveries USING (message_id, received_at, "tweetsift part");
    """)


def _find_tasks(db: duckdb.DuckDBPyConnection) -> list[Task]:
    schema = db.sql("FROM stored LIMIT 0").to_arrow_table().schema
    return [Task(name, is_yes_no=schema.field(name).type == "bool") for name in task_names(schema)]


def _create_tweets(db: duckdb.DuckDBPyConnection, tasks: list[Task], origin: str) -> None:
    """With the duplicate key, the column `origin` tells a row from all but its copies in the same record."""
    db.execute(rf"""
        CREATE MACRO seconds_of(time) AS
            CASE WHEN epoch_us(time) BETWEEN {_EARLIEST}000000 AND {_LATEST}000000
            THEN epoch_us(time) // 1000000 END;

        CREATE MACRO shortened(text, size) AS if(length(text) > size, left(text, size) || '…', text);

        -- Cut at 140 characters, or ending in an ellipsis and perhaps a link to the rest.
        CREATE MACRO is_cut_off(text, is_retweet) AS CASE
            WHEN NOT is_retweet AND strlen(text) < 100 THEN false
            WHEN suffix(text, '…') THEN true
            WHEN contains(text, '…') OR contains(text, '...')
            THEN regexp_matches(text, '(…|\.\.\.)\s*(https?://\S+\s*)?$')
            WHEN is_retweet AND strlen(text) >= 140 THEN length(text) = 140
            ELSE false END;

        -- What clings to either end is matched too, and ruled out later: a capturing group is twice as slow.
        CREATE MACRO tags_of(text) AS CASE WHEN contains(text, '#')
            THEN list_distinct(regexp_extract_all(text, '[\w/&]?#[\pL\pN\pM_]+…?')) END;

        CREATE VIEW tweets AS SELECT
            id, text, created_at, author, location, is_retweet, duplicate_key, unlabeled, model,
            hash(duplicate_key, {origin}) AS row_key,
            seconds_of(created_at) AS seconds,
            {"".join(f"{task.label} AS {task.answer}, " for task in tasks)}
            {"disaster, disaster_prob" if DISASTER in tasks else "false AS disaster, 0.0 AS disaster_prob"},
            {"category" if CATEGORY in tasks else "NULL::VARCHAR AS category"}
        FROM stored;
    """)
