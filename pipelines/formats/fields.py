"""Takes a tweet's fields out of columns, as a dialect directs."""

import html
import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from pipelines.formats.columns import NO_STRING, Columns, Conversion, scalar, text_only
from pipelines.formats.dialects import Dialect, Paths
from pipelines.formats.options import TWEET_ID, ReadOptions
from pipelines.formats.times import NO_INTACT_ID, parse_times, times_from_ids

_GUARDED_CELL = r"^'(\s*[=+\-@＝＋－＠]|[\t\r']|\s*\d+\s*$)"


def read_fields(
    columns: Columns, count: int, dialect: Dialect, options: ReadOptions, day_first: bool | None
) -> tuple[dict[str, pa.Array], Counter[str]]:
    """The columns from id to is_retweet, and notes on the tweets. A record with null text is no tweet."""
    fields = _Fields(columns, count, dialect)
    text = fields.whole_text()
    ids = _unguard(fields.first(dialect.id))

    known = fields.time_before_parts()
    by_id = options.time_format == TWEET_ID and dialect.ids_hold_times
    if by_id:
        known = pc.coalesce(times_from_ids(ids), known)
    written = fields.written_time()
    times, notes = parse_times(_where(pc.and_(text.is_valid(), known.is_null()), written), options, day_first)
    times = pc.coalesce(known, times)
    if by_id:
        notes[NO_INTACT_ID] = pc.and_(text.is_valid(), times.is_null()).true_count
    for flag, path, values in (("id", options.id_column, ids), ("time", options.time_column, written)):
        if path:
            missing = pc.and_(text.is_valid(), values.is_null()).true_count
            notes[f"tweets have nothing at --{flag}_column {path}."] = missing

    return {
        "id": ids,
        "text": text,
        "created_at": times,
        "author": pc.ascii_trim_whitespace(fields.first(dialect.author)),
        "location": fields.first(dialect.location),
        "lang": pc.ascii_trim_whitespace(fields.first(dialect.lang)),
        "is_retweet": fields.is_retweet(text),
    }, +notes


class _Fields:
    def __init__(self, columns: Columns, count: int, dialect: Dialect) -> None:
        self._columns = columns
        self._dialect = dialect
        self._count = count

    def first(self, paths: Paths, convert: Conversion = scalar, needed: pa.Array | None = None) -> pa.Array:
        """For each record, the first value that is not empty. The search ends once the `needed` have one."""
        values = pa.nulls(self._count, pa.string())
        empty = []
        for path in paths:
            column = self._columns.strings(path, convert)
            if column is None:
                continue
            filled = _unless_empty(column)
            values = filled if values.null_count == self._count else pc.coalesce(values, filled)
            if not (values.null_count if needed is None else pc.and_(needed, values.is_null()).true_count):
                return values
            if convert is text_only and filled.null_count > column.null_count:
                empty.append(column)
        # An empty text is still a tweet.
        return pc.coalesce(values, *empty) if empty else values

    def own_text(self) -> pa.Array:
        text = self.first(self._dialect.text, text_only)
        if self._dialect.html:
            return pa.array([markup and _plain_text(markup) for markup in text.to_pylist()], pa.string())
        if self._dialect.guarded:
            return pc.replace_substring_regex(text, _GUARDED_CELL, r"\1")
        return text

    def whole_text(self) -> pa.Array:
        """A retweet's own text is cut short, so it is made again from the original where that is present."""
        text = self.own_text()
        # A table's dialect is narrowed to the outer tweet's columns, which the original need not share.
        dialect = self._dialect if self._dialect.html else Dialect()
        for inner in filter(None, map(self._columns.under, self._dialect.original)):
            original = _Fields(inner, self._count, dialect)
            original_text = _unless_empty(original.own_text())
            handle = original.first(dialect.author, needed=original_text.is_valid())
            unnamed = pc.and_(original_text.is_valid(), handle.is_null())
            if unnamed.true_count:
                named = pc.extract_regex(_where(unnamed, text), r"^RT @(?P<handle>\w+):")
                handle = pc.coalesce(handle, pc.struct_field(named, "handle"))
            text = pc.coalesce(pc.binary_join_element_wise("RT @", handle, ": ", original_text, ""), text)
        return text

    def time_before_parts(self) -> pa.Array:
        """twint's zone column is the offset on the day of scraping, so a time with its own zone wins."""
        return parse_times(self.first(self._dialect.time if self._dialect.zone else ()), ReadOptions(), None)[
            0
        ]

    def written_time(self) -> pa.Array:
        time = self.first(() if self._dialect.zone else self._dialect.time)
        if not time.null_count:
            return time
        date, clock = self.first(self._dialect.date), self.first(self._dialect.clock)
        if clock.null_count < self._count:
            day = _where(pc.invert(pc.match_substring(date, ":")), date)
            joined = pc.binary_join_element_wise(day, clock, " ")
            zoned = pc.binary_join_element_wise(joined, self.first(self._dialect.zone), " ")
            return pc.coalesce(time, zoned, joined, date, clock)
        return pc.coalesce(time, date)

    def is_retweet(self, text: pa.Array) -> pa.Array:
        """The record's own word, else the evidence."""
        evident = pc.starts_with(text, "RT @")
        for path in self._dialect.retweet_sign:
            if (sign := self._columns.strings(path, scalar)) is not None:
                marked = pc.match_substring_regex(sign, r"(?i)^(true$|retweet|\W*\d{9}|\d[.,]\d+e\+\d\d$)")
                evident = pc.or_(evident, marked.fill_null(False))
        stated = self.first(self._dialect.is_retweet)
        if stated.null_count == self._count:
            return evident
        yes = pc.match_substring_regex(stated, r"(?i)^\s*(t|true|wahr|vrai|verdadero|y|yes|1|1\.0)\s*$")
        no = pc.match_substring_regex(stated, r"(?i)^\s*(f|false|falsch|faux|falso|n|no|0|0\.0)\s*$")
        return pc.if_else(pc.or_(yes, no).fill_null(False), yes, evident)


def _where(condition: pa.Array, strings: pa.Array) -> pa.Array:
    if condition.true_count == len(strings):
        return strings
    return pc.if_else(condition, strings, NO_STRING)


def _unless_empty(strings: pa.Array) -> pa.Array:
    filled = pc.not_equal(strings, "")
    return _where(filled, strings) if filled.false_count else strings


def _unguard(ids: pa.Array) -> pa.Array:
    """People write '123', '123 or ="123" to keep a spreadsheet from rounding an id."""
    return _unless_empty(pc.ascii_trim(ids, " \t'\"="))


def _plain_text(markup: str) -> str:
    markup = re.sub(r"<br\s*/?>", "\n", markup)
    markup = re.sub(r"</(?:p|blockquote|pre|ul|ol)>\s*(?=<[a-z])", "\n\n", markup)
    markup = re.sub(r"</li>\s*(?=<li)", "\n", markup)
    return html.unescape(re.sub(r"<[^<>]*>", "", markup))
