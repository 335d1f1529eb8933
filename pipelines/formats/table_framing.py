"""The grammar of delimited tables: where rows end, and what their cells are."""

import re

import numpy as np

from pipelines.formats.framing import MAX_RECORD_BYTES, Cut, cut_at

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
        self._one_line_quotes = re.compile(
            rb'(?:[^"]*+(?<![^%(d)s%(n)s])"[^"%(n)s]*+(?:""[^"%(n)s]*+)*+"(?=[%(d)s%(n)s]|\r\n))*+[^"]*+'
            % parts
        )
        cell = rb" *+(%(quoted)s) *+\r*(?=[%(d)s%(n)s])|([^%(d)s%(n)s]*+)" % parts
        self._cell = re.compile(rb"(?:%s)([%s%s])" % (cell, parts[b"d"], self._line_ends))
        regular = rb'(?:%(quoted)s|(?! *+")[^%(d)s%(n)s]*+)' % parts
        self._regular_row = re.compile(
            rb"%s(?:%s%s)*+\r?[%s]" % (regular, parts[b"d"], regular, self._line_ends)
        )
        self._open_quote = re.compile(rb' *+"[^"]*+(?:""[^"]*+)*+(?:" *+\r*)?\Z')
        self._delimiter = delimiter.encode()

    def cut(self, buffer: bytes, final: bool) -> Cut:
        codes = np.frombuffer(buffer, np.uint8)
        is_end = codes == ord("\n")
        if b"\r" in self._line_ends:
            is_end |= codes == ord("\r")
        problems = {}
        position = 0
        while (quote := self._next_hard_quote(buffer, position)) < len(buffer):
            start = max(position, *(buffer.rfind(end, position, quote) + 1 for end in self._line_ends))
            end, problem = self.row_end(buffer, start, final)
            if end is None:
                is_end[start:] = False
                break
            is_end[start : end - 1] = False
            if problem:
                problems[start] = problem
            position = end
        cut = cut_at(buffer, np.flatnonzero(is_end) + 1)
        cut.problems = problems
        return cut

    def next_record(self, buffer: bytes, start: int = 0) -> int | None:
        match = self._line_end.search(buffer, start)
        return match.end() if match else None

    def cells(self, row: bytes) -> list[bytes]:
        cells = []
        for quoted, bare, end in self._cell.findall(row):
            if quoted:
                cells.append(quoted[1:-1].replace(b'""', b'"'))
            else:
                cells.append(bare if end == self._delimiter else bare.rstrip(b"\r"))
        return cells

    def _next_hard_quote(self, buffer: bytes, position: int) -> int:
        match = self._one_line_quotes.match(buffer, position)
        return match.end() if match else position

    def row_end(self, buffer: bytes, start: int, final: bool) -> tuple[int | None, str | None]:
        """The end is None if it takes more of the file to tell."""
        if match := self._regular_row.match(buffer, start):
            return match.end(), None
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
