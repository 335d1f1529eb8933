"""Running on a Dask cluster."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import apache_beam as beam
import distributed
from apache_beam.runners.dask.dask_runner import DaskOptions

from pipelines.errors import TweetsiftError, UsageError
from pipelines.transforms.runner import Runner
from pipelines.transforms.storage import is_url


class DaskRunner(Runner):
    def __init__(self, flags: Sequence[str]) -> None:
        super().__init__("apache_beam.runners.dask.dask_runner.DaskRunner", flags)
        dask = self.options.view_as(DaskOptions)
        if not (dask.address or dask.scheduler_file):
            raise UsageError(
                "DaskRunner needs --dask_client_address. For this machine alone, leave out --runner."
            )
        if not (dask.npartitions or dask.partition_size):
            # Otherwise 128 splits become one task, and are all held in memory.
            dask.partition_size = 1
        self._address = dask.address or dask.scheduler_file
        self._client = self._connect(dask)

    def check_paths(self, paths: Mapping[str, Sequence[str]]) -> None:
        if not self._client.nthreads():
            print(f"note: waiting for a worker to join {self._address}.", file=sys.stderr)
            self._client.wait_for_workers(1)
        local = [os.path.abspath(path) for group in paths.values() for path in group if not is_url(path)]
        places = [_nearest_existing(path) for path in local if os.path.basename(path) != "default"]

        def missing() -> list[str]:
            package = [] if find_spec("pipelines") and find_spec("onnxruntime") else ["the tweetsift package"]
            return package + [path for path in places if not os.path.exists(path)]

        for worker, unseen in self._client.run(missing).items():
            if unseen:
                raise TweetsiftError(
                    f"the Dask worker {worker} cannot see {unseen[0]}. Workers need tweetsift installed, "
                    "and the files on a shared file system or in an object store."
                )

    def fan_out(self, items: Sequence[Any], expand: Callable[[Any], Iterable[Any]]) -> Any:
        # Reshuffle does nothing on Dask, so all that comes of one item would stay in one task.
        tasks = self._client.map(lambda item: list(expand(item)), items, pure=False)
        return beam.Create([element for elements in self._client.gather(tasks) for element in elements])

    def run(self, transform: beam.PTransform[Any, Any], wait: bool = True) -> Any:
        try:
            result = super().run(transform)
        except distributed.KilledWorker as error:
            raise TweetsiftError(f"Dask gave up: {error} The same command carries on from here.") from error
        finally:
            self._client.close()
        result.client.close()
        return result

    def _connect(self, dask: DaskOptions) -> distributed.Client:
        settings = {name: getattr(dask, name) for name in ("address", "scheduler_file", "timeout")}
        try:
            return distributed.Client(**{name: value for name, value in settings.items() if value})
        except (OSError, ValueError) as error:
            raise TweetsiftError(f"no Dask scheduler answers at {self._address}: {error}") from error


def _nearest_existing(path: str) -> str:
    return path if os.path.exists(path) else _nearest_existing(os.path.dirname(path))
