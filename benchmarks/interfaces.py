"""Each interface, at each size and kind of text."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import apache_beam as beam
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from benchmarks.baselines.runs import hugging_face_speed
from benchmarks.harness import Bench, Row, at_least, at_most, cpu_seconds, fastest, run_python
from benchmarks.inputs import STYLES, small_files, texts, tweet_file
from benchmarks.product import label_batch, labeler_and_fasttext_rates
from pipelines import Labeler
from pipelines.transforms import LabelTweets

_TWEET = "Bridge is under water, stay off Mill Road"


def run(bench: Bench) -> Iterator[Row]:
    yield from _labeler(bench)
    yield from _new_process()
    yield from _label_batch(bench)
    for size in (1, 1000, bench.size(1_000_000)):
        yield Row(f"`LabelTweets`, {_tweets(size)}", _speed(_label_dicts(bench, size), size))


def _labeler(bench: Bench) -> Iterator[Row]:
    for style in STYLES:
        size = bench.size(10_000 if style == "long" else 100_000 if style == "usual" else 30_000)
        ours, theirs = labeler_and_fasttext_rates(bench, size, style)
        measure = f"`Labeler` against three fastText models, {style} texts"
        yield at_least(measure, ours / theirs, 2, detail=f"{ours:,.0f} and {theirs:,.0f} tweets a CPU second")
    labeler = Labeler.load()
    for size in (1000, bench.size(1_000_000)):
        [seconds] = cpu_seconds(partial(labeler.label, texts(bench, size)))
        yield Row(f"`Labeler`, {_tweets(size)}", f"{size / seconds:,.0f} tweets a CPU second")

    times = []
    for text in texts(bench, 300):
        start = time.perf_counter()
        labeler.label([text])
        times.append(time.perf_counter() - start)
    one, roberta = median(times), hugging_face_speed(bench).one_tweet_seconds
    detail = f"{one * 1e3:.2f} ms and {roberta * 1e3:.0f} ms"
    yield at_least("`Labeler` on one tweet, warm, against Hugging Face", roberta / one, 100, detail=detail)


def _new_process() -> Iterator[Row]:
    imports = _least_wall(
        "-c", "import os; os.environ['ORT_DISABLE_TELEMETRY'] = '1'; import pyarrow, onnxruntime"
    )
    for name, command in (
        ("`label_text`", ("-m", "pipelines.label_text", _TWEET)),
        (
            "A first `Labeler` call",
            ("-c", f"from pipelines import Labeler; Labeler.load().label([{_TWEET!r}])"),
        ),
    ):
        wall = _least_wall(*command)
        measure = f"{name} in a new process, over importing pyarrow and onnxruntime"
        yield at_most(measure, wall - imports, 0.4, " s", f"{wall:.2f} s in all")


def _label_batch(bench: Bench) -> Iterator[Row]:
    def wall_of(path: Path, records: int) -> float:
        return fastest(partial(label_batch, bench, path, records=records))[0].wall

    imports = _least_wall("-c", "import apache_beam")
    for size in (1, 1000):
        wall = wall_of(tweet_file(bench, size, "jsonl"), size)
        measure = f"`label_batch` on {_tweets(size)}, over importing Beam"
        yield at_most(measure, wall - imports, 1.5, " s", f"{wall:.2f} s in all")
    size = bench.size(100_000)
    for style in STYLES:
        wall = wall_of(tweet_file(bench, size, "jsonl", style), size)
        yield Row(f"`label_batch`, {size:,} {style} texts", _speed(wall, size))
    files = bench.size(5000)
    wall = wall_of(small_files(bench, files, 20), files * 20)
    yield Row(f"`label_batch`, {files:,} files of 20 usual texts", _speed(wall, files * 20))


def _label_dicts(bench: Bench, size: int) -> float:
    """In a pipeline of the user's, which has one thread on this runner. Beam is already imported."""
    start = time.perf_counter()
    with beam.Pipeline(FnApiRunner()) as pipeline:
        # The texts are read inside the pipeline, since Beam would pickle and compress a list of them.
        read = beam.FlatMap(lambda count: ({"text": text} for text in texts(bench, count)))
        _ = pipeline | beam.Create([size]) | read | LabelTweets()
    return time.perf_counter() - start


def _least_wall(*arguments: str) -> float:
    return fastest(partial(run_python, *arguments))[0].wall


def _tweets(size: int) -> str:
    return "one tweet" if size == 1 else f"{size:,} tweets"


def _speed(wall: float, size: int) -> str:
    return f"{wall:.2f} s, {size / wall:,.0f} tweets/s"
