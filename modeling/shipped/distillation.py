"""Teaches the pretrained student what the teachers know."""

from pathlib import Path

import pandas as pd
import torch

from modeling.lessons import Curriculum, Lesson
from modeling.loop import Stage, train
from modeling.model import Model
from modeling.optimizing import parameter_groups
from modeling.shipped import material, pretraining
from modeling.shipped.answers import Replies
from modeling.shipped.corpus import Corpus
from modeling.shipped.embeddings import principal_components
from modeling.validation import Validation
from pipelines.inference.tasks import Task, logit_slices

_FEATURES = Task(name="features", labels=tuple(map(str, range(128))))
_EPOCHS = 12
_PER_EPOCH = {
    "emoji": 35_000,
    "pool_emoji": 50_000,
    "emoji_2018": 15_000,
    "language": 20_000,
    "everyday": 10_000,
    "crisis": 4000,
    "kaggle": 2000,
    "disaster_2020": 1500,
    "emotion": 1500,
    "sentiment": 3000,
    "news": 3000,
    "polarity": 3000,
}


def distil(
    student: Model, corpus: Corpus, languages: pd.DataFrame, replies: Replies, wary: bool, folder: Path
) -> Model:
    """A wary student also learns that the tweets of its emoji lessons tell of no disaster."""
    student.set_tasks([*student.tasks, _FEATURES])
    _, frames = pretraining.labelled_material(corpus, languages)
    for name in ("emoji", "emoji_2018", "pool_emoji") if wary else ():
        frames[name] = frames[name].assign(disaster=material.no_unless_alarming(frames[name]))
    lessons = [material.lesson(student, rows, _PER_EPOCH.get(name)) for name, rows in frames.items()]
    stage = Stage(
        name="distillation",
        net=student.net,
        groups=parameter_groups(student.net, 2e-3, embedding_boost=2),
        curriculum=Curriculum([*lessons, _imitation(student, replies)], student.tasks),
        validate=Validation(student, material.validation_sets(corpus, student.tasks), "macro_f1"),
        epochs=_EPOCHS,
        batch_size=512,
    )
    train(student.net, [stage], folder, seed=0)
    return student


@torch.no_grad()
def average(first: Model, second: Model) -> Model:
    """Students with the same start stay close enough for their mean weights to overfit less than either."""
    for ours, theirs in zip(first.net.parameters(), second.net.parameters(), strict=True):
        ours.lerp_(theirs, 0.5)
    return first


def _imitation(student: Model, replies: Replies) -> Lesson:
    features = principal_components(torch.from_numpy(replies.features).float(), _FEATURES.width)
    return Lesson(
        tokens=student.encode(replies.tweets),
        logits={name: replies.logits[:, at] for name, at in logit_slices(material.TAUGHT).items()},
        vectors={_FEATURES.name: (features / features.std()).numpy()},
    )
