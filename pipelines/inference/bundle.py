"""A bundle: a folder with a graph, a vocabulary and a description, named by the hash of all three."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipelines.errors import TweetsiftError
from pipelines.inference.tasks import Task
from pipelines.text.preprocessor import Preprocessor, TextSettings

FORMAT_VERSION = 2
DEFAULT = Path(__file__).with_name("default")
DESCRIPTION, GRAPH, VOCABULARY = FILES = ("bundle.json", "model.onnx", "vocabulary.json")


@dataclass(frozen=True)
class Bundle:
    id: str
    tasks: list[Task]
    preprocessor: Preprocessor = field(repr=False)
    graph: bytes = field(repr=False)
    """Maps `tokens`, int32 (tweets, length), to `logits`, float32 (tweets, outputs)."""
    description: dict[str, Any] = field(repr=False)

    @property
    def takes_padding(self) -> bool:
        """Whether zeros may follow a tweet's tokens."""
        return bool(self.description.get("takes_padding"))


def load_bundle(
    path: str | Path, read: Callable[[str], bytes] = lambda name: Path(name).read_bytes()
) -> Bundle:
    folder = str(DEFAULT if path == "default" else path).rstrip("/")
    files = {}
    for name in FILES:
        try:
            files[name] = read(f"{folder}/{name}")
        except OSError as error:
            raise TweetsiftError(
                f"{path} is not a bundle: cannot read {name} ({error.strerror or error}). "
                "A bundle is a folder that `python -m export RUN --output BUNDLE` has written."
            ) from error
    return parse_bundle(files, str(path))


def parse_bundle(files: dict[str, bytes], name: str) -> Bundle:
    try:
        description = json.loads(files[DESCRIPTION])
        if description["format_version"] > FORMAT_VERSION:
            raise TweetsiftError(
                f"the bundle {name} comes from a later release of tweetsift. Upgrade to use it."
            )
        if description["id"] != _content_id(description, files[GRAPH], files[VOCABULARY]):
            raise ValueError("its files do not match its id")
        preprocessor = Preprocessor(
            TextSettings.from_json(description["text"]), json.loads(files[VOCABULARY])
        )
        tasks = [Task.from_json(task) for task in description["tasks"]]
    except (ValueError, KeyError, TypeError) as error:
        raise TweetsiftError(f"the bundle {name} is damaged: {error}. Copy or export it again.") from error
    return Bundle(description["id"], tasks, preprocessor, files[GRAPH], description)


def bundle_files(description: dict[str, Any], graph: bytes, vocabulary: dict[str, Any]) -> dict[str, bytes]:
    words = json.dumps(vocabulary, ensure_ascii=False, separators=(",", ":")).encode()
    described = {"format_version": FORMAT_VERSION, "id": None, **description}
    described["id"] = _content_id(described, graph, words)
    return {
        GRAPH: graph,
        VOCABULARY: words,
        DESCRIPTION: json.dumps(described, ensure_ascii=False, indent=2).encode(),
    }


def _content_id(description: dict[str, Any], graph: bytes, vocabulary: bytes) -> str:
    # The description is hashed as data, so that a checkout which changes line endings keeps its id.
    digest = hashlib.sha256(json.dumps({**description, "id": None}, sort_keys=True).encode())
    digest.update(graph)
    digest.update(vocabulary)
    return digest.hexdigest()[:16]
