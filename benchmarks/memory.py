"""Peak memory of label_batch at ten times the tweets.

It takes long, but needs no quiet machine.
"""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row, at_most
from benchmarks.inputs import tweet_file
from benchmarks.product import label_batch

ON_REQUEST = True


def run(bench: Bench) -> Iterator[Row]:
    sizes = bench.size(1_000_000), bench.size(10_000_000)
    for name, kind in (("JSONL", "jsonl"), ("CSV", "csv"), ("gzip", "jsonl.gz"), ("JSON array", "json")):
        small, large = (
            label_batch(bench, tweet_file(bench, size, kind), records=size).peak_mb for size in sizes
        )
        measure = f"{name}, {sizes[1]:,} tweets against {sizes[0]:,}"
        yield at_most(measure, large / small, 1.25, detail=f"{large:,.0f} MB, {small:,.0f} MB")
