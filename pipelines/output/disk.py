"""What an output folder needs from a file system, and the local one that gives it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol

from pipelines.errors import TweetsiftError

TEMPORARY = re.compile(r"(.*/)?_tmp-[0-9a-f]{16}")


class Disk(Protocol):
    def open(self, path: str) -> BinaryIO: ...

    def commit(self, path: str, data: bytes) -> None:
        """Creates or replaces a file. No reader sees a part of it, and it outlasts a power cut."""

    def listing(self, folder: str) -> dict[str, float]:
        """The files at any depth, by their names within the folder, with their times of modification."""

    def remove(self, folder: str, names: Sequence[str]) -> None: ...


class LocalDisk:
    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def commit(self, path: str, data: bytes) -> None:
        _make_folder(Path(path).parent)
        with write_atomically(path) as temporary:
            temporary.write_bytes(data)

    def listing(self, folder: str) -> dict[str, float]:
        files = {}
        for path in Path(folder).rglob("*"):
            # A running job renames its temporary files.
            with suppress(FileNotFoundError):
                if not path.is_dir():
                    files[path.relative_to(folder).as_posix()] = path.lstat().st_mtime
        return files

    def remove(self, folder: str, names: Sequence[str]) -> None:
        for name in names:
            Path(folder, name).unlink(missing_ok=True)
        for emptied in sorted({parent for name in names for parent in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):
                Path(folder, emptied).rmdir()


@contextmanager
def write_atomically(path: str | Path) -> Iterator[Path]:
    """Gives a temporary file to write, which then takes the place of `path`."""
    temporary = Path(path).with_name(f"_tmp-{os.urandom(8).hex()}")
    try:
        yield temporary
        _sync(temporary)
        temporary.replace(path)
        _sync(temporary.parent)
    except OSError as error:
        raise TweetsiftError(f"cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
