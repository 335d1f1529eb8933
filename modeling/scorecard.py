"""What `modeling.evaluate` measures, through the Labeler that the pipelines run."""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.stats import binomtest

from modeling.datasets import crisislex, public
from modeling.datasets.choice import public_dataset
from modeling.datasets.dataset import Dataset, duplicate_keys
from modeling.datasets.files import DataFolder, MissingDataError
from modeling.datasets.pool import headlines, read_pool
from modeling.language import SURE_OTHER, english_confidence, is_english
from modeling.metrics import DECLINED, Answers, calibration_error
from pipelines.errors import UsageError
from pipelines.inference.bundle import Bundle
from pipelines.inference.labeler import Labeler
from pipelines.inference.tasks import Task
from pipelines.text.buffers import Array


class Measure(TypedDict):
    value: float
    interval: tuple[float, float] | None
    """At 95%."""
    tweets: int


Measures = dict[str, Measure]
_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)
_TWEETS_AT_ONCE = 16_384


def scored_tasks(bundle: Bundle) -> dict[str, Task]:
    """Those whose answers show in the output."""
    return {task.name: task for task in bundle.tasks if task.declines or not task.hidden}


class Scorecard:
    """Scores are in percent, but for the calibration error. A declined tweet counts as an error."""

    def __init__(self, bundle: Bundle, task: str) -> None:
        tasks = scored_tasks(bundle)
        if task not in tasks:
            raise UsageError(f"the bundle has no task {task}. It has: {', '.join(tasks)}.")
        self.task = tasks[task]
        # A task that depends on another is scored on every tweet, flagged or not.
        gate = None if self.task.otherwise else self.task.only_if
        self.labeler = Labeler([bundle], {gate: 0} if gate else {})

    def label(self, tweets: pd.DataFrame) -> pa.Table:
        parts = pa.Table.from_pandas(tweets.filter(["text", "location", "keyword"])).to_batches(
            _TWEETS_AT_ONCE
        )
        return pa.concat_tables(
            self.labeler.predict(self.labeler.preprocess(pa.table(part))) for part in parts
        )

    def answers(self, task: Task, tweets: pd.DataFrame) -> Answers:
        """`task` gives the meaning of `tweets.label`. Classes are matched by name."""
        if bool(task.labels) != bool(self.task.labels):
            raise UsageError(
                f"the bundle's {task.name} has other classes than the data: {', '.join(self.task.classes)}."
            )
        labelled = self.label(tweets)
        if task.labels:
            best = pc.struct_field(pc.list_element(labelled[f"{task.name}_top"], 0), "label")
            predicted = pc.index_in(best, pa.array(task.labels))
        else:
            predicted = labelled[task.name].cast(pa.int32())
        return Answers(task, tweets.label.to_numpy(), predicted.fill_null(DECLINED).to_numpy())

    def share(self, tweets: pd.DataFrame, column: str, value: object) -> Measure:
        hits = int(pc.sum(pc.equal(self.label(tweets)[column], value), min_count=0).as_py())
        return proportion(hits, len(tweets))


def measures(name: str, answers: Answers) -> Measures:
    intervals = answers.intervals()
    return {
        f"{name}{metric}": Measure(value=value, interval=intervals[metric], tweets=len(answers.labels))
        for metric, value in answers.scores().items()
    }


def proportion(hits: int, tweets: int) -> Measure:
    low, high = binomtest(hits, tweets).proportion_ci(method="wilson")
    return Measure(value=100 * hits / tweets, interval=(100 * low, 100 * high), tweets=tweets)


class PublicTests:
    """A task's own test set, and the further tests that the shipped model is held to."""

    def __init__(self, card: Scorecard, data: DataFolder) -> None:
        self.card, self.data = card, data

    def run(self, further: bool = True) -> Measures:
        name = self.card.task.name
        result: Measures = {}
        if name != "english":
            dataset = public_dataset(name, self.data)
            result = measures("", self.card.answers(dataset.task, _test(dataset)))
        tests: dict[str, list[Callable[[], Measures]]] = {
            "disaster": [self.kaggle, self.keyword_sets, self.crises, self.everyday, self.flagged_headlines],
            "emotion": [self.unclear_emotions, self.unclear_headlines] if self.card.task.otherwise else [],
            "english": [self.languages],
        }
        for test in tests.get(name, []) if further or not result else []:
            try:
                result |= test()
            except MissingDataError as error:
                print(f"Left out a test: {error}", file=sys.stderr)
        return result

    def kaggle(self) -> Measures:
        dataset = public.kaggle(self.data)
        check = _test(dataset)
        seen = np.isin(duplicate_keys(check), duplicate_keys(pd.concat([dataset.train, dataset.validation])))
        views = {"without_near_copies": check[~seen], "text_alone": check[["text", "label"]]}
        accuracies = {
            name: measures("", self.card.answers(dataset.task, rows)) for name, rows in views.items()
        }
        return {f"accuracy_{name}": scores["accuracy"] for name, scores in accuracies.items()}

    def keyword_sets(self) -> Measures:
        recent = _test(public.disaster_2020(self.data))
        result = {"disaster_2020_f1": measures("", self.card.answers(public.DISASTER, recent))["f1"]}
        both = pd.concat([_test(public.kaggle(self.data)), recent])
        truth: Array = both.label.to_numpy()
        probability = self.card.label(both)["disaster_prob"].fill_null(0).to_numpy()
        result["calibration_error"] = Measure(
            value=calibration_error(probability, truth), interval=None, tweets=len(both)
        )
        for threshold in _THRESHOLDS:
            flagged = probability >= threshold
            if flagged.any():
                result[f"precision_at_{threshold}"] = proportion(
                    int(truth[flagged].sum()), int(flagged.sum())
                )
            result[f"recall_at_{threshold}"] = proportion(int(truth[flagged].sum()), int(truth.sum()))
        return result

    def crises(self) -> Measures:
        informative = self._crisis.query("informative")
        return {
            "crisis_reports_flagged": self.card.share(
                informative[is_english(informative.text)], "disaster", True
            )
        }

    def everyday(self) -> Measures:
        return {
            "everyday_flagged": self.card.share(_test(public.tweeteval("emoji", self.data)), "disaster", True)
        }

    def flagged_headlines(self) -> Measures:
        return {"headlines_flagged": self.card.share(headlines(read_pool(self.data)), "disaster", True)}

    def unclear_emotions(self) -> Measures:
        tweets = _test(public.tweeteval("emotion", self.data))
        return {"unclear": self.card.share(tweets, "emotion", self.card.task.otherwise)}

    def unclear_headlines(self) -> Measures:
        tweets = headlines(read_pool(self.data))
        return {"headlines_unclear": self.card.share(tweets, "emotion", self.card.task.otherwise)}

    def languages(self) -> Measures:
        english = pd.concat([_test(public.tweeteval(name, self.data)) for name in ("emotion", "emoji")])
        other = self._crisis[english_confidence(self._crisis.text) <= SURE_OTHER]
        return {
            "english_declined": self.card.share(english, "unlabeled", self.card.task.declines),
            "other_languages_labelled": proportion(
                self.card.label(other)["unlabeled"].null_count, len(other)
            ),
        }

    @cached_property
    def _crisis(self) -> pd.DataFrame:
        return crisislex.t26(self.data).query("split == 'test'")


def _test(dataset: Dataset) -> pd.DataFrame:
    assert dataset.test is not None
    return dataset.test
