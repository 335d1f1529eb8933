"""Bursts: times when distinct disaster tweets rise far above their recent level.

The test is Page's CUSUM for counts. Each hour adds the log of how much likelier its count is under a rise
than under the usual level, so a sharp spike and a slow swell both gather evidence.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.reporting.feed import Feed
from pipelines.reporting.periods import DAY, HOUR, MINUTE, Periods, Span

RISE = 5.0
"""The test weighs the usual level against this many times as much."""
EVIDENCE = 10.0
"""A burst is e to this power times likelier under a rise than by chance."""
USUAL_DAYS = 7
_BUSY = 20
"""Tweets a period, at which a period with none is no chance."""


@dataclass(frozen=True)
class Burst:
    start: int
    end: int
    count: int
    usual: float
    """The count that the recent level would have given."""


def find_bursts(feed: Feed, span: Span) -> list[Burst]:
    periods = Periods(span, HOUR if span.last - span.first >= 12 * HOUR else MINUTE)
    counts = periods.count(feed, "stories")
    # A feed too short to show its daily cycle is cut into eight "days".
    day = DAY // HOUR if span.last - span.first >= 3 * DAY else max(1, len(counts) // (USUAL_DAYS + 1))
    usual = usual_level(counts, periods.count(feed, "tweets"), day)
    starts = periods.starts
    return [
        Burst(
            starts[run.start], starts[run.stop - 1] + periods.step, int(counts[run].sum()), usual[run].sum()
        )
        for run in rises(counts, usual, lull=day // 2)
    ]


def usual_level(counts: NDArray[np.int64], traffic: NDArray[np.int64], day: int) -> NDArray[np.float64]:
    """For each period, the median of the week before: of that time of day, or of whole days if that is more.

    Medians, so that one event does not hide the next. The first days have no week before them, and are
    compared with the rest of the first week.
    """
    days, traffic = (np.pad(values, (0, -len(counts) % day)).reshape(-1, day) for values in (counts, traffic))
    # A day without any tweets is a gap in the collection, not calm. So is a silent hour of a busy day.
    collected = np.flatnonzero(traffic.any(axis=1))
    is_busy = traffic.sum(axis=1) > _BUSY * np.count_nonzero(traffic, axis=1)
    is_gap = (traffic == 0) & is_busy[:, None]
    # One more than was seen, because a level of zero would make any tweet a surprise.
    means = (days.sum(axis=1) + 1) / (~is_gap).sum(axis=1)
    filled = np.where(is_gap, means[:, None], days)
    usual = np.asarray(days + 1 / day, np.float64)
    for place, today in enumerate(collected):
        week = collected[max(0, place - USUAL_DAYS) :][: USUAL_DAYS + 1]
        others = week[week != today]
        if len(others) >= 2:
            usual[today] = np.maximum(np.median(filled[others], axis=0), np.median(means[others]))
    return usual.ravel()[: len(counts)]


def rises(counts: NDArray[np.int64], usual: NDArray[np.float64], lull: int) -> list[slice]:
    """Rises that are at most `lull` periods apart, as over a night, are one."""
    runs: list[slice] = []
    for run in _runs(counts * math.log(RISE) - usual * (RISE - 1), lull):
        if runs and run.start - runs[-1].stop <= lull:
            run = slice(runs.pop().start, run.stop)
        runs.append(run)
    return runs


def _runs(evidence: NDArray[np.float64], lull: int) -> Iterator[slice]:
    """Each run goes from where the evidence starts to gather to where it is greatest."""
    start, stop, total, peak = 0, 0, 0.0, 0.0
    for after, gain in enumerate([*evidence.tolist(), -math.inf], start=1):
        total += gain
        if total > peak:
            stop, peak = after, total
        elif total <= 0 or (peak >= EVIDENCE and after - stop > lull):
            if peak >= EVIDENCE:
                yield slice(start, stop)
            start, total, peak = after, 0.0, 0.0
