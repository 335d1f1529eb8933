"""The reference nets through `Labeler`, against the same nets in eager PyTorch.

Speed does not depend on what a net has learned, so each trains for one epoch on a few tweets.
PyTorch gets the same preprocessing and batches of one length, in whichever of fp32 and bf16 is faster.
"""

import csv
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import torch

from benchmarks.harness import Bench, Row, at_least, cpu_seconds, run_python
from benchmarks.inputs import texts
from modeling.hardware import mixed_precision
from modeling.model import Model
from pipelines import Labeler

_TRAINING_TWEETS = 400
_NETS = (("The encoder ensemble", "ensemble", 10_000), ("DeepMoji", "deepmoji", 1000))


def run(bench: Bench) -> Iterator[Row]:
    torch.set_num_threads(1)
    for name, net, full_size in _NETS:
        with bench.scratch() as scratch:
            trained, bundle = Path(scratch, "run"), Path(scratch, "bundle")
            flags = ("--input", _examples(bench, scratch), "--label_column", "label", "--output", trained)
            flags += ("--task", "topic", "--net", net, "--epochs", 1, "--data_dir", bench.data_dir)
            training = run_python("-m", "modeling.train", *flags)
            yield Row(f"{name}: one epoch of {_TRAINING_TWEETS} tweets", str(training))
            yield Row(f"{name}: `export`", str(run_python("-m", "export", trained, "--output", bundle)))
            model, labeler = Model.load(trained), Labeler.load(bundle)
        size = bench.size(full_size)
        tweets = texts(bench, size)
        [one] = cpu_seconds(partial(labeler.label, tweets[:1]))
        yield Row(f"{name}: `Labeler` on one tweet, warm", f"{one * 1e3:.1f} ms")
        eager = partial(_eager, model, pd.DataFrame({"text": tweets}))
        ours, fp32, bf16 = cpu_seconds(partial(labeler.label, tweets), eager, mixed_precision()(eager))
        theirs = min(fp32, bf16)
        detail = f"{size / ours:,.0f} and {size / theirs:,.0f} tweets a CPU second"
        yield at_least(f"{name}: `Labeler` against eager PyTorch", theirs / ours, 2, detail=detail)


def _examples(bench: Bench, folder: str) -> Path:
    path = Path(folder, "examples.csv")
    with path.open("w", newline="") as file:
        rows = ((text, int("the" in text)) for text in texts(bench, _TRAINING_TWEETS))
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


@torch.inference_mode()
def _eager(model: Model, tweets: pd.DataFrame) -> None:
    for _, matrix in model.encode(tweets).by_length(1024):
        model.net(torch.from_numpy(matrix), torch.ones(matrix.shape, dtype=torch.bool))
