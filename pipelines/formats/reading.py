"""Stages and reads the splits of a plan."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import BinaryIO

import pyarrow as pa

from pipelines.errors import TweetsiftError
from pipelines.formats.batch import TweetBatch, merge
from pipelines.formats.blocks import CutOffError, read_blocks, read_range
from pipelines.formats.framing import MAX_RECORD_BYTES, Cutter, LineCutter, frame
from pipelines.formats.header import row_cutter
from pipelines.formats.json_framing import ObjectCutter
from pipelines.formats.json_records import BLANK, read_json
from pipelines.formats.layout import Layout, Source
from pipelines.formats.options import ReadOptions
from pipelines.formats.parquet import frame_parquet, read_parquet
from pipelines.formats.planning import SPLIT_BYTES, Split, plan_inputs
from pipelines.formats.storage import LOCAL, Storage
from pipelines.formats.table_records import read_table
from pipelines.formats.tally import Tally
from pipelines.formats.x_archive import complete_long_posts

_NO_OPTIONS = ReadOptions()


def stage_split(
    split: Split, storage: Storage, work_dir: str, *, skip: Callable[[str], bool] = lambda name: False
) -> Iterator[Split]:
    """Splits that are ready to be read, lazily, and the same ones each time. `skip` leaves some out by name.

    Only a pass from the start finds where the records of most files begin. A plain table becomes byte
    ranges; the records of the others go into pieces under `work_dir`.
    """
    if not split.unstaged:
        if not skip(split.name):
            yield split
        return
    [source] = split.sources
    in_place = source.layout.container == "table" and not (source.compression or source.encoding)
    stem = split.name.partition("-")[0]
    count = done = 0
    failure = None
    with storage.open(source.path) as file:
        try:
            for records in _frames(file, source, None, split.unstaged):
                reached = max(done, min(file.tell(), source.size))
                ready = Split(f"{stem}-{count:05}", reached - done, split.sources)
                count, done = count + 1, reached
                if skip(ready.name):
                    continue
                if in_place and records["problem"].null_count == len(records):
                    yield replace(ready, span=_span_of(records))
                else:
                    piece = f"{work_dir}/{ready.name}.arrow"
                    storage.write(piece, _serialize(records))
                    yield replace(ready, piece=piece)
        except CutOffError as error:
            failure = str(error)
    if (failure or not count) and not skip(name := f"{stem}-{count:05}"):
        yield Split(name, source.size - done, (), failure=failure)


def read_split(split: Split, options: ReadOptions, schema: pa.Schema, storage: Storage = LOCAL) -> TweetBatch:
    """Reads a split that `stage_split` gave. Small files of one layout are interpreted together."""
    batches = []
    failures = [split.failure] if split.failure else []
    for layout, sources in groupby(split.sources, lambda source: source.layout):
        tables = []
        for source in sources:
            with storage.open(split.piece or source.path) as file:
                try:
                    if split.piece:
                        tables.append(pa.ipc.open_stream(file.read()).read_all())
                    else:
                        tables.extend(_frames(file, source, split.span, 2 * SPLIT_BYTES))
                except CutOffError as error:
                    failures.append(str(error))
        if tables:
            batches.append(_interpret(pa.concat_tables(tables), layout, options, schema, storage))
    return replace(merge(batches, schema), failures=tuple(failures))


def read_batches(
    paths: Sequence[str | os.PathLike[str]],
    options: ReadOptions = _NO_OPTIONS,
    *,
    split_bytes: int = SPLIT_BYTES,
) -> Iterator[TweetBatch]:
    """Reads local files in order, a batch at a time. There is always at least one."""
    plan = plan_inputs([os.fspath(path) for path in paths], options, split_bytes=split_bytes)
    with tempfile.TemporaryDirectory() as work_dir:
        for split in plan.splits:
            for ready in stage_split(split, LOCAL, work_dir):
                yield read_split(ready, options, plan.schema)
                if ready.piece:
                    os.remove(ready.piece)


def read_tweets(paths: Sequence[str | os.PathLike[str]], options: ReadOptions = _NO_OPTIONS) -> pa.Table:
    """All the tweets of local files. Rejected records are reported on standard error."""
    batches = list(read_batches(paths, options))
    whole = merge(batches, batches[0].tweets.schema)
    if whole.failures:
        raise TweetsiftError(whole.failures[0])
    if whole.rejects:
        first = whole.rejects[0]
        message = (
            f"{len(whole.rejects):,} record(s) gave no tweet. The first is in {first.source_file}, "
            f"at position {first.source_position:,}: {first.reason}."
        )
        if not whole.counts.tweets:
            raise TweetsiftError(message)
        print(f"warning: {message}", file=sys.stderr)
    return whole.tweets


def _frames(file: BinaryIO, source: Source, span: tuple[int, int] | None, size: int) -> Iterator[pa.Table]:
    layout = source.layout
    # A file's name need not be UTF-8, but the output's strings must.
    name = os.fsencode(source.path).decode(errors="backslashreplace")
    if layout.container == "parquet":
        return frame_parquet(file, name, size)
    if span is None:
        start = source.body
        blocks = _drop(read_blocks(file, source.path, source.compression, source.encoding), start)
    else:
        start, end = span if layout.container == "table" else _whole_lines(file, source, *span)
        blocks = read_range(file, start, end, size)
    return frame(blocks, _cutter(layout), name, start, size)


def _cutter(layout: Layout) -> Cutter:
    if layout.container == "table":
        return row_cutter(layout.delimiter, layout.cr_ends_lines)
    return ObjectCutter(layout.opening) if layout.container == "json" else LineCutter()


def _drop(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        yield block[count:]
        count = max(0, count - len(block))


def _whole_lines(file: BinaryIO, source: Source, start: int, end: int) -> tuple[int, int]:
    """The range of the lines that start within a range."""
    start = _next_line(file, start, end) if start > source.body else source.body
    if start >= end:
        return start, start
    # The reader needs only enough of a line to see that it is too long.
    return start, _next_line(file, end, min(source.size, end + MAX_RECORD_BYTES + 3))


def _next_line(file: BinaryIO, position: int, limit: int) -> int:
    for block in read_range(file, position - 1, limit, 1 << 16):
        if (index := block.find(b"\n")) >= 0:
            return position + index
        position += len(block)
    return limit


def _span_of(records: pa.Table) -> tuple[int, int]:
    positions = records["source_position"]
    return positions[0].as_py(), positions[-1].as_py() + len(records["data"][-1].as_py())


def _serialize(records: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, records.schema) as writer:
        writer.write_table(records)
    data: bytes = sink.getvalue().to_pybytes()
    return data


def _interpret(
    records: pa.Table, layout: Layout, options: ReadOptions, schema: pa.Schema, storage: Storage
) -> TweetBatch:
    if layout.container == "parquet":
        return read_parquet(records, layout, options, schema)
    tally = Tally(records, options, schema)
    if layout.container == "table":
        read_table(tally, layout)
    else:
        read_json(tally, *tally.sound_records(BLANK), layout.carried)
    batch = tally.finish()
    if layout.long_posts:
        return replace(batch, tweets=complete_long_posts(batch.tweets, layout.long_posts, storage))
    return batch
