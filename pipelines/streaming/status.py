"""The status line of a local stream."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pipelines.output.tally import Tally

_TERMINAL_SECONDS, _LOG_SECONDS = 1, 10
_RATE_SECONDS = 10


class Status:
    def __init__(self, flush_seconds: float) -> None:
        self.total = Tally()
        self._delay = 0.0
        self._recent: list[tuple[float, int]] = []
        self._span = max(_RATE_SECONDS, 3 * flush_seconds)
        self._started = time.monotonic()
        self._lock = threading.Lock()

    def add(self, tally: Tally, delay: float) -> None:
        now = time.monotonic()
        with self._lock:
            self.total = Tally.sum([self.total, replace(tally, parts=[])])
            self._delay = delay
            self._recent = [*self._since(now - self._span), (now, tally.counts.tweets)]

    def line(self) -> str:
        now = time.monotonic()
        rate = sum(tweets for _, tweets in self._since(now - self._span)) / min(
            self._span, now - self._started
        )
        counts = self.total.counts
        return (
            f"{rate:,.1f} tweets/s, delay {self._delay:.1f} s; "
            f"{counts.tweets:,} tweets, {counts.skipped:,} skipped, {counts.rejected:,} rejected"
        )

    @contextmanager
    def shown(self) -> Iterator[None]:
        """In place on a terminal, and line by line in a log."""
        on_terminal = sys.stderr.isatty()
        clear = "\r\x1b[K" if on_terminal else ""
        finished = threading.Event()

        def show() -> None:
            while not finished.wait(_TERMINAL_SECONDS if on_terminal else _LOG_SECONDS):
                print(clear + self.line(), end="\r" if on_terminal else "\n", file=sys.stderr, flush=True)

        thread = threading.Thread(target=show, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
            print(clear, end="", file=sys.stderr, flush=True)

    def _since(self, start: float) -> list[tuple[float, int]]:
        return [each for each in self._recent if each[0] > start]
