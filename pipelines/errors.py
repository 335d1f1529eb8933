"""Failures that the user can cure, which commands print without a traceback."""

from importlib.util import find_spec


class TweetsiftError(Exception):
    """The message names the place, the cause and the cure. Exit status 1."""


class UsageError(TweetsiftError):
    """A wrong flag or argument. Exit status 2."""


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if not _is_installed(module):
            raise TweetsiftError(
                f"{module} is not installed. It comes with the {extra} extra: "
                f'run pip install ".[{extra}]" in the tweetsift checkout.'
            )


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False
