"""Each format against flat JSONL: label_batch's time, and the CPU time of reading alone."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import orjson

from benchmarks.harness import Bench, Row, at_least, at_most, cpu_seconds, fastest
from benchmarks.inputs import tweet_file
from benchmarks.product import label_batch
from pipelines.errors import TweetsiftError
from pipelines.formats import read_batches

_FLAT = (
    ("CSV", "csv", 1.5),
    ("JSON array", "json", 1.5),
    ("Parquet", "parquet", 1.5),
    ("JSONL, gzip", "jsonl.gz", 1.5),
    ("JSONL, zstd", "jsonl.zst", 1.5),
    ("JSONL, bzip2", "jsonl.bz2", 1.5),
    ("JSONL, 1% broken lines", "broken.jsonl", 2),
)


def run(bench: Bench) -> Iterator[Row]:
    size, sample = bench.size(1_000_000), bench.size(100_000)

    kinds = ["jsonl", *(kind for _, kind, _ in _FLAT)]
    runs = fastest(
        *(partial(label_batch, bench, tweet_file(bench, size, kind), records=size) for kind in kinds)
    )
    readings = cpu_seconds(*(partial(_read, tweet_file(bench, sample, kind), sample) for kind in kinds))
    details = [
        f"{usage.wall:.1f} s; reading takes {seconds / sample * 1e6:.1f} µs a tweet"
        for usage, seconds in zip(runs, readings, strict=True)
    ]
    yield Row(f"JSONL, {size:,} tweets", details[0])
    for (name, _, target), usage, detail in zip(_FLAT, runs[1:], details[1:], strict=True):
        yield at_most(name, usage.wall / runs[0].wall, target, detail=detail)

    for name, kind in (("API v1.1 objects", "v1.jsonl"), ("API v2 pages", "v2.jsonl")):
        path = tweet_file(bench, sample, kind)
        ours, bare = cpu_seconds(partial(_read, path, sample), partial(_load_lines, path))
        detail = f"{ours / sample * 1e6:.1f} µs a tweet against {bare / sample * 1e6:.1f}"
        yield at_least(
            f"{name}: reading speed against a bare `orjson.loads` loop", bare / ours, 0.8, detail=detail
        )


def _read(path: Path, records: int) -> None:
    if (counted := sum(batch.counts.records for batch in read_batches([path]))) != records:
        raise TweetsiftError(f"{counted:,} of the {records:,} records in {path} were read.")


def _load_lines(path: Path) -> None:
    with path.open("rb") as file:
        for line in file:
            orjson.loads(line)
