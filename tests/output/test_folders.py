import json
import os

import pyarrow as pa
import pytest

from pipelines.errors import TweetsiftError, UsageError
from pipelines.formats import TWEET_SCHEMA, Counts, TweetBatch
from pipelines.output import open_output, write_atomically
from pipelines.output.batch import BatchFolder
from pipelines.output.schema import labelled_schema
from pipelines.output.stream import StreamFolder, unique_name
from pipelines.output.tally import Tally

LABELS = pa.schema([("urgent", pa.bool_()), ("urgent_prob", pa.float32()), ("unlabeled", pa.string())])
SCHEMA = labelled_schema(TWEET_SCHEMA, LABELS)
BATCH = TweetBatch(pa.Table.from_pylist([{"text": "a", "urgent": True}], SCHEMA), counts=Counts(1, 1))
RUN = {"inputs": [{"path": "a.csv"}], "options": {}, "model": "m", "splits": []}


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def finished(tmp_path):
    folder = BatchFolder(str(tmp_path))
    folder.begin(RUN, overwrite=False)
    folder.finish(folder.write("000000-00000", 10, BATCH))
    return folder


def test_a_finished_batch_opens(finished, tmp_path):
    output = open_output(tmp_path)
    assert output.parts == [f"{tmp_path}/part-000000-00000.parquet"]
    assert (output.is_stream, output.counts, output.model, output.inputs) == (
        False,
        Counts(1, 1),
        "m",
        ("a.csv",),
    )


@pytest.mark.parametrize(
    ("removed", "message"),
    [
        ("_manifest.json", "unfinished"),
        ("_run.json", "has no _run.json"),
        ("part-000000-00000.parquet", "missing"),
    ],
)
def test_an_incomplete_batch_does_not_open(finished, tmp_path, removed, message):
    (tmp_path / removed).unlink()
    with pytest.raises(TweetsiftError, match=message):
        open_output(tmp_path)


def test_a_later_format_is_refused(finished, tmp_path):
    (tmp_path / "_run.json").write_text(json.dumps({"format_version": 2, "kind": "other"}))
    with pytest.raises(TweetsiftError, match="later release"):
        open_output(tmp_path)


def test_another_run_is_refused_by_what_differs(finished):
    with pytest.raises(TweetsiftError, match=r"differs in its model.*--overwrite"):
        finished.begin(RUN | {"model": "other"}, overwrite=False)
    assert finished.finished().counts == Counts(1, 1)


def test_overwrite_removes_only_our_files(finished, tmp_path):
    for name in (
        "notes.txt",
        "_rejected/mine.txt",
        "_rejected/000001-00000.jsonl",
        "_work/piece",
        ".DS_Store",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("kept?")
    with pytest.raises(TweetsiftError, match=r"did not write \(_rejected/mine.txt, notes.txt\)"):
        finished.begin(RUN, overwrite=False)
    assert finished.begin(RUN, overwrite=True) == Tally()
    assert names(tmp_path) == [".DS_Store", "_rejected/mine.txt", "_run.json", "notes.txt"]


@pytest.mark.parametrize("name", ["part-00000-00001.parquet", "mine.parquet", "_manifest.json", "_run.json"])
def test_overwrite_refuses_others_files_that_look_like_ours(tmp_path, name):
    (tmp_path / name).write_text('{"theirs": true}')
    with pytest.raises(TweetsiftError, match="did not write"):
        BatchFolder(str(tmp_path)).begin(RUN, overwrite=True)
    assert names(tmp_path) == [name]


@pytest.mark.parametrize(
    ("change", "message"), [({"counts": Counts(2, 1)}, "do not add up"), ({"parts": []}, "was changed")]
)
def test_no_manifest_is_written_for_a_wrong_account(tmp_path, change, message):
    folder = BatchFolder(str(tmp_path))
    folder.begin(RUN, overwrite=False)
    with pytest.raises(TweetsiftError, match=message):
        folder.finish(Tally(**vars(folder.write("000000-00000", 10, BATCH)) | change))
    assert folder.finished() is None


def test_a_stream_appends_and_refuses_another_schema(tmp_path):
    folder = StreamFolder(str(tmp_path))
    for day in (1, 2):
        folder.begin(SCHEMA)
        folder.write(unique_name(day * 86_400), BATCH, [])
    assert (tmp_path / "arrival_date=1970-01-03").is_dir()
    assert (open_output(tmp_path).is_stream, open_output(tmp_path).counts) == (True, Counts(2, 2))
    with pytest.raises(TweetsiftError, match="another schema, which differs in extra"):
        folder.begin(SCHEMA.append(pa.field("extra", pa.string())))


def test_a_stream_removes_only_old_temporary_files(tmp_path):
    old, fresh = tmp_path / f"_tmp-{'a' * 16}", tmp_path / f"_tmp-{'b' * 16}"
    old.touch(), fresh.touch()
    os.utime(old, (0, 0))
    StreamFolder(str(tmp_path)).begin(SCHEMA)
    assert (old.exists(), fresh.exists()) == (False, True)


def test_batches_and_streams_keep_out_of_each_others_folders(finished, tmp_path_factory):
    with pytest.raises(TweetsiftError, match="a batch's output"):
        StreamFolder(finished.path).begin(SCHEMA)
    stream = StreamFolder(str(tmp_path_factory.mktemp("stream")))
    stream.begin(SCHEMA)
    with pytest.raises(TweetsiftError, match="a stream's output"):
        BatchFolder(stream.path).begin(RUN, overwrite=True)


def test_a_task_cannot_take_a_tweet_columns_name():
    with pytest.raises(UsageError, match="author"):
        labelled_schema(TWEET_SCHEMA, pa.schema([("Author", pa.string())]))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "page").write_text("old")
    with pytest.raises(TweetsiftError, match="No space"), write_atomically(tmp_path / "page") as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert names(tmp_path) == ["page"]
    assert (tmp_path / "page").read_text() == "old"
