"""Turns JSON records into tweets: flat ones through Arrow's reader, the others through the decoder."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from pipelines.formats.carried import Carried
from pipelines.formats.columns import Columns, ObjectColumns, TableColumns, anything
from pipelines.formats.dialects import DIALECTS
from pipelines.formats.envelopes import classify, unwrap
from pipelines.formats.framing import Indices, joined, take
from pipelines.formats.json_decoding import NOT_UTF8, TOO_DEEP, BrokenJsonError, decode, too_deep
from pipelines.formats.tally import Tally

BLANK = r"^\s*$"
_ARROW_TYPES = {str: pa.string(), type(None): pa.string(), int: pa.int64(), bool: pa.bool_()}


def read_json(tally: Tally, rows: Indices, records: pa.Array, kept: Carried) -> None:
    if not len(rows):
        return
    closed = pc.ends_with(records, "}\n")
    for ending in ("}\r\n", "}"):
        closed = pc.or_(closed, pc.ends_with(records, ending))
    looks_whole = pc.and_(pc.starts_with(records, "{"), closed).to_numpy(zero_copy_only=False)
    whole = np.flatnonzero(looks_whole)
    if (flat := _read_flat(take(records, whole))) is not None:
        columns = TableColumns({name: flat[name].combine_chunks() for name in flat.column_names})
        _add(tally, rows[whole], columns, "default", kept)
        others = np.flatnonzero(~looks_whole)
        rows, records = rows[others], take(records, others)
    if len(rows):
        _read_objects(tally, rows, records, kept)


def _read_flat(records: pa.Array) -> pa.Table | None:
    """Succeeds if no record has more than the first one's keys and types, none of them nested."""
    with suppress(BrokenJsonError, pa.ArrowInvalid, IndexError, KeyError):
        first = decode(records[0].as_py(), whole=True)
        if unwrap(first, ()) is not None or classify(tuple(first))[1] != "default":
            return None
        schema = pa.schema((key, _ARROW_TYPES[type(value)]) for key, value in first.items())
        data = joined(records)
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(schema, newlines_in_values=True, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
        if len(table) == len(records) and "_type" not in first:
            return table
    return None


def _read_objects(tally: Tally, rows: Indices, records: pa.Array, kept: Carried) -> None:
    roots = {path.partition(".")[0] for path in tally.options.paths()}
    whole = bool(roots)
    deep = set(rows[too_deep(records)].tolist())
    groups: dict[str, list[tuple[int, Any]]] = defaultdict(list)
    unwrapped = set()
    for row, record in zip(rows.tolist(), records.to_pylist(), strict=True):
        try:
            if row in deep:
                raise BrokenJsonError(TOO_DEEP)
            value = decode(record, whole)
        except BrokenJsonError as error:
            tally.reject(row, str(error))
            if str(error) == NOT_UTF8:
                tally.notes[f"records were rejected as {NOT_UTF8}."] += 1
            continue
        if type(value) is dict:
            opener, dialect = classify(tuple(value))
            if opener is None:
                groups[dialect].append((row, value))
                continue
        items = unwrap(value, roots)
        if items is None:
            items = [value]
        elif not items:
            tally.skipped += 1
        elif len(items) > 1:
            tally.records += len(items) - 1
            unwrapped.add(row)
        for item in items:
            if type(item) is dict:
                groups[classify(tuple(item))[1]].append((row, item))
            else:
                tally.reject(row, "not a JSON object", anything([item]) if row in unwrapped else None)

    for dialect, group in groups.items():
        group_rows, objects = zip(*group, strict=True)
        own = (
            {index: item for index, (row, item) in enumerate(group) if row in unwrapped} if unwrapped else {}
        )
        _add(tally, np.array(group_rows), ObjectColumns(objects), dialect, kept, own)


def _add(
    tally: Tally,
    rows: Indices,
    columns: Columns,
    dialect: str,
    kept: Carried,
    items: dict[int, Any] | None = None,
) -> None:
    """`items` are the tweets that share a record with others. Rejected, each is its own payload."""
    found = {name: columns.strings(path, anything) for path, name in kept}
    carried = {name: column for name, column in found.items() if column is not None}
    tally.add(
        rows,
        columns,
        DIALECTS[dialect].with_flags(tally.options),
        carried,
        payload=lambda index: anything((items or {}).get(index)),
    )
