"""The stages that make the shipped model. Each reads what an earlier run has left, or makes it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import pandas as pd

from modeling.datasets.files import DataFolder
from modeling.loop import CHECKPOINT
from modeling.model import Model
from modeling.shipped import answers, languages, pretraining, selection, teachers
from modeling.shipped.corpus import Corpus


class Stages:
    def __init__(self, data: DataFolder, folder: Path) -> None:
        self.data, self.folder = data, folder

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

    def general_teacher(self) -> Model:
        return self._model("teacher", lambda at: teachers.train_general(self.corpus, at))

    def emotion_teacher(self) -> Model:
        return self._model("emotion_teacher", lambda at: teachers.train_for_emotion(self.corpus, at))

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
            (folder / CHECKPOINT).unlink()
        return Model.load(folder)
