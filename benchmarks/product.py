"""Runs of the product that several suites use."""

import json
from functools import cache, partial
from pathlib import Path

from benchmarks.baselines.runs import fasttext_work
from benchmarks.harness import Bench, Usage, cpu_seconds, run_python
from benchmarks.inputs import texts
from pipelines import Labeler
from pipelines.errors import TweetsiftError


def label_batch(bench: Bench, path: Path, cores: int = 2, records: int | None = None) -> Usage:
    """With no flags but the input and output. If `records` is given, the run must account for that many."""
    with bench.scratch() as folder:
        output = Path(folder) / "labeled"
        usage = run_python("-m", "pipelines.label_batch", "--input", path, "--output", output, cores=cores)
        counts = json.loads((output / "_manifest.json").read_text())["counts"]
    if records not in (None, counted := counts["tweets"] + counts["rejected"]):
        raise TweetsiftError(f"label_batch accounted for {counted:,} of the {records:,} records in {path}.")
    return usage


@cache
def labeler_and_fasttext_rates(bench: Bench, size: int, style: str) -> list[float]:
    """Tweets a CPU second. Neither keeps anything from one call to the next."""
    tweets = texts(bench, size, style)
    works = partial(Labeler.load().label, tweets), fasttext_work(bench, tweets)
    return [size / seconds for seconds in cpu_seconds(*works)]
