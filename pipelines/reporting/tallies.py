"""Counts over all of a feed's rows."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from pipelines.reporting.feed import DISASTER, Feed, Task
from pipelines.reporting.periods import Periods

_COMMONEST = 10


@dataclass(frozen=True)
class Headline:
    tweets: int
    retweets: int
    disasters: int | None
    """None if no bundle had the task."""
    stories: int
    unlabeled: dict[str, int]
    skipped: int
    rejected: int
    redelivered: int | None
    """None for a batch."""
    models: list[str]


@dataclass(frozen=True)
class Shares:
    task: Task
    totals: dict[str, int]
    """The commonest label comes first."""
    periods: Periods | None
    over_time: dict[str, list[int]]


def headline(feed: Feed) -> Headline:
    groups = feed.rows("""
        SELECT unlabeled, model, count(*), count(*) FILTER (is_retweet), count(*) FILTER (disaster)
        FROM tweets GROUP BY ALL ORDER BY ALL
    """)
    tweets, retweets, disasters = (sum(group[column] for group in groups) for column in (2, 3, 4))
    unlabeled: Counter[str] = Counter()
    for reason, _, count, *_ in groups:
        if reason:
            unlabeled[reason] += count
    output = feed.output
    return Headline(
        tweets=tweets,
        retweets=retweets,
        disasters=disasters if DISASTER in feed.tasks else None,
        stories=feed.row("SELECT count(*) FROM stories")[0],
        unlabeled=dict(unlabeled.most_common()),
        skipped=output.counts.skipped,
        rejected=_rejected_once(feed) if output.is_stream else output.counts.rejected,
        redelivered=output.counts.tweets - tweets if output.is_stream else None,
        models=sorted({group[1] for group in groups} or filter(None, [output.model])),
    )


def _rejected_once(feed: Feed) -> int:
    """A stream's rejects, as each message's first delivery gave them."""
    first_deliveries: dict[str, int] = {}
    for path in feed.output.rejected_files:
        with open(path, "rb") as lines:
            for message, count in Counter(json.loads(line)["message_id"] for line in lines).items():
                first_deliveries.setdefault(message, count)
    return sum(first_deliveries.values())


def count_hashtags(feed: Feed, of_disasters: bool) -> list[tuple[str, int]]:
    """In tweets, whatever the letter case. A tag that was cut off, or is part of a link, is not one."""
    tags = "unnest(tags) FROM versions" if of_disasters else "unnest(tags_of(text)) FROM tweets"
    return feed.rows(rf"""
        WITH tags(tag) AS (SELECT {tags}), spellings AS (SELECT tag, count(*) AS uses FROM tags GROUP BY tag)
        SELECT shortened(arg_max(tag, (uses, tag)), 60), sum(uses) FROM spellings
        WHERE regexp_full_match(tag, '#.*\pL[^…]*')
        GROUP BY lower(tag) ORDER BY 2 DESC, 1 LIMIT {_COMMONEST}
    """)


def count_places(feed: Feed, of_disasters: bool) -> list[tuple[str, int]]:
    """In tweets, whatever the letter case."""
    where = "disaster" if of_disasters else "true"
    return feed.rows(f"""
        WITH spellings AS (
            SELECT trim(location) AS place, count(*) AS uses FROM tweets WHERE {where} GROUP BY location)
        SELECT shortened(arg_max(place, (uses, place)), 60), sum(uses) FROM spellings WHERE place != ''
        GROUP BY lower(place) ORDER BY 2 DESC, 1 LIMIT {_COMMONEST}
    """)


def shares(feed: Feed, tasks: list[Task], periods: Periods | None) -> list[Shares]:
    """How often each task gave each label, from one pass. A task that gave none is left out."""
    if not tasks:
        return []
    labels = ", ".join(task.label for task in tasks)
    period = periods.index("seconds_of(created_at)") if periods else "NULL"
    feed.db.execute(f"""
        CREATE TABLE labels AS
        SELECT {period} AS "tweetsift period", count(*) AS "tweetsift count", {labels}
        FROM stored GROUP BY 1, GROUPING SETS ({labels})
    """)
    return [found for task in tasks if (found := _shares_of(feed, task, periods))]


def _shares_of(feed: Feed, task: Task, periods: Periods | None) -> Shares | None:
    label = f"if({task.label}, 'yes', 'no')" if task.is_yes_no else task.label
    totals: Counter[str] = Counter()
    over_time: dict[str, list[int]] = defaultdict(lambda: [0] * len(periods.starts) if periods else [])
    for name, index, count in feed.rows(f"""
        SELECT {label}, "tweetsift period", "tweetsift count" FROM labels
        WHERE {task.label} IS NOT NULL ORDER BY 1
    """):
        totals[name] += count
        if index is not None:
            over_time[name][index] = count
    return Shares(task, dict(totals.most_common()), periods, over_time) if totals else None
