"""Turns JSON records into tweets: flat ones through Arrow, API objects in part, and the others whole."""

from collections import defaultdict
from contextlib import suppress
from itertools import chain

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from pipelines.collector import collector_paused
from pipelines.formats.api_records import WORTH_SKIPPING, api_tweets
from pipelines.formats.carried import Carried
from pipelines.formats.columns import Columns, ObjectColumns, StructColumns, TableColumns, anything, as_json
from pipelines.formats.dialects import DIALECTS
from pipelines.formats.envelopes import Object, unwrap, unwrap_for_paths
from pipelines.formats.framing import Indices, joined, offsets_of, take
from pipelines.formats.json_decoding import NOT_UTF8, TOO_DEEP, BrokenJsonError, decode, too_deep
from pipelines.formats.tally import Payload, Tally

BLANK = r"^\s*$"
_ARROW_TYPES = {str: pa.string(), type(None): pa.string(), int: pa.int64(), bool: pa.bool_()}
_decode_flat = msgspec.json.Decoder(dict[str, str | int | bool | None]).decode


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
    if not len(rows):
        return
    deep = too_deep(records)
    for row in rows[deep].tolist():
        tally.reject(row, TOO_DEEP)
    data, offsets = memoryview(records.buffers()[2]), offsets_of(records)
    spans = np.delete(np.column_stack([rows, offsets[:-1], offsets[1:]]), deep, axis=0)
    # Decoded JSON has no cycles, yet the search for them would take a sixth of the time.
    with collector_paused():
        if not tally.options.paths():
            spans = _read_api(tally, data, spans)
        _read_objects(tally, data, spans, kept)


def _read_flat(records: pa.Array) -> pa.Table | None:
    """Succeeds if no record has more than the first one's keys and types, none of them nested."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, pa.ArrowInvalid, IndexError):
        first = _decode_flat(records[0].as_buffer())
        if unwrap(first) != [("default", first)] or "_type" in first or "kind" in first:
            return None
        schema = pa.schema((key, _ARROW_TYPES[type(value)]) for key, value in first.items())
        data = joined(records)
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(schema, newlines_in_values=True, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
        if len(table) == len(records):
            return table
    return None


def _read_api(tally: Tally, data: memoryview, spans: Indices) -> Indices:
    """A span is a record's row, start and end. Returns those of the records that are left."""
    rows, starts, ends = spans.T
    found = [
        api_tweets(data[start:end]) if end - start > WORTH_SKIPPING else []
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
    counts = np.fromiter(map(len, found), np.int64)
    if tweets := list(chain.from_iterable(found)):
        tally.records += len(tweets) - int(np.count_nonzero(counts))
        _add(tally, rows.repeat(counts), StructColumns(tweets), "default", ())
    return spans.compress(counts == 0, axis=0)


def _read_objects(tally: Tally, data: memoryview, spans: Indices, kept: Carried) -> None:
    has_paths = bool(tally.options.paths())
    groups: dict[str, tuple[list[int], list[Object]]] = defaultdict(lambda: ([], []))
    unwrapped = set()
    for row, start, end in spans.tolist():
        try:
            value = decode(data[start:end])
        except BrokenJsonError as error:
            tally.reject(row, str(error))
            if str(error) == NOT_UTF8:
                tally.notes[f"records were rejected as {NOT_UTF8}."] += 1
            continue
        items = unwrap_for_paths(value, tally.options) if has_paths else unwrap(value)
        if not items:
            tally.skipped += 1
        elif len(items) > 1:
            tally.records += len(items) - 1
            unwrapped.add(row)
        for dialect, item in items:
            if type(item) is dict:
                group_rows, objects = groups[dialect]
                group_rows.append(row)
                objects.append(item)
            else:
                tally.reject(row, "not a JSON object", as_json(item) if row in unwrapped else None)

    for dialect, (group_rows, objects) in groups.items():
        # A rejected tweet that shares its record with others is its own payload.
        def payload(index: int, rows: list[int] = group_rows, objects: list[Object] = objects) -> str | None:
            return as_json(objects[index]) if rows[index] in unwrapped else None

        _add(tally, np.array(group_rows), ObjectColumns(objects), dialect, kept, payload)


def _add(
    tally: Tally, rows: Indices, columns: Columns, dialect: str, kept: Carried, payload: Payload | None = None
) -> None:
    found = {name: columns.strings(path, anything) for path, name in kept}
    carried = {name: column for name, column in found.items() if column is not None}
    tally.add(rows, columns, DIALECTS[dialect].with_flags(tally.options), carried, payload=payload)
