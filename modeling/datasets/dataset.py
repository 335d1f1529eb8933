"""A task's splits, and how to make them without letting copies cross."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from pipelines.inference.tasks import Task
from pipelines.text.buffers import Array
from pipelines.text.texts import Texts

_TEXTS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Dataset:
    task: Task
    train: pd.DataFrame
    validation: pd.DataFrame
    test: pd.DataFrame | None = None

    @property
    def without_test(self) -> pd.DataFrame:
        return pd.concat([self.train, self.validation])


def duplicate_keys(tweets: pd.DataFrame) -> Array:
    starts = range(0, max(len(tweets), 1), _TEXTS_AT_ONCE)
    return np.concatenate([Texts(tweets.text.iloc[i : i + _TEXTS_AT_ONCE]).duplicate_keys() for i in starts])


def folds(tweets: pd.DataFrame, count: int, seed: int = 0) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """Stratified (train, validation) pairs in which a tweet's copies stay together."""
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    splits = splitter.split(tweets, tweets.label, duplicate_keys(tweets))
    return [(tweets.iloc[train], tweets.iloc[held]) for train, held in splits]


def without_copies(tweets: pd.DataFrame, keys: Array) -> pd.DataFrame:
    return tweets[~np.isin(duplicate_keys(tweets), keys)]


def fingerprint(tweets: pd.DataFrame) -> str:
    rows = pd.util.hash_pandas_object(tweets, index=False)
    return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()[:16]
