"""The package outside the checkout, in a clean environment that has only its base requirements."""

import json
import subprocess
import sys

import pytest

from benchmarks.servers.emulator import free_port
from pipelines import Labeler


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(python, *arguments):
    run(python, "-m", "pip", "install", "--disable-pip-version-check", "--no-compile", *arguments)


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, checkout)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def clean(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    run(sys.executable, "-m", "venv", folder)
    pip(folder / "bin/python", wheel)
    return folder / "bin/python"


@pytest.fixture
def installed(spawn, clean):
    return lambda *command: spawn(*command, python=clean, source=None, env={"PYTHONDONTWRITEBYTECODE": ""})


@pytest.fixture
def labels_with(installed, clean, samples, tmp_path):
    """Installs a package in place of the last one, and labels the samples with its model."""

    def check(package):
        pip(clean, "--force-reinstall", "--no-deps", package)
        installed("pipelines.label_batch", "--input", samples, "--output", tmp_path / "out").finish()
        manifest = json.loads((tmp_path / "out/_manifest.json").read_text())
        assert manifest["model"] == Labeler.load().model_id
        assert manifest["counts"]["tweets"] == len(samples.read_text().splitlines())

    return check


def test_from_a_wheel(labels_with, installed, wheel, clean, tmp_path):
    labels_with(wheel)
    installed("pipelines.report", tmp_path / "out", "--output", tmp_path / "report.html").finish()
    assert "disaster" in installed("pipelines.label_text", "The bridge is down").finish().out
    assert "torch" not in run(clean, "-m", "pip", "list")


def test_from_a_git_url(labels_with, checkout):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-C", checkout]
    for command in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run(*git, *command)
    labels_with(f"git+{checkout.as_uri()}")


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("gcp", ["pipelines.label_stream", "--input=projects/p/subscriptions/s", "--output=out"]),
        ("dask", ["pipelines.label_batch", "--input=a.csv", "--runner=DaskRunner"]),
        ("aws", ["pipelines.label_batch", "--input=s3://bucket/a.csv"]),
    ],
)
def test_a_missing_extra_prints_the_command_that_installs_it(installed, extra, command):
    assert f"[{extra}]" in installed(*command).finish(1).err


@pytest.mark.parametrize(
    ("origin", "command", "source"),
    [
        ("checkout", "label_stream", "projects/test-project/subscriptions/tweets"),
        ("wheel", "label_batch", "gs://bucket/tweets.jsonl"),
    ],
)
def test_dataflow_stages_a_package_that_loads_its_model(
    spawn, labels_with, checkout, wheel, tmp_path, origin, command, source
):
    if origin == "wheel":
        pip(sys.executable, "--no-deps", "--target", tmp_path / "site", wheel)
    (staged := tmp_path / "staged").mkdir()
    spawn(
        f"pipelines.{command}",
        *("--input", source, "--output=gs://bucket/labeled", "--runner=DataflowRunner", "--no_auth"),
        *(
            "--project=test-project",
            "--region=us-central1",
            f"--dataflow_endpoint=http://localhost:{free_port()}",
        ),
        *(
            f"--temp_location={staged}",
            f"--staging_location={staged}",
            f"--template_location={staged}/job.json",
        ),
        source=checkout if origin == "checkout" else tmp_path / "site",
    ).finish()
    assert ("JOB_TYPE_STREAMING" in (staged / "job.json").read_text()) == (command == "label_stream")
    [package] = staged.rglob("workflow.tar.gz" if origin == "checkout" else "tweetsift-*.whl")
    labels_with(package)
