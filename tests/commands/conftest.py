import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from benchmarks.servers import emulator as pubsub
from pipelines import label_batch
from pipelines.formats import SPLIT_BYTES

ROOT = Path(__file__).parents[2]
GUARD = Path(__file__).with_name("guard")


class Process(subprocess.Popen):
    """Its output goes to files, so that it never waits for the test to read."""

    def __init__(self, command, logs, **options):
        self.logs = logs.with_suffix(".out"), logs.with_suffix(".err")
        with self.logs[0].open("wb") as out, self.logs[1].open("wb") as err:
            super().__init__(command, **{"stdin": subprocess.PIPE, "stdout": out, "stderr": err, **options})

    @property
    def out(self):
        return self.logs[0].read_text()

    @property
    def err(self):
        return self.logs[1].read_text()

    def finish(self, status=0):
        assert self.wait(300) == status, self.err
        assert "Traceback" not in self.err, self.err
        return self

    def until(self, condition):
        """Waits for the condition, while this process runs."""
        deadline = time.monotonic() + 300
        while not (found := condition()):
            assert self.poll() is None or condition(), self.err
            assert time.monotonic() < deadline, self.err
            time.sleep(0.05)
        return found


@pytest.fixture
def spawn(tmp_path_factory):
    """Starts `python -m MODULE ...` as a user would, and ends what is still running after the test."""
    logs, processes = tmp_path_factory.mktemp("logs"), []

    def start(module, *arguments, env=(), python=sys.executable, source=ROOT, **options):
        search = os.pathsep.join(map(str, filter(None, [GUARD, source])))
        environment = os.environ | {"PYTHONPATH": search, "NO_GCE_CHECK": "true"} | dict(env)
        command = [python, "-m", module, *map(str, arguments)]
        options = {"cwd": logs, "env": environment, **options}
        processes.append(Process(command, logs / str(len(processes)), **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def label():
    """Runs label_batch in this process, and returns its manifest."""

    def run(source, output, *flags):
        label_batch.main(["--input", str(source), "--output", str(output), *map(str, flags)])
        return json.loads(Path(output, "_manifest.json").read_text())

    return run


@pytest.fixture(scope="session")
def rows():
    return lambda folder: pq.read_table(folder).to_pylist()


@pytest.fixture(scope="session")
def samples():
    return ROOT / "samples" / "tweets.jsonl"


@pytest.fixture(scope="session")
def big(tmp_path_factory, invent):
    """A dozen splits of few tweets, so quick to label: 6,000 lines, of which 60 are broken."""
    path = tmp_path_factory.mktemp("input") / "big.jsonl"
    padding = "x" * (SPLIT_BYTES // 500)
    with path.open("w") as file:
        for number, (text, _) in enumerate(invent(6000)):
            line = json.dumps({"id": str(number), "text": text, "padding": padding})
            print(line[:20] if number % 100 == 99 else line, file=file)
    return path


@pytest.fixture(scope="session")
def undisturbed(big, label, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert label(big, folder)["counts"] == {"records": 6000, "tweets": 5940, "skipped": 0, "rejected": 60}
    return folder


@pytest.fixture(scope="session")
def contents():
    """All that a folder holds, to compare two runs by."""

    def read(folder):
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): path.read_bytes() for path in files}

    return read


@pytest.fixture(scope="module")
def emulator():
    if not pubsub.emulator_path():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(pubsub.MISSING)
    with pubsub.emulator() as running:
        yield running


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A copy of what the package is built from, since building leaves files behind."""
    folder = tmp_path_factory.mktemp("checkout")
    for package in ("pipelines", "modeling", "export"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "pyproject.toml", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder
