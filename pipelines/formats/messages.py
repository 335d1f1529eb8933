"""Reads a stream's messages: each is a JSON record in any dialect, or a tweet's plain text."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.formats.batch import TWEET_SCHEMA, TweetBatch
from pipelines.formats.carried import CarriedColumns
from pipelines.formats.columns import TableColumns
from pipelines.formats.dialects import Dialect
from pipelines.formats.framing import records_table, take
from pipelines.formats.json_records import read_json
from pipelines.formats.options import ReadOptions
from pipelines.formats.tally import Tally

# "[BREAKING] flood" and "{sigh} more rain" are tweets. A brace that never closes is broken JSON.
_MEANT_AS_JSON = r"""^(\xef\xbb\xbf)?\s*(\[\s*\{|\{\s*(["'}]|\w+\s*:|[^}]*$))"""
_NO_MESSAGE_IS_BLANK = r"^\b\B"


def message_schema(options: ReadOptions, taken: Iterable[str] = ()) -> pa.Schema:
    columns = CarriedColumns(taken)
    columns.add_paths(options.keep)
    return columns.schema()


def read_messages(payloads: Sequence[bytes], options: ReadOptions, schema: pa.Schema) -> TweetBatch:
    """The source_position of a row or reject is the index of its message. `schema` is `message_schema`'s."""
    if not payloads:
        return TweetBatch(schema.empty_table())
    if encoding := options.encoding:
        payloads = [_as_utf8(payload, encoding) for payload in payloads]
    data = pa.array(payloads, pa.large_binary())
    tally = Tally(records_table(data, np.arange(len(data)), {}, "", 0), options, schema)
    rows, data = tally.sound_records(_NO_MESSAGE_IS_BLANK)
    is_json = pc.match_substring_regex(data, _MEANT_AS_JSON).to_numpy(zero_copy_only=False)

    paths = dict.fromkeys(filter(None, options.keep))
    kept = tuple(zip(paths, schema.names[len(TWEET_SCHEMA) :], strict=True))
    read_json(tally, rows[is_json], take(data, np.flatnonzero(is_json)), kept)

    text_rows, texts = [], []
    for row in rows[~is_json].tolist():
        try:
            texts.append(payloads[row].decode())
            text_rows.append(row)
        except UnicodeError:
            tally.reject(row, f"not {options.encoding or 'UTF-8'} text")
    if texts:
        tally.add(text_rows, TableColumns({"text": pa.array(texts, pa.string())}), Dialect(), {})
    return tally.finish()


def _as_utf8(payload: bytes, encoding: str) -> bytes:
    try:
        return payload.decode(encoding).encode()
    except UnicodeError:
        return payload
