import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

from modeling.datasets import crisislex, public
from modeling.datasets.dataset import duplicate_keys, folds
from modeling.datasets.files import DataFolder, published_checksums
from modeling.datasets.own import own_dataset, read_labelled
from pipelines.errors import TweetsiftError
from pipelines.formats import ReadOptions

NAME = "tweeteval/emotion/mapping.txt"


@pytest.fixture
def server(tmp_path):
    (tmp_path / "served" / "emotion").mkdir(parents=True)
    (tmp_path / "served" / "emotion" / "mapping.txt").write_text("0\tanger")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    ) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        sources = {"tweeteval": f"http://127.0.0.1:{http.server_port}"}
        yield DataFolder(None, sources, {NAME: hashlib.sha256(b"0\tanger").hexdigest()}, tmp_path / "cache")
        http.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    assert server.path(NAME).read_text() == "0\tanger"
    (tmp_path / "served" / "emotion" / "mapping.txt").unlink()
    assert server.path(NAME).read_text() == "0\tanger"


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_text("changed")])
def test_a_failed_download_says_what_to_do_and_keeps_nothing(server, tmp_path, spoil):
    spoil(tmp_path / "served" / "emotion" / "mapping.txt")
    with pytest.raises(TweetsiftError, match=r"(?s)could not download.*--data_dir"):
        server.path(NAME)
    assert not (tmp_path / "cache" / NAME).exists()


def test_kaggle_says_where_to_get_it_and_where_to_put_it(server):
    with pytest.raises(TweetsiftError, match=r"kaggle\.com/competitions.*cache.kaggle-disaster.train\.csv"):
        public.kaggle(server)


def test_the_checksums_are_those_of_the_published_files(shared):
    checksums = published_checksums()
    assert NAME in checksums
    assert {n: hashlib.sha256((shared / "data" / n).read_bytes()).hexdigest() for n in checksums} == checksums


def test_the_public_splits_are_the_published_ones(shared):
    data = DataFolder(shared / "data")
    kaggle, emotion = public.kaggle(data), public.tweeteval("emotion", data)
    assert (len(kaggle.train) + len(kaggle.validation), len(kaggle.test)) == (5100, 2513)
    assert (len(emotion.train), len(emotion.validation), len(emotion.test)) == (3257, 374, 1421)
    assert crisislex.t26(data).groupby("split").event.nunique().to_dict() == {
        "test": 4,
        "train": 15,
        "validation": 3,
    }


def test_folds_are_stratified_and_keep_copies_together(invent):
    rows = [
        (copy, int(subject == "chat")) for text, subject in invent(90) for copy in (text, f"RT @a: {text}!")
    ]
    for taught, held in folds(pd.DataFrame(rows, columns=["text", "label"]), 5):
        assert not set(duplicate_keys(taught)) & set(duplicate_keys(held))
        assert held.label.mean() == pytest.approx(1 / 3, abs=0.03)


def own(tmp_path, labels, column="Label", name="own.csv"):
    rows = pd.DataFrame({"text": [f"tweet number {index}" for index in range(len(labels))], "Label": labels})
    rows.to_csv(tmp_path / name, index=False) if name.endswith("csv") else rows.to_json(
        tmp_path / name, orient="records"
    )
    return own_dataset("mine", read_labelled([str(tmp_path / name)], column, ReadOptions()), 0)


@pytest.mark.parametrize("name", ["own.csv", "own.json"])
@pytest.mark.parametrize("labels", [["TRUE", " yes", "No", "0"], [1, 1, 0, 0], [True, True, False, False]])
def test_yes_and_no_in_any_spelling_make_a_yes_no_task(tmp_path, labels, name):
    dataset = own(tmp_path, [*labels * 10, None], name=name)
    assert dataset.task.labels == ()
    assert pd.concat([dataset.train, dataset.validation]).sort_index().label.tolist() == [1, 1, 0, 0] * 10


def test_classes_merge_across_case_and_empty_labels_are_counted(tmp_path, capsys):
    assert own(tmp_path, ["Flood", "Flood", "flood ", "NA", ""] * 8, "label").task.labels == ("Flood", "NA")
    assert "Left out 8 rows with an empty label" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "column", "message"),
    [
        (["a", "b"] * 4, "Label", "too few"),
        (["a"] * 30, "Label", "at least two classes"),
        ([""] * 30, "Label", "no labels in Label"),
        (["a", "b"] * 15, "Lable", "Lable"),
        (["flood", "fire"] * 15 + ["fier"], "Label", "have fewer: 'fier'"),
    ],
)
def test_unusable_labels_get_a_clear_message(tmp_path, labels, column, message):
    with pytest.raises(TweetsiftError, match=message):
        own(tmp_path, labels, column)
