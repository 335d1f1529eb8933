"""What every command shares: strict flags, and failures without a traceback."""

import argparse
import atexit
import gc
import io
import logging
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from pipelines.errors import TweetsiftError, UsageError

FAILED = 1
WRONG_USAGE = 2


class Parser(argparse.ArgumentParser):
    """Takes no abbreviations, so that a mistyped flag is an error."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "allow_abbrev": False})

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See --help.")


def add_model_flags(parser: Parser) -> None:
    add = parser.add_argument_group("labelling").add_argument
    add(
        "--model",
        metavar="BUNDLE",
        action="append",
        default=[],
        help="a bundle's folder, or default. Given several, each task comes from the last one that has it",
    )
    add(
        "--threshold",
        metavar="TASK=P",
        type=_threshold,
        action="append",
        default=[],
        help="the probability from which a task says yes, such as disaster=0.8",
    )
    add("--all_languages", action="store_true", help="also label tweets that are not in English")


def add_runner_flags(parser: Parser, runners: str) -> None:
    group = parser.add_argument_group(
        "running", "Beam's other flags pass through, such as --direct_num_workers."
    )
    group.add_argument("--runner", default="DirectRunner", help=runners)


def folder_name(flag: str) -> str:
    """An empty one, as from an unset shell variable, would be the root."""
    if not flag:
        raise argparse.ArgumentTypeError("the name is empty")
    return flag


def positive_number(flag: str) -> float:
    with suppress(ValueError):
        if 0 < float(flag) < math.inf:
            return float(flag)
    raise argparse.ArgumentTypeError(f"{flag!r} is not a number above 0")


def _threshold(flag: str) -> tuple[str, float]:
    task, _, probability = flag.rpartition("=")
    with suppress(ValueError):
        if task:
            return task, float(probability)
    raise argparse.ArgumentTypeError(f"{flag!r} is not TASK=P, as in disaster=0.8")


@contextmanager
def on_interrupt(handler: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM calls the handler. A second one does what it always does."""
    # Only the main thread gets signals.
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()

    def restore() -> None:
        for number, earlier in earlier_handlers.items():
            signal.signal(number, earlier)

    def handle(*_: object) -> None:
        restore()
        handler()

    earlier_handlers = {number: signal.getsignal(number) for number in signals}
    for number in signals:
        signal.signal(number, handle)
    try:
        yield
    finally:
        restore()


def run(main: Callable[[], None]) -> NoReturn:
    """Runs a command, and exits with 0 (done), 1 (failed) or 2 (wrong usage)."""
    # Importing Beam makes many objects that live to the end. Collecting among them costs half a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Without the gcp extra, Beam warns on import about BigQuery, which no command uses.
    logging.getLogger().addFilter(lambda record: "apitools not found" not in str(record.msg))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results hold emoji, which other encodings lack.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        main()
        sys.stdout.flush()
    except UsageError as error:
        _fail(str(error), WRONG_USAGE)
    except TweetsiftError as error:
        _fail(str(error))
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(FAILED)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        _fail("interrupted")
    sys.exit(0)


def _fail(message: str, status: int = FAILED) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)
