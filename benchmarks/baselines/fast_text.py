"""Three untuned fastText models, for disaster, emotion and emoji, behind the usual cleaning."""

import csv
import re
from pathlib import Path
from typing import Any

import fasttext

TASKS = ("disaster", "emotion", "emoji")

_LINK, _HANDLE, _MARK = re.compile(r"https?://\S+"), re.compile(r"@\w+"), re.compile(r"([^\w\s'])")


def clean(text: str) -> str:
    return " ".join(_MARK.sub(r" \1 ", _HANDLE.sub("user", _LINK.sub("url", text.lower()))).split())


def train(data_dir: Path, folder: Path) -> None:
    folder.mkdir()
    for task in TASKS:
        lines = folder / f"{task}.txt"
        lines.write_text(
            "".join(f"__label__{label} {clean(text)}\n" for text, label in _examples(data_dir, task))
        )
        model = fasttext.train_supervised(str(lines), dim=50, wordNgrams=2, thread=1, verbose=0)
        model.save_model(str(folder / f"{task}.bin"))
        lines.unlink()


def _examples(data_dir: Path, task: str) -> list[tuple[str, str]]:
    if task == "disaster":
        with (data_dir / "kaggle-disaster" / "train.csv").open(newline="") as file:
            return [(row["text"], row["target"]) for row in csv.DictReader(file)]
    texts, labels = (
        (data_dir / "tweeteval" / task / f"train_{name}.txt").read_text().split("\n")[:-1]
        for name in ("text", "labels")
    )
    return list(zip(texts, labels, strict=True))


def load(folder: Path) -> dict[str, Any]:
    return {task: fasttext.load_model(str(folder / f"{task}.bin")) for task in TASKS}


def predict(models: dict[str, Any], texts: list[str]) -> dict[str, Any]:
    """For each task, the best five labels and their probabilities."""
    cleaned = [clean(text) for text in texts]
    return {task: model.predict(cleaned, k=5) for task, model in models.items()}
