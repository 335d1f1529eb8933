import gzip
import json
import shutil

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipelines import Labeler, label_batch
from pipelines.errors import TweetsiftError, UsageError
from pipelines.inference.bundle import DEFAULT

SPANISH = "Se cayó el puente viejo y no hay agua en todo el pueblo desde esta mañana"
TWEET_COLUMNS = ["id", "text", "created_at", "author", "location", "lang", "is_retweet"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def write(tmp_path):
    def file(text, name="tweets.jsonl"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return file


def test_labels_the_samples_with_no_other_flag(spawn, samples, rows, tmp_path):
    job = spawn(
        "pipelines.label_batch", "--input", samples, "--runner", "DirectRunner", cwd=tmp_path
    ).finish()
    texts = [json.loads(line)["text"] for line in samples.read_text().splitlines()]
    expected = Labeler.load().label(texts)
    assert pq.read_table(tmp_path / "labeled/tweets").select(expected.column_names).equals(expected)
    assert job.err == ""
    assert job.out.startswith(f"{len(texts)} records: {len(texts)} tweets, 0 skipped, 0 rejected\n")
    assert f"true {expected['disaster'].to_pylist().count(True) / len(texts):.1%}" in job.out
    assert job.out.endswith("a second).\nOutput: labeled/tweets\n")


def test_parts_have_one_schema_and_sort_in_input_order(undisturbed):
    parts = sorted(undisturbed.glob("*.parquet"))
    assert len(parts) > 10
    schema = pq.read_schema(parts[0])
    assert schema.names == [*TWEET_COLUMNS, *Labeler.load().schema.names, "source_file", "source_position"]
    assert all(pq.read_schema(part).equals(schema) for part in parts)
    ids = [int(value) for part in parts for value in pq.read_table(part)["id"].to_pylist()]
    assert ids == [number for number in range(6000) if number % 100 != 99]
    assert {path.name for path in undisturbed.iterdir()} - {part.name for part in parts} == {
        *("_run.json", "_manifest.json", "_rejected")
    }


def test_rejects_say_where_why_and_what(undisturbed, big):
    files = sorted(undisturbed.glob("_rejected/*.jsonl"))
    rejects = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    assert len(rejects) == 60
    assert rejects[0]["source_file"] == str(big)
    assert rejects[0]["payload"] == big.read_text().splitlines()[99]
    assert "JSON" in rejects[0]["reason"]
    assert rejects[0]["source_position"] < rejects[1]["source_position"]


def test_the_manifest_counts_the_labels_that_the_parts_hold(undisturbed):
    found = duckdb.sql(
        f"SELECT emotion, count(*) FROM '{undisturbed}/*.parquet' WHERE emotion NOTNULL GROUP BY 1"
    )
    manifest = json.loads((undisturbed / "_manifest.json").read_text())
    assert manifest["labels"]["emotion"] == dict(found.fetchall())
    assert (manifest["format_version"], manifest["model"]) == (1, Labeler.load().model_id)


def test_pandas_filters_by_a_label_that_can_be_null(label, write, out):
    label(
        write('{"text": ""}\n{"text": "A flood"}\n{"text": "A flood"}\n'),
        out,
        "--threshold",
        "disaster=0",
        "--all_languages",
    )
    frame = pd.read_parquet(out)
    assert frame.unlabeled.tolist()[0] == "empty"
    assert frame[frame.disaster].text.tolist() == ["A flood", "A flood"]


def test_no_tweets_still_give_the_schema(label, write, out, undisturbed):
    assert label(write("id,text\n", "tweets.csv"), out)["counts"]["records"] == 0
    assert pq.read_table(out).schema.equals(pq.read_table(undisturbed).schema)
    assert duckdb.sql(f"SELECT count(disaster) FROM '{out}/*.parquet'").fetchall() == [(0,)]


def test_carries_other_columns_and_renames_those_that_are_taken(label, write, out, rows):
    label(write("text,Emotion,source_file,votes\nhello there,calm,a,007\n", "tweets.csv"), out)
    assert list(rows(out)[0].items())[-3:] == [
        ("input_Emotion", "calm"),
        ("input_source_file", "a"),
        ("votes", "007"),
    ]


def test_thresholds_and_languages_follow_their_flags(label, write, out, rows):
    source = write(json.dumps({"text": SPANISH}))
    label(source, out)
    assert rows(out)[0]["unlabeled"] == "not_english"
    for threshold, expected in (("0", True), ("1", False)):
        label(source, out, "--overwrite", "--all_languages", "--threshold", f"disaster={threshold}")
        assert (rows(out)[0]["disaster"], rows(out)[0]["category"] is not None) == (expected, expected)


def test_a_gzip_file_gives_the_same_rows_and_leaves_no_work_behind(label, big, undisturbed, out, tmp_path):
    packed = tmp_path / "big.jsonl.gz"
    packed.write_bytes(gzip.compress(big.read_bytes(), 1))
    assert len(label(packed, out)["parts"]) > 5
    ours, plain = (pq.read_table(folder).drop_columns("source_file") for folder in (out, undisturbed))
    assert ours.equals(plain)
    assert not (out / "_work").exists()


def test_a_cut_off_archive_keeps_its_rows_and_fails_by_name_each_time(label, big, out, rows, tmp_path):
    packed = gzip.compress(big.read_bytes(), 1)
    (cut := tmp_path / "cut.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    for _ in range(2):
        with pytest.raises(TweetsiftError, match=r"cut\.jsonl\.gz is cut off"):
            label(cut, out)
        assert 2000 < len(rows(out)) < 4000
        assert not (out / "_manifest.json").exists()


def test_rejects_and_no_tweets_fail(label, write, out):
    with pytest.raises(TweetsiftError, match="--text_column"):
        label(write('{"id": 1, "words": "a"}\n{"id": 2, "words": "b"}\n'), out, "--text_column", "missing")
    assert not (out / "_manifest.json").exists()


def test_an_error_late_in_the_input_stops_the_run_with_its_own_message(spawn, out, tmp_path):
    (source := tmp_path / "late.csv").write_bytes(
        b"text\n" + (b"ab " * 3000 + b"\n") * 1200 + b"caf\xe9 au lait\n"
    )
    job = spawn("pipelines.label_batch", "--input", source, "--output", out).finish(1)
    assert job.err.startswith("error: ")
    assert "--encoding" in job.err
    assert "while running" not in job.err
    assert not (out / "_manifest.json").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ouput", "x"], "unrecognized arguments: --ouput"),
        (["--overwrit"], "unrecognized arguments: --overwrit"),
        (["--direct_num_worker", "2"], "unrecognized arguments: --direct_num_worker"),
        (["--direct_num_workers", "many"], "invalid int value"),
        (["--runner", "FastRunner"], "FastRunner"),
        (["--threshold", "0.5"], "TASK=P"),
        (["--threshold", "weather=0.5"], "weather has no threshold"),
        (["--threshold", "disaster=2"], "from 0 to 1"),
        (["--output", ""], "--output"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_written(label, samples, out, flags, message):
    with pytest.raises(UsageError, match=message):
        label(samples, out, *flags)
    assert not out.exists()


def test_missing_and_empty_files_and_a_damaged_bundle_are_named(label, write, samples, out, tmp_path):
    bundle = shutil.copytree(DEFAULT, tmp_path / "bundle")
    (bundle / "model.onnx").write_bytes(b"")
    for source, flags, message in [
        (tmp_path / "gone.csv", [], "gone.csv"),
        (write("", "empty.jsonl"), [], "empty.jsonl"),
        (samples, ["--model", bundle], "bundle is damaged"),
    ]:
        with pytest.raises(TweetsiftError, match=message):
            label(source, out, *flags)
    assert not out.exists()


def test_exit_statuses(spawn):
    assert spawn("pipelines.label_batch").finish(2).err.startswith("error: ")
    assert "--threshold" in spawn("pipelines.label_batch", "--help").finish(0).out


def test_the_output_is_never_read_as_input(label, write, tmp_path):
    write('{"text": "one tweet"}\n')
    for flags in ([], [], ["--overwrite"]):
        assert label(tmp_path, tmp_path / "labeled", *flags)["counts"]["records"] == 1


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("data/tweets.jsonl", "tweets"),
        ("2024.01.02.csv.gz", "2024.01.02"),
        ("dump.parquet", "dump"),
        ("feed/2024-*/*.json", "feed"),
        ("s3://bucket/feed/", "feed"),
    ],
)
def test_the_default_output_is_named_after_the_input(source, name):
    assert label_batch.default_output(source) == f"labeled/{name}"


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("kaggle-disaster/test.csv", 3263),
        ("crisislex/CrisisLexT26/2012_Colorado_wildfires/2012_Colorado_wildfires-tweets_labeled.csv", 1200),
    ],
)
def test_accounts_for_every_row_of_real_files(label, shared, out, name, count):
    counts = label(shared / "data" / name, out)["counts"]
    assert counts == {"records": count, "tweets": count, "skipped": 0, "rejected": 0}
    assert pq.read_table(out).schema.field("id").type == pa.string()
