import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from pipelines import report
from pipelines.errors import TweetsiftError, UsageError
from pipelines.output import open_output
from pipelines.reporting.feed import open_feed

ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder(folder_of, monkeypatch):
    folder = folder_of([{"text": "Flood", "disaster": True, "hours": 0}])
    monkeypatch.chdir(folder.parent)
    return folder


def test_it_writes_the_page_and_nothing_else(folder, tmp_path):
    places = dict.fromkeys(["HOME", "TMPDIR"], str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-m", "pipelines.report", folder.name],
        env={**os.environ, **places, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "Report on 1 tweet: report.html\n", "")
    assert sorted(os.listdir()) == ["labeled", "report.html"]
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_in_a_query_is_an_interruption(folder, request):
    # A shell starts background jobs with SIGINT ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    with pytest.raises(KeyboardInterrupt), open_feed(open_output(folder)) as feed:
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        # Seconds of work.
        feed.rows("SELECT max(hash(range)) FROM range(3000000000)")


def test_an_unfinished_batch_is_refused(folder):
    (folder / "_manifest.json").unlink()
    with pytest.raises(TweetsiftError, match="unfinished"):
        report.main(["labeled"])


def test_a_damaged_part_is_named(folder):
    (part,) = folder.glob("*.parquet")
    part.write_bytes(part.read_bytes()[:-20])
    with pytest.raises(TweetsiftError, match=part.name):
        report.main(["labeled"])
    assert os.listdir() == ["labeled"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output", "labeled/report.html"], "is inside labeled"),
        (["--output", "."], "not a plain file"),
        (["--csv", "a.csv", "--review_csv", "./a.csv"], "also the file of --csv"),
        (["--csv", "tweets.csv"], "an input of this run"),
        (["--review_csv", "a.csv", "--review_task", "mood"], "disaster, category"),
        (["--review_size", "0"], "at least 1"),
    ],
)
def test_wrong_usage_writes_nothing(folder, flags, message):
    manifest = folder / "_manifest.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "inputs": [{"path": "tweets.csv"}]}))
    with pytest.raises(UsageError, match=message):
        report.main(["labeled", *flags])
    assert os.listdir() == ["labeled"]
