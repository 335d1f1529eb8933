"""Standard input as a source: a message on each line."""

import os
import select
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pipelines.formats.framing import MAX_RECORD_BYTES
from pipelines.streaming.delivery import Delivery, Messages
from pipelines.streaming.inbox import POLL_SECONDS, Inbox

_BLOCK_BYTES = 1 << 18
# The most that a pipe can hold.
_DRAIN_BYTES = 1 << 20


class Lines:
    name = "standard input"

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._run_id = os.urandom(8).hex()
        self._lines_read = 0

    @contextmanager
    def feeding(self, inbox: Inbox) -> Iterator[None]:
        inbox.start([lambda: self._read(inbox)])
        yield

    def acknowledge(self, delivery: Delivery) -> None:
        """A pipe takes no acknowledgement."""

    def _read(self, inbox: Inbox) -> None:
        tail = bytearray()
        drained = 0
        while True:
            if not select.select([self._descriptor], [], [], POLL_SECONDS)[0]:
                if inbox.stopping:
                    break
                continue
            if not (block := os.read(self._descriptor, _BLOCK_BYTES)):
                break
            first, *lines = block.split(b"\n")
            # The reader needs only enough of a line to see that it is too long.
            tail += first[: MAX_RECORD_BYTES + _BLOCK_BYTES - len(tail)]
            if lines:
                self._put([bytes(tail), *lines[:-1]], inbox)
                tail = bytearray(lines[-1])
            # What the feed had written before the stop is still ours. What it goes on writing is not.
            drained += len(block) * inbox.stopping
            if drained > _DRAIN_BYTES:
                return
        self._put([bytes(tail)], inbox)

    def _put(self, lines: list[bytes], inbox: Inbox) -> None:
        numbered = [
            (n, line) for n, line in enumerate(lines, self._lines_read + 1) if line and not line.isspace()
        ]
        self._lines_read += len(lines)
        if numbered:
            ids = [f"{self._run_id}-{number}" for number, _ in numbered]
            now = time.time()
            inbox.put(Messages(ids, [line.removesuffix(b"\r") for _, line in numbered], now, now))
