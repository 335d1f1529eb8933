"""Plans a run before any work: which files, what schema, and how they are cut into splits."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pyarrow as pa

from pipelines.errors import TweetsiftError
from pipelines.formats import x_archive
from pipelines.formats.carried import CarriedColumns
from pipelines.formats.layout import Source
from pipelines.formats.options import ReadOptions
from pipelines.formats.sniffing import EmptyFileError, Sniffed, sniff
from pipelines.formats.storage import LOCAL, InputFile, Storage

SPLIT_BYTES = 4 << 20

_HOUSEKEEPING = re.compile(
    r"(^|/)(\.[^./]|(__MACOSX|_rejected|_work|_temporary|_delta_log)/"
    r"|(_SUCCESS|_(common_)?metadata|_(manifest|run)\.json|(?i:readme|licen[cs]e)(\.\w+)?)$)"
)
_NAMED_AS_DATA = re.compile(
    r"(/[^./]*|\.(csv|tsv|tab|txt|dat|(nd)?jsonl?|parquet|gz|bz2|zst|xz|zip|tar|xlsx?|\d+))$", re.I
)
_NOTES_SHOWN = 10
_REMOTE_READERS = 16


@dataclass(frozen=True)
class Split:
    """A few MiB of work. An `unstaged` one stands for a whole large file, which `stage_split` cuts up."""

    name: str
    """Unique, and sorts in input order."""
    size: int
    """The stored bytes of input that it stands for."""
    sources: tuple[Source, ...]
    span: tuple[int, int] | None = None
    """A byte range of the one source, if not all of it."""
    unstaged: int = 0
    """The size of the pieces to cut, or 0 if the split is ready to be read."""
    piece: str | None = None
    """The file that holds the split's records, once staged."""
    failure: str | None = None


@dataclass(frozen=True)
class Plan:
    files: tuple[InputFile, ...]
    schema: pa.Schema
    splits: tuple[Split, ...]
    notes: tuple[str, ...] = ()


def plan_inputs(
    inputs: Sequence[str],
    options: ReadOptions,
    storage: Storage = LOCAL,
    *,
    taken: Iterable[str] = (),
    output: str | None = None,
    split_bytes: int = SPLIT_BYTES,
) -> Plan:
    """`taken` are the names that carried columns must leave free. Nothing under `output` is read."""
    found, notes = _sniff_all(inputs, options, storage, output)
    columns = CarriedColumns(taken)
    has_json = any(sniffed.source.layout.dialect is None for sniffed in found.values())
    kept = columns.add_paths(options.keep if has_json else ())
    files, sources = list(found), []
    for sniffed in found.values():
        source = sniffed.source
        layout = replace(
            source.layout, carried=columns.add(sniffed.others) if source.layout.dialect else kept
        )
        if sniffed.archive_kind in x_archive.TWEET_KINDS:
            for long_posts in storage.find(os.path.join(os.path.dirname(source.path), x_archive.LONG_POSTS)):
                layout = replace(layout, long_posts=long_posts.path)
                files.append(long_posts)
        sources.append(replace(source, layout=layout))
    splits = (
        replace(split, name=f"{index:06}-00000") for index, split in enumerate(_splits(sources, split_bytes))
    )
    if len(notes) > _NOTES_SHOWN:
        notes[_NOTES_SHOWN:] = [
            f"There are {len(notes) - _NOTES_SHOWN:,} more such notes on the input files."
        ]
    return Plan(tuple(dict.fromkeys(files)), columns.schema(), tuple(splits), tuple(notes))


def _sniff_all(
    inputs: Sequence[str], options: ReadOptions, storage: Storage, output: str | None
) -> tuple[dict[InputFile, Sniffed], list[str]]:
    """A file that cannot be read stops the run, unless it is empty or merely lay beside the data."""

    def attempt(file: InputFile) -> Sniffed | TweetsiftError:
        try:
            return sniff(file, options, storage)
        except TweetsiftError as error:
            return error

    files, named = list(_find(inputs, storage, output)), set(inputs)
    with ThreadPoolExecutor(_REMOTE_READERS) as threads:
        is_remote = any("://" in pattern for pattern in inputs)
        results = dict(
            zip(files, threads.map(attempt, files) if is_remote else map(attempt, files), strict=True)
        )
    found = {file: result for file, result in results.items() if isinstance(result, Sniffed)}
    errors = {file: result for file, result in results.items() if isinstance(result, TweetsiftError)}

    named_as_data = {file for file in files if file.path in named or _NAMED_AS_DATA.search(f"/{file.path}")}
    notes = []
    if any(sniffed.archive_kind in x_archive.TWEET_KINDS for sniffed in found.values()):
        found = {
            file: sniffed
            for file, sniffed in found.items()
            if sniffed.archive_kind in x_archive.TWEET_KINDS
            or (file in named_as_data and not sniffed.archive_kind)
        }
        errors = {file: error for file, error in errors.items() if file in named_as_data}
        if len(found) + len(errors) < len(files):
            notes.append("Of the X archive, only the tweets were read.")
    for file, error in errors.items():
        if not found or (file in named_as_data and not isinstance(error, EmptyFileError)):
            raise error
        notes.append(f"Left out: {error}")
    return found, notes + [sniffed.note for sniffed in found.values() if sniffed.note]


def _find(inputs: Sequence[str], storage: Storage, output: str | None) -> Iterator[InputFile]:
    excluded = (f"{_identity(output).rstrip('/')}/",) if output else ()
    seen: set[str] = set()
    for pattern in inputs:
        matches = sorted(storage.find(pattern), key=lambda file: file.path)
        fixed = len(os.path.dirname(re.split(r"[*?\[]", f"{pattern}/")[0]))
        files = {
            identity: file
            for file in matches
            if not (identity := _identity(file.path)).startswith(excluded)
            and not _HOUSEKEEPING.search(file.path[fixed:])
        }
        if not files:
            why = (
                "no such file, or no file there"
                if not matches
                else "it has no input outside the output folder"
            )
            raise TweetsiftError(f"{pattern}: {why}.")
        yield from (file for identity, file in files.items() if identity not in seen)
        seen.update(files)


def _identity(path: str) -> str:
    return path if "://" in path else os.path.realpath(path)


def _splits(sources: Sequence[Source], split_bytes: int) -> Iterator[Split]:
    small: list[Source] = []
    filled = 0
    for source in sources:
        size = split_bytes + 1 if source.content_size is None else source.content_size
        if small and filled + size > split_bytes:
            yield Split("", sum(member.size for member in small), tuple(small))
            small, filled = [], 0
        if size <= split_bytes:
            small.append(source)
            filled += size
        elif source.layout.container == "json_lines" and not (source.compression or source.encoding):
            for start in range(0, size, split_bytes):
                end = min(start + split_bytes, size)
                yield Split("", end - start, (source,), span=(start, end))
        else:
            yield Split("", source.size, (source,), unstaged=split_bytes)
    if small:
        yield Split("", sum(member.size for member in small), tuple(small))
