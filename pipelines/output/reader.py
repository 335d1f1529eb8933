"""Opening a local output folder, to query it."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.errors import TweetsiftError
from pipelines.formats.batch import Counts
from pipelines.output.folder import MANIFEST, REJECTED, RUN, STREAM, Folder


@dataclass(frozen=True)
class Output:
    is_stream: bool
    parts: list[str]
    """In order. Of a running stream, those that it had written by then."""
    rejected_files: list[str]
    counts: Counts
    """A stream's include messages that were delivered again."""
    model: str | None = None
    """None for a stream, whose model can change at a restart."""
    inputs: tuple[str, ...] = ()


def open_output(path: str | Path) -> Output:
    folder = Folder(str(path))
    names = folder.listing()
    if RUN not in names:
        cause = f"has no {RUN}" if Path(path).exists() else "does not exist"
        raise TweetsiftError(f"{path} {cause}. Name a folder that label_batch or label_stream has written.")
    parts = [name for name in names if name.endswith(".parquet") and not name.startswith("_")]
    paths = [folder / name for name in parts]
    rejected = [
        folder / name for name in names if name.startswith(f"{REJECTED}/") and name.endswith(".jsonl")
    ]
    if folder.read_json(RUN)["kind"] == STREAM:
        if not parts:
            raise TweetsiftError(f"{path} has no parts yet. Start its stream first.")
        return Output(True, paths, rejected, sum((_counts(folder, name) for name in parts), Counts()))
    if MANIFEST not in names:
        raise TweetsiftError(
            f"{path} is unfinished: it has no {MANIFEST}. The same label_batch command finishes it."
        )
    manifest = folder.read_json(MANIFEST)
    for name in sorted(set(manifest["parts"]) ^ set(parts)):
        if name in parts:
            raise TweetsiftError(f"{folder / name} is no part of this run. Move it out of the folder.")
        raise TweetsiftError(f"{folder / name} is missing. The same label_batch command restores it.")
    inputs = tuple(file["path"] for file in manifest["inputs"])
    return Output(False, paths, rejected, Counts(**manifest["counts"]), manifest["model"], inputs)


def _counts(folder: Folder, name: str) -> Counts:
    if tally := folder.read_tally(name):
        return tally.counts
    # A day's parts, merged by the user.
    try:
        rows = pq.read_metadata(folder / name).num_rows
    except pa.ArrowInvalid as error:
        raise TweetsiftError(
            f"{folder / name} is not a sound Parquet file. Move it out of the folder."
        ) from error
    return Counts(records=rows, tweets=rows)
