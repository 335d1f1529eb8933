"""The grammar of delimited tables: where rows end, and what their cells are."""

import re
from dataclasses import replace

import numpy as np

from pipelines.formats.framing import MAX_RECORD_BYTES, Cut, Indices, cut_at, places_of

UNCLOSED_QUOTE = "a quote opens and does not close"
NO_DELIMITER = "\x1f"
"""Stands in for the delimiter of a table with one column."""

_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


class RowCutter:
    """A cell is quoted only if its closing quote ends the cell. So a stray quote swallows no rows."""

    def __init__(self, delimiter: str, cr_ends_lines: bool) -> None:
        self._line_ends = b"\r\n" if cr_ends_lines else b"\n"
        parts = {b"d": re.escape(delimiter).encode(), b"n": self._line_ends, b"quoted": _QUOTED}
        self._line_end = re.compile(rb"[%(n)s]" % parts)
        cell = rb" *+(%(quoted)s) *+\r*(?=[%(d)s%(n)s])|([^%(d)s%(n)s]*+)" % parts
        self._cell = re.compile(rb"(?:%s)([%s%s])" % (cell, parts[b"d"], self._line_ends))
        self._open_quote = re.compile(rb' *+"[^"]*+(?:""[^"]*+)*+(?:" *+\r*)?\Z')
        self._delimiter = delimiter.encode()
        self._beside_quote = np.zeros(256, bool)
        self._beside_quote[list(b'"' + self._delimiter + self._line_ends)] = True

    def cut(self, buffer: bytes, final: bool) -> Cut:
        """Counting quotes finds the rows, up to one that is out of place. Its row is read cell by cell."""
        quotes = places_of(buffer, b'"')
        line_ends = places_of(buffer, self._line_ends) + 1
        quotes_before = np.searchsorted(quotes, line_ends)
        misplaced = self._misplaced(buffer, quotes)
        ends = []
        problems: dict[int, str] = {}
        line = quote = position = 0
        while True:
            trouble = misplaced[quote % 2]
            stop = trouble[trouble.searchsorted(quote)]
            lines = slice(line, quotes_before.searchsorted(stop, "right"))
            ends.append(line_ends[lines][quotes_before[lines] % 2 == quote % 2])
            start = int(ends[-1][-1]) if len(ends[-1]) else position
            end, problem = self.row_end(buffer, start, final)
            if end is None:
                return replace(cut_at(buffer, np.concatenate(ends)), problems=problems)
            if problem:
                problems[start] = problem
            line = int(line_ends.searchsorted(end)) + 1
            ends.append(line_ends[line - 1 : line])
            position, quote = end, int(quotes_before[line - 1])

    def _misplaced(self, buffer: bytes, quotes: Indices) -> list[Indices]:
        """Which quotes are at no cell's edge, if the even ones open and if the odd ones do."""
        codes = np.frombuffer(buffer, np.uint8)
        after, later = codes.take(quotes + 1, mode="clip"), codes.take(quotes + 2, mode="clip")
        can_open = self._beside_quote[codes[quotes - 1]] | (quotes == 0)
        can_close = self._beside_quote[after] | ((after == ord("\r")) & (later == ord("\n")))
        is_even = np.arange(len(quotes)) % 2 == 0
        fitting = np.where(is_even, can_open, can_close), np.where(is_even, can_close, can_open)
        return [np.append(np.flatnonzero(~fits), len(quotes)) for fits in fitting]

    def next_record(self, buffer: bytes, start: int = 0) -> int | None:
        match = self._line_end.search(buffer, start)
        return match.end() if match else None

    def cells(self, row: bytes, padded: bool = False) -> list[bytes]:
        cells: list[bytes] = []
        for quoted, bare, end in self._cell.findall(row):
            if quoted:
                cells.append(quoted[1:-1].replace(b'""', b'"'))
            else:
                cell = bare.removeprefix(b" ") if padded and cells else bare
                cells.append(cell if end == self._delimiter else cell.rstrip(b"\r"))
        return cells

    def row_end(self, buffer: bytes, start: int, final: bool) -> tuple[int | None, str | None]:
        """The end is None if it takes more of the file to tell."""
        more_may_help = not final and len(buffer) - start <= MAX_RECORD_BYTES
        position = start
        while cell := self._cell.match(buffer, position):
            bare = cell[2]
            if bare is not None and bare.lstrip(b" ").startswith(b'"'):
                if more_may_help and self._open_quote.match(buffer, position):
                    break
                # Quotes that pair up are the tweet's own, as in: "Stay indoors" says the van
                if bare.count(b'"') % 2:
                    return self.next_record(buffer, position), UNCLOSED_QUOTE
            position = cell.end()
            if cell[3] != self._delimiter:
                return position, None
        return None, None
