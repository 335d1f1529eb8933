"""The four transfer methods, from a DeepMoji pretrained on the pool, scored through their bundles.

Runs stay in the work folder, so the suite goes on after an interruption.
"""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from statistics import mean

from benchmarks.harness import Bench, Row, at_least
from export.bundling import export_run
from modeling import train
from modeling.datasets.files import DataFolder
from modeling.options import TRANSFERS
from modeling.runs import Run
from modeling.scorecard import PublicTests, Scorecard

ON_REQUEST = True
_PAPERS_SETS = {"ss_twitter": "accuracy", "ss_youtube": "accuracy", "scv2_gen": "f1", "psychexp": "macro_f1"}
_PRETRAINING = "--task emoji --size small --epochs 2 --batch_size 256 --learning_rate 0.003 --dropout 0.2"


def run(bench: Bench) -> Iterator[Row]:
    source = _train(bench, "pool", *_PRETRAINING.split(), "--input", bench.data_dir / "pool")
    emotion = {}
    for method in TRANSFERS:
        scores = [_score(bench, source, "emotion", method, seed)["macro_f1"] for seed in range(3)]
        emotion[method] = mean(scores)
        seeds = ", ".join(f"{score:.1f}" for score in scores)
        yield Row(f"emotion, `{method}`: macro_f1", f"{emotion[method]:.1f} ({seeds})")
    best = max(score for method, score in emotion.items() if method != "new")
    yield at_least("emotion, the best method", best, 70, "")
    yield at_least("emotion, its gain over `new`", best - emotion["new"], 5, "")
    for task, metric in _PAPERS_SETS.items():
        figures = (f"{method} {_score(bench, source, task, method, 0)[metric]:.1f}" for method in TRANSFERS)
        yield Row(f"{task}: {metric}", ", ".join(figures))


def _score(bench: Bench, source: Path, task: str, method: str, seed: int) -> dict[str, float]:
    flags = ("--task", task, "--init", source, "--transfer", method, "--seed", seed)
    folder = _train(bench, f"{task}-{method}-{seed}", *flags)
    bundle, _ = export_run(Run(folder), folder.with_suffix(".bundle"))
    measures = PublicTests(Scorecard(bundle, task), DataFolder(bench.data_dir)).run()
    return {name: measure["value"] for name, measure in measures.items()}


def _train(bench: Bench, name: str, *flags: object) -> Path:
    folder = bench.work_dir / "transfer" / name
    with redirect_stdout(sys.stderr):
        train.main([*map(str, flags), "--data_dir", str(bench.data_dir), "--output", str(folder)])
    return folder
