"""What the user can say about the input, and the flags that say it."""

import argparse
from dataclasses import dataclass, fields
from typing import Self

TWEET_ID = "tweet_id"


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    text_column: str | None = None
    id_column: str | None = None
    columns: tuple[str, ...] = ()
    encoding: str | None = None
    keep: tuple[str, ...] = ()
    time_column: str | None = None
    time_format: str | None = None
    timezone: str | None = None

    @staticmethod
    def add_flags(parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group("reading the input").add_argument
        add("--text_column", metavar="C", help="the column with the tweet's text; in JSON, a dotted path")
        add("--id_column", metavar="C", help="the column or path with the tweet's id")
        add("--columns", metavar="A,B", type=_names, default=(), help="names for a table with no header row")
        add("--encoding", metavar="E", help="the encoding of text files that are not UTF-8, such as cp1252")
        add("--keep", metavar="PATH,...", type=_names, default=(), help="JSON fields to carry to the output")
        add("--time_column", metavar="C", help="the column or path with the tweet's time")
        add(
            "--time_format",
            metavar="F",
            help=f"a strptime format such as '%%d/%%m/%%Y %%H:%%M', or {TWEET_ID} to take the time from the id",
        )
        add("--timezone", metavar="Z", help="the zone of times that name none, such as UTC or Europe/Berlin")

    @classmethod
    def from_flags(cls, flags: argparse.Namespace) -> Self:
        return cls(**{field.name: getattr(flags, field.name) for field in fields(cls)})


def _names(flag: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in flag.split(","))
