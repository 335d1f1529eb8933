"""What every command shares: strict flags, and failures without a traceback."""

import argparse
import os
import sys
from collections.abc import Callable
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


def run(main: Callable[[], None]) -> NoReturn:
    """Runs a command, and exits with 0 (done), 1 (failed) or 2 (wrong usage)."""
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
