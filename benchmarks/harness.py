"""What every suite uses. A suite is a module with `run(bench: Bench) -> Iterable[Row]`.

The first line of its docstring is its table's title.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil

from pipelines.errors import TweetsiftError

ROOT = Path(__file__).parent.parent
_TURNS = 3


@dataclass(frozen=True)
class Row:
    measure: str
    figure: str
    target: str = ""
    met: bool | None = None


def at_least(measure: str, value: float, target: float, unit: str = "x", detail: str = "") -> Row:
    return Row(measure, _figure(value, unit, detail), f"at least {target:,g}{unit}", value >= target)


def at_most(measure: str, value: float, target: float, unit: str = "x", detail: str = "") -> Row:
    return Row(measure, _figure(value, unit, detail), f"at most {target:,g}{unit}", value <= target)


def _figure(value: float, unit: str, detail: str) -> str:
    number = f"{value:,.0f}" if value >= 100 else f"{value:.2f}"
    return f"{number}{unit} ({detail})" if detail else f"{number}{unit}"


@dataclass(frozen=True, order=True)
class Usage:
    wall: float
    cpu: float
    """Seconds, the children's included."""
    peak_mb: float
    """Resident memory, summed over the processes."""

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} CPU s, {self.peak_mb:,.0f} MB"


@dataclass(frozen=True)
class Bench:
    data_dir: Path
    work_dir: Path
    """Keeps generated inputs from one run to the next."""
    scale: float = 1.0

    def size(self, full: int) -> int:
        return max(1, round(full * self.scale))

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file or folder in the work folder, which `make` creates at the path it is given."""
        path = self.work_dir / name
        if not path.exists():
            self.work_dir.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.work_dir) as folder:
                make(Path(folder) / name)
                (Path(folder) / name).rename(path)
        return path

    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        self.work_dir.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=self.work_dir)


def run_python(*arguments: object, cores: int = 2) -> Usage:
    """Times a new Python process, start-up included, held to that many cores."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    command: Sequence[str] = [sys.executable, *map(str, arguments)]
    before = os.times()
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = psutil.Popen(
            command,
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        peak, ticks = 0, 0
        while process.poll() is None:
            if ticks % 10 == 0:
                peak = max(peak, _resident(process))
            ticks += 1
            time.sleep(0.01)
        wall = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise TweetsiftError(
                f"{' '.join(command)} failed:\n{log.read()[-2000:].decode(errors='replace')}"
            )
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Usage(wall, cpu, peak / 1e6)


def _resident(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            total += member.memory_info().rss
    return total


Cost = TypeVar("Cost", float, Usage)


def fastest(*runs: Callable[[], Cost]) -> list[Cost]:
    """The best time of each run. They take turns, so that all meet the same noise."""
    turns = [[run() for run in runs] for _ in range(_TURNS)]
    return [min(costs) for costs in zip(*turns, strict=True)]


def cpu_seconds(*works: Callable[[], object]) -> list[float]:
    """The least CPU time, over all threads, that each work took."""

    def timed(work: Callable[[], object]) -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return fastest(*(partial(timed, work) for work in works))
