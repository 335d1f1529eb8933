"""How files are reached, so that the readers need not know Beam's file systems."""

import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol


@dataclass(frozen=True)
class InputFile:
    path: str
    size: int
    modified: float


class Storage(Protocol):
    def find(self, pattern: str) -> list[InputFile]:
        """The file of that name; else all files under that folder, at any depth; else a glob's matches."""

    def open(self, path: str) -> BinaryIO:
        """The file's bytes as stored (not decompressed), seekable."""

    def write(self, path: str, data: bytes) -> None:
        """Creates or replaces a file, and its folder. No reader sees a part of it."""


class LocalStorage:
    def find(self, pattern: str) -> list[InputFile]:
        matches = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)
        paths = dict.fromkeys(path for match in matches for path in _files_under(match))
        return [InputFile(path, (status := os.stat(path)).st_size, status.st_mtime) for path in paths]

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def write(self, path: str, data: bytes) -> None:
        temporary = Path(f"{path}.{os.urandom(4).hex()}.tmp")
        temporary.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(data)
        temporary.replace(path)


def _files_under(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
    for folder, _, names in os.walk(path):
        yield from (os.path.join(folder, name) for name in names)


LOCAL = LocalStorage()
