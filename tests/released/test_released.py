"""Each folder here is named by a format version, and holds what a release with that version wrote."""

from pathlib import Path

import pandas as pd
import pytest

from export.__main__ import main as export
from pipelines import label_batch, report


@pytest.fixture(params=["1", "2"])
def stored(request):
    return Path(__file__).with_name(request.param)


def labels_again(stored, bundle, folder):
    label_batch.main(["--input", str(stored / "tweets.csv"), "--model", str(bundle), "--output", str(folder)])
    now, then = (pd.read_parquet(path).alarm_prob.tolist() for path in (folder, stored / "labeled"))
    return now == pytest.approx(then, abs=1e-3)


def test_a_bundle_gives_its_labels(stored, tmp_path):
    assert labels_again(stored, stored / "bundle", tmp_path / "out")


def test_a_run_exports_the_same_model(stored, tmp_path):
    export([str(stored / "run"), "--output", str(tmp_path / "bundle")])
    assert labels_again(stored, tmp_path / "bundle", tmp_path / "out")


def test_an_output_folder_gives_a_report(stored, tmp_path, capsys):
    report.main([str(stored / "labeled"), "--output", str(tmp_path / "report.html")])
    assert "Report on 4 tweets" in capsys.readouterr().out
