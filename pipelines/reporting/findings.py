"""Everything that the page says, as plain values."""

from collections import Counter
from dataclasses import dataclass

from pipelines.reporting.bursts import Burst, find_bursts
from pipelines.reporting.feed import DISASTER, Feed
from pipelines.reporting.periods import Periods, Span, find_span
from pipelines.reporting.stories import Story, best_keys, fold_copies, in_reading_order, read_stories
from pipelines.reporting.tallies import (
    Headline,
    Shares,
    count_hashtags,
    count_places,
    count_rows,
    headline,
    shares,
)
from pipelines.reporting.words import count_words, telling_words

MOST_STORIES = 2000
MOST_BURSTS = 24
_STORIES_OF_A_BURST = 500
_OTHER_TWEETS = 10_000


@dataclass(frozen=True)
class Timeline:
    periods: Periods
    tweets: list[int]
    disasters: list[int]
    stories: list[int]


@dataclass(frozen=True)
class Event:
    burst: Burst
    words: list[str]
    stories: list[Story]


@dataclass(frozen=True)
class Findings:
    headline: Headline
    timeline: Timeline | None
    burst_count: int
    events: list[Event]
    """The largest bursts, in order of time."""
    stories: list[Story]
    """Those that the page can best do without come last."""
    hashtags: list[tuple[str, int]]
    places: list[tuple[str, int]]
    shares: list[Shares]


def examine(feed: Feed) -> Findings:
    span = find_span(feed)
    periods = Periods.at_most(14, span) if span else None
    count_rows(feed, periods)
    fold_copies(feed)
    counts = headline(feed)
    bursts = find_bursts(feed, span) if span else []
    largest = sorted(bursts, key=lambda burst: burst.usual - burst.count)[:MOST_BURSTS]
    burst_keys = {burst: _keys_of(feed, burst) for burst in sorted(largest, key=lambda burst: burst.start)}
    best = best_keys(feed, MOST_STORIES)
    stories = read_stories(feed, [*best, *(key for keys in burst_keys.values() for key in keys)])
    elsewhere, others = _words_outside(feed, largest)
    events = []
    for burst, keys in burst_keys.items():
        told = [stories[key] for key in keys]
        words = telling_words([story.text for story in told], elsewhere, others, limit=8)
        events.append(Event(burst, words, in_reading_order(told)[:20]))
    listed = [*(story for event in events for story in event.stories), *(stories[key] for key in best)]
    return Findings(
        headline=counts,
        timeline=_timeline(feed, span) if span else None,
        burst_count=len(bursts),
        events=events,
        stories=list(dict.fromkeys(listed))[:MOST_STORIES],
        hashtags=count_hashtags(feed, of_disasters=bool(counts.disasters)),
        places=count_places(feed, of_disasters=bool(counts.disasters)),
        shares=[found for task in feed.tasks if task != DISASTER and (found := shares(feed, task, periods))],
    )


def _timeline(feed: Feed, span: Span) -> Timeline:
    periods = Periods.at_most(120, span)
    return Timeline(
        periods,
        tweets=periods.count(feed, "tweets").tolist(),
        disasters=periods.count(feed, "disasters").tolist(),
        stories=periods.count(feed, "stories").tolist(),
    )


def _keys_of(feed: Feed, burst: Burst) -> list[int]:
    found = feed.rows(f"""
        SELECT key FROM stories WHERE first_seen >= {burst.start} AND first_seen < {burst.end}
        ORDER BY score DESC, key LIMIT {_STORIES_OF_A_BURST}
    """)
    return [key for (key,) in found]


def _words_outside(feed: Feed, bursts: list[Burst]) -> tuple[Counter[str], int]:
    """The words of the first tweets that are in no burst, and the number of those tweets."""
    if not bursts:
        return Counter(), 0
    outside = " AND ".join(f"seconds NOT BETWEEN {burst.start} AND {burst.end}" for burst in bursts)
    found = feed.rows(f"""
        SELECT duplicate_key, left(text, 280) FROM tweets
        WHERE unlabeled IS NULL AND {outside} LIMIT {_OTHER_TWEETS}
    """)
    texts = list(dict(found).values())
    return count_words(texts), len(texts)
