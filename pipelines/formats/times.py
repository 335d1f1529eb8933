"""Reads times. One that could mean two instants stays null, with a note that names the flag to settle it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.formats.columns import NO_STRING
from pipelines.formats.options import TWEET_ID, ReadOptions

TIMESTAMP = pa.timestamp("us", "UTC")

NO_ZONE = "times name no clear zone, so created_at is null there. Name it with --timezone."
NO_ORDER = (
    "times could have the day or the month first, so created_at is null there. "
    "Give --time_format, such as '%d/%m/%Y %H:%M', and --timezone if they name no zone."
)
CLOCK_CHANGE = (
    "times fall in a change of the clocks, so created_at is null there. "
    f"Try --time_format {TWEET_ID}, or an offset as --timezone."
)
UNREADABLE = "times could not be read, so created_at is null there. Try --time_format or --time_column."
NO_INTACT_ID = f"tweets have no intact tweet id to take the time from (--time_format {TWEET_ID})."

# CST, IST, BST and their like each name several zones.
_ZONE_HOURS = {
    "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10,
    "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:end]: n for n, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)}

_CLOCK = (
    r"(?P<hour>\d\d?)[:.]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"(?:\s?(?P<half>[ap])\.?m\b\.?)?"
)
_ZONE = r"(?:\s*(?:(?:UTC|GMT)?(?P<offset>[+-]\d\d?(?::?\d\d)?)(?: \(.*\)| [a-z]+)?|(?P<zone>[a-z][a-z ]*)))?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_MONTH_DAY = r"(?P<month>[a-z]+)\.?[\s-]+(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NUMERIC_DATE = r"(?P<first>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4}|\d\d)"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    _NUMERIC_DATE,
    r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[\s/-]*(?P<month>[a-z]+)\.?[\s,/-]*(?P<year>\d{4}|\d\d)",
    rf"{_MONTH_DAY}[\s,-]+(?P<year>\d{{4}})",
)
_GAP = r"(?:T|[\s,·-]+(?:at )?)"
_SPELLINGS = (
    rf"{_WEEKDAY}{_MONTH_DAY} {_CLOCK}{_ZONE} (?P<year>\d{{4}})",
    *(rf"{_WEEKDAY}{date}(?:{_GAP}{_CLOCK}{_ZONE})?" for date in _DATES),
    *(rf"{_CLOCK}{_ZONE}{_GAP}{date}" for date in _DATES[2:]),
)

_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_MACHINE_FORMS: dict[str, Callable[[pa.Array], pa.Array]] = {
    _ISO + r"(Z|[+-]\d\d(:?\d\d)?)$": lambda iso: iso.cast(TIMESTAMP),
    r"^\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}$": lambda v1: pc.strptime(
        v1, "%a %b %d %T %z %Y", "us"
    ),
    r"^\d{10}$": lambda seconds: pc.multiply(seconds.cast(pa.int64()), 1_000_000).cast(TIMESTAMP),
    r"^\d{13}$": lambda milliseconds: pc.multiply(milliseconds.cast(pa.int64()), 1000).cast(TIMESTAMP),
}
_TWITTER_EPOCH_MS = 1_288_834_974_657


class _UnsettledError(Exception):
    """Its message is the note for the summary."""


def parse_times(
    values: pa.Array, options: ReadOptions, day_first: bool | None
) -> tuple[pa.Array, Counter[str]]:
    """Each result depends on its own value alone. Arrow reads the forms that machines write."""
    notes: Counter[str] = Counter()
    if values.null_count == len(values):
        return pa.nulls(len(values), TIMESTAMP), notes
    encoded = values.dictionary_encode()
    unread = encoded.dictionary
    repeats = np.bincount(encoded.indices.drop_null().to_numpy())
    times = pa.nulls(len(unread), TIMESTAMP)
    time_format, zone = _strptime_format(options), options.zone()

    def read_local(chosen: pa.Array) -> pa.Array:
        local = chosen.cast(pa.timestamp("us"))
        if zone is None:
            notes[NO_ZONE] += int(repeats[np.asarray(local.is_valid())].sum())
            return pa.nulls(len(local), TIMESTAMP)
        return pc.assume_timezone(local, "UTC" if zone is UTC else options.timezone).cast(TIMESTAMP)

    for pattern, read in (_MACHINE_FORMS | ({} if time_format else {_ISO + "$": read_local})).items():
        if unread.null_count == len(unread):
            break
        matches = pc.match_substring_regex(unread, pattern)
        if matches.true_count:
            with suppress(pa.ArrowInvalid):
                times = pc.coalesce(times, read(pc.if_else(matches, unread, NO_STRING)))
                unread = pc.if_else(matches, NO_STRING, unread)

    if unread.null_count < len(unread):
        instants: list[datetime | None] = []
        for value, count in zip(unread.to_pylist(), repeats.tolist(), strict=True):
            try:
                instants.append(_parse_time(value, time_format, zone, day_first) if value else None)
            except _UnsettledError as note:
                instants.append(None)
                notes[str(note)] += count
        times = pc.coalesce(times, pa.array(instants, TIMESTAMP))
    return times.take(encoded.indices), notes


def _strptime_format(options: ReadOptions) -> str | None:
    return None if options.time_format == TWEET_ID else options.time_format


def is_settled(value: str, options: ReadOptions, day_first: bool | None) -> bool:
    try:
        _parse_time(value, _strptime_format(options), options.zone(), day_first)
    except _UnsettledError:
        return False
    return True


def day_comes_first(values: Iterable[str]) -> bool | None:
    """What dates such as 14/09/2023 prove about a file, if they agree."""
    dates = filter(None, (re.match(_NUMERIC_DATE, value.strip()) for value in values))
    proofs = {int(date["first"]) > 12 for date in dates if max(int(date["first"]), int(date["other"])) > 12}
    return proofs.pop() if len(proofs) == 1 else None


def times_from_ids(ids: pa.Array) -> pa.Array:
    """Ids hold the time since November 2010. One that ends in ten zeros has been through a spreadsheet."""
    digits = pc.match_substring_regex(ids, r"^([1-9]\d{11,17}|[1-8]\d{18})$")
    intact = pc.and_not(digits, pc.ends_with(ids, "0" * 10))
    numbers = pc.if_else(intact, ids, NO_STRING).cast(pa.int64())
    return pc.multiply(pc.add(pc.shift_right(numbers, 22), _TWITTER_EPOCH_MS), 1000).cast(TIMESTAMP)


def _parse_time(
    value: str, time_format: str | None, zone: tzinfo | None, day_first: bool | None
) -> datetime | None:
    value = value.strip().strip("'")
    if value.lower() in ("", "na", "n/a", "nan", "nat", "none", "null"):
        return None
    try:
        moment = _by_format(value, time_format) or _by_number(value) or _by_spelling(value, day_first)
        if moment.tzinfo is None:
            if zone is None:
                raise _UnsettledError(NO_ZONE)
            moment = moment.replace(tzinfo=zone)
            if moment.utcoffset() != moment.replace(fold=1).utcoffset():
                raise _UnsettledError(CLOCK_CHANGE)
        return moment.astimezone(UTC)
    except (ValueError, KeyError, OverflowError):
        raise _UnsettledError(UNREADABLE) from None


def _by_format(value: str, time_format: str | None) -> datetime | None:
    # strptime drops a zone's name, which the usual spellings keep.
    if time_format and "%Z" in time_format:
        value = re.sub(r"\b[A-Z]{3,4}\b", _as_offset, value)
        time_format = time_format.replace("%Z", "%z")
    with suppress(ValueError):
        return datetime.strptime(value, time_format) if time_format else None
    return None


def _as_offset(name: re.Match[str]) -> str:
    return f"{_ZONE_HOURS[name[0]]:+03}00" if name[0] in _ZONE_HOURS else name[0]


def _by_number(value: str) -> datetime | None:
    number = re.fullmatch(r"(\d+)(?:[.,](\d+))?", value)
    if number is None:
        return None
    whole, fraction = number[1], number[2] or ""
    if len(whole) in (10, 13, 16, 19):
        microseconds = int((whole + fraction).ljust(16, "0")[:16])
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=microseconds)
    if len(whole) == 5 and 38_000 < int(whole) < 60_000:
        spreadsheet_days = float(f"{whole}.{fraction}")
        return datetime(1899, 12, 30) + timedelta(seconds=round(spreadsheet_days * 86_400))
    return datetime.strptime(whole, "%Y%m%d%H%M%S") if len(whole) == 14 else None


def _by_spelling(value: str, day_first: bool | None) -> datetime:
    match = next(filter(None, (re.fullmatch(spelling, value, re.I) for spelling in _SPELLINGS)), None)
    if match is None:
        raise ValueError(value)
    parts = match.groupdict("")
    if "first" in parts:
        day, month = _day_and_month(int(parts["first"]), int(parts["other"]), day_first)
    else:
        day = int(parts["day"])
        month = int(parts["month"]) if parts["month"].isdigit() else _MONTH_NUMBERS[parts["month"].lower()]
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0)
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] in "pP" else 0)
    microsecond = int(parts["fraction"].ljust(6, "0")[:6])
    zone = _zone(parts["offset"], parts["zone"].upper())
    return datetime(
        year, month, day, hour, int(parts["minute"] or 0), int(parts["second"] or 0), microsecond, zone
    )


def _day_and_month(first: int, other: int, day_first: bool | None) -> tuple[int, int]:
    if first != other and max(first, other) <= 12:
        if day_first is None:
            raise _UnsettledError(NO_ORDER)
        return (first, other) if day_first else (other, first)
    return max(first, other), min(first, other)


def _zone(offset: str, name: str) -> tzinfo | None:
    if offset:
        digits = offset[1:].replace(":", "")
        hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
        return timezone(int(f"{offset[0]}1") * timedelta(hours=int(hours), minutes=int(minutes)))
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name in _ZONE_HOURS else None
