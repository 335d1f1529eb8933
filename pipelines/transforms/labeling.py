"""Labelling as Beam transforms."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.coders.typecoders import registry
from apache_beam.pvalue import PCollection
from apache_beam.utils.shared import Shared
from apache_beam.utils.windowed_value import WindowedValue

from pipelines.errors import TweetsiftError
from pipelines.formats import TweetBatch
from pipelines.inference.bundle import load_bundle
from pipelines.inference.labeler import Labeler, Prepared
from pipelines.output.schema import with_labels
from pipelines.text.texts import as_strings
from pipelines.transforms.storage import BeamStorage

_DICTS_AT_ONCE = 4096
# Rows that are made just before they leave die young, which spares the garbage collector.
_ROWS_AT_ONCE = 32


class Models:
    """Travels to the workers in place of a Labeler. Each process loads one, which its threads share."""

    def __init__(
        self, paths: Sequence[str], thresholds: Mapping[str, float], all_languages: bool, storage: BeamStorage
    ) -> None:
        self.paths = list(paths) or ["default"]
        self.thresholds = dict(thresholds)
        self.all_languages = all_languages
        self.context: set[str] = set()
        """The columns besides the text that the bundles read. Known after the first load."""
        self._storage = storage
        self._shared = Shared()
        self._model_id: str | None = None

    def load(self) -> Labeler:
        labeler: Labeler = self._shared.acquire(self._load)
        self._model_id = self._model_id or labeler.model_id
        if labeler.model_id != self._model_id:
            raise TweetsiftError(
                f"a worker found the model {labeler.model_id}, but the job began with {self._model_id}. "
                "Give the workers the same release of tweetsift, and the same bundles."
            )
        return labeler

    def _load(self) -> Labeler:
        bundles = [load_bundle(path, self._storage.read) for path in self.paths]
        self.context = {name for bundle in bundles for name in bundle.preprocessor.settings.context}
        return Labeler(bundles, self.thresholds, self.all_languages)


@dataclass(frozen=True)
class Parcel:
    """The element between reading and writing."""

    origin: Any
    """What the writer needs to know of where the tweets came from."""
    batch: TweetBatch
    prepared: Prepared | None = None


class _ParcelCoder(beam.coders.Coder):
    """Runners sample the sizes of elements, for which Beam's own coder would pickle whole tables."""

    def encode(self, value: Parcel) -> bytes:
        return pickle.dumps(value)

    def decode(self, encoded: bytes) -> Any:
        return pickle.loads(encoded)

    def estimate_size(self, value: Parcel) -> int:
        return int(value.batch.tweets.get_total_buffer_size())


registry.register_coder(Parcel, _ParcelCoder)


class _WithLabeler(beam.DoFn):
    def __init__(self, models: Models) -> None:
        self._models = models

    def setup(self) -> None:
        self._labeler = self._models.load()


class Preprocess(_WithLabeler):
    def process(self, parcel: Parcel) -> Iterator[Parcel]:
        yield replace(parcel, prepared=self._labeler.preprocess(parcel.batch.tweets))


class Label(_WithLabeler):
    def process(self, parcel: Parcel) -> Iterator[Parcel]:
        assert parcel.prepared, "Preprocess comes first."
        tweets = with_labels(parcel.batch.tweets, self._labeler.predict(parcel.prepared))
        yield Parcel(parcel.origin, replace(parcel.batch, tweets=tweets))


class LabelTweets(beam.PTransform[Any, Any]):
    """Dicts in, dicts out: each keeps its fields, its window and its timestamp, and gains the labels.

    A field that has a label's name, in any letter case, gets the prefix `input_`.
    """

    def __init__(
        self,
        *models: str | Path,
        text_field: str = "text",
        thresholds: Mapping[str, float] | None = None,
        all_languages: bool = False,
    ) -> None:
        super().__init__()
        self._models = Models(
            [str(model) for model in models], thresholds or {}, all_languages, BeamStorage()
        )
        self._text_field = text_field
        # A wrong bundle or threshold fails here, before any worker starts.
        self._models.load()

    def expand(self, tweets: PCollection[Any]) -> Any:
        return tweets | beam.ParDo(_LabelDicts(self._models, self._text_field))


class _LabelDicts(_WithLabeler):
    """Makes its own batches, since BatchElements loses the elements' timestamps."""

    def __init__(self, models: Models, text_field: str) -> None:
        super().__init__(models)
        self._text_field = text_field

    def start_bundle(self) -> None:
        self._waiting: list[WindowedValue] = []

    def process(
        self,
        tweet: Mapping[str, Any],
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Iterator[dict[str, Any]]:
        if not isinstance(tweet, Mapping) or self._text_field not in tweet:
            raise TweetsiftError(
                f"LabelTweets needs dicts with the field {self._text_field!r}, but got {tweet!r:.200}. "
                "Name the text's field with text_field."
            )
        self._waiting.append(WindowedValue(tweet, timestamp, (window,), pane))
        if len(self._waiting) == _DICTS_AT_ONCE:
            yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[Any]:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        labels = self._labeler.predict(
            self._labeler.preprocess(self._table([each.value for each in waiting]))
        )
        taken = {name.lower() for name in labels.column_names}
        rows = (row for batch in labels.to_batches(_ROWS_AT_ONCE) for row in batch.to_pylist())
        for each, row in zip(waiting, rows, strict=True):
            yield each.with_value(_merge(each.value, row, taken))

    def _table(self, tweets: list[Mapping[str, Any]]) -> pa.Table:
        columns = {"text": as_strings([tweet[self._text_field] for tweet in tweets])}
        for name in self._models.context:
            values = [tweet.get(name) for tweet in tweets]
            columns[name] = as_strings([value if isinstance(value, str) else None for value in values])
        return pa.table(columns)


def _merge(tweet: Mapping[str, Any], labels: dict[str, Any], taken: set[str]) -> dict[str, Any]:
    merged = dict(tweet)
    for name in tweet:
        if str(name).lower() in taken:
            renamed = f"input_{name}"
            while renamed in merged:
                renamed = f"input_{renamed}"
            merged[renamed] = merged.pop(name)
    return merged | labels
