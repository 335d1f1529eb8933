"""What reading gives: tweets as an Arrow table, with an account of every record."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

TWEET_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("text", pa.string()),
        ("created_at", pa.timestamp("us", "UTC")),
        ("author", pa.string()),
        ("location", pa.string()),
        ("lang", pa.string()),
        ("is_retweet", pa.bool_()),
        ("source_file", pa.string()),
        ("source_position", pa.int64()),
    ]
)


@dataclass(frozen=True)
class Rejected:
    """A record that gave no row. The payload is the record as text."""

    source_file: str
    source_position: int
    reason: str
    payload: str


@dataclass(frozen=True)
class Counts:
    """`records` is counted before records are interpreted, so that a lost one shows in the sum."""

    records: int = 0
    tweets: int = 0
    skipped: int = 0
    rejected: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.records + other.records,
            self.tweets + other.tweets,
            self.skipped + other.skipped,
            self.rejected + other.rejected,
        )


@dataclass(frozen=True)
class TweetBatch:
    tweets: pa.Table
    """The columns of TWEET_SCHEMA, then the carried ones."""
    rejects: tuple[Rejected, ...] = ()
    counts: Counts = Counts()
    notes: Counter[str] = field(default_factory=Counter)
    """For the summary: each note reads on from its count, as in "12 times name no zone ..."."""
    failures: tuple[str, ...] = ()
    """Files that could be read only in part. The run keeps the rows, then fails with these messages."""


def merge(batches: Sequence[TweetBatch], schema: pa.Schema) -> TweetBatch:
    tables = [batch.tweets for batch in batches] or [schema.empty_table()]
    return TweetBatch(
        pa.concat_tables(tables).combine_chunks(),
        tuple(reject for batch in batches for reject in batch.rejects),
        sum((batch.counts for batch in batches), Counts()),
        sum((batch.notes for batch in batches), Counter()),
        tuple(failure for batch in batches for failure in batch.failures),
    )
