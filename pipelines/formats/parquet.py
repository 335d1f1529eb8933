"""Reads Parquet a few MiB at a time, whatever the size of its row groups."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import TweetsiftError
from pipelines.formats.batch import TweetBatch
from pipelines.formats.blocks import CutOffError
from pipelines.formats.layout import Layout
from pipelines.formats.options import ReadOptions
from pipelines.formats.table_records import add_columns
from pipelines.formats.tally import Tally

# The footer gives encoded sizes, which repeated text makes far too small.
_LEAST_ROW_BYTES = 200


def open_parquet(file: BinaryIO, path: str) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise TweetsiftError(
            f"{path} is a cut-off or damaged Parquet file ({error}). Fetch it again."
        ) from None


def content_size(parquet: pq.ParquetFile) -> int:
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    return sum(max(group.total_byte_size, group.num_rows * _LEAST_ROW_BYTES) for group in groups)


def frame_parquet(file: BinaryIO, path: str, size: int) -> Iterator[pa.Table]:
    """Like `frame`, but `data` is a struct of the file's columns, and the position is the row's number."""
    parquet = open_parquet(file, path)
    rows = max(1, size * parquet.metadata.num_rows // max(1, content_size(parquet)))
    position = 0
    for table in _tables(parquet, path, rows):
        positions = np.arange(position, position + len(table))
        columns = [table.to_struct_array(), pa.repeat(path, len(table)), positions]
        yield pa.table(columns, names=["data", "source_file", "source_position"])
        position += len(table)


def _tables(parquet: pq.ParquetFile, path: str, rows: int) -> Iterator[pa.Table]:
    """A row group at a time, so that a damaged one does not take earlier ones with it."""
    batches: list[pa.RecordBatch] = []
    held = 0
    failure = None
    try:
        for group in range(parquet.num_row_groups):
            for batch in parquet.iter_batches(rows, [group], use_threads=False):
                batch.validate(full=True)
                batches.append(batch)
                held += len(batch)
                if 2 * held >= rows:
                    yield pa.Table.from_batches(batches)
                    batches, held = [], 0
    except (pa.ArrowException, OSError) as error:
        failure = CutOffError(path, str(error).strip())
    if batches:
        yield pa.Table.from_batches(batches)
    if failure:
        raise failure


def read_parquet(records: pa.Table, layout: Layout, options: ReadOptions, schema: pa.Schema) -> TweetBatch:
    tally = Tally(records.drop_columns("data"), options, schema)
    add_columns(tally, np.arange(len(records)), pa.Table.from_struct_array(records["data"]), layout)
    return tally.finish()
