"""label_batch against the baselines, start-up included."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.baselines.runs import hugging_face_speed, stock_beam
from benchmarks.harness import Bench, Row, Usage, at_least, at_most, fastest
from benchmarks.inputs import tweet_file
from benchmarks.product import label_batch


def run(bench: Bench) -> Iterator[Row]:
    size = bench.size(1_000_000)

    def on(kind: str, cores: int) -> Callable[[], Usage]:
        return partial(label_batch, bench, tweet_file(bench, size, kind), cores, size)

    ours, stock = fastest(on("jsonl", 2), partial(stock_beam, bench, size))
    yield Row(f"`label_batch`, {size:,} tweets", _speed(ours, size))
    yield at_least("Cores kept busy, of two", ours.cpu / ours.wall, 1.7, "")
    yield at_most("Peak memory", ours.peak_mb, 1000, " MB")

    yield Row("Stock Beam with fastText, the same file", _speed(stock, size))
    yield at_least("Against stock Beam with fastText", stock.wall / ours.wall, 3)
    roberta = hugging_face_speed(bench)
    yield Row(
        "Hugging Face pipelines", f"{roberta.per_second:.1f} tweets/s in batches of {roberta.batch_size}"
    )
    yield at_least("Against the Hugging Face pipelines", size / ours.wall / roberta.per_second, 1000)

    for name, kind, target in (
        ("JSONL", "jsonl", 1.7),
        ("CSV", "csv", 1.7),
        ("one gzip file", "jsonl.gz", 1.5),
    ):
        one, two = (usage.wall for usage in fastest(on(kind, 1), on(kind, 2)))
        yield at_least(
            f"Two cores against one: {name}", one / two, target, detail=f"{one:.1f} s, {two:.1f} s"
        )


def _speed(usage: Usage, size: int) -> str:
    return f"{size / usage.wall:,.0f} tweets/s: {usage}"
