"""The account of some parts. Each part keeps its own in its footer, and a run's is their sum."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import pyarrow.compute as pc

from pipelines.formats.batch import Counts, TweetBatch
from pipelines.output.schema import task_names


@dataclass
class Tally:
    counts: Counts = field(default_factory=Counts)
    labels: dict[str, Counter[str]] = field(default_factory=dict)
    """For each task, and for `unlabeled`, how many tweets have each value."""
    notes: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)
    input_bytes: int = 0
    parts: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, batch: TweetBatch, part: str, input_bytes: int = 0) -> Self:
        labels = {}
        for name in [*task_names(batch.tweets.schema), "unlabeled"]:
            found = pc.value_counts(batch.tweets[name].drop_null().cast("string")).to_pylist()
            labels[name] = Counter({row["values"]: row["counts"] for row in found})
        return cls(batch.counts, labels, batch.notes, list(batch.failures), input_bytes, [part])

    @classmethod
    def sum(cls, tallies: Iterable["Tally"]) -> Self:
        total = cls()
        for tally in tallies:
            total.counts += tally.counts
            for name, values in tally.labels.items():
                total.labels.setdefault(name, Counter()).update(values)
            total.notes.update(tally.notes)
            total.failures += tally.failures
            total.input_bytes += tally.input_bytes
            total.parts += tally.parts
        return total

    def to_json(self) -> dict[str, Any]:
        labels = {name: dict(sorted(values.items())) for name, values in self.labels.items()}
        return {**vars(self), "counts": asdict(self.counts), "labels": labels, "parts": sorted(self.parts)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(
            Counts(**fields["counts"]),
            {name: Counter(values) for name, values in fields["labels"].items()},
            Counter(fields["notes"]),
            fields["failures"],
            fields["input_bytes"],
            fields["parts"],
        )
