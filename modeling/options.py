"""What the user can say about an experiment, and the flags that say it."""

import argparse
import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from modeling.model import NETS
from pipelines.errors import UsageError
from pipelines.formats import TWEET_SCHEMA, ReadOptions
from pipelines.inference.columns import ROW_FIELDS

TRANSFERS = ("new", "last", "full", "chain_thaw")
_TAKEN_NAMES = {
    *TWEET_SCHEMA.names,
    *dict(ROW_FIELDS),
    "message_id",
    "received_at",
    "arrival_date",
    "english",
    "feeling",
}


def _number(kind: type, low: float, high: float = float("inf")) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is outside {low} to {high}")
        return kind(text)

    return number


_COUNT, _SHARE = _number(int, 1), _number(float, 0, 1)
_RATES = {
    "epochs": (_COUNT, "the most epochs of a stage"),
    "patience": (_COUNT, "epochs without a better validation score before a stage stops"),
    "batch_size": (_COUNT, "tweets in a step"),
    "learning_rate": (_SHARE, "Adam's rate"),
    "decay": (_number(int, 0, 1), "1 warms the rate up and lets it fall to zero; 0 holds it"),
    "head_rate": (_SHARE, "Adam's rate while a transfer trains the head alone"),
    "embedding_boost": (_number(float, 0), "the embeddings' rate, as a multiple of the other layers'"),
    "vocabulary_size": (_number(int, 100), "the most words in a new vocabulary"),
    "max_tokens": (_number(int, 2, 512), "tokens that a new model reads of a tweet"),
    "balance": (
        _SHARE,
        "how far decisions favour rare classes: 0 is best for accuracy, about 0.5 for macro-F1",
    ),
}
_SIZES = {
    size.name: _SHARE if size.type is float else _number(int, min(1, size.default))
    for _, config in NETS.values()
    for size in fields(config)
    if isinstance(size.default, int | float) and size.name != "positions"
}


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    task: list[str]
    net: str | None = None
    size: str | None = None
    encoder: str | None = None
    init: str | None = None
    transfer: str | None = None
    train_embedding: bool = False
    data_dir: Path | None = None
    input: list[str] | None = None
    label_column: str | None = None
    emoji_count: int = 64
    seed: int = 0
    read: ReadOptions = field(default_factory=ReadOptions)
    rates: dict[str, Any] = field(default_factory=dict)
    """Overrides of the recipe."""
    sizes: dict[str, Any] = field(default_factory=dict)
    """Overrides of the net's config."""

    def __post_init__(self) -> None:
        for name in self.task:
            if (
                not re.fullmatch(r"[a-z][a-z0-9_]*", name)
                or name in _TAKEN_NAMES
                or name.endswith(("_prob", "_top"))
            ):
                raise UsageError(
                    f"--task {name} cannot name an output column. Use a new name, of a-z, 0-9 and _."
                )
        if len(set(self.task)) < len(self.task):
            raise UsageError("--task names a task twice.")
        if self.input and len(self.task) > 1:
            raise UsageError("--input teaches one task at a time.")
        if self.label_column and not self.input:
            raise UsageError("--label_column needs --input.")
        if self.input and not self.label_column and self.task != ["emoji"]:
            raise UsageError("--input needs --label_column. Only --task emoji makes its own labels.")
        if self.net and (self.init or self.transfer):
            raise UsageError("a transfer keeps the net of --init, so it takes no --net.")
        if self.encoder and self.net != "pretrained":
            raise UsageError("--encoder goes with --net pretrained.")
        if self.train_embedding and self.transfer != "last":
            raise UsageError("--train_embedding goes with --transfer last.")
        if self.size and self.new_net != "deepmoji":
            raise UsageError("--size is for a new DeepMoji net.")
        known = {size.name for size in fields(NETS[self.new_net][1])} if self.new_net else set()
        if unknown := sorted(self.sizes.keys() - known):
            raise UsageError(f"--{unknown[0]} is not an option of {self.new_net or 'a transfer'}.")
        if not self.new_net and (fixed := sorted(self.rates.keys() & {"vocabulary_size", "max_tokens"})):
            raise UsageError(f"a transfer keeps the preprocessor of --init, so it takes no --{fixed[0]}.")
        if self.new_net == "ensemble" and (len(self.task) > 1 or self.sizes.get("folds") == 1):
            raise UsageError("the ensemble learns one task, in at least two folds.")

    @property
    def new_net(self) -> str | None:
        """The net to build, or None for a transfer."""
        if self.net or self.init or self.transfer or self.label_column or len(self.task) > 1:
            return self.net
        return {"disaster": "ensemble", "emoji": "deepmoji"}.get(self.task[0])

    def as_json(self) -> dict[str, Any]:
        """Without the data folder, so that a run resumes on another machine."""
        settings: dict[str, Any] = json.loads(json.dumps(asdict(self), default=str))
        del settings["data_dir"]
        return settings

    @staticmethod
    def add_flags(parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--task", nargs="+", action="extend", help="disaster, emoji, emotion, or a name of yours")
        add(
            "--data_dir", type=Path, help="a folder with the public data sets; by default they are downloaded"
        )
        add("--input", nargs="+", metavar="FILE", help="your own tweets")
        add("--label_column", metavar="C", help="the column or JSON path with their labels")
        add("--emoji_count", type=_number(int, 2), default=64, help="how many emoji to learn from --input")
        add("--net", choices=NETS, help="train this net from the start")
        add("--size", choices=["full", "small"], help="of DeepMoji")
        add(
            "--encoder",
            metavar="NAME",
            help="for --net pretrained: a name on the Hugging Face hub, or a folder",
        )
        add("--init", metavar="RUN", help="the run to transfer from; by default the shipped model, `default`")
        add("--transfer", choices=TRANSFERS, help="by default chain_thaw")
        add("--train_embedding", action="store_true", help="with --transfer last, train the embedding too")
        add("--seed", type=_number(int, 0, 2**32 - 1), default=0)
        rates = parser.add_argument_group("rates (defaults depend on the net: see docs/training.md)")
        for name, (kind, description) in _RATES.items():
            rates.add_argument(f"--{name}", type=kind, metavar="N", help=description)
        sizes = parser.add_argument_group("sizes of a new net")
        for name, kind in _SIZES.items():
            sizes.add_argument(f"--{name}", type=kind, metavar="N")
        ReadOptions.add_flags(parser)

    @classmethod
    def from_flags(cls, flags: argparse.Namespace) -> Self:
        if not flags.task:
            raise UsageError("--task is required. See --help.")
        given = {name: value for name, value in vars(flags).items() if value is not None}
        return cls(
            **{option.name: given[option.name] for option in fields(cls) if option.name in given},
            read=ReadOptions.from_flags(flags),
            rates={name: given[name] for name in _RATES if name in given},
            sizes={name: given[name] for name in _SIZES if name in given},
        )
