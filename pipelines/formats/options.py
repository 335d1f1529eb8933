"""What the user can say about the input, and the flags that say it."""

import argparse
import re
from dataclasses import dataclass, fields
from datetime import UTC, datetime, tzinfo
from typing import Self
from zoneinfo import ZoneInfo

from pipelines.errors import UsageError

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

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(f"--encoding {self.encoding} is not known. Try cp1252 or utf-16.") from None
        try:
            self.zone()
        except (KeyError, ValueError, OSError):
            raise UsageError(
                f"--timezone {self.timezone} is not known. Try UTC, Europe/Berlin or +05:30."
            ) from None
        if not all(self.columns):
            raise UsageError("--columns needs a name for every column, as in --columns id,unused,text.")
        if self.time_format not in (None, TWEET_ID) and not _is_time_format(self.time_format):
            raise UsageError(
                f"--time_format {self.time_format} is neither {TWEET_ID} nor a strptime format "
                "with a year, such as '%d/%m/%Y %H:%M'."
            )

    def zone(self) -> tzinfo | None:
        if self.timezone is None:
            return None
        if re.fullmatch(r"[+-]\d\d:?\d\d", self.timezone):
            return datetime.strptime(self.timezone, "%z").tzinfo
        return UTC if self.timezone.upper() == "UTC" else ZoneInfo(self.timezone)

    def paths(self) -> tuple[str, ...]:
        """Every column or path that the user named."""
        return tuple(filter(None, (self.text_column, self.id_column, self.time_column, *self.keep)))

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
            help=f"a strptime format such as '%%d/%%m/%%Y %%H:%%M', or {TWEET_ID} for the time in the id",
        )
        add("--timezone", metavar="Z", help="the zone of times that name none, such as UTC or Europe/Berlin")

    @classmethod
    def from_flags(cls, flags: argparse.Namespace) -> Self:
        return cls(**{field.name: getattr(flags, field.name) for field in fields(cls)})


def _names(flag: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in flag.split(","))


def _is_time_format(time_format: str) -> bool:
    moment = datetime(2023, 9, 14, tzinfo=UTC)
    try:
        return datetime.strptime(moment.strftime(time_format), time_format).year == moment.year
    except (ValueError, re.error):
        return False
