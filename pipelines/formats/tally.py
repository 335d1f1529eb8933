"""Builds a TweetBatch, and keeps the account of where each record went."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.formats.batch import Counts, Rejected, TweetBatch
from pipelines.formats.columns import Columns
from pipelines.formats.dialects import Dialect
from pipelines.formats.fields import read_fields
from pipelines.formats.framing import Indices, take
from pipelines.formats.options import ReadOptions

Payload = Callable[[int], str | None]
"""An entry as text, or None if it is the whole of its record."""


class Tally:
    """`records` has a row for each record, with its source_file and source_position. `row`s index it."""

    def __init__(self, records: pa.Table, options: ReadOptions, schema: pa.Schema) -> None:
        self.options = options
        self.schema = schema
        self.records = len(records)
        self.skipped = 0
        self.notes: Counter[str] = Counter()
        self._table = records.combine_chunks()
        self._tweets: list[pa.Table] = []
        self._rows: list[Indices] = []
        self._rejects: list[tuple[int, str, str]] = []

    def sound_records(self, blank: str) -> tuple[Indices, pa.Array]:
        """The rows and bytes of framed records, less the broken ones. Blank ones are not records."""
        data, problems = self._table["data"].chunk(0), self._table["problem"].chunk(0)
        for row in np.flatnonzero(problems.is_valid()).tolist():
            self.reject(row, problems[row].as_py())
        is_blank = pc.and_(pc.match_substring_regex(data, blank), problems.is_null())
        self.records -= is_blank.true_count
        rows = np.flatnonzero(pc.and_not(problems.is_null(), is_blank))
        return rows, take(data, rows)

    def payload(self, row: int) -> str:
        data: bytes = self._table["data"][row].as_py()
        return data.rstrip(b"\r\n").decode(errors="backslashreplace")

    def place(self, row: int) -> tuple[str, int]:
        return self._table["source_file"][row].as_py(), self._table["source_position"][row].as_py()

    def reject(self, row: int, reason: str, payload: str | None = None) -> None:
        self._rejects.append((row, reason, self.payload(row) if payload is None else payload))

    def add(
        self,
        rows: Indices | Sequence[int],
        columns: Columns,
        dialect: Dialect,
        carried: dict[str, pa.Array],
        *,
        day_first: bool | None = None,
        payload: Payload | None = None,
    ) -> None:
        """Makes a tweet of each entry of the columns that has text, and rejects the others."""
        rows = np.asarray(rows, np.int64)
        fields, notes = read_fields(columns, len(rows), dialect, self.options, day_first)
        fields |= carried
        fields |= {name: self._table[name].take(rows) for name in ("source_file", "source_position")}
        # One array of nulls for each type, since another file may bring thousands of columns.
        nulls = {kind: pa.nulls(len(rows), kind) for kind in set(self.schema.types)}
        arrays = [fields.get(field.name, nulls[field.type]) for field in self.schema]
        tweets = pa.Table.from_arrays(arrays, schema=self.schema)
        if fields["text"].null_count:
            has_text = fields["text"].is_valid().to_numpy(zero_copy_only=False)
            for index in np.flatnonzero(~has_text).tolist():
                self.reject(int(rows[index]), self._no_text(), payload(index) if payload else None)
            tweets, rows = tweets.filter(has_text), rows[has_text]
        self._tweets.append(tweets)
        self._rows.append(rows)
        self.notes += notes

    def finish(self) -> TweetBatch:
        tweets = pa.concat_tables(self._tweets) if self._tweets else self.schema.empty_table()
        if len(self._rows) > 1:
            tweets = tweets.take(np.argsort(np.concatenate(self._rows), kind="stable"))
        self._rejects.sort(key=lambda reject: reject[0])
        rejects = tuple(Rejected(*self.place(row), reason, payload) for row, reason, payload in self._rejects)
        counts = Counts(self.records, len(tweets), self.skipped, len(rejects))
        return TweetBatch(tweets, rejects, counts, self.notes)

    def _no_text(self) -> str:
        if self.options.text_column:
            return f"no text at --text_column {self.options.text_column}"
        return "no tweet text; if it is under an unusual name, give that with --text_column"
