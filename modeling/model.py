"""A net with its tasks and preprocessor, and the files that keep them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from modeling.hardware import DEVICE
from modeling.loop import predict
from modeling.metrics import Answers
from modeling.nets.base import Net
from modeling.nets.compact import Compact, CompactConfig
from modeling.nets.deepmoji import DeepMoji, DeepMojiConfig
from modeling.nets.ensemble import Ensemble, EnsembleConfig
from modeling.nets.pretrained import Pretrained, PretrainedConfig
from pipelines.errors import TweetsiftError
from pipelines.inference.tasks import Task, decide, logit_slices, probabilities
from pipelines.text.buffers import Array
from pipelines.text.preprocessor import Preprocessor, TextSettings
from pipelines.text.ragged import Ragged
from pipelines.text.texts import Texts

FORMAT_VERSION = 2
DEFAULT = Path(__file__).with_name("default")
NETS: dict[str, tuple[Any, Any]] = {
    "compact": (Compact, CompactConfig),
    "deepmoji": (DeepMoji, DeepMojiConfig),
    "ensemble": (Ensemble, EnsembleConfig),
    "pretrained": (Pretrained, PretrainedConfig),
}
_TWEETS_AT_ONCE = 50_000


@dataclass
class Model:
    net: Net
    tasks: list[Task]
    preprocessor: Preprocessor

    @property
    def kind(self) -> str:
        return type(self.net).__name__.lower()

    def encode(self, tweets: pd.DataFrame) -> Ragged:
        context = [name for name in tweets.columns if name in self.preprocessor.settings.context]
        parts = [tweets.iloc[i : i + _TWEETS_AT_ONCE] for i in range(0, len(tweets), _TWEETS_AT_ONCE)]
        encoded = [self.preprocessor.encode(Texts(p.text), pa.Table.from_pandas(p[context])) for p in parts]
        return Ragged.stack(encoded)

    def probabilities(self, tweets: pd.DataFrame) -> dict[str, Array]:
        return probabilities(predict(self.net.to(DEVICE).eval(), self.encode(tweets)), self.tasks)

    def answer(self, name: str, tweets: pd.DataFrame) -> Answers:
        task = next(task for task in self.tasks if task.name == name)
        return Answers(task, tweets.label.to_numpy(), decide(task, self.probabilities(tweets)[name]))

    @torch.no_grad()
    def set_tasks(self, tasks: Sequence[Task]) -> None:
        """Gives the net a head for `tasks`. A class that it already knows keeps its weights."""
        old = self.net.head
        known = {key: row for row, key in enumerate(_output_names(self.tasks))}
        head = nn.Linear(old.in_features, sum(task.width for task in tasks), device=old.weight.device)
        for row, key in enumerate(_output_names(tasks)):
            if key in known:
                head.weight[row], head.bias[row] = old.weight[known[key]], old.bias[known[key]]
        self.net.head, self.tasks = head, list(tasks)

    @torch.no_grad()
    def rescale(self, task: str, scale: float, shift: Array) -> None:
        """From now on, the task's logits are `scale * logits + shift`."""
        rows, head = logit_slices(self.tasks)[task], self.net.head
        head.weight[rows] *= scale
        head.bias[rows] = head.bias[rows] * scale + torch.from_numpy(shift).to(head.bias)

    def save(self, folder: Path, dtype: torch.dtype = torch.float32) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        weights = {
            name: tensor.to("cpu", dtype).contiguous() for name, tensor in self.net.state_dict().items()
        }
        save_file(weights, folder / "weights.safetensors")
        write_json(folder / "vocabulary.json", self.preprocessor.vocabulary, indent=None)
        description = {
            "format_version": FORMAT_VERSION,
            "net": self.kind,
            "config": asdict(self.net.config),
            "tasks": [asdict(task) for task in self.tasks],
            "text": asdict(self.preprocessor.settings),
        }
        write_json(folder / "model.json", description)

    @classmethod
    def load(cls, source: str | Path) -> Self:
        """From a finished run's folder, or `default`."""
        folder = DEFAULT if source == "default" else Path(source)
        if not (folder / "model.json").exists():
            raise TweetsiftError(f"{source} is not a finished training run: it has no model.json.")
        try:
            description = read_json(folder / "model.json")
            if description["format_version"] > FORMAT_VERSION:
                raise TweetsiftError(f"{source} comes from a later release of tweetsift. Upgrade to open it.")
            tasks = [Task.from_json(task) for task in description["tasks"]]
            preprocessor = Preprocessor(
                TextSettings.from_json(description["text"]), read_json(folder / "vocabulary.json")
            )
            net = build_net(description["net"], description["config"], preprocessor, tasks)
            net.load_state_dict(load_file(folder / "weights.safetensors"))
        except (ValueError, KeyError, RuntimeError, SafetensorError) as error:
            raise TweetsiftError(f"the run {source} is damaged ({error}). Train it again.") from error
        return cls(net.eval(), tasks, preprocessor)


def build_net(kind: str, config: dict[str, Any], preprocessor: Preprocessor, tasks: Sequence[Task]) -> Net:
    net_class, config_class = NETS[kind]
    tokens = 0 if kind == "pretrained" else max(preprocessor.vocabulary.values()) + 1
    net: Net = net_class(config_class(**config), tokens, sum(task.width for task in tasks))
    return net


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(value, ensure_ascii=False, indent=indent) + "\n", "utf-8")
    partial.replace(path)


def _output_names(tasks: Sequence[Task]) -> list[tuple[str, str]]:
    return [(task.name, label) for task in tasks for label in task.labels or ("",)]
