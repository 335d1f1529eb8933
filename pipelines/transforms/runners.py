"""From `--runner` and Beam's other flags to a Runner."""

from collections.abc import Sequence

from apache_beam.runners.runner import create_runner

from pipelines.errors import UsageError, require_extra
from pipelines.transforms.local import LocalRunner
from pipelines.transforms.runner import Runner

_LOCAL = ("fnapi", "switchingdirect", "bundlebaseddirect", "testdirect")


def short_name(name: str) -> str:
    """From any of Beam's spellings."""
    short = name.rpartition(".")[2].lower().removesuffix("runner")
    return "direct" if short in _LOCAL else short


def choose_runner(name: str, flags: Sequence[str]) -> Runner:
    short = short_name(name)
    if short == "direct":
        return LocalRunner(flags)
    if short == "dask":
        require_extra("dask", "distributed")
        from pipelines.transforms.dask import DaskRunner

        return DaskRunner(flags)
    if short == "dataflow":
        require_extra("gcp", "google.cloud.storage", "google.cloud.pubsub_v1", "build")
        from pipelines.transforms.dataflow import DataflowRunner

        return DataflowRunner(flags)
    try:
        create_runner(name)
    except (ValueError, ImportError, AttributeError) as error:
        raise UsageError(
            f"there is no runner {name}. Use DirectRunner, DaskRunner or DataflowRunner."
        ) from error
    return Runner(name, flags)
