"""Reading and writing s3://, against moto's server."""

import gzip
import io
import json

import boto3
import pyarrow.parquet as pq
import pytest

from benchmarks.servers.emulator import free_port, wait_for_port
from pipelines.inference.bundle import DEFAULT

CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@pytest.fixture
def store(spawn, monkeypatch):
    for name, value in CREDENTIALS.items():
        monkeypatch.setenv(name, value)
    port = free_port()
    wait_for_port(port, spawn("moto.server", "--host=127.0.0.1", f"--port={port}"))
    endpoint = f"http://127.0.0.1:{port}"
    bucket = boto3.resource("s3", endpoint_url=endpoint).create_bucket(Bucket="tweets")
    return bucket, f"--s3_endpoint_url={endpoint}"


def objects(bucket, prefix):
    return {
        each.key.removeprefix(prefix): each.get()["Body"].read()
        for each in bucket.objects.filter(Prefix=prefix)
    }


def table(files):
    parts = [pq.read_table(io.BytesIO(files[name])) for name in sorted(files) if name.endswith(".parquet")]
    return [row for part in parts for row in part.drop_columns("source_file").to_pylist()]


def test_input_output_and_model_can_be_in_a_bucket(store, spawn, label, big, samples, contents, tmp_path):
    bucket, endpoint = store
    (source := tmp_path / "in").mkdir()
    lines = b"".join(big.read_bytes().splitlines(keepends=True)[:700])
    (source / "a.jsonl").write_bytes(lines)
    (source / "b.jsonl.gz").write_bytes(gzip.compress(lines, 1))
    (source / "c.csv").write_bytes(samples.with_suffix(".csv").read_bytes())
    for prefix, folder in (("in", source), ("model", DEFAULT)):
        for file in folder.iterdir():
            bucket.upload_file(str(file), f"{prefix}/{file.name}")
    bucket.put_object(Key="in/", Body=b"")
    bucket.put_object(Key="in-other/x.jsonl", Body=b'{"text": "not asked for"}')
    bucket.put_object(Key="out-other/notes.txt", Body=b"not in the way")
    local = label(source, tmp_path / "out")

    def job(source, *flags):
        return spawn(
            "pipelines.label_batch", "--input", source, "--output", "s3://tweets/out", endpoint, *flags
        )

    job("s3://tweets/in", "--model", "s3://tweets/model").finish()
    written = objects(bucket, "out/")
    assert written.keys() == contents(tmp_path / "out").keys()
    assert table(written) == table(contents(tmp_path / "out"))
    assert json.loads(written["_manifest.json"])["counts"] == local["counts"]

    bucket.Object(f"out/{local['parts'][1]}").delete()
    assert "resuming" in job("s3://tweets/in").finish().err
    assert objects(bucket, "out/") == written

    job("s3://tweets/in/*.csv", "--overwrite").finish()
    assert objects(bucket, "out/").keys() == {"_run.json", "_manifest.json", "part-000000-00000.parquet"}
    assert "s3://tweets/gone.csv: no such file" in job("s3://tweets/gone.csv").finish(1).err
    assert "NoSuchBucket" in job("s3://gone/tweets.csv").finish(1).err


def test_a_stream_writes_to_a_bucket(store, spawn):
    bucket, endpoint = store
    job = spawn("pipelines.label_stream", "--input", "-", "--output", "s3://tweets/live", endpoint)
    job.communicate(b"The bridge is down\n")
    job.finish()
    parts = [
        data for name, data in objects(bucket, "live/arrival_date=").items() if name.endswith(".parquet")
    ]
    assert [text for data in parts for text in pq.read_table(io.BytesIO(data))["text"].to_pylist()] == [
        "The bridge is down"
    ]
