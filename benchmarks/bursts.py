"""Bursts: real events laid over everyday tweets.

Each CrisisLexT26 event, timed by its ids, lies over 2,000 distinct everyday tweets a day, with a daily cycle,
that begin 14 days earlier. Its onset is when 5% of its distinct informative English tweets have appeared.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import Bench, Row
from modeling.datasets import crisislex
from modeling.datasets.files import DataFolder
from modeling.language import is_english
from pipelines import Labeler
from pipelines.formats.batch import Counts
from pipelines.output import Output
from pipelines.reporting.bursts import Burst, find_bursts
from pipelines.reporting.feed import open_feed
from pipelines.reporting.periods import DAY, HOUR, find_span
from pipelines.reporting.stories import fold_copies
from pipelines.reporting.tallies import count_rows

_A_DAY = 2000
_DAYS_BEFORE = 14
_DAYS_ALONE = 30
# The pool's other sources are news, or were collected by topic.
_EVERYDAY = ["sentiment140", "emoji-2018", "semeval2018-emoji", "tweets-with-emoji-2023"]
_ID_EPOCH_MS = 1_288_834_974_657
_SEEN = {"train": "trained on", "validation": "validation event", "test": "test event"}


def run(bench: Bench) -> Iterator[Row]:
    labeler = Labeler.load()
    events = [
        label_event(labeler, rows) for _, rows in crisislex.t26(DataFolder(bench.data_dir)).groupby("event")
    ]
    everyday = label_everyday(labeler, bench, days=max(_DAYS_ALONE, *map(days_of, events)))
    found = dict.fromkeys(_SEEN, 0)
    for event in events:
        start = event.seconds.min() - _DAYS_BEFORE * DAY
        bursts = bursts_in(bench, pd.concat([event, spread(everyday, start, days_of(event))]))
        delays = [(burst.start - onset(event)) / HOUR for burst in bursts]
        nearest = min(delays, key=abs, default=math.inf)
        split = event.split.iloc[0]
        found[split] += abs(nearest) <= 24
        figure = f"{nearest:+.1f} h from the onset; {len(bursts)} in all" if bursts else "no burst"
        yield Row(f"{event.event.iloc[0]} ({_SEEN[split]})", figure)
    total, unseen = sum(found.values()), sum(event.split.iloc[0] != "train" for event in events)
    figure = f"{total} of {len(events)}; {total - found['train']} of the {unseen} not trained on"
    yield Row("Events with a burst within 24 h of the onset", figure, "at least 19", total >= 19)
    alone = spread(everyday, events[0].seconds.min(), _DAYS_ALONE)
    alarms = len(bursts_in(bench, alone))
    figure = f"{alarms} ({alone.disaster.mean():.2%} of the tweets flagged)"
    yield Row(f"Bursts in {_DAYS_ALONE} days of everyday tweets", figure, "at most 1", alarms <= 1)


def label_event(labeler: Labeler, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.reset_index(drop=True)
    seconds = ((rows.id.astype("int64").to_numpy() >> 22) + _ID_EPOCH_MS) // 1000
    return _label(labeler, rows.text).join(rows[["event", "split", "informative"]]).assign(seconds=seconds)


def label_everyday(labeler: Labeler, bench: Bench, days: int) -> pd.DataFrame:
    pool = pq.read_table(bench.data_dir / "pool", columns=["text"], filters=[("source", "in", _EVERYDAY)])
    # A twentieth more, for those that turn out to be copies.
    return _label(labeler, pool["text"][: days * _A_DAY * 21 // 20]).drop_duplicates("duplicate_key")


def _label(labeler: Labeler, texts: pd.Series | pa.ChunkedArray) -> pd.DataFrame:
    columns = ["text", "disaster", "disaster_prob", "unlabeled", "duplicate_key", "model"]
    return labeler.label(texts).select(columns).to_pandas()


def days_of(event: pd.DataFrame) -> int:
    return _DAYS_BEFORE + math.ceil((event.seconds.max() - event.seconds.min()) / DAY)


def onset(event: pd.DataFrame) -> int:
    informative = event[event.informative]
    first_seen = informative[is_english(informative.text)].groupby("duplicate_key").seconds.min()
    return int(first_seen.quantile(0.05, interpolation="higher"))


def spread(everyday: pd.DataFrame, start: int, days: int) -> pd.DataFrame:
    """Gives times to the tweets: evenings are four times as busy as early mornings."""
    random = np.random.default_rng(start)
    clock = np.arange(DAY)
    busy = 1 + 0.6 * np.cos(2 * np.pi * (start + clock - 19 * HOUR) / DAY)
    seconds = (
        start
        + np.arange(days).repeat(_A_DAY) * DAY
        + random.choice(clock, days * _A_DAY, p=busy / busy.sum())
    )
    return everyday.sample(len(seconds), random_state=random).assign(seconds=seconds)


def bursts_in(bench: Bench, tweets: pd.DataFrame) -> list[Burst]:
    """By the report's own code, from a part with the columns that it reads."""
    tweets = tweets.assign(
        created_at=pd.to_datetime(tweets.seconds, unit="s", utc=True),
        is_retweet=tweets.text.str.startswith("RT @"),
        source_position=np.arange(len(tweets)),
        **dict.fromkeys(["id", "author", "location"], ""),
    )
    with bench.scratch() as folder:
        tweets.to_parquet(part := Path(folder) / "part.parquet", index=False)
        with open_feed(Output(False, [str(part)], [], Counts())) as feed:
            count_rows(feed, None)
            fold_copies(feed)
            span = find_span(feed)
            return find_bursts(feed, span) if span else []
