"""What planning learns about a file from its start, and passes to whoever reads a part of it."""

from dataclasses import dataclass
from typing import Literal

from pipelines.formats.carried import Carried
from pipelines.formats.dialects import Dialect


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Files with equal layouts are read together."""

    container: Literal["json_lines", "json", "table", "parquet"]
    carried: Carried = ()
    opening: str = ""
    """For "json": a pattern that finds where a record starts."""
    long_posts: str | None = None
    """For an X archive: the file that has the long posts' text."""
    dialect: Dialect | None = None
    """For tables and Parquet: the columns that hold the tweet."""
    names: tuple[str, ...] = ()
    delimiter: str = ""
    cr_ends_lines: bool = False
    padded: bool = False
    """A space follows each delimiter, and is no part of the cell."""
    day_first: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Source:
    path: str
    layout: Layout
    compression: str | None = None
    encoding: str | None = None
    body: int = 0
    """Where the records start, past any BOM, prefix or header."""
    size: int = 0
    """The file's bytes as stored."""
    content_size: int | None = None
    """Its bytes once unpacked, where that is known."""
