"""The stages that make the shipped model. Each reads what an earlier run has left, or makes it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import pandas as pd

from modeling.datasets.dataset import fingerprint
from modeling.datasets.files import DataFolder
from modeling.loop import history
from modeling.model import Model
from modeling.runs import Run
from modeling.shipped import answers, distillation, languages, material, pretraining, selection
from modeling.shipped.calibration import calibrate
from modeling.shipped.corpus import Corpus
from modeling.shipped.teacher import train_emotion_teacher, train_teacher
from pipelines.inference.tasks import logit_slices

_EMOTION_ENCODER = "sentence-transformers/all-mpnet-base-v2"


class Stages:
    def __init__(self, data: DataFolder, folder: Path, encoder: str) -> None:
        self.data, self.folder, self.encoder = data, folder, encoder

    @cached_property
    def corpus(self) -> Corpus:
        folder = self.folder / "corpus"
        if not folder.exists():
            Corpus.gather(self.data).save(folder.with_suffix(".partial"))
            folder.with_suffix(".partial").rename(folder)
        return Corpus.load(folder)

    @cached_property
    def languages(self) -> pd.DataFrame:
        return self._frame("languages", lambda: languages.language_examples(self.corpus))

    def pretrained(self) -> Model:
        return self._model("pretrained", lambda at: pretraining.pretrain(self.corpus, self.languages, at))

    @cached_property
    def chosen(self) -> pd.DataFrame:
        return self._frame("chosen", lambda: selection.select(self.corpus, self.pretrained()))

    def teacher(self) -> Model:
        return self._model("teacher", lambda at: train_teacher(self.corpus, self.encoder, at))

    def emotion_teacher(self) -> Model:
        return self._model(
            "emotion_teacher", lambda at: train_emotion_teacher(self.corpus, _EMOTION_ENCODER, at)
        )

    @cached_property
    def replies(self) -> answers.Replies:
        """On the tweets that were chosen for their emotion, that task's logits are both teachers' mean."""
        first = answers.ask(self.teacher(), self.chosen, self.folder / "answers")
        rows, columns = (self.chosen.kind == "emotional").to_numpy(), logit_slices(material.TAUGHT)["emotion"]
        second = answers.ask(self.emotion_teacher(), self.chosen[rows], self.folder / "emotion_answers")
        first.logits[rows, columns] = (first.logits[rows, columns] + second.logits) / 2
        return first

    def distilled(self, name: str, wary: bool) -> Model:
        def distil(folder: Path) -> Model:
            return distillation.distil(
                self.pretrained(), self.corpus, self.languages, self.replies, wary, folder
            )

        return self._model(name, distil)

    def finished_run(self) -> Run:
        """Calibration takes seconds, so it is done afresh."""
        model = distillation.average(
            self.distilled("distilled", False), self.distilled("distilled_wary", True)
        )
        run = Run(self.folder / "student")
        calibrate(model, self.corpus)
        hashes = {name: fingerprint(rows) for name, rows in vars(self.corpus).items()}
        run.begin({"encoder": self.encoder}, hashes, overwrite=True)
        sets = material.validation_sets(self.corpus, model.tasks)
        validation = {name: model.answer(task.name, rows) for name, task, rows in sets}
        run.finish(model, history(self.folder / "distilled"), self.chosen, validation)
        return run

    def _frame(self, name: str, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        path = self.folder / f"{name}.parquet"
        if not path.exists():
            make().to_parquet(path.with_suffix(".partial"), index=False)
            path.with_suffix(".partial").rename(path)
        return pd.read_parquet(path)

    def _model(self, name: str, train: Callable[[Path], Model]) -> Model:
        folder = self.folder / name
        if not (folder / "model.json").exists():
            train(folder).save(folder)
        return Model.load(folder)
