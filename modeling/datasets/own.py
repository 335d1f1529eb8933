"""A user's own labelled tweets, from any file that the pipelines read."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from modeling.datasets.dataset import Dataset, duplicate_keys, folds
from pipelines.errors import TweetsiftError
from pipelines.formats import ReadOptions, read_batches
from pipelines.inference.tasks import Task

LEAST_ROWS, LEAST_IN_A_CLASS = 20, 5
_YES_NO = dict.fromkeys(["no", "n", "false", "0", "0.0"], 0) | dict.fromkeys(
    ["yes", "y", "true", "1", "1.0"], 1
)


def read_own(paths: Sequence[str], options: ReadOptions) -> pd.DataFrame:
    """Column names are trimmed and lower-cased."""
    batches = list(read_batches(paths, options))
    if failures := [failure for batch in batches for failure in batch.failures]:
        raise TweetsiftError(failures[0])
    if rejects := [reject for batch in batches for reject in batch.rejects]:
        _left_out(
            len(rejects),
            f"records that cannot be read, such as one in {rejects[0].source_file}: {rejects[0].reason}",
        )
    rows = pd.concat(
        [batch.tweets.to_pandas(integer_object_nulls=True) for batch in batches], ignore_index=True
    )
    return rows.rename(columns=lambda name: name.strip().lower())


def read_labelled(paths: Sequence[str], label_column: str, options: ReadOptions) -> pd.DataFrame:
    """Columns: text, name (the label as written), location and, if there is one, keyword."""
    rows = read_own(paths, replace(options, keep=(*options.keep, label_column)))
    wanted = label_column.strip().lower()
    column = next((name for name in (f"input_{wanted}", wanted) if name in rows), None)
    names = rows[column].astype("string").str.strip().fillna("") if column else pd.Series("", rows.index)
    if (names == "").all():
        raise TweetsiftError(
            f"{paths[0]} has no labels in {label_column}: the column is empty or missing. "
            "Fill it in, or name another with --label_column."
        )
    _left_out((names == "").sum(), "rows with an empty label")
    blank = rows.text.str.strip() == ""
    _left_out((blank & (names != "")).sum(), "rows with an empty text")
    return rows.filter(["text", "location", "keyword"]).assign(name=names)[(names != "") & ~blank]


def with_labels(rows: pd.DataFrame, task: Task) -> pd.DataFrame:
    """Turns `name` into `label`, whatever its letter case."""
    indices = {_folded(name): index for index, name in enumerate(task.labels)} or _YES_NO
    labels = rows.name.map(_folded).map(indices)
    if labels.isna().any():
        raise TweetsiftError(
            f"the label {rows.name[labels.isna()].iloc[0]!r} is not a class of {task.name}: "
            f"{', '.join(task.classes)}."
        )
    return rows.drop(columns="name").assign(label=labels.astype(int))


def own_dataset(name: str, rows: pd.DataFrame, seed: int) -> Dataset:
    """A fifth of the rows validates. Labels such as yes and no, or 1 and 0, make a yes/no task."""
    spellings = rows.name.groupby(rows.name.map(_folded)).agg(lambda names: names.mode()[0])
    task = Task(name=name, labels=() if spellings.index.isin(list(_YES_NO)).all() else tuple(spellings))
    labelled = with_labels(rows, task)
    sizes = labelled.assign(key=duplicate_keys(labelled)).groupby("label").key.nunique()
    if len(sizes) == 1:
        raise TweetsiftError(
            f"every label is {rows.name.iloc[0]!r}. A model needs examples of at least two classes."
        )
    if sizes.sum() < LEAST_ROWS:
        raise TweetsiftError(
            f"{sizes.sum()} distinct labelled tweets are too few. Label at least {LEAST_ROWS}."
        )
    if rare := [repr(task.classes[label]) for label in sizes.index[sizes < LEAST_IN_A_CLASS]]:
        raise TweetsiftError(
            f"each class needs at least {LEAST_IN_A_CLASS} distinct tweets, and these have fewer: "
            f"{', '.join(rare[:10])}. Label more, correct the spelling, or empty those labels."
        )
    return Dataset(task, *folds(labelled, LEAST_IN_A_CLASS, seed)[0])


def _folded(name: str) -> str:
    return name.replace("\ufe0f", "").casefold()


def _left_out(count: int, what: str) -> None:
    if count:
        print(f"Left out {count:,} {what}.", file=sys.stderr)
