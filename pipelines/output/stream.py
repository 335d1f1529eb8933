"""A stream's folder: parts under the day of their arrival, which are only ever added to."""

import os
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from pipelines.errors import TweetsiftError
from pipelines.formats.batch import TweetBatch
from pipelines.output.folder import RUN, STREAM, Folder, is_temporary
from pipelines.output.schema import describe
from pipelines.output.tally import Tally

PARTITION = "arrival_date"
# Several processes may share a folder, so only an old temporary file is sure to be a dead one's.
_ABANDONED_SECONDS = 3600


def unique_name(arrived: float) -> str:
    return f"{datetime.fromtimestamp(arrived, UTC):%Y-%m-%dT%H%M%S.%f}-{os.urandom(8).hex()}"


@dataclass(frozen=True)
class StreamFolder(Folder):
    def begin(self, schema: pa.Schema) -> None:
        """Claims the folder, or checks that this stream can add to it."""
        files = self.listing()
        if RUN in files:
            self._check_same(self.read_json(RUN), describe(schema))
        elif foreign := [name for name in files if not is_temporary(name)]:
            raise self.refusal(foreign)
        else:
            self.write_json(RUN, {"kind": STREAM, "schema": describe(schema)})
        if not any(name.endswith(".parquet") for name in files):
            # So that the folder can be queried before the first tweet.
            self.write(unique_name(time.time()), TweetBatch(schema.empty_table()), [])
        old = time.time() - _ABANDONED_SECONDS
        self.remove(name for name, modified in files.items() if is_temporary(name) and modified < old)

    def write(self, name: str, batch: TweetBatch, rejects: list[dict[str, Any]]) -> Tally:
        part = f"{PARTITION}={name.partition('T')[0]}/part-{name}.parquet"
        tally = Tally.of(batch, part)
        self.write_rejects(name, rejects)
        self.write_part(part, batch.tweets, tally)
        return tally

    def _check_same(self, earlier: dict[str, Any], schema: dict[str, str]) -> None:
        if earlier["kind"] != STREAM:
            raise TweetsiftError(f"{self.path} holds a batch's output. Name another folder with --output.")
        if list(earlier["schema"].items()) != list(schema.items()):
            differing = sorted({name for name, _ in earlier["schema"].items() ^ schema.items()})
            raise TweetsiftError(
                f"{self.path} holds a stream with another schema, which differs in "
                f"{', '.join(differing) or 'the order of its columns'}. "
                "Use the same tasks and --keep as before, or name another folder with --output."
            )
