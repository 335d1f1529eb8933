"""Running on this machine: a thread for each core, in one process, with no socket.

Beam's DirectRunner would download and start Prism, and its multi_threading and multi_processing modes
listen on every interface. FnApiRunner's in-memory workers do neither, and they do run side by side.
"""

import logging
import os
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any, Protocol

import apache_beam as beam
import pyarrow as pa
from apache_beam.options.pipeline_options import DirectOptions

from pipelines.cli import on_interrupt
from pipelines.errors import TweetsiftError, UsageError
from pipelines.transforms.runner import Runner

_FN_API = "apache_beam.runners.portability.fn_api_runner.fn_runner"
_residents: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


class Feed(Protocol):
    def take(self) -> Iterable[Any] | None:
        """Some elements, or none after a short wait. None at the end. Threads call it side by side."""

    def interrupt(self) -> None:
        """Called on Ctrl-C and SIGTERM."""


class LocalRunner(Runner):
    def __init__(self, flags: Sequence[str]) -> None:
        super().__init__(f"{_FN_API}.FnApiRunner", ["--direct_num_workers=0", *flags])
        direct = self.options.view_as(DirectOptions)
        if direct.direct_num_workers < 0:
            raise UsageError("--direct_num_workers cannot be negative.")
        if direct.direct_running_mode != "in_memory":
            print("note: --direct_running_mode is not needed: local workers are threads.", file=sys.stderr)
        direct.direct_running_mode = "in_memory"
        self.threads = direct.direct_num_workers = direct.direct_num_workers or _cores()
        # Beam warns, wrongly, that in-memory workers take turns.
        logging.getLogger(_FN_API).setLevel(logging.ERROR)

    def fan_out(self, items: Sequence[Any], expand: Callable[[Any], Iterable[Any]]) -> Any:
        return self.draw_from(_Expansions(iter(expand(item)) for item in items))

    def draw_from(self, feed: Feed) -> Any:
        """A transform that starts a pipeline, in which each thread takes its next element when it is free."""
        self._crew = _Crew(feed)
        return beam.Create(range(self.threads)) | beam.ParDo(_Draw(self._crew))

    def run(self, transform: beam.PTransform[Any, Any], wait: bool = True) -> Any:
        return self.run_within(nullcontext(), transform)

    def run_within(self, context: AbstractContextManager[None], transform: beam.PTransform[Any, Any]) -> Any:
        """Enters the context once signals go to the feed, so that none can end it with work in hand."""
        with on_interrupt(self._crew.feed.interrupt), context:
            try:
                return super().run(transform)
            finally:
                self._crew.dismiss()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else pa.cpu_count()


class Resident:
    """Stays one object when Beam pickles it, for the threads of this process to share."""

    def __reduce__(self) -> tuple[Any, ...]:
        _residents[id(self)] = self
        return _resident, (id(self),)


def _resident(key: int) -> Any:
    return _residents[key]


class _Crew(Resident):
    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self.dismissed = False
        self._working: set[object] = set()
        self._changed = threading.Condition()

    def enter(self, worker: object) -> None:
        with self._changed:
            self._working.add(worker)

    def leave(self, worker: object, failed: bool) -> None:
        with self._changed:
            if worker in self._working:
                self._working.remove(worker)
                self.dismissed |= failed
                self._changed.notify_all()

    def dismiss(self) -> None:
        """Waits for the work in hand, since a process that exits under a thread in native code can crash."""
        with self._changed:
            self.dismissed = True
            self._changed.wait_for(lambda: not self._working, timeout=60)


class _Draw(beam.DoFn):
    def __init__(self, crew: _Crew) -> None:
        self._crew = crew

    def process(self, _thread: int) -> Iterator[Any]:
        self._crew.enter(self)
        while not self._crew.dismissed and (elements := self._crew.feed.take()) is not None:
            yield from elements
        self._crew.leave(self, failed=False)

    def teardown(self) -> None:
        # Beam calls this as soon as any step of this thread fails, and would let the others run to the end.
        self._crew.leave(self, failed=True)


class _Expansions:
    """Takes from the first iterator that no other thread is advancing, so that slow ones run side by side."""

    def __init__(self, iterators: Iterable[Iterator[Any]]) -> None:
        self._free = deque(iterators)
        self._unfinished = len(self._free)
        self._interrupted = False
        self._changed = threading.Condition()

    def take(self) -> list[Any] | None:
        if self._interrupted:
            raise TweetsiftError("interrupted. The same command carries on from here.")
        with self._changed:
            self._changed.wait_for(lambda: self._free or not self._unfinished, timeout=0.2)
            if not self._free:
                return [] if self._unfinished else None
            iterator = self._free.popleft()
        taken = list(islice(iterator, 1))
        with self._changed:
            if taken:
                self._free.appendleft(iterator)
            else:
                self._unfinished -= 1
            self._changed.notify_all()
        return taken

    def interrupt(self) -> None:
        self._interrupted = True
