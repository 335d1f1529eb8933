"""Gathers a local source's messages into deliveries, in bounded memory."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from pipelines.streaming.delivery import FULL_BYTES, FULL_MESSAGES, Delivery, Messages, deliveries

# A signal handler may take no lock, so waiting threads look for its flag this often.
POLL_SECONDS = 0.2


class Source(Protocol):
    name: str

    def feeding(self, inbox: "Inbox") -> AbstractContextManager[None]: ...

    def acknowledge(self, delivery: Delivery) -> None: ...


class Inbox:
    """Readers put, and wait while it is full. Workers take what is full, or has waited long enough."""

    def __init__(self, flush_seconds: float) -> None:
        self.stopping = False
        """Asks the readers to finish. What they have read is still delivered."""
        self.error: Exception | None = None
        """What ended a reader, to be raised once the rest is on disk."""
        self._flush_seconds = flush_seconds
        self._waiting: list[Messages] = []
        self._count = self._size = self._readers = 0
        self._due = 0.0
        self._abandoned = False
        self._changed = threading.Condition()

    def start(self, readers: Sequence[Callable[[], None]]) -> None:
        self._readers = len(readers)
        for read in readers:
            threading.Thread(target=self._run, args=[read], daemon=True).start()

    def put(self, messages: Messages) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._abandoned or not self._is_full())
            if not self._waiting:
                self._due = time.monotonic() + self._flush_seconds
            self._waiting.append(messages)
            self._count += len(messages.ids)
            self._size += messages.size
            if len(self._waiting) == 1 or self._is_full():
                self._changed.notify_all()

    def take(self) -> list[Delivery] | None:
        with self._changed:
            if not self._is_ready():
                left = self._due - time.monotonic() if self._waiting else POLL_SECONDS
                self._changed.wait(min(left, POLL_SECONDS))
                return []
            if not self._waiting:
                return None
            taken, self._waiting, self._count, self._size = self._waiting, [], 0, 0
            self._changed.notify_all()
        return list(deliveries(taken))

    def interrupt(self) -> None:
        self.stopping = True

    def abandon(self) -> None:
        """Frees the readers, once nobody is left to take."""
        with self._changed:
            self.stopping = self._abandoned = True
            self._changed.notify_all()

    def _is_full(self) -> bool:
        return self._count >= FULL_MESSAGES or self._size >= FULL_BYTES

    def _is_ready(self) -> bool:
        return not self._readers or self._is_full() or (bool(self._waiting) and time.monotonic() >= self._due)

    def _run(self, read: Callable[[], None]) -> None:
        try:
            read()
        except Exception as error:
            self.error = self.error or error
            self.stopping = True
        finally:
            with self._changed:
                self._readers -= 1
                self._changed.notify_all()
