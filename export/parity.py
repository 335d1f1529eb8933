"""Checks that a bundle answers as its net does."""

from dataclasses import dataclass

import numpy as np
import torch

from modeling.model import Model
from pipelines.errors import TweetsiftError
from pipelines.inference.scorer import Scorer
from pipelines.inference.tasks import probabilities
from pipelines.text.buffers import Array
from pipelines.text.ragged import Ragged, gather

_BATCH_SIZES = (1, 2, 7, 33)
_REAL_TWEETS = 96
_ACROSS_BATCHES = 1e-3


@dataclass(frozen=True)
class Gap:
    """Between two sets of probabilities, taking each tweet's worst class."""

    mean: float
    worst: float


FLOAT32 = Gap(mean=1e-4, worst=1e-3)
INT8 = Gap(mean=0.03, worst=0.2)


def check_parity(model: Model, scorer: Scorer, sample: Ragged, allowed: Gap) -> Gap:
    """Real tweets and rows of extreme lengths, in one padded batch and in batches of each size."""
    tokens = _cases(sample, model.preprocessor.settings.max_tokens)
    with torch.no_grad():
        logits = model.net(*map(torch.from_numpy, tokens.padded())).numpy()
    expected = _side_by_side(probabilities(logits, model.tasks))
    together = _side_by_side(scorer.probabilities(tokens))
    errors = np.abs(together - expected).max(1)
    gap = Gap(float(errors.mean()), float(errors.max()))
    if not (gap.mean <= allowed.mean and gap.worst <= allowed.worst):
        raise TweetsiftError(
            f"the ONNX graph differs from PyTorch by {gap.mean:.2g} on average and {gap.worst:.2g} at worst, "
            f"where {allowed.mean} and {allowed.worst} are allowed. No bundle was written."
        )
    for size in _BATCH_SIZES:
        batches = np.split(np.arange(len(tokens)), range(size, len(tokens), size))
        apart = np.concatenate([_side_by_side(scorer.probabilities(tokens.take(rows))) for rows in batches])
        if not np.abs(apart - together).max() <= _ACROSS_BATCHES:
            raise TweetsiftError(
                f"the ONNX graph's answers change in batches of {size}. No bundle was written."
            )
    return gap


def _cases(sample: Ragged, longest: int) -> Ragged:
    real = sample.take(sample.lengths.nonzero()[0][:_REAL_TWEETS])
    lengths = np.array([1, 2, 3, longest // 2, longest]).clip(1, longest).repeat(3)
    return Ragged.stack(
        [real, gather(np.resize(real.values, lengths.sum()), lengths.cumsum() - lengths, lengths)]
    )


def _side_by_side(by_task: dict[str, Array]) -> Array:
    return np.column_stack(list(by_task.values()))
