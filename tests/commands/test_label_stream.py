"""The stream on standard input."""

import json
import resource
import signal

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest

from pipelines import label_stream
from pipelines.errors import UsageError
from pipelines.output import open_output


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def start(spawn, out):
    return lambda *flags, **options: spawn(
        "pipelines.label_stream", "--input", "-", "--output", out, *flags, **options
    )


def send(job, *lines):
    job.stdin.write(b"".join(lines))
    job.stdin.flush()


def test_labels_as_the_batch_does_and_a_restart_appends(start, label, samples, out, tmp_path):
    label(samples, tmp_path / "batch")
    batch = pq.read_table(tmp_path / "batch").drop_columns(["source_file", "source_position"])
    for _ in range(2):
        with samples.open() as lines:
            job = start(stdin=lines).finish()
    streamed = pq.read_table(out)
    assert streamed.column_names == [*batch.column_names, "message_id", "received_at", "arrival_date"]
    assert streamed.select(batch.column_names).to_pylist() == 2 * batch.to_pylist()
    assert len(set(streamed["message_id"].to_pylist())) == 2 * len(batch)
    assert job.out.startswith(f"{len(batch)} records: {len(batch)} tweets")
    assert "another schema" in start("--keep", "extra").finish(1).err


def test_every_line_is_a_row_a_notice_or_a_reject(start, out, rows):
    job = start("--keep", "arrival_date")
    send(
        job,
        b"plain text\r\n\n",
        b'{"text": "cut off\n',
        b'{"delete": {"status": {"id": 1}}}\n',
        b'{"data": [{"id": "1", "text": "same"}, {"id": "2", "text": "same"}]}\n',
        b"caf\xe9\n",
        b"long " * (7 << 20) + b"\n",
        b'{"text": "old", "created_at": "2007-01-01T00:00:00Z", "arrival_date": "x"}',
    )
    job.stdin.close()
    job.finish()
    found = [(row["message_id"].split("-")[1], row["text"]) for row in rows(out)]
    assert sorted(found) == [("1", "plain text"), ("5", "same"), ("5", "same"), ("8", "old")]
    output = open_output(out)
    rejects = (
        duckdb.read_json(output.rejected_files).select("split_part(message_id, '-', 2), reason").fetchall()
    )
    assert sorted(line for line, _ in rejects) == ["3", "6", "7"]
    assert "32 MiB" in dict(rejects)["7"]
    assert output.counts.skipped == 1
    assert pd.read_parquet(out).input_arrival_date.dropna().tolist() == ["x"]


def test_can_be_queried_before_the_first_tweet_and_while_it_runs(start, out):
    job = start("--flush_seconds", 0.1)
    job.until(lambda: "Reading" in job.err)
    query = f"SELECT text FROM '{out}/*/*.parquet'"
    assert duckdb.sql(query).fetchall() == []
    send(job, b"first\n")
    assert job.until(lambda: duckdb.sql(query).fetchall()) == [("first",)]
    assert job.poll() is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_and_exits_cleanly(start, out, rows, number):
    job = start("--flush_seconds", 3600)
    # More than a pipe holds, so that this returns only once the job reads.
    send(job, *(json.dumps({"text": "rain", "pad": "x" * 1000}).encode() + b"\n" for _ in range(200)))
    job.send_signal(number)
    job.finish()
    assert len(rows(out)) == 200


def test_a_full_disk_ends_the_stream_with_a_message(start, samples):
    job = start(
        "--flush_seconds", 0.1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))
    )
    send(job, samples.read_bytes())
    assert "error: cannot write" in job.finish(1).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--input", "projects/p/topics/t"], "projects/PROJECT/subscriptions/NAME"),
        (["--input", "-", "--alert_topic", "alerts"], "projects/PROJECT/topics/NAME"),
        (["--input", "-", "--flush_seconds", "0"], "above 0"),
        (["--input", "-", "--flush_second", "1"], "unrecognized"),
        (["--input", "-", "--runner", "DataflowRunner"], "from a subscription"),
        (["--input", "-", "--runner", "DaskRunner"], "DirectRunner"),
    ],
)
def test_wrong_usage(out, flags, message):
    with pytest.raises(UsageError, match=message):
        label_stream.main([*flags, "--output", str(out)])
    assert not out.exists()
