"""Finds the objects in JSON that is not one to a line: arrays, and indented or run-on objects."""

import re
from functools import cache

import numpy as np
import pyarrow as pa

from pipelines.formats.framing import MAX_RECORD_BYTES, Cut

STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_BETWEEN = rb"[\s,;\[\]]*+"
_GAP = re.compile(_BETWEEN)
_SCALAR = re.compile(rb"(?:" + STRING + rb"|[\w.+-]++)(?=\s*+[,\]])")
_OPENING = re.compile(rb'\{\s*+"[^"\n]{0,100}"')
_RUNS_ON = re.compile(rb"[ \t]*(,\s*|\r)?\{")
# An object nested deeper is framed like a broken one, and is still decoded.
_DEPTH = 40


@cache
def _object_pattern() -> re.Pattern[bytes]:
    """Strict enough to fail near a lost quote or brace. The decoder is the judge of what is valid."""
    plain = rb'[^"{}\[\]]*+'
    nested = rb"(?!)"
    for _ in range(_DEPTH):
        nested = rb"[\[{]%s(?:(?:%s(?=\s*+[:,\]}])|%s)%s)*+[\]}]" % (plain, STRING, nested, plain)
    member = rb"%s\s*+:\s*+(?:%s|[\w.+-]++|%s)[\s,]*+" % (STRING, STRING, nested)
    return re.compile(rb"(\{\s*+(?:%s)*+\})%s" % (member, _BETWEEN))


def is_document(head: bytes) -> bool:
    """Whether a file is an array, or objects that are indented or run on."""
    if re.match(rb'\s*\[[\s\[]*+(\{|\]|$|(null|-?\d+|"[^"\n]*")\s*,)', head):
        # A file of lines can start with a stray array.
        return not re.match(rb"\s*\[[^\n]*\]\s*\n\{", head)
    if not re.match(rb"\s*\{", head):
        return False
    first = _object_pattern().match(head, head.index(b"{"))
    if first is None:
        return re.match(rb'\s*\{[^\n]*\n[ \t]+"|\s*\{\s*\n\s*"', head) is not None
    return b"\n" in first[1] or _RUNS_ON.match(head, first.end(1)) is not None


def opening_pattern(head: bytes) -> str:
    """How a file's records open, going by its first: at the same indent, or else with the same key."""
    first = _OPENING.search(head)
    if first is None:
        return r"\{"
    _, newline, indent = head[: first.start()].rpartition(b"\n")
    if newline and not indent.strip() and head.count(b"\n" + indent + b"{") > 1:
        return rf"\{{(?<=\n{indent.decode()}\{{)"
    return r"\{(?<![:\[]\{)(?<!: \{)" + re.escape(first[0][1:].decode("latin-1"))


class ObjectCutter:
    """A broken object reaches to the next place where a record opens."""

    def __init__(self, opening: str) -> None:
        self._opening = re.compile(opening.encode("latin-1"))

    def cut(self, buffer: bytes, final: bool) -> Cut:
        records, starts = [], []
        match_object = _object_pattern().match
        position = _skip_gap(buffer, 0)
        while position < len(buffer):
            if match := match_object(buffer, position):
                record, end = match[1], match.end()
            elif match := _SCALAR.match(buffer, position):
                record, end = match[0], _skip_gap(buffer, match.end())
            elif final or len(buffer) - position > MAX_RECORD_BYTES:
                resume = self.next_record(buffer, position)
                if resume is None and not final:
                    break
                end = resume or len(buffer)
                record = buffer[position:end].rstrip(b" \t\r\n,;]")
            else:
                break
            records.append(record)
            starts.append(position)
            position = end
        return Cut(pa.array(records, pa.large_binary()), np.array(starts, np.int64), position)

    def next_record(self, buffer: bytes, start: int = 0) -> int | None:
        match = self._opening.search(buffer, start + 1)
        return match.start() if match else None


def _skip_gap(buffer: bytes, position: int) -> int:
    gap = _GAP.match(buffer, position)
    return gap.end() if gap else position
