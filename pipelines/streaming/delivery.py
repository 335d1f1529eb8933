"""Messages on their way to a part."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from pipelines.formats import Counts, ReadOptions, Rejected, TweetBatch, read_messages
from pipelines.output.stream import unique_name

FULL_MESSAGES = 16_384
FULL_BYTES = 8 << 20
MESSAGE_ID = pa.field("message_id", pa.string())
RECEIVED_AT = pa.field("received_at", pa.timestamp("us", "UTC"))
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Messages:
    """Messages that arrived together. Times are seconds since 1970."""

    ids: Sequence[str]
    payloads: Sequence[bytes]
    received: float
    published: float
    """Of the first."""
    ack_ids: Sequence[str] = ()

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.payloads))


@dataclass(frozen=True)
class Delivery:
    """What becomes one part. Its name is chosen before any work, so that a retry writes the same file."""

    name: str
    arrivals: Sequence[Messages]

    def read(self, options: ReadOptions, schema: pa.Schema) -> tuple[list[dict[str, Any]], TweetBatch]:
        """The rejects as they are to be written, and the tweets. `schema` is `message_schema`'s."""
        ids = [message_id for messages in self.arrivals for message_id in messages.ids]
        payloads = [payload for messages in self.arrivals for payload in messages.payloads]
        seconds = np.repeat(
            [each.received for each in self.arrivals], [len(each.ids) for each in self.arrivals]
        )
        received = pa.array((seconds * 1e6).astype(np.int64), RECEIVED_AT.type)
        batch = _read_all(payloads, options, schema)

        rejects = [
            {
                "message_id": ids[reject.source_position],
                "received_at": received[reject.source_position].as_py().isoformat(),
                "reason": reject.reason,
                "payload": reject.payload,
            }
            for reject in batch.rejects
        ]
        return rejects, replace(
            batch, tweets=with_origins(batch.tweets, pa.array(ids, pa.string()), received)
        )


def with_origins(tweets: pa.Table, ids: pa.Array, received: pa.Array) -> pa.Table:
    """Puts message_id and received_at in the place of source_file and source_position."""
    place = tweets.schema.get_field_index("source_file")
    messages = tweets["source_position"]
    tweets = tweets.set_column(place, MESSAGE_ID, ids.take(messages))
    return tweets.set_column(place + 1, RECEIVED_AT, received.take(messages))


def deliveries(arrivals: Iterable[Messages]) -> Iterator[Delivery]:
    """One, unless the messages are too large for a part, or arrived on both sides of midnight."""
    group: list[Messages] = []
    size = 0
    for messages in arrivals:
        if group and (size >= FULL_BYTES or messages.received // _DAY != group[0].received // _DAY):
            yield Delivery(unique_name(group[0].received), group)
            group, size = [], 0
        group.append(messages)
        size += messages.size
    if group:
        yield Delivery(unique_name(group[0].received), group)


def _read_all(payloads: list[bytes], options: ReadOptions, schema: pa.Schema) -> TweetBatch:
    try:
        return read_messages(payloads, options, schema)
    except Exception:
        # Whatever a message does to the reader, it must not stop the stream, and come back to stop it again.
        errors = dict(_failures(payloads, 0, options, schema))
    others = [index for index in range(len(payloads)) if index not in errors]
    batch = read_messages([payloads[index] for index in others], options, schema)
    place = schema.get_field_index("source_position")
    positions = pa.array(others, pa.int64()).take(batch.tweets["source_position"])
    rejects = [replace(reject, source_position=others[reject.source_position]) for reject in batch.rejects]
    rejects += [
        Rejected("", index, why, payloads[index].decode(errors="replace")) for index, why in errors.items()
    ]
    return replace(
        batch,
        tweets=batch.tweets.set_column(place, schema.field(place), positions),
        rejects=tuple(rejects),
        counts=batch.counts + Counts(records=len(errors), rejected=len(errors)),
    )


def _failures(
    payloads: list[bytes], start: int, options: ReadOptions, schema: pa.Schema
) -> Iterator[tuple[int, str]]:
    try:
        read_messages(payloads, options, schema)
    except MemoryError:
        raise
    except Exception as error:
        if len(payloads) == 1:
            yield start, f"cannot be read: {error}"
            return
        half = len(payloads) // 2
        yield from _failures(payloads[:half], start, options, schema)
        yield from _failures(payloads[half:], start + half, options, schema)
