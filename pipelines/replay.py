"""Publish a file's tweets to a Pub/Sub topic, a message each."""

import sys
import time
from collections.abc import Iterator, Sequence
from itertools import islice

from pipelines import cli
from pipelines.errors import TweetsiftError
from pipelines.formats import ReadOptions
from pipelines.streaming.names import check_name
from pipelines.streaming.recording import Recording

_TICK_SECONDS = 0.02
_MOST_AT_ONCE = 1000


def main(argv: Sequence[str] | None = None) -> None:
    parser = cli.Parser(prog="python -m pipelines.replay", description=__doc__)
    add = parser.add_argument
    add("--input", metavar="FILE", nargs="+", required=True, help="anything that label_batch reads")
    add("--topic", metavar="projects/P/topics/T", required=True)
    add("--rate", metavar="N", type=cli.positive_number, help="messages a second (default: no limit)")
    ReadOptions.add_flags(parser)
    flags = parser.parse_args(argv)
    check_name("--topic", flags.topic, "topics")
    from pipelines.streaming.pubsub import MAX_REQUEST_BYTES, Resource

    recording = Recording(flags.input, ReadOptions.from_flags(flags), MAX_REQUEST_BYTES)
    topic = Resource(flags.topic)
    topic.check()
    started, published = time.monotonic(), 0
    try:
        for group in paced(iter(recording), flags.rate):
            topic.publish(group)
            published += len(group)
    finally:
        print(f"Published {published:,} messages to {flags.topic} in {time.monotonic() - started:.1f} s.")
    for reason, count in recording.left_out.items():
        print(f"warning: left out {count:,} record(s): {reason}", file=sys.stderr)
    if recording.left_out and not published:
        raise TweetsiftError("the input gave no tweets.")


def paced(messages: Iterator[bytes], rate: float | None) -> Iterator[list[bytes]]:
    """Small groups, each when it is due by the clock, so that the time spent sending does not add up."""
    size = min(max(1, int(rate * _TICK_SECONDS)), _MOST_AT_ONCE) if rate else _MOST_AT_ONCE
    due = None
    while group := list(islice(messages, size)):
        if rate:
            due = due or time.monotonic()
            time.sleep(max(0, due - time.monotonic()))
            due += len(group) / rate
        yield group


if __name__ == "__main__":
    cli.run(main)
