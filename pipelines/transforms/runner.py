"""What the jobs ask of a runner, with the answers that suit Beam's distributed ones."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from pipelines.errors import TweetsiftError, UsageError
from pipelines.transforms.storage import BeamStorage


class Runner:
    only_prepares = False
    """Whether the job is only checked, or saved for later, so that no input or output may be touched."""

    def __init__(self, name: str, flags: Sequence[str]) -> None:
        self.options = _parse([*flags, f"--runner={name}"])
        self.storage = BeamStorage(tuple(flags))

    def check_paths(self, paths: Mapping[str, Sequence[str]]) -> None:
        """Refuses paths, given by flag, that the workers cannot see."""

    def fan_out(self, items: Sequence[Any], expand: Callable[[Any], Iterable[Any]]) -> Any:
        """A transform that starts a pipeline with all that the items expand to, spread over the workers."""
        return beam.Create(items) | "Expand" >> beam.FlatMap(expand) | beam.Reshuffle()

    def run(self, transform: beam.PTransform[Any, Any], wait: bool = True) -> Any:
        try:
            pipeline = beam.Pipeline(options=self.options)
            pipeline | transform
        except ValueError as error:
            raise UsageError(str(error)) from error
        with _own_errors():
            result = pipeline.run()
            if wait:
                result.wait_until_finish()
        return result


def _parse(flags: list[str]) -> PipelineOptions:
    """Beam would only warn of a flag that it does not know."""

    def refuse(message: str) -> None:
        raise UsageError(f"{message}. See --help.")

    def check(parser: Any) -> None:
        parser.error = refuse
        parser.parse_args(flags)

    PipelineOptions([]).get_all_options(add_extra_args_fn=check)
    return PipelineOptions(flags)


@contextmanager
def _own_errors() -> Iterator[None]:
    """Beam logs a DoFn's error with its traceback, then raises another one in its place."""

    def is_unexpected(record: logging.LogRecord) -> bool:
        return not (record.exc_info and _original(record.exc_info[1]))

    logger = logging.getLogger("apache_beam.runners.common")
    logger.addFilter(is_unexpected)
    try:
        yield
    except Exception as error:
        raise _original(error) or error from None
    finally:
        logger.removeFilter(is_unexpected)


def _original(error: BaseException | None) -> BaseException | None:
    while error is not None and getattr(error, "_tagged_with_step", False):
        error = error.__context__
    return error if isinstance(error, TweetsiftError | OSError) else None
