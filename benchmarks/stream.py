"""label_stream on the Pub/Sub emulator: throughput and delay."""

import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq

from benchmarks.harness import ROOT, Bench, Row, at_least, at_most
from benchmarks.inputs import tweet_file
from benchmarks.product import label_batch
from benchmarks.servers.emulator import emulator
from pipelines.errors import TweetsiftError
from pipelines.replay import paced
from pipelines.streaming.pubsub import Resource

_LIVE_RATE = 1000
_PATIENCE_SECONDS = 90
# The emulator slows to a crawl under a long backlog.
_PUBLISHED_AT_ONCE = 10_000


@dataclass
class Stream:
    process: psutil.Popen
    output: Path
    _rows: dict[Path, int] = field(default_factory=dict)

    def wait_for(self, rows: int) -> None:
        changed = time.monotonic()
        while sum(self._rows.values()) < rows:
            for part in set(self.output.glob("*/*.parquet")) - self._rows.keys():
                self._rows[part], changed = pq.read_metadata(part).num_rows, time.monotonic()
            if self.process.poll() is not None or time.monotonic() - changed > _PATIENCE_SECONDS:
                raise TweetsiftError(f"label_stream wrote {sum(self._rows.values()):,} of {rows:,} rows.")
            time.sleep(0.2)

    def cpu(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))


@contextmanager
def streaming(bench: Bench, source: str) -> Iterator[Stream]:
    """label_stream with --flush_seconds 1, from when it reads."""
    with bench.scratch() as folder:
        output, log = Path(folder, "labeled"), Path(folder, "log")
        command = ["-m", "pipelines.label_stream", "--input", source, "--output", output, "--flush_seconds=1"]
        with log.open("wb") as file:
            process = psutil.Popen(
                [sys.executable, *command], cwd=ROOT, stdin=subprocess.PIPE, stdout=file, stderr=file
            )
        try:
            while "Reading" not in log.read_text():
                if process.poll() is not None:
                    raise TweetsiftError(f"label_stream failed:\n{log.read_text()}")
                time.sleep(0.1)
            yield Stream(process, output)
        finally:
            process.terminate()
            process.wait()


def messages(bench: Bench, size: int) -> Iterator[bytes]:
    with tweet_file(bench, size, "jsonl").open("rb") as file:
        yield from map(bytes.rstrip, file)


def run(bench: Bench) -> Iterator[Row]:
    size = bench.size(1_000_000)
    path = tweet_file(bench, size, "jsonl")
    batch = size / label_batch(bench, path, records=size).cpu

    def against_batch(measure: str, stream: Stream) -> Row:
        stream.wait_for(size)
        rate, memory = size / stream.cpu(), stream.process.memory_info().rss / 1e6
        detail = f"{rate:,.0f} against {batch:,.0f}; {memory:,.0f} MB"
        return at_least(
            f"{measure}: tweets a CPU second against `label_batch`", rate / batch, 0.5, detail=detail
        )

    with streaming(bench, "-") as stream:
        stream.process.stdin.write(path.read_bytes())
        stream.process.stdin.flush()
        yield against_batch(f"{size:,} lines on standard input", stream)
    with emulator() as server:
        topic, subscription = server.channel()
        publisher, payloads = Resource(topic), messages(bench, size)
        with streaming(bench, subscription) as stream:
            for sent in range(0, size, _PUBLISHED_AT_ONCE):
                stream.wait_for(sent - _PUBLISHED_AT_ONCE)
                publisher.publish(islice(payloads, _PUBLISHED_AT_ONCE))
            yield against_batch(f"{size:,} Pub/Sub messages", stream)

        topic, subscription = server.channel()
        with streaming(bench, subscription) as stream:
            delays = _delays(stream, topic, islice(messages(bench, size), 30 * _LIVE_RATE))
        measure = f"Delay of 99% of tweets at {_LIVE_RATE:,} a second, `--flush_seconds 1`"
        yield at_most(
            measure, float(np.quantile(delays, 0.99)), 2.5, " s", f"median {np.median(delays):.2f} s"
        )


def _delays(stream: Stream, topic: str, payloads: Iterable[bytes]) -> list[float]:
    """From before each tweet is published until its part has been renamed. The ids rise through the input."""
    publisher, sent = Resource(topic), []
    for group in paced(iter(payloads), _LIVE_RATE):
        sent += [time.time()] * len(group)
        publisher.publish(group)
    stream.wait_for(len(sent))
    written: dict[str, float] = {}
    for part in sorted(stream.output.glob("*/*.parquet"), reverse=True):
        written |= dict.fromkeys(pq.read_table(part, columns=["id"])["id"].to_pylist(), part.stat().st_ctime)
    return [written[tweet] - start for tweet, start in zip(sorted(written), sent, strict=True)]
