"""Texts in, a table of labels out."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from pipelines.errors import UsageError
from pipelines.inference.bundle import Bundle, load_bundle
from pipelines.inference.columns import ROW_FIELDS, TaskColumns, task_fields, with_pandas_metadata
from pipelines.inference.scorer import Scorer
from pipelines.inference.tasks import Task
from pipelines.text.buffers import Array, string_array, to_arrow
from pipelines.text.ragged import Ragged
from pipelines.text.texts import Strings, Texts, as_strings

_TEXTS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Prepared:
    tokens: list[Ragged]
    """One for each bundle."""
    duplicate_keys: Array


class Labeler:
    """Labels tweets with one or more bundles. Threads may share it."""

    def __init__(
        self,
        bundles: Sequence[Bundle],
        thresholds: Mapping[str, float] | None = None,
        all_languages: bool = False,
    ) -> None:
        # Each task comes from the last bundle that has it.
        sources = {task.name: (task, bundle.id) for bundle in bundles for task in bundle.tasks}
        used = {bundle_id for _, bundle_id in sources.values()}
        self._scorers = [Scorer(bundle) for bundle in {b.id: b for b in bundles if b.id in used}.values()]
        self._source = {name: bundle_id for name, (_, bundle_id) in sources.items()}
        self.tasks = _with_thresholds({name: task for name, (task, _) in sources.items()}, thresholds or {})
        _check_conditions(self.tasks)
        self._decliners = [] if all_languages else [task for task in self.tasks.values() if task.declines]
        self._reasons = string_array(["empty", *(task.declines or "" for task in self._decliners)])
        self._columns = [TaskColumns(task) for task in self.tasks.values() if not task.hidden]
        self.model_id = "+".join(scorer.bundle.id for scorer in self._scorers)
        self._model_id = string_array([self.model_id])[0]
        fields = [field for columns in self._columns for field in task_fields(columns.task)]
        self.schema = with_pandas_metadata(pa.schema([*fields, *ROW_FIELDS]))

    @classmethod
    def load(
        cls, *models: str | Path, thresholds: Mapping[str, float] | None = None, all_languages: bool = False
    ) -> Self:
        """From bundle folders. With none, or with "default", from the shipped bundle."""
        return cls([load_bundle(model) for model in models or ["default"]], thresholds, all_languages)

    def label(self, texts: Strings) -> pa.Table:
        """A row for each text of a list, pandas Series or Arrow array. Many texts use every core."""
        strings = as_strings(texts)
        if len(strings) <= _TEXTS_AT_ONCE:
            return self._label(strings)
        parts = [strings.slice(start, _TEXTS_AT_ONCE) for start in range(0, len(strings), _TEXTS_AT_ONCE)]
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return pa.concat_tables(threads.map(self._label, parts))

    def preprocess(self, tweets: pa.Table) -> Prepared:
        """Reads `text`, and any context columns that a bundle asks for."""
        texts = Texts(tweets["text"])
        tokens = [scorer.bundle.preprocessor.encode(texts, tweets) for scorer in self._scorers]
        return Prepared(tokens, texts.duplicate_keys())

    def probabilities(self, prepared: Prepared) -> dict[str, Array]:
        """For every task, hidden ones too, before any threshold."""
        by_bundle = {
            s.bundle.id: s.probabilities(t) for s, t in zip(self._scorers, prepared.tokens, strict=True)
        }
        return {name: by_bundle[bundle_id][name] for name, bundle_id in self._source.items()}

    def predict(self, prepared: Prepared) -> pa.Table:
        """The columns of `schema`."""
        probability = self.probabilities(prepared)

        def says_yes(name: str) -> Array:
            return probability[name] >= self.tasks[name].threshold

        readable = np.all([tokens.lengths > 0 for tokens in prepared.tokens], 0)
        checks = np.array([readable, *(says_yes(task.name) for task in self._decliners)])
        labelled: Array = np.logical_and.reduce(checks)
        arrays = []
        for columns in self._columns:
            allowed = says_yes(columns.task.only_if) if columns.task.only_if else labelled
            arrays += columns.build(probability[columns.task.name], labelled, allowed)
        unlabeled = self._reasons.take(to_arrow(checks.argmin(0), ~labelled))
        arrays += [unlabeled, to_arrow(prepared.duplicate_keys), pa.repeat(self._model_id, len(labelled))]
        return pa.Table.from_batches([pa.RecordBatch.from_arrays(arrays, schema=self.schema)])

    def _label(self, texts: pa.Array) -> pa.Table:
        tweets = pa.Table.from_arrays([texts], ["text"])
        return self.predict(self.preprocess(tweets)).add_column(0, "text", tweets["text"])


def _with_thresholds(tasks: dict[str, Task], thresholds: Mapping[str, float]) -> dict[str, Task]:
    """A task with an `otherwise` label lends its name to the threshold that decides on that label."""
    deciders = {
        name: name for name, task in tasks.items() if not task.labels and (task.declines or not task.hidden)
    }
    deciders |= {name: task.only_if for name, task in tasks.items() if task.otherwise and task.only_if}
    for name, threshold in thresholds.items():
        if name not in deciders:
            raise UsageError(
                f"{name} has no threshold. These tasks have one: {', '.join(deciders) or 'none'}."
            )
        if not 0 <= threshold <= 1:
            raise UsageError(f"the threshold of {name} must be from 0 to 1, not {threshold}.")
        tasks[deciders[name]] = replace(tasks[deciders[name]], threshold=threshold)
    return tasks


def _check_conditions(tasks: dict[str, Task]) -> None:
    for task in tasks.values():
        if task.only_if and tasks[task.only_if].labels:
            raise UsageError(
                f"{task.name} needs {task.only_if} to be a yes/no task, but a later bundle gives it classes. "
                "Train that task under another name."
            )
