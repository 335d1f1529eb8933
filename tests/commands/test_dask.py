"""The batch job on a scheduler and two worker processes."""

import gzip
import json
import time

import pytest

from benchmarks.servers.emulator import free_port, wait_for_port
from pipelines.errors import TweetsiftError, UsageError


@pytest.fixture
def cluster(spawn):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    quiet = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    wait_for_port(port, spawn("distributed.cli.dask_scheduler", f"--port={port}", *quiet))
    workers = [
        spawn("distributed.cli.dask_worker", address, "--nthreads=1", "--no-nanny", *quiet) for _ in range(2)
    ]
    for worker in workers:
        worker.until(lambda worker=worker: "Registered to" in worker.err)
    return ["--runner", "DaskRunner", "--dask_client_address", address], workers


def test_gives_a_local_runs_folder_also_when_a_worker_is_killed(
    cluster, spawn, big, undisturbed, contents, label, samples, tmp_path
):
    flags, workers = cluster

    def job(source, output, *more):
        # The paths are relative to a folder that is not the workers'.
        return spawn(
            "pipelines.label_batch", "--input", *source, "--output", output, *flags, *more, cwd=tmp_path
        )

    (packed := tmp_path / "big.jsonl.gz").write_bytes(gzip.compress(big.read_bytes(), 1))
    label(packed, tmp_path / "local", "--input", samples.with_suffix(".csv"))
    assert job([packed, samples.with_suffix(".csv")], "mixed").finish().err == ""
    assert contents(tmp_path / "mixed") == contents(tmp_path / "local")

    (tmp_path / "mixed/_manifest.json").unlink()
    job([packed, samples.with_suffix(".csv")], "mixed").finish()
    assert contents(tmp_path / "mixed") == contents(tmp_path / "local")

    running = job([big], "killed")
    while len(list(tmp_path.glob("killed/*.parquet"))) < 2:
        assert running.poll() is None, running.err
        time.sleep(0.002)
    workers[0].kill()
    assert not (tmp_path / "killed/_manifest.json").exists()
    assert running.finish().out.startswith("6,000 records: 5,940 tweets, 0 skipped, 60 rejected")
    assert contents(tmp_path / "killed") == contents(undisturbed)

    (tmp_path / "bad.jsonl").write_text(json.dumps({"id": 1, "words": "a"}))
    failed = job(["bad.jsonl"], "bad", "--text_column", "missing").finish(1)
    assert failed.err.startswith("error: ")
    assert "--text_column" in failed.err


def test_needs_a_scheduler_that_answers(label, samples, tmp_path):
    with pytest.raises(UsageError, match="--dask_client_address"):
        label(samples, tmp_path, "--runner=DaskRunner")
    nowhere = [f"--dask_client_address=tcp://127.0.0.1:{free_port()}", "--dask_connection_timeout=1"]
    with pytest.raises(TweetsiftError, match="no Dask scheduler answers"):
        label(samples, tmp_path, "--runner=DaskRunner", *nowhere)
