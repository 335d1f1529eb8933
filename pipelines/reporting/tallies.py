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


def count_rows(feed: Feed, periods: Periods | None) -> None:
    """Creates the table `totals`, so that one pass serves the headline and every task."""
    answers = "".join(f"{task.answer}, " for task in feed.tasks if task != DISASTER)
    feed.db.execute(f"""
        CREATE TABLE totals AS SELECT {periods.index("seconds") if periods else "NULL"} AS period,
            unlabeled, model, is_retweet, disaster, category, {answers} count(*) AS tweets
        FROM tweets GROUP BY ALL
    """)


def headline(feed: Feed) -> Headline:
    groups = feed.rows("""
        SELECT unlabeled, model, sum(tweets), sum(if(is_retweet, tweets, 0)), sum(if(disaster, tweets, 0))
        FROM totals GROUP BY ALL ORDER BY ALL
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
    rows = "versions" if of_disasters else "tweets"
    return feed.rows(f"""
        WITH spellings AS (
            SELECT trim(location) AS place, count(*) AS uses FROM {rows} GROUP BY location)
        SELECT shortened(arg_max(place, (uses, place)), 60), sum(uses) FROM spellings WHERE place != ''
        GROUP BY lower(place) ORDER BY 2 DESC, 1 LIMIT {_COMMONEST}
    """)


def shares(feed: Feed, task: Task, periods: Periods | None) -> Shares | None:
    """How often the task gave each label. None if it gave none."""
    label = f"if({task.answer}, 'yes', 'no')" if task.is_yes_no else task.answer
    totals: Counter[str] = Counter()
    over_time: dict[str, list[int]] = defaultdict(lambda: [0] * len(periods.starts) if periods else [])
    for name, index, count in feed.rows(f"""
        SELECT {label}, period, sum(tweets) FROM totals
        WHERE {task.answer} IS NOT NULL GROUP BY 1, 2 ORDER BY 1
    """):
        totals[name] += count
        if index is not None:
            over_time[name][index] = count
    return Shares(task, dict(totals.most_common()), periods, over_time) if totals else None
