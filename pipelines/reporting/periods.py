"""The stretch of time that a feed covers, cut into periods. Times are seconds since 1970, in UTC."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from pipelines.reporting.feed import Feed

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_ROUND_STEPS = [*(MINUTE * n for n in (1, 2, 5, 10, 15, 30)), *(HOUR * n for n in (1, 2, 3, 6, 12))]


@dataclass(frozen=True)
class Span:
    first: int
    last: int


@dataclass(frozen=True)
class Periods:
    span: Span
    step: int

    @classmethod
    def at_most(cls, count: int, span: Span) -> Self:
        for step in _ROUND_STEPS:
            if len((periods := cls(span, step)).starts) <= count:
                return periods
        return cls(span, DAY * math.ceil(len(cls(span, DAY).starts) / count))

    @property
    def starts(self) -> range:
        return range(self.span.first - self.span.first % min(self.step, DAY), self.span.last + 1, self.step)

    def index(self, seconds: str) -> str:
        """SQL for the period that a time is in: null outside the span."""
        return f"""CASE WHEN {seconds} BETWEEN {self.span.first} AND {self.span.last}
            THEN ({seconds} - {self.starts.start}) // {self.step} END"""

    def count(self, feed: Feed, what: Literal["tweets", "disasters", "stories"]) -> NDArray[np.int64]:
        query = (
            f"SELECT {self.index('first_seen')}, count(*) FROM stories GROUP BY 1"
            if what == "stories"
            else f"SELECT {self.index('first')}, sum({what}) FROM minutes GROUP BY 1"
        )
        counts = np.zeros(len(self.starts), np.int64)
        for index, count in feed.rows(query):
            if index is not None:
                counts[index] = count
        return counts


def find_span(feed: Feed) -> Span | None:
    """Leaves out the few times that lie far from all others, which would squeeze the rest into one bar.

    Creates the table `minutes`, from which periods are counted.
    """
    feed.db.execute(f"""
        CREATE TABLE minutes AS SELECT
            min(seconds) AS first, max(seconds) AS last,
            count(*) AS tweets, count(*) FILTER (disaster) AS disasters
        FROM tweets GROUP BY seconds // {MINUTE} HAVING first IS NOT NULL
    """)
    hours = feed.rows(f"SELECT min(first), max(last), sum(tweets) FROM minutes GROUP BY first // {HOUR}")
    if not hours:
        return None
    first, last, tweets = np.array(sorted(hours)).T
    so_far = tweets.cumsum()
    total = so_far[-1]
    strays = max(total // 100, min(total // 5, 5))
    low, high = first[so_far.searchsorted(strays + 1)], last[so_far.searchsorted(total - strays)]
    reach = max(3 * (high - low), 2 * DAY)
    return Span(int(first[first >= low - reach][0]), int(last[last <= high + reach][-1]))
