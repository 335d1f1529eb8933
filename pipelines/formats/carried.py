"""Names and types for the input's other columns, which follow the tweet's own in the output."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from pipelines.errors import TweetsiftError
from pipelines.formats.batch import TWEET_SCHEMA

MAX_COLUMNS = 10_000

Carried = tuple[tuple[str, str], ...]
"""Pairs of a column or path in the input and its name in the output."""


class CarriedColumns:
    """Names that differ only in letter case are one column, since DuckDB and Spark cannot tell them apart."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {name.casefold() for name in (*TWEET_SCHEMA.names, *taken)}
        self._fields: dict[str, pa.Field] = {}

    def add(self, fields: Sequence[pa.Field]) -> Carried:
        """Takes in one file's columns. Where files disagree about a type, the column holds strings."""
        own = {field.name.casefold() for field in fields}
        used: set[str] = set()
        carried = []
        for field in fields:
            name = field.name
            while (
                (key := name.casefold()) in self._taken or key in used or (name != field.name and key in own)
            ):
                name = f"input_{name}"
            used.add(key)
            known = self._fields.setdefault(key, pa.field(name, field.type))
            if field.type not in (known.type, pa.null()):
                self._fields[key] = known.with_type(field.type if known.type == pa.null() else pa.string())
            carried.append((field.name, known.name))
        check_width("The input", len(self._fields))
        return tuple(carried)

    def add_paths(self, paths: Iterable[str]) -> Carried:
        return self.add([pa.field(path, pa.string()) for path in dict.fromkeys(paths) if path])

    def schema(self) -> pa.Schema:
        return pa.schema([*TWEET_SCHEMA, *self._fields.values()])


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TweetsiftError(f"{name} has {columns:,} columns, which is over the limit of {MAX_COLUMNS:,}.")
