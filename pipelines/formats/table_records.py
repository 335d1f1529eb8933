"""Turns a table's rows into tweets: regular ones through Arrow's reader, the others cell by cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pipelines.formats.blocks import not_utf8
from pipelines.formats.columns import TableColumns, to_strings
from pipelines.formats.framing import Indices, joined, take
from pipelines.formats.header import row_cutter
from pipelines.formats.layout import Layout
from pipelines.formats.tally import Tally

_NAMES_COMPARED, _LONGEST_COMPARED = 20, 2000


def read_table(tally: Tally, layout: Layout) -> None:
    delimiter = f"\\x{ord(layout.delimiter):02x}"
    rows, records = tally.sound_records(_blank_pattern(layout, delimiter))
    cell = rf'("([^"]|"")*"|( *[^ "\r\n{delimiter}][^\r\n{delimiter}]*| *))'
    is_regular = pc.match_substring_regex(records, rf"^{cell}({delimiter}{cell})*(\r\n|\r|\n)$")
    # Arrow would drop a BOM from the first row alone.
    is_regular = pc.and_not(is_regular, pc.starts_with(records, "\ufeff".encode()))
    regular = np.flatnonzero(is_regular)
    done = np.zeros(len(rows), bool)
    if len(regular) and not layout.padded and (result := _read_regular(take(records, regular), layout)):
        table, ragged = result
        regular = np.delete(regular, ragged)
        done[regular] = True
        add_columns(tally, rows[regular], table, layout)
    others = np.flatnonzero(~done)
    if len(others):
        _read_irregular(tally, rows[others], take(records, others), layout)


def _blank_pattern(layout: Layout, delimiter: str) -> str:
    """Empty rows are not records. Nor is the header, which joining files repeats."""
    if len(layout.names) == 1:
        return r"^\s*$"
    empty = rf'^(\s|{delimiter}|"")*$'
    names = layout.names[:_NAMES_COMPARED]
    if sum(map(len, names)) > _LONGEST_COMPARED:
        return empty
    header = f'"? *{delimiter} *"?'.join(
        "".join(f"\\x{byte:02x}" for byte in name.encode()) for name in names
    )
    return rf'{empty}|^(\xef\xbb\xbf)? *"?{header}"? *({delimiter}|\s*$)'


def _read_regular(records: pa.Array, layout: Layout) -> tuple[pa.Table, list[int]] | None:
    ragged = []

    def note_ragged(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row.number - 1)
        return "skip"

    try:
        records.cast(pa.large_string())
        data = joined(records)
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=layout.names),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter, newlines_in_values=True, invalid_row_handler=note_ragged
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(layout.names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    return (table, ragged) if len(table) + len(ragged) == len(records) else None


def _read_irregular(tally: Tally, rows: Indices, records: pa.Array, layout: Layout) -> None:
    cutter = row_cutter(layout.delimiter, layout.cr_ends_lines)
    width = len(layout.names)
    kept_rows, kept = [], []
    for row, record in zip(rows.tolist(), records.to_pylist(), strict=True):
        try:
            record.decode()
        except UnicodeDecodeError as error:
            if record[error.end :].strip() or error.end - error.start < 2:
                path, position = tally.place(row)
                raise not_utf8(
                    path, f"byte 0x{record[error.start]:02X} at position {position + error.start:,}"
                ) from None
            tally.reject(row, "the row is cut off inside a character")
            continue
        cells = cutter.cells(record, layout.padded)
        if len(cells) < width or any(map(bytes.strip, cells[width:])):
            tally.reject(row, f"the row has {len(cells)} cells where the header has {width}")
        else:
            kept_rows.append(row)
            kept.append(cells[:width])
    if kept:
        columns = [pa.array(column, pa.string()) for column in zip(*kept, strict=True)]
        add_columns(tally, np.array(kept_rows), pa.table(columns, names=layout.names), layout)


def add_columns(tally: Tally, rows: Indices, table: pa.Table, layout: Layout) -> None:
    """Adds the tweets of a delimited or Parquet table."""
    assert layout.dialect is not None
    if not len(rows):
        return
    columns = {
        name: column.combine_chunks() for name, column in zip(table.column_names, table.columns, strict=True)
    }
    columns |= nested_columns(columns)
    carried = {name: _as_type(columns[own], tally.schema.field(name).type) for own, name in layout.carried}
    tally.add(
        rows,
        TableColumns(columns),
        layout.dialect,
        carried,
        day_first=layout.day_first,
        payload=lambda index: to_strings(table.slice(index, 1).to_struct_array().combine_chunks())[0].as_py(),
    )


def nested_columns(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """The fields of struct columns, at any depth, under dotted names."""
    inner = {
        f"{name}.{field.name}": child
        for name, column in columns.items()
        if pa.types.is_struct(column.type)
        for field, child in zip(column.type, column.flatten(), strict=True)
    }
    return inner | nested_columns(inner) if inner else {}


def _as_type(column: pa.Array, kind: pa.DataType) -> pa.Array:
    if column.type == kind:
        return column
    return pa.nulls(len(column), kind) if column.type == pa.null() else to_strings(column)
