"""Runs of the baselines that several suites compare with."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pyarrow.dataset

from benchmarks.baselines import fast_text, hugging_face
from benchmarks.harness import Bench, Usage, run_python
from benchmarks.inputs import texts, tweet_file
from pipelines.errors import TweetsiftError


def _fasttext_models(bench: Bench) -> Path:
    return bench.cached("fasttext", partial(fast_text.train, bench.data_dir))


def fasttext_work(bench: Bench, tweets: list[str]) -> Callable[[], None]:
    """Cleans and labels the tweets, with the models already loaded."""
    models = fast_text.load(_fasttext_models(bench))

    def label_all() -> None:
        for start in range(0, len(tweets), 1000):
            fast_text.predict(models, tweets[start : start + 1000])

    return label_all


def stock_beam(bench: Bench, size: int) -> Usage:
    path, models = tweet_file(bench, size, "jsonl"), _fasttext_models(bench)
    with bench.scratch() as output:
        usage = run_python("-m", "benchmarks.baselines.stock_beam", path, models, output)
        if (rows := pyarrow.dataset.dataset(output).count_rows()) != size:
            raise TweetsiftError(f"the stock Beam pipeline wrote {rows:,} rows for {size:,} tweets.")
    return usage


@cache
def hugging_face_speed(bench: Bench) -> hugging_face.Speed:
    return hugging_face.measure(texts(bench, max(8, min(200, bench.size(200)))))
