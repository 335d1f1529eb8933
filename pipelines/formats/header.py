"""Finds a table's delimiter and header row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from pipelines.errors import TweetsiftError
from pipelines.formats.carried import check_width
from pipelines.formats.column_choice import ONE_COLUMN_EACH, is_prose, listed, no_text_column
from pipelines.formats.columns import plain
from pipelines.formats.dialects import Dialect
from pipelines.formats.options import ReadOptions
from pipelines.formats.table_framing import NO_DELIMITER, RowCutter

_DELIMITERS = (",", "\t", ";", "|")
_ROWS_SEARCHED = 30
_DATA_CELL = re.compile(r"\W*\d{9,}\W*$|.*\d:\d\d")
_DEFAULT = Dialect()
_TEXT_NAMES = frozenset(map(plain, _DEFAULT.text))
_USUAL_NAMES = frozenset(plain(path) for name in ONE_COLUMN_EACH for path in getattr(_DEFAULT, name))

row_cutter = cache(RowCutter)


@dataclass(frozen=True)
class Header:
    delimiter: str
    cr_ends_lines: bool
    names: tuple[str, ...]
    body: int
    rows_above: int = 0
    padded: bool = False


def rows_of(head: bytes, cutter: RowCutter, start: int = 0) -> Iterator[tuple[list[str], int]]:
    """The cells of each row that is not blank, and where the row ends."""
    while (end := cutter.row_end(head, start, final=True)[0]) is not None:
        cells = [cell.decode(errors="replace") for cell in cutter.cells(head[start:end])]
        if any(map(str.strip, cells)):
            yield cells, end
        start = end


def find_header(path: str, head: bytes, options: ReadOptions) -> Header:
    cr_ends_lines = re.match(rb"[^\r\n]*+\r++[^\n]", head) is not None or head.count(b"\r") > 4 * head.count(
        b"\n"
    )
    first_line = re.match(rb"[^\r\n]*", head)
    check_width(path, max(first_line[0].count(d.encode()) for d in _DELIMITERS) + 1 if first_line else 0)
    delimiters = [delimiter for delimiter in _DELIMITERS if delimiter.encode() in head] or [","]
    tables = {
        delimiter: list(islice(rows_of(head, row_cutter(delimiter, cr_ends_lines)), _ROWS_SEARCHED))
        for delimiter in delimiters
    }
    if options.columns:
        return _named_by_user(path, tables, cr_ends_lines, options.columns)

    texts = {plain(options.text_column)} if options.text_column else _TEXT_NAMES
    candidates = [
        (_header_score(rows, index, texts), -index, delimiter)
        for delimiter, rows in tables.items()
        for index in range(len(rows))
    ]
    score, index, delimiter = max(candidates, key=lambda candidate: candidate[:2], default=((0, 0), 0, ""))
    if not score[0]:
        raise _no_header(path, tables, options)
    cells, end = tables[delimiter][-index]
    names = _names(cells)
    check_width(path, len(names))
    padded = _is_padded(head[: tables[delimiter][-1][1]], end, cells, delimiter)
    return Header(delimiter if len(cells) > 1 else NO_DELIMITER, cr_ends_lines, names, end, -index, padded)


def _header_score(
    rows: list[tuple[list[str], int]], index: int, texts: frozenset[str] | set[str]
) -> tuple[int, int]:
    """How many usual names a row has, and its width; or zeros if it cannot be the header."""
    cells = rows[index][0]
    if not any(len(cell) < 200 and plain(cell) in texts for cell in cells):
        return 0, 0
    usual = len({plain(cell) for cell in cells} & (_USUAL_NAMES | texts))
    # A row of data can have a cell that reads "tweet". A title above a header is narrower than it.
    is_data = any(map(_DATA_CELL.match, cells)) or any(
        _width(row) >= _width(cells) for row, _ in rows[:index]
    )
    if usual == 1 and is_data:
        return 0, 0
    return usual, _width(cells) if _fits(cells, rows[index + 1 :]) else 0


def _is_padded(first_rows: bytes, body: int, header: list[str], delimiter: str) -> bool:
    """Whether a space follows each delimiter outside quotes, in the rows as in the header."""
    unquoted = re.sub(rb'"[^"]*"', b"", first_rows[body:])
    mark = delimiter.encode()
    return all(name.startswith(" ") for name in header[1:]) and 0 < unquoted.count(mark) == unquoted.count(
        mark + b" "
    )


def _width(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _fits(cells: list[str], below: list[tuple[list[str], int]]) -> bool:
    return 2 * sum(len(row) == len(cells) for row, _ in below) >= len(below)


def _names(cells: Sequence[str]) -> tuple[str, ...]:
    """Distinct names. A delimiter at the end of the header opens no column."""
    cells = [cell.strip() for cell in cells]
    while not cells[-1]:
        cells.pop()
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return tuple(names)


def _named_by_user(
    path: str, tables: dict[str, list[tuple[list[str], int]]], cr_ends_lines: bool, columns: tuple[str, ...]
) -> Header:
    if len(columns) == 1:
        return Header(NO_DELIMITER, cr_ends_lines, columns, 0)
    fitting = {d: sum(len(cells) == len(columns) for cells, _ in rows) for d, rows in tables.items()}
    delimiter = max(fitting, key=fitting.__getitem__)
    if not fitting[delimiter]:
        found = len(_likeliest_first_row(tables))
        raise TweetsiftError(f"{path} has {found} columns, but --columns names {len(columns)}.")
    return Header(delimiter, cr_ends_lines, _names(columns), 0)


def _likeliest_first_row(tables: dict[str, list[tuple[list[str], int]]]) -> list[str]:
    rows = (
        cells
        for table in tables.values()
        for index, (cells, _) in enumerate(table[:5])
        if _fits(cells, table[index:])
    )
    return max(rows, key=len, default=[])


def _no_header(
    path: str, tables: dict[str, list[tuple[list[str], int]]], options: ReadOptions
) -> TweetsiftError:
    first = _likeliest_first_row(tables)
    if any(_DATA_CELL.match(cell) or len(cell.split()) > 4 for cell in first):
        if all(re.fullmatch(r"\W*\d+\W*", cell) for cell in first):
            return _ids_only(path, "numbers only")
        return TweetsiftError(
            f"{path} has no header row (it starts: {listed(first)}). Name its columns, in order, with "
            "--columns, as in --columns id,text; for one tweet on each line, --columns text."
        )
    names = [cell.strip() for cell in first]
    others = [
        cell
        for rows in tables.values()
        for cells, _ in rows[1:]
        if len(cells) == len(first)
        for cell in cells
    ]
    has_id = any(plain(name) in map(plain, _DEFAULT.id) for name in names)
    if has_id and others and not options.text_column and not any(map(is_prose, others)):
        return _ids_only(path, listed(names))
    return no_text_column(path, names, options)


def _ids_only(path: str, found: str) -> TweetsiftError:
    return TweetsiftError(
        f"{path} has ids but no tweet text (found: {found}). Fetch (hydrate) the tweets first; "
        "or, if a column does hold the text, name it with --text_column."
    )
