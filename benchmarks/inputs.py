"""Input files, made from the pool's distinct tweets and kept in the work folder."""

import bz2
import gzip
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from backports import zstd

from benchmarks import api_objects
from benchmarks.harness import Bench

STYLES = ("usual", "short", "long", "emoji")
_CHUNK = 100_000
_FIRST_ID, _FIRST_SECOND = 1_702_201_346_356_154_373, 1_694_671_401
_EMOJI = ("😂", "🔥", "🙏🏽", "❤️", "👩‍🚒", "🇯🇵", "😭", "🌊", "✨", "👍🏻", "⚠️")


def texts(bench: Bench, size: int, style: str = "usual") -> list[str]:
    return list(islice(_texts(bench, style), size))


def _texts(bench: Bench, style: str) -> Iterator[str]:
    """Short texts have at most five words, long ones join eight tweets, and emoji follow every word."""
    pool = _pool(bench)
    if style == "short":
        return (" ".join(text.split()[-5:]) for text in pool)
    if style == "long":
        return map(" ".join, zip(*[pool] * 8, strict=False))
    if style == "emoji":
        emoji = cycle(_EMOJI)
        return (" ".join(word + next(emoji) for word in text.split()) for text in pool)
    return pool


def _pool(bench: Bench) -> Iterator[str]:
    """Never ends. Past the pool's 1.4 million tweets, a word in front keeps them distinct."""
    for lap in count():
        for path in sorted((bench.data_dir / "pool").glob("*.parquet")):
            for batch in pq.ParquetFile(path).iter_batches(10_000, columns=["text"]):
                chunk = batch["text"].to_pylist()
                yield from (f"{'o' * lap}k {text}" for text in chunk) if lap else chunk


def tables(bench: Bench, size: int, style: str = "usual") -> Iterator[pa.Table]:
    source = _texts(bench, style)
    for start in range(0, size, _CHUNK):
        numbers = np.arange(start, min(size, start + _CHUNK))
        times = pa.array(_FIRST_SECOND + numbers // 10, pa.timestamp("s")).cast(pa.string())
        yield pa.table(
            {
                "id": pa.array(_FIRST_ID + numbers * (100 << 22)).cast(pa.string()),
                "created_at": pc.binary_join_element_wise(pc.replace_substring(times, " ", "T"), "Z", ""),
                "author": pc.binary_join_element_wise(
                    "user", pa.array(numbers % 49_999).cast(pa.string()), "_"
                ),
                "text": pa.array(list(islice(source, len(numbers)))),
            }
        )


def tweet_file(bench: Bench, size: int, kind: str, style: str = "usual") -> Path:
    """`kind` is one of _WRITERS, or one of those with a suffix of _COMPRESSORS, as in jsonl.gz."""
    inner, _, suffix = kind.rpartition(".")
    name = f"{style}-{size}.{kind}"
    if suffix in _COMPRESSORS:
        return bench.cached(
            name, partial(_compress, tweet_file(bench, size, inner, style), _COMPRESSORS[suffix])
        )
    return bench.cached(name, lambda path: _WRITERS[kind](path, tables(bench, size, style)))


def small_files(bench: Bench, files: int, tweets_each: int) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        table = pa.concat_tables(tables(bench, files * tweets_each))
        for number in range(files):
            _write_lines(
                folder / f"{number:05}.jsonl", iter([table.slice(number * tweets_each, tweets_each)])
            )

    return bench.cached(f"{files}-files-of-{tweets_each}", write)


def _rows(chunks: Iterator[pa.Table]) -> Iterator[dict[str, Any]]:
    return (row for table in chunks for row in table.to_pylist())


def _write_lines(
    path: Path,
    chunks: Iterator[pa.Table],
    shape: Callable[[Iterator[Any]], Iterator[Any]] = iter,
    broken: bool = False,
) -> None:
    with path.open("wb") as file:
        for number, record in enumerate(shape(_rows(chunks))):
            line = orjson.dumps(record)
            file.write((_damage(line, number // 100) if broken and number % 100 == 50 else line) + b"\n")


def _damage(line: bytes, number: int) -> bytes:
    """Cut short, as by a dropped connection; every tenth loses a quote in mid-line instead."""
    return line[: len(line) // 2] if number % 10 else line.replace(b'"text":"', b'"text":')


def _write_array(path: Path, chunks: Iterator[pa.Table]) -> None:
    with path.open("wb") as file:
        for number, table in enumerate(chunks):
            file.write((b"," if number else b"[") + orjson.dumps(table.to_pylist())[1:-1])
        file.write(b"]")


def _write_with(writer_class: Any, path: Path, chunks: Iterator[pa.Table]) -> None:
    first = next(chunks)
    with writer_class(path, first.schema) as writer:
        writer.write_table(first)
        for table in chunks:
            writer.write_table(table)


def _compress(source: Path, opener: Callable[[Path, str], Any], path: Path) -> None:
    with source.open("rb") as plain, opener(path, "wb") as packed:
        shutil.copyfileobj(plain, packed, 1 << 20)


_WRITERS: dict[str, Callable[[Path, Iterator[pa.Table]], None]] = {
    "jsonl": _write_lines,
    "broken.jsonl": partial(_write_lines, broken=True),
    "v1.jsonl": partial(_write_lines, shape=api_objects.v1_tweets),
    "v2.jsonl": partial(_write_lines, shape=api_objects.v2_pages),
    "json": _write_array,
    "csv": partial(_write_with, pyarrow.csv.CSVWriter),
    "parquet": partial(_write_with, pq.ParquetWriter),
}
_COMPRESSORS: dict[str, Callable[[Path, str], Any]] = {
    "gz": partial(gzip.open, compresslevel=3),
    "bz2": bz2.open,
    "zst": zstd.open,
}
