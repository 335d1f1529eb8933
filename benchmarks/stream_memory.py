"""label_stream's memory over ten minutes."""

import statistics
from collections.abc import Iterator

from benchmarks.harness import Bench, Row, at_most
from benchmarks.servers.emulator import emulator
from benchmarks.stream import messages, streaming
from pipelines.replay import paced
from pipelines.streaming.pubsub import Resource

ON_REQUEST = True
_RATE = 500


def run(bench: Bench) -> Iterator[Row]:
    seconds = max(10, bench.size(600))
    with emulator() as server:
        topic, subscription = server.channel()
        publisher, resident = Resource(topic), []
        with streaming(bench, subscription) as stream:
            for group in paced(messages(bench, seconds * _RATE), _RATE):
                publisher.publish(group)
                resident.append(stream.process.memory_info().rss / 1e6)
            stream.wait_for(seconds * _RATE)
    tenth = len(resident) // 10
    levels = [statistics.median(resident[start * tenth : (start + 1) * tenth]) for start in range(10)]
    yield Row(
        f"MB in each tenth of {seconds} s, at {_RATE} tweets a second",
        ", ".join(f"{mb:.0f}" for mb in levels),
    )
    yield at_most("The last tenth against the second", levels[-1] / levels[1], 1.1)
