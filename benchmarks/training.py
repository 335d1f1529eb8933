"""Teaching the shipped model a new task, and exporting it, start-up included."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.harness import Bench, Row, run_python


def run(bench: Bench) -> Iterator[Row]:
    size = max(100, bench.size(1000))
    folder = bench.data_dir / "tweeteval" / "irony"
    texts, labels = (
        (folder / f"train_{name}.txt").read_text().split("\n")[:-1] for name in ("text", "labels")
    )
    rows = list(islice(zip(texts, labels, strict=True), size))
    with bench.scratch() as scratch:
        examples, trained, bundle = (Path(scratch) / name for name in ("irony.csv", "run", "bundle"))
        with examples.open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
        flags = ("--task", "irony", "--input", examples, "--label_column", "label", "--output", trained)
        usage = run_python("-m", "modeling.train", *flags)
        yield Row(f"`modeling.train`, {len(rows):,} labelled tweets", str(usage))
        yield Row("`export` of that run", str(run_python("-m", "export", trained, "--output", bundle)))
