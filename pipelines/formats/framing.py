"""Cuts a stream of bytes into records, in bounded memory, without interpreting them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipelines.formats.blocks import CutOffError

MAX_RECORD_BYTES = 32 << 20
TOO_LONG = "the record is over the limit of 32 MiB; the payload is its start"
_KEPT_OF_TOO_LONG = 1000
_SCAN_STEP = 1 << 17

Indices = NDArray[np.int64]

RECORDS = pa.schema(
    [
        ("data", pa.large_binary()),
        ("problem", pa.string()),
        ("source_file", pa.string()),
        ("source_position", pa.int64()),
    ]
)


@dataclass
class Cut:
    """The whole records at the start of a buffer, which end at `used`."""

    data: pa.Array
    starts: Indices
    used: int
    problems: dict[int, str] = field(default_factory=dict)
    """By the record's start."""


class Cutter(Protocol):
    def cut(self, buffer: bytes, final: bool) -> Cut:
        """Gives the same records wherever the buffer ends. A final buffer ends in a line break."""

    def next_record(self, buffer: bytes) -> int | None:
        """Where reading can go on, in a buffer that starts inside a record."""


class LineCutter:
    def cut(self, buffer: bytes, final: bool) -> Cut:
        return cut_at(buffer, places_of(buffer, b"\n") + 1)

    def next_record(self, buffer: bytes) -> int | None:
        return buffer.find(b"\n") + 1 or None


def scan(data: bytes | pa.Buffer) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Steps that fit the processor's cache, where NumPy is several times faster, and their starts."""
    codes = np.frombuffer(data, np.uint8)
    return ((start, codes[start : start + _SCAN_STEP]) for start in range(0, len(codes) or 1, _SCAN_STEP))


def places_of(data: bytes, wanted: bytes) -> Indices:
    """Where any of the wanted bytes are."""
    return np.concatenate(
        [
            reduce(np.logical_or, (step == code for code in wanted)).nonzero()[0] + start
            for start, step in scan(data)
        ]
    )


def cut_at(buffer: bytes, ends: Indices) -> Cut:
    offsets = np.concatenate(([0], ends))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(buffer)]
    return Cut(pa.Array.from_buffers(pa.large_binary(), len(ends), buffers), offsets[:-1], int(offsets[-1]))


def frame(blocks: Iterator[bytes], cutter: Cutter, path: str, position: int, size: int) -> Iterator[pa.Table]:
    """Tables of RECORDS, about `size` bytes each. `position` is that of the first block in its file."""
    buffer = b""
    final = discarding = False
    cut_off = None
    while not final:
        parts, wanted = [buffer], max(size, len(buffer) // 2)
        try:
            while wanted > 0:
                parts.append(next(blocks))
                wanted -= len(parts[-1])
        except StopIteration:
            final = True
        except CutOffError as error:
            final, cut_off = True, error
        buffer = b"".join(filter(None, parts))
        del parts

        if discarding:
            resume = cutter.next_record(buffer)
            discarding = resume is None
            dropped = max(0, len(buffer) - _KEPT_OF_TOO_LONG) if resume is None else resume
            buffer, position = buffer[dropped:], position + dropped
            if discarding:
                continue

        unfinished = final and not buffer.endswith((b"\n", b"\r"))
        cut = cutter.cut(buffer + b"\n" if final and not buffer.endswith(b"\n") else buffer, final)
        if cut_off and unfinished and len(cut.starts):
            cut.problems[int(cut.starts[-1])] = "the file is cut off in this record"
        yield from _slices(records_table(cut.data, cut.starts, cut.problems, path, position), size)
        buffer, position = buffer[cut.used :], position + cut.used

        if len(buffer) > MAX_RECORD_BYTES + _KEPT_OF_TOO_LONG:
            start = pa.array([buffer[:_KEPT_OF_TOO_LONG]], pa.large_binary())
            yield records_table(start, np.zeros(1, np.int64), {0: TOO_LONG}, path, position)
            buffer, position, discarding = buffer[MAX_RECORD_BYTES:], position + MAX_RECORD_BYTES, True
    if cut_off:
        raise cut_off


def records_table(
    data: pa.Array, starts: Indices, problems: dict[int, str], path: str, base: int
) -> pa.Table:
    too_long = np.diff(offsets_of(data)) > MAX_RECORD_BYTES + len(b"\r\n")
    if too_long.any():
        problems = problems | dict.fromkeys(starts[too_long].tolist(), TOO_LONG)
        kept = [
            item[:_KEPT_OF_TOO_LONG] if cut else item
            for item, cut in zip(data.to_pylist(), too_long, strict=True)
        ]
        data = pa.array(kept, data.type)
    problem = (
        pa.array([problems.get(start) for start in starts.tolist()], pa.string())
        if problems
        else pa.nulls(len(data), pa.string())
    )
    columns = [data, problem, pa.repeat(pa.scalar(path, pa.string()), len(data)), pa.array(starts + base)]
    return pa.Table.from_arrays(columns, schema=RECORDS)


def offsets_of(data: pa.Array) -> Indices:
    return np.frombuffer(data.buffers()[1], np.int64)[data.offset : data.offset + len(data) + 1]


def joined(data: pa.Array) -> pa.Buffer:
    """The records' bytes, end to end."""
    offsets = offsets_of(data)
    return data.buffers()[2][offsets[0] : offsets[-1]]


def take(data: pa.Array | pa.Table, rows: Indices | Sequence[int]) -> pa.Array | pa.Table:
    """For rows that rise strictly, so that taking all of them needs no copy."""
    return data if len(rows) == len(data) else data.take(np.asarray(rows, np.int64))


def _slices(records: pa.Table, size: int) -> Iterator[pa.Table]:
    # Looking ahead for a closing quote can leave many times `size` in one buffer.
    positions = records["source_position"].to_numpy()
    start = 0
    while start < len(records):
        end = len(records)
        if positions[-1] - positions[start] > 2 * size:
            end = int(np.searchsorted(positions, positions[start] + size))
        yield records.slice(start, end - start)
        start = end
