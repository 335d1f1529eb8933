"""Values as the page shows them."""

import html
import re
from datetime import UTC, datetime

import emoji

from pipelines.reporting.periods import DAY, HOUR, MINUTE
from pipelines.reporting.stories import Story

_NAMES = {
    "affected_people": "Affected people",
    "caution_advice": "Caution and advice",
    "donations_volunteering": "Donations and volunteering",
    "sympathy_support": "Sympathy and support",
    "not_english": "not in English",
}
# Since this day, an id holds the time and has 15 digits or more. Before it, ids counted up.
_LONG_IDS_SINCE = datetime(2010, 11, 8, tzinfo=UTC).timestamp()


def number(value: float) -> str:
    return f"{value:,.0f}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(part: int, whole: int) -> str:
    share = 100 * part / max(whole, 1)
    if 0 < share < 0.1:
        return "<0.1%"
    if 99.9 < share < 100:
        return ">99.9%"
    return f"{share:.1f}%" if 0 < share < 10 or 99 < share < 100 else f"{share:.0f}%"


def date(seconds: int) -> str:
    time = datetime.fromtimestamp(seconds, UTC)
    return f"{time.day} {time:%b %Y}"


def moment(seconds: int) -> str:
    return f"{date(seconds)}, {datetime.fromtimestamp(seconds, UTC):%H:%M}"


def period(start: int, step: int) -> str:
    return date(start) if step >= DAY else moment(start)


def duration(seconds: int) -> str:
    if seconds % DAY == 0 or seconds > 3 * DAY:
        return counted(round(seconds / DAY), "day")
    return counted(seconds // HOUR, "hour") if seconds % HOUR == 0 else counted(seconds // MINUTE, "minute")


def symbol(label: str) -> str:
    """The label in colour if it is an emoji, else nothing."""
    if not emoji.is_emoji(label):
        return ""
    return label + "\ufe0f" if emoji.is_emoji(label + "\ufe0f") else label


def name(label: str) -> str:
    """A task's or a label's name in words; an emoji's too."""
    if emoji.is_emoji(label):
        return emoji.demojize(label, delimiters=("", "")).replace("_", " ")
    return _NAMES.get(label) or label.replace("_", " ")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_written(text: str) -> str:
    """Twitter escapes &, < and >. A text that has one of them bare was not escaped."""
    return text if re.search(r"[<>]|&(?!(amp|lt|gt);)", text) else html.unescape(text)


def link(story: Story) -> str | None:
    """None for an id that may be a row number, which would lead to a stranger's tweet."""
    is_old = story.first_seen is not None and story.first_seen < _LONG_IDS_SINCE
    is_tweet_id = re.fullmatch(r"[1-9][0-9]{8,18}" if is_old else r"[1-9][0-9]{14,18}", story.id or "")
    return f"https://x.com/i/status/{story.id}" if is_tweet_id else None
