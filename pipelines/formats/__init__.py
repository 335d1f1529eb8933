"""Bytes to TweetBatch: containers (JSON, tables, Parquet) and tweet dialects.

A file is sniffed and planned into splits; a split's bytes are framed into records; records become columns;
and a dialect takes the tweet's fields from the columns.
"""

from pipelines.formats.batch import TWEET_SCHEMA, Counts, Rejected, TweetBatch
from pipelines.formats.messages import message_schema, read_messages
from pipelines.formats.options import ReadOptions
from pipelines.formats.planning import SPLIT_BYTES, Plan, Split, plan_inputs
from pipelines.formats.reading import read_batches, read_split, read_tweets, stage_split
from pipelines.formats.storage import InputFile, LocalStorage, Storage

__all__ = [
    "SPLIT_BYTES",
    "TWEET_SCHEMA",
    "Counts",
    "InputFile",
    "LocalStorage",
    "Plan",
    "ReadOptions",
    "Rejected",
    "Split",
    "Storage",
    "TweetBatch",
    "message_schema",
    "plan_inputs",
    "read_batches",
    "read_messages",
    "read_split",
    "read_tweets",
    "stage_split",
]
