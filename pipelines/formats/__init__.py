"""Bytes to TweetBatch: containers (JSON, tables, Parquet) and tweet dialects."""

from pipelines.formats.batch import TWEET_SCHEMA, Counts, Rejected, TweetBatch
from pipelines.formats.options import ReadOptions
from pipelines.formats.storage import InputFile, LocalStorage, Storage

__all__ = ["TWEET_SCHEMA", "Counts", "InputFile", "LocalStorage", "ReadOptions", "Rejected", "Storage", "TweetBatch"]
