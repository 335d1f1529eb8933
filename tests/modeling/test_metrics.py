import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from modeling.metrics import DECLINED, Answers, calibration_error
from pipelines.inference.tasks import Task


def test_scores_match_scikit_learn_with_declined_tweets_as_errors():
    random = np.random.default_rng(0)
    labels, predicted = random.integers(0, 3, 500), random.integers(DECLINED, 3, 500)
    scores = Answers(Task(name="t", labels=("a", "b", "c")), labels, predicted).scores()
    assert scores["accuracy"] == pytest.approx(100 * accuracy_score(labels, predicted))
    assert scores["macro_f1"] == pytest.approx(
        100 * f1_score(labels, predicted, labels=[0, 1, 2], average="macro")
    )


def test_the_interval_of_an_accuracy_is_the_binomial_one():
    answers = Answers(Task(name="t"), np.ones(2500, int), (np.arange(2500) < 2000).astype(int))
    assert answers.intervals()["accuracy"] == pytest.approx((78.4, 81.6), abs=0.25)


def test_calibration_error_weighs_each_bins_gap():
    probability, truth = np.array([0.25] * 4 + [1.0] * 4), np.array([1, 0, 0, 0, 1, 1, 0, 0])
    assert calibration_error(probability, truth) == pytest.approx(0.25)
