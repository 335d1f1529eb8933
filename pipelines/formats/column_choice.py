"""Chooses which of a table's columns hold the tweet, and stops where that is in doubt."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pipelines.errors import TweetsiftError
from pipelines.formats.columns import plain
from pipelines.formats.dialects import DIALECTS, TEXT_FAMILIES, Dialect, Paths, dialect_name
from pipelines.formats.options import ReadOptions

ONE_COLUMN_EACH = ("id", "time", "date", "clock", "zone", "author", "location", "lang", "is_retweet")


def choose_columns(
    path: str, names: tuple[str, ...], options: ReadOptions, sample: Callable[[str], list[str]]
) -> Dialect:
    """The dialect, narrowed to the table's own names. `sample` gives a column's first values."""
    dialect = _narrow(names, options)
    for field, flag in (("id", options.id_column), ("time", options.time_column)):
        if flag and not getattr(dialect, field):
            raise _no_such_column(path, names, f"--{field}_column", flag)
    if not dialect.text:
        raise no_text_column(path, names, options)
    if options.text_column or len(dialect.text) == 1:
        return replace(dialect, text=dialect.text[:1])

    rivals: dict[object, list[str]] = {}
    for name in dialect.text:
        family = next((family for family in TEXT_FAMILIES if plain(name) in map(plain, family)), name)
        is_repeat = any(plain(name) == plain(known) for known in rivals.get(family, ()))
        rivals.setdefault(name if is_repeat else family, []).append(name)
    possible = [group for group in rivals.values() if any(any(map(is_prose, sample(name))) for name in group)]
    if len(possible := possible or list(rivals.values())) > 1:
        raise TweetsiftError(
            f"{path} has more than one column that could be the tweet text "
            f"({listed([group[0] for group in possible])}). Name the right one with --text_column."
        )
    return replace(dialect, text=tuple(possible[0]))


@lru_cache(maxsize=64)
def _narrow(names: tuple[str, ...], options: ReadOptions) -> Dialect:
    by_plain: dict[str, list[str]] = {}
    for number, name in enumerate(names, 1):
        # A repeated name has had its column's number added.
        stem = name.removesuffix(f"_{number}")
        by_plain.setdefault(plain(stem if stem != name and stem in names else name), []).append(name)

    def present(paths: Paths) -> Paths:
        found = (name for path in paths for name in sorted(by_plain.get(plain(path), ()), key=path.__ne__))
        return tuple(dict.fromkeys(found))

    dialect = DIALECTS[dialect_name(names)].with_flags(options)
    narrowed: dict[str, Any] = {name: present(getattr(dialect, name))[:1] for name in ONE_COLUMN_EACH}
    return replace(
        dialect, text=present(dialect.text), retweet_sign=present(dialect.retweet_sign), **narrowed
    )


def other_columns(names: Sequence[str], dialect: Dialect, options: ReadOptions, keep_time: bool) -> list[str]:
    """The columns whose values the tweet's own columns do not hold, and those that --keep names."""
    used = {
        *dialect.text,
        *dialect.id,
        *dialect.author,
        *dialect.location,
        *dialect.lang,
        *dialect.is_retweet,
    }
    if not keep_time:
        used.update(dialect.time or dialect.date + dialect.clock)
    kept = set(map(plain, options.keep))
    return [name for name in names if name not in used or plain(name) in kept]


def is_prose(cell: str) -> bool:
    return not cell.isascii() or (" " in cell.strip() and not re.search(r"\d:\d\d:\d\d", cell))


def no_text_column(path: str, names: Sequence[str], options: ReadOptions) -> TweetsiftError:
    if options.text_column:
        return _no_such_column(path, names, "--text_column", options.text_column)
    return TweetsiftError(
        f"{path} has no column that looks like tweet text (found: {listed(names)}). "
        "Name it with --text_column; or, if there is no header row, name all the columns with --columns."
    )


def _no_such_column(path: str, names: Sequence[str], flag: str, name: str) -> TweetsiftError:
    return TweetsiftError(f"{path} has no column {name} for {flag} (found: {listed(names)}).")


def listed(names: Sequence[str]) -> str:
    shown = [name if len(name) <= 40 and name.isprintable() else f"{name[:37]!r}..." for name in names[:30]]
    return ", ".join(shown) + (", ..." if len(names) > len(shown) else "")
