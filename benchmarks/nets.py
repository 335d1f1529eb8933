"""The reference nets through `Labeler`, against the same nets in eager PyTorch.

Each trains for one epoch on a few tweets. Its small vocabulary makes tweets longer, for both sides alike.
PyTorch gets the same preprocessing and batches of one length, in whichever of fp32 and bf16 is faster.
Where the bundle takes padded batches, PyTorch is timed on those too.
"""

import csv
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from benchmarks.harness import Bench, Row, at_least, cpu_seconds, run_python
from benchmarks.inputs import texts
from modeling.hardware import mixed_precision
from modeling.model import Model
from pipelines import Labeler
from pipelines.inference.bundle import load_bundle
from pipelines.text.ragged import Ragged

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
            takes_padding = load_bundle(bundle).takes_padding
        size = bench.size(full_size)
        tweets = texts(bench, size)
        [one] = cpu_seconds(partial(labeler.label, tweets[:1]))
        yield Row(f"{name}: `Labeler` on one tweet, warm", f"{one * 1e3:.1f} ms")
        eager = partial(_eager, model, pd.DataFrame({"text": tweets}))
        by_length = partial(eager, lambda tokens: tokens.by_length(1024))
        works = [partial(labeler.label, tweets), by_length, mixed_precision()(by_length)]
        if takes_padding:
            works.append(mixed_precision()(partial(eager, lambda tokens: tokens.by_like_length(2048))))
        ours, fp32, bf16, *padded = cpu_seconds(*works)
        rates = (
            f"{size / ours:,.0f} tweets a CPU second; {size / fp32:,.0f} in fp32, {size / bf16:,.0f} in bf16"
        )
        yield at_least(f"{name}: `Labeler` against eager PyTorch", min(fp32, bf16) / ours, 2, detail=rates)
        for seconds in padded:
            figure = f"{seconds / ours:.2f}x ({size / seconds:,.0f} tweets a CPU second)"
            yield Row(f"{name}: against PyTorch in bf16, given the same padded batches", figure)


def _examples(bench: Bench, folder: str) -> Path:
    path = Path(folder, "examples.csv")
    with path.open("w", newline="") as file:
        rows = ((text, int("the" in text)) for text in texts(bench, _TRAINING_TWEETS))
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


@torch.inference_mode()
def _eager(model: Model, tweets: pd.DataFrame, batches: Callable[[Ragged], Iterator[Any]]) -> None:
    for _, matrix in batches(model.encode(tweets)):
        model.net(torch.from_numpy(matrix), torch.from_numpy(matrix > 0))
