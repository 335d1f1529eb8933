"""Sets the student's probabilities and thresholds, from validation tweets alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from modeling.datasets.crisislex import CATEGORY
from modeling.experiment import favour_rare_classes
from modeling.loop import predict
from modeling.model import Model
from modeling.shipped import material
from modeling.shipped.corpus import Corpus
from modeling.shipped.material import DISASTER, EMOJI, EMOTION, ENGLISH, FEELING
from pipelines.inference.tasks import Task, logit_slices
from pipelines.text.buffers import Array

_DISASTER_THRESHOLD = 0.46
_BALANCE = {CATEGORY: 0.6, EMOTION: 0.2, EMOJI: 0.35}
# The shares of the validation tweets that the two hidden tasks turn down.
_NEUTRAL_UNCLEAR, _ENGLISH_DECLINED = 0.8, 0.0035


def calibrate(model: Model, corpus: Corpus) -> None:
    """Leaves the model with the shipped tasks alone."""
    train, held = material.labelled(corpus, "train"), material.labelled(corpus, "validation")
    _scale_disaster(model, pd.concat([held["kaggle"], held["disaster_2020"]]))
    for task, frame in ((CATEGORY, "crisis"), (EMOTION, "emotion"), (EMOJI, "emoji")):
        _scale_classes(model, task, material.with_label(held[frame], task))
        favour_rare_classes(model, task, material.with_label(train[frame], task).label, _BALANCE[task])
    english = pd.concat([held["emotion"], held["emoji"], held["kaggle"], held["disaster_2020"]])
    model.set_tasks(
        [
            replace(DISASTER, threshold=_DISASTER_THRESHOLD),
            replace(CATEGORY, only_if=DISASTER.name),
            replace(EMOTION, only_if=FEELING.name, otherwise="unclear"),
            EMOJI,
            _turning_down(model, FEELING, held["sentiment"].query("feeling == 0"), _NEUTRAL_UNCLEAR),
            _turning_down(model, ENGLISH, english, _ENGLISH_DECLINED),
        ]
    )


def _scale_disaster(model: Model, tweets: pd.DataFrame) -> None:
    """Platt's scaling."""
    fitted = LogisticRegression().fit(_logits(model, DISASTER, tweets), tweets.disaster)
    model.rescale(DISASTER.name, float(fitted.coef_[0, 0]), fitted.intercept_)


def _scale_classes(model: Model, task: Task, tweets: pd.DataFrame) -> None:
    """Temperature scaling."""
    logits, truth = _logits(model, task, tweets), (np.arange(len(tweets)), tweets.label.to_numpy())
    best = minimize_scalar(lambda scale: -log_softmax(scale * logits, 1)[truth].mean(), bounds=(0.2, 3))
    model.rescale(task.name, best.x, np.zeros(task.width))


def _turning_down(model: Model, task: Task, tweets: pd.DataFrame, share: float) -> Task:
    return replace(
        task, threshold=round(float(np.quantile(model.probabilities(tweets)[task.name], share)), 3)
    )


def _logits(model: Model, task: Task, tweets: pd.DataFrame) -> Array:
    return predict(model.net.eval(), model.encode(tweets))[:, logit_slices(model.tasks)[task.name]]
