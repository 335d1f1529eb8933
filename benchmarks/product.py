"""Runs of the product that several suites compare with. Each is made once."""

import json
from functools import cache
from pathlib import Path

from benchmarks.harness import Bench, Usage, cpu_seconds, run_python
from benchmarks.inputs import texts
from pipelines import Labeler
from pipelines.errors import TweetsiftError


def label_batch(bench: Bench, path: Path, cores: int = 2, records: int | None = None) -> Usage:
    """With no flags but the input and output. If `records` is given, the run must account for that many."""
    usage, counted = _label_batch(bench, path, cores)
    if records not in (None, counted):
        raise TweetsiftError(f"label_batch accounted for {counted:,} of the {records:,} records in {path}.")
    return usage


@cache
def _label_batch(bench: Bench, path: Path, cores: int) -> tuple[Usage, int]:
    with bench.scratch() as folder:
        output = Path(folder) / "labeled"
        usage = run_python("-m", "pipelines.label_batch", "--input", path, "--output", output, cores=cores)
        counts = json.loads((output / "_manifest.json").read_text())["counts"]
    return usage, counts["tweets"] + counts["rejected"]


@cache
def labeler_rate(bench: Bench, size: int, style: str) -> float:
    """Tweets a CPU second, for one call of a Labeler that has not seen them."""
    labeler, tweets = Labeler.load(), texts(bench, size, style)
    labeler.label(["Warming up"])
    return size / cpu_seconds(lambda: labeler.label(tweets))
