"""What a model answers, and where each answer is among its logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pipelines.text.buffers import Array


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    labels: tuple[str, ...] = ()
    """The classes. A yes/no task has none."""
    threshold: float = 0.5
    """The probability from which a yes/no task says yes."""
    hidden: bool = False
    """Serves other tasks, and has no columns of its own."""
    only_if: str | None = None
    """A yes/no task. Where it says no, this task's columns are null, or its label is `otherwise`."""
    otherwise: str | None = None
    declines: str | None = None
    """Where this yes/no task says no, all the bundle's labels are null, and `unlabeled` has this value."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(**{**fields, "labels": tuple(fields["labels"])})

    @property
    def width(self) -> int:
        return len(self.labels) or 1

    @property
    def classes(self) -> tuple[str, ...]:
        return self.labels or ("no", "yes")


def logit_slices(tasks: Sequence[Task]) -> dict[str, slice]:
    slices, start = {}, 0
    for task in tasks:
        slices[task.name] = slice(start, start + task.width)
        start += task.width
    return slices


def probabilities(logits: Array, tasks: Sequence[Task]) -> dict[str, Array]:
    """For each task, (tweets, classes), or (tweets,) with the probability of yes."""
    return {name: _normalise(logits[:, columns]) for name, columns in logit_slices(tasks).items()}


def decide(task: Task, probability: Array) -> Array:
    """The index in `task.classes`."""
    chosen: Array = probability.argmax(1) if task.labels else (probability >= task.threshold).astype(np.int64)
    return chosen


def _normalise(logits: Array) -> Array:
    if logits.shape[1] == 1:
        return np.exp(-np.logaddexp(0, -logits[:, 0]))
    weights: Array = np.exp(logits - logits.max(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)
    return weights
