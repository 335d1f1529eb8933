"""Files as a stream's messages."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from pipelines.errors import TweetsiftError
from pipelines.formats import SPLIT_BYTES, TWEET_SCHEMA, ReadOptions, plan_inputs, read_batches
from pipelines.formats.blocks import read_blocks
from pipelines.formats.framing import LineCutter, frame

_FIELDS = [name for name in TWEET_SCHEMA.names if not name.startswith("source_")]


class Recording:
    """JSON lines go as they are, broken ones too, unless a flag says how to read them.

    Other tweets become JSON objects, with the input's other columns under `input`.
    """

    def __init__(self, paths: Sequence[str], options: ReadOptions, max_bytes: int) -> None:
        self.left_out: Counter[str] = Counter()
        self._paths = paths
        self._options = options
        self._max_bytes = max_bytes
        splits = plan_inputs(paths, options).splits
        self._sources = list(dict.fromkeys(source for split in splits for source in split.sources))

    def __iter__(self) -> Iterator[bytes]:
        are_lines = all(source.layout.container == "json_lines" for source in self._sources)
        for message in self._lines() if are_lines and self._options == ReadOptions() else self._tweets():
            if len(message) <= self._max_bytes:
                yield message
            else:
                self.left_out["too large for a Pub/Sub message"] += 1

    def _lines(self) -> Iterator[bytes]:
        for source in self._sources:
            with open(source.path, "rb") as file:
                blocks = read_blocks(file, source.path, source.compression, source.encoding)
                for records in frame(blocks, LineCutter(), source.path, 0, SPLIT_BYTES):
                    self.left_out.update(records["problem"].drop_null().to_pylist())
                    lines = records.filter(records["problem"].is_null())["data"].to_pylist()
                    yield from filter(None, (line.removeprefix(BOM_UTF8).strip() for line in lines))

    def _tweets(self) -> Iterator[bytes]:
        for batch in read_batches(self._paths, self._options):
            self.left_out.update(reject.reason for reject in batch.rejects)
            for row in batch.tweets.drop_columns(["source_file", "source_position"]).to_pylist():
                tweet = {name: row.pop(name) for name in _FIELDS}
                yield msgspec.json.encode(tweet | {"input": row} if row else tweet, enc_hook=str)
            if batch.failures:
                raise TweetsiftError(batch.failures[0])
