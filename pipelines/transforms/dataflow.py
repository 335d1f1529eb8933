"""Running on Dataflow."""

import importlib.metadata
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import GoogleCloudOptions, SetupOptions, TestOptions
from apache_beam.runners.dataflow.dataflow_runner import DataflowRuntimeException
from google.api_core.exceptions import GoogleAPIError
from google.auth.exceptions import GoogleAuthError

from pipelines.errors import TweetsiftError, UsageError
from pipelines.transforms.runner import Runner
from pipelines.transforms.storage import is_url

_SETUP_FILE = Path(__file__).resolve().parents[2] / "setup.py"


class DataflowRunner(Runner):
    def __init__(self, flags: Sequence[str]) -> None:
        super().__init__("DataflowRunner", flags)
        cloud = self.options.view_as(GoogleCloudOptions)
        self.only_prepares = bool(self.options.view_as(TestOptions).dry_run or cloud.template_location)

    def check_paths(self, paths: Mapping[str, Sequence[str]]) -> None:
        for flag, group in paths.items():
            for path in group:
                if not is_url(path) and (flag, path) != ("--model", "default"):
                    raise UsageError(
                        f"{flag} {path} is on this machine, where Dataflow's workers cannot see it. "
                        "Use a gs:// path."
                    )
        cloud = self.options.view_as(GoogleCloudOptions)
        # Without these, Beam would ask gcloud, and create a bucket of its own.
        if missing := [
            f"--{name}" for name in ("project", "region", "temp_location") if not getattr(cloud, name)
        ]:
            raise UsageError(f"DataflowRunner needs {', '.join(missing)}.")

    def run(self, transform: beam.PTransform[Any, Any], wait: bool = True) -> Any:
        with tempfile.TemporaryDirectory() as scratch:
            self._send_package(Path(scratch))
            try:
                result = super().run(transform, wait=False)
                print(self._outcome(result), flush=True)
                if wait and not self.only_prepares:
                    result.wait_until_finish()
            except (DataflowRuntimeException, GoogleAPIError, GoogleAuthError) as error:
                raise TweetsiftError(f"Dataflow: {error}") from error
        return result

    def _outcome(self, result: Any) -> str:
        if self.options.view_as(TestOptions).dry_run:
            return "The options and the graph are valid. No job was started."
        if template := self.options.view_as(GoogleCloudOptions).template_location:
            return f"Saved the job as the template {template}."
        return f"Started the Dataflow job {result.job_id()}. It goes on if this command ends."

    def _send_package(self, scratch: Path) -> None:
        """With its default bundle and its base requirements, unless the user sends one."""
        setup = self.options.view_as(SetupOptions)
        extra_packages = setup.extra_packages or []
        if setup.setup_file:
            setup.setup_file = str(Path(setup.setup_file).resolve())
        elif any(Path(package).name.startswith("tweetsift-") for package in extra_packages):
            return
        elif _SETUP_FILE.is_file() and (_SETUP_FILE.parent / "pyproject.toml").is_file():
            setup.setup_file = str(_SETUP_FILE)
        else:
            setup.extra_packages = [*extra_packages, str(_repack_wheel(scratch))]


def _repack_wheel(folder: Path) -> Path:
    """An installed package has no setup.py, but its files are those of its wheel."""
    installed = importlib.metadata.distribution("tweetsift")
    path = folder / f"tweetsift-{installed.version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for file in installed.files or []:
            if file.suffix != ".pyc" and file.name not in ("INSTALLER", "REQUESTED", "direct_url.json"):
                wheel.write(str(file.locate()), str(file))
    return path
