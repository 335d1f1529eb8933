"""A run: a folder with a model, and all that is needed to find its experiment again."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from safetensors.numpy import load_file, save_file

from modeling.loop import CHECKPOINT
from modeling.metrics import Answers
from modeling.model import Model, read_json, write_json
from modeling.plots import plot_curves
from pipelines.errors import TweetsiftError
from pipelines.text.ragged import Ragged

_RECORD = "run.json"
_SAMPLE = "sample.safetensors"
_SAMPLE_TWEETS = 2000


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def record(self) -> dict[str, Any]:
        """`settings`, `data` (a hash of each set) and, once finished, `scores`."""
        if not (self.folder / _RECORD).exists():
            raise TweetsiftError(f"{self.folder} is not a training run: it has no {_RECORD}.")
        record: dict[str, Any] = read_json(self.folder / _RECORD)
        return record

    @property
    def finished(self) -> bool:
        return "scores" in self.record

    def begin(self, settings: dict[str, Any], data: Mapping[str, str], overwrite: bool = False) -> None:
        """Starts the run, or finds that it is the same one again."""
        if self.folder.exists() and any(self.folder.iterdir()):
            record = self.record
            if overwrite:
                self._remove_own_files()
            elif (record["settings"], record["data"]) == (settings, data):
                return
            else:
                raise TweetsiftError(
                    f"{self.folder} holds a run with other settings or data. "
                    "Choose another --output, or pass --overwrite."
                )
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(self.folder / _RECORD, {"settings": settings, "data": data})

    def finish(
        self,
        model: Model,
        history: list[dict[str, Any]],
        sample: pd.DataFrame,
        validation: Mapping[str, Answers],
    ) -> None:
        """`sample` holds training tweets, from which export takes its int8 scales and its checks."""
        model.save(self.folder)
        tokens = model.encode(sample.sample(min(len(sample), _SAMPLE_TWEETS), random_state=0))
        save_file(vars(tokens), self.folder / _SAMPLE)
        metrics = pd.DataFrame(history)
        metrics.to_csv(self.folder / "metrics.csv", index=False)
        plot_curves(metrics, self.folder / "curves.png")
        for name, answers in validation.items():
            counts = pd.DataFrame(answers.confusion()[:, :-1], answers.task.classes, answers.task.classes)
            counts.to_csv(self.folder / f"confusion-{name}.csv", index_label="true \\ predicted")
        self.note(scores={"validation": {name: answers.scores() for name, answers in validation.items()}})
        (self.folder / CHECKPOINT).unlink(missing_ok=True)

    def note(self, **entries: Any) -> None:
        write_json(self.folder / _RECORD, self.record | entries)

    def sample(self) -> Ragged:
        return Ragged(**load_file(self.folder / _SAMPLE))

    def _remove_own_files(self) -> None:
        names = [
            CHECKPOINT,
            _SAMPLE,
            "model.json",
            "vocabulary.json",
            "weights.safetensors",
            "confusion-*.csv",
        ]
        for path in [path for name in names for path in self.folder.glob(name)]:
            path.unlink()
