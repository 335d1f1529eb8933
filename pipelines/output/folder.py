"""The files that every output folder is made of."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import TweetsiftError
from pipelines.output.disk import TEMPORARY, Disk, LocalDisk
from pipelines.output.schema import task_names
from pipelines.output.tally import Tally

FORMAT_VERSION = 1
RUN, MANIFEST, REJECTED, WORK = "_run.json", "_manifest.json", "_rejected", "_work"
BATCH, STREAM = "batch", "stream"
_FOOTER = b"tweetsift"


@dataclass(frozen=True)
class Folder:
    path: str
    disk: Disk = field(default_factory=LocalDisk)

    def __truediv__(self, name: str) -> str:
        return f"{self.path.rstrip('/')}/{name}"

    def listing(self) -> dict[str, float]:
        """Leaves out hidden files, such as .DS_Store, as the readers of Parquet folders do."""
        files = self.disk.listing(self.path)
        return {name: files[name] for name in sorted(files) if "/." not in f"/{name}"}

    def remove(self, names: Iterable[str]) -> None:
        self.disk.remove(self.path, list(names))

    def write_json(self, name: str, fields: dict[str, Any]) -> None:
        self.disk.commit(self / name, _encode({"format_version": FORMAT_VERSION, **fields}, indent=1))

    def read_json(self, name: str) -> dict[str, Any]:
        """`_run.json` or `_manifest.json`, without its version."""
        try:
            with self.disk.open(self / name) as file:
                fields: dict[str, Any] = json.load(file)
            if fields["format_version"] > FORMAT_VERSION:
                raise TweetsiftError(
                    f"{self.path} comes from a later release of tweetsift. Upgrade to use it."
                )
            if fields["kind"] not in (BATCH, STREAM):
                raise ValueError(fields["kind"])
        except (ValueError, KeyError, TypeError) as error:
            raise TweetsiftError(
                f"{self / name} is damaged, or tweetsift did not write it. Use another folder."
            ) from error
        del fields["format_version"]
        return fields

    def write_rejects(self, name: str, rejects: list[dict[str, Any]]) -> None:
        if rejects:
            self.disk.commit(self / f"{REJECTED}/{name}.jsonl", b"".join(map(_encode, rejects)))

    def write_part(self, name: str, tweets: pa.Table, tally: Tally) -> None:
        tasks = task_names(tweets.schema)
        # Trying a dictionary on texts and ids, or keeping their extremes, costs time and saves nothing.
        repetitive = [*tasks, *(f"{task}_top.list.element.label" for task in tasks)]
        repetitive += ["lang", "unlabeled", "model", "source_file", "received_at"]
        filtered = [*tasks, "created_at", "received_at", "source_position"]
        data = pa.BufferOutputStream()
        with pq.ParquetWriter(
            data, tweets.schema, use_dictionary=repetitive, write_statistics=filtered
        ) as writer:
            writer.write_table(tweets)
            writer.add_key_value_metadata({_FOOTER: _encode(tally.to_json())})
        self.disk.commit(self / name, data.getvalue().to_pybytes())

    def read_tally(self, name: str) -> Tally | None:
        """None where the part is damaged, or another program wrote it."""
        try:
            with self.disk.open(self / name) as file:
                footer = pq.read_metadata(file).metadata or {}
        except pa.ArrowInvalid:
            return None
        return Tally.from_json(json.loads(footer[_FOOTER])) if _FOOTER in footer else None

    def refusal(self, foreign: list[str], cure: str = "") -> TweetsiftError:
        examples = ", ".join(foreign[:3]) + (", ..." if foreign[3:] else "")
        return TweetsiftError(
            f"{self.path} holds files that tweetsift did not write ({examples}). "
            f"Move them, or name an empty folder with --output.{cure}"
        )


def is_temporary(name: str) -> bool:
    return TEMPORARY.fullmatch(name) is not None


def _encode(fields: dict[str, Any], indent: int | None = None) -> bytes:
    # A lone surrogate, as in a file name that is not UTF-8, becomes its JSON escape.
    return (json.dumps(fields, ensure_ascii=False, indent=indent) + "\n").encode(errors="backslashreplace")
