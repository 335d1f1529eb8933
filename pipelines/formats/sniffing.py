"""Tells from a file's first bytes how to read it. Its name plays no part."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO

import pyarrow as pa

from pipelines.errors import TweetsiftError
from pipelines.formats import x_archive
from pipelines.formats.blocks import CutOffError, compression_of, not_utf8, read_blocks
from pipelines.formats.carried import check_width
from pipelines.formats.column_choice import choose_columns, other_columns
from pipelines.formats.columns import is_textual, plain, to_strings
from pipelines.formats.dialects import Dialect
from pipelines.formats.framing import MAX_RECORD_BYTES
from pipelines.formats.header import find_header, row_cutter, rows_of
from pipelines.formats.json_framing import is_document, opening_pattern
from pipelines.formats.layout import Layout, Source
from pipelines.formats.options import ReadOptions
from pipelines.formats.parquet import content_size, open_parquet
from pipelines.formats.storage import InputFile, Storage
from pipelines.formats.table_records import nested_columns
from pipelines.formats.times import day_comes_first, is_settled

_HEAD_BYTES = 1 << 18
_SAMPLE_ROWS = 1000
_OTHER_FORMATS = {
    rb"(?s)PK\x03\x04.*(Content_Types|xl/|opendoc)|\xd0\xcf\x11\xe0": "a spreadsheet. Save it as CSV",
    rb"PK\x03\x04": "a zip archive. Unpack it, and give the folder",
    rb"(?s).{257}ustar[ \x00]": "a tar archive. Unpack it, and give the folder",
    rb"PAR1\x15|\x1f\x8b": "compressed on top of another format. Unpack it first",
    rb"(?i)\s*<(!doctype|html|\?xml)": "HTML or XML, not JSON, a table or Parquet",
}
_COMMENTS = re.compile(rb"\A(?:\s*+(?://|#|```)[^\n]*+\n)++")
_OBJECT_LINE = re.compile(rb'^[ \t]*\{ *"[^"\n]*+" *:[^\n]*\}\s*$', re.M)


class EmptyFileError(TweetsiftError):
    pass


@dataclass(frozen=True)
class Sniffed:
    source: Source
    others: tuple[pa.Field, ...] = ()
    """The columns of a table that are to be carried."""
    archive_kind: str | None = None
    note: str | None = None


def sniff(file: InputFile, options: ReadOptions, storage: Storage) -> Sniffed:
    with storage.open(file.path) as stream:
        magic = stream.read(16)
        stream.seek(0)
        if magic.startswith(b"PAR1") and not magic[4:5].isalnum():
            return _sniff_parquet(stream, file, options)
        compression = compression_of(magic)
        encoding = None if magic.startswith(codecs.BOM_UTF8) else options.encoding
        if encoding and codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            encoding = None
        head, whole = _read_head(read_blocks(stream, file.path, compression, encoding))

    source = Source(
        path=file.path,
        layout=Layout(container="json_lines"),
        compression=compression,
        encoding=encoding,
        body=len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0,
        size=file.size,
        content_size=len(head) if whole else None if compression or encoding else file.size,
    )
    head = head[source.body :]
    if whole and not head.strip():
        raise EmptyFileError(f"{file.path} is empty.")
    _check_is_text(file.path, head)
    if prefix := x_archive.PREFIX.match(head):
        layout = Layout(container="json", opening=opening_pattern(head))
        kind = (prefix["kind"] or prefix["old"]).decode()
        return Sniffed(replace(source, layout=layout, body=source.body + prefix.end()), archive_kind=kind)
    if is_document(document := _COMMENTS.sub(b"", head, 1)):
        layout = Layout(container="json", opening=opening_pattern(document))
        return Sniffed(replace(source, layout=layout, body=source.body + len(head) - len(document)))
    if re.match(rb'\s*\{\s*["}]', head) or (_OBJECT_LINE.search(head) and not _has_header(head, options)):
        return Sniffed(source)
    return _sniff_table(
        source, head if whole else head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1], options
    )


def _read_head(blocks: Iterator[bytes]) -> tuple[bytes, bool]:
    """The start of the content, past its first line unless that is an array's, and whether that is all."""
    head = bytearray()
    enough = False
    try:
        for block in blocks:
            if enough and len(head) >= _HEAD_BYTES:
                return bytes(head), False
            head += block
            enough = (
                enough or b"\n" in block or b"\r" in block or b"[" in head[:4] or len(head) > MAX_RECORD_BYTES
            )
    except CutOffError:
        if not head:
            raise
        return bytes(head), False
    return bytes(head), True


def _check_is_text(path: str, head: bytes) -> None:
    for start, what in _OTHER_FORMATS.items():
        if re.match(start, head[:4096]):
            raise TweetsiftError(f"{path} is {what}.")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or re.match(
        rb"([^\0]\0){4}|(\0[^\0]){4}", head
    ):
        raise TweetsiftError(f"{path} is UTF-16, not UTF-8. Read it with --encoding utf-16.")
    if len(re.findall(rb"[\x00-\x08]", head[:1024])) > 8 and not _OBJECT_LINE.search(head):
        raise TweetsiftError(f"{path} is not JSON, a table or Parquet: it holds binary data.")


def _has_header(head: bytes, options: ReadOptions) -> bool:
    try:
        return not find_header("", head, replace(options, columns=())).rows_above
    except TweetsiftError:
        return False


def _sniff_table(source: Source, head: bytes, options: ReadOptions) -> Sniffed:
    try:
        codecs.utf_8_decode(head)
    except UnicodeDecodeError as error:
        line = len(head[: error.start + 1].splitlines())
        raise not_utf8(source.path, f"byte 0x{head[error.start]:02X} on line {line}") from None
    header = find_header(source.path, head + b"\n", options)
    names = header.names
    rows = islice(
        rows_of(head + b"\n", row_cutter(header.delimiter, header.cr_ends_lines), header.body), _SAMPLE_ROWS
    )
    sample: list[list[str]] = []

    def values_of(name: str) -> list[str]:
        sample.extend(cells for cells, _ in rows if len(cells) >= len(names))
        index = names.index(name)
        return [cells[index] for cells in sample]

    layout, others = _describe(source.path, names, values_of, options)
    unnamed = {name for number, name in enumerate(names, 1) if name == f"column_{number}"}
    others = [name for name in others if name not in unnamed or any(values_of(name))]
    layout = replace(
        layout,
        names=names,
        delimiter=header.delimiter,
        cr_ends_lines=header.cr_ends_lines,
        padded=header.padded,
    )
    note = (
        f"{source.path}: left out {header.rows_above} title row(s) above the header."
        if header.rows_above
        else None
    )
    fields = tuple(pa.field(name, pa.string()) for name in others)
    return Sniffed(replace(source, layout=layout, body=source.body + header.body), fields, note=note)


def _sniff_parquet(stream: BinaryIO, file: InputFile, options: ReadOptions) -> Sniffed:
    parquet = open_parquet(stream, file.path)
    schema = parquet.schema_arrow
    check_width(file.path, len(schema))
    if len(set(schema.names)) < len(schema):
        raise TweetsiftError(f"{file.path} has two columns of one name. Rename one.")
    try:
        first = next(parquet.iter_batches(100, use_threads=False), pa.RecordBatch.from_pylist([], schema))
    except (pa.ArrowException, OSError) as error:
        raise CutOffError(file.path, str(error).strip()) from None
    columns = dict(zip(schema.names, first.columns, strict=True))
    columns |= nested_columns(columns)
    names = tuple(name for name, column in columns.items() if not pa.types.is_nested(column.type))
    layout, others = _describe(
        file.path, names, lambda name: to_strings(columns[name]).drop_null().to_pylist(), options
    )
    assert layout.dialect is not None
    if not any(is_textual(kind := columns[name].type) or kind == pa.null() for name in layout.dialect.text):
        raise TweetsiftError(
            f"{file.path} has no text in its column {layout.dialect.text[0]}. See --text_column."
        )

    used, kept = set(names).difference(others), set(map(plain, options.keep))
    carried = [name for name in columns if (name in schema.names and name not in used) or plain(name) in kept]
    layout = replace(layout, container="parquet", names=tuple(map(str, schema)))
    source = Source(path=file.path, layout=layout, size=file.size, content_size=content_size(parquet))
    return Sniffed(source, tuple(pa.field(name, columns[name].type) for name in carried))


def _describe(
    path: str, names: tuple[str, ...], sample: Callable[[str], list[str]], options: ReadOptions
) -> tuple[Layout, list[str]]:
    """A table's layout and the columns to carry. Times that cannot be settled are carried as written."""
    dialect = choose_columns(path, names, options, sample)
    times = _sample_times(dialect, sample)
    day_first = day_comes_first(times)
    settled = all(is_settled(time, options, day_first) for time in times[:20])
    layout = Layout(container="table", dialect=dialect, day_first=day_first)
    return layout, other_columns(names, dialect, options, keep_time=not settled)


def _sample_times(dialect: Dialect, sample: Callable[[str], list[str]]) -> list[str]:
    in_parts = dialect.date + dialect.clock + dialect.zone
    columns = in_parts if dialect.zone else dialect.time or in_parts
    return [" ".join(parts) for parts in zip(*map(sample, columns), strict=False)]
