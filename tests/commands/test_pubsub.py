"""The stream and replay, against Google's emulator."""

import json
import random
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import grpc
import pyarrow.parquet as pq
import pytest
from google.api_core.exceptions import DeadlineExceeded
from google.cloud import pubsub_v1

from pipelines import label_stream, replay
from pipelines.errors import TweetsiftError
from pipelines.streaming.pubsub import Resource

HERE = Path(__file__).parent
[DROP_REPEATS, MERGE_A_DAY] = re.findall(
    r"```sql\n(.*?)```", (HERE.parents[1] / "docs/streaming.md").read_text(), re.S
)
LABELS = "id, text, COLUMNS('^(disaster|category|emotion|emoji)'), unlabeled, duplicate_key"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "labeled/live"


@pytest.fixture
def channel(emulator):
    return emulator.channel()


@pytest.fixture
def start(spawn, channel, out):
    def job(*flags, flush_seconds=0.2):
        arguments = ["--input", channel[1], "--output", out, "--flush_seconds", flush_seconds, *flags]
        return spawn("pipelines.label_stream", *arguments)

    return job


def messages(invent, count):
    lines = [json.dumps({"id": str(n), "text": text}).encode() for n, (text, _) in enumerate(invent(count))]
    return [line[:-4] if n % 100 == 99 else line for n, line in enumerate(lines)]


def landed(out):
    """How many distinct messages have a row or a reject."""
    ids = {
        json.loads(line)["message_id"]
        for file in out.glob("_rejected/*.jsonl")
        for line in file.read_text().splitlines()
    }
    if not any(out.glob("*/*.parquet")):
        return 0
    time.sleep(0.2)
    return (
        len(ids) + duckdb.sql(f"SELECT count(DISTINCT message_id) FROM '{out}/*/*.parquet'").fetchall()[0][0]
    )


def pull(subscription, timeout=60):
    with pubsub_v1.SubscriberClient() as client:
        try:
            answer = client.pull(subscription=subscription, max_messages=1000, timeout=timeout, retry=None)
        except DeadlineExceeded:
            return []
    return [each.message.data for each in answer.received_messages]


def test_loses_nothing_through_ten_kills_and_an_outage(
    emulator, channel, start, out, invent, label, tmp_path, monkeypatch
):
    sent, draw, topic = messages(invent, 100_000), random.Random(0), Resource(channel[0])
    for turn in range(10):
        topic.publish(sent[turn * 9000 : (turn + 1) * 9000])
        job = start()
        job.until(lambda job=job: "Reading" in job.err)
        time.sleep(draw.uniform(0, 1.2))
        job.kill()
    topic.publish(sent[90_000:])
    job = start()
    job.until(lambda: "Reading" in job.err)
    time.sleep(0.4)
    # For longer than a lease, so that what the job holds is delivered again.
    with emulator.paused():
        time.sleep(11)
    job.until(lambda: landed(out) == len(sent))
    job.send_signal(signal.SIGTERM)
    assert re.search(r"tweets/s, delay [\d.]+ s; [\d,]+ tweets", job.finish().err)

    (tmp_path / "sent.jsonl").write_bytes(b"\n".join(sent))
    assert label(tmp_path / "sent.jsonl", tmp_path / "batch")["counts"]["tweets"] == 99_000
    monkeypatch.chdir(tmp_path)
    streamed = duckdb.sql(f"SELECT {LABELS} FROM ({DROP_REPEATS.rstrip().rstrip(';')}) ORDER BY id")
    batch = duckdb.sql(f"SELECT {LABELS} FROM 'batch/*.parquet' ORDER BY id")
    assert streamed.to_arrow_table().equals(batch.to_arrow_table())
    rejected = duckdb.sql(f"SELECT DISTINCT payload FROM '{out}/_rejected/*.jsonl'").fetchall()
    assert {payload.encode() for (payload,) in rejected} == set(sent[99::100])


def test_holds_messages_past_their_deadline_and_acknowledges_on_stopping(channel, start, out, rows):
    Resource(channel[0]).publish([b"held", b'{"broken'])
    job = start(flush_seconds=3600)
    job.until(lambda: "Reading" in job.err)
    time.sleep(13)
    job.send_signal(signal.SIGINT)
    assert job.finish().out.startswith("2 records: 1 tweets, 0 skipped, 1 rejected")
    assert [row["text"] for row in rows(out)] == ["held"]
    assert pull(channel[1], timeout=12) == []


def test_the_documented_queries_keep_a_messages_tweets_and_drop_its_repeat(spawn, out, tmp_path, monkeypatch):
    job = spawn("pipelines.label_stream", "--input", "-", "--output", out)
    job.communicate(b'{"data": [{"text": "twin"}, {"text": "twin"}]}\nother\n')
    part = max(out.glob("*/*.parquet"))
    again = "SELECT * REPLACE (received_at + INTERVAL 1 SECOND AS received_at) "
    again += "FROM read_parquet($1, hive_partitioning = false)"
    pq.write_table(duckdb.sql(again, params=[str(part)]).to_arrow_table(), part.with_name("again.parquet"))
    monkeypatch.chdir(tmp_path)
    assert sorted(duckdb.sql(DROP_REPEATS).select("text").fetchall()) == [("other",), ("twin",), ("twin",)]
    duckdb.execute(MERGE_A_DAY.replace("2027-01-02", part.parent.name.partition("=")[2]))
    [merged] = tmp_path.glob("*.parquet")
    assert sorted(pq.read_table(merged)["text"].to_pylist()) == ["other", "twin", "twin"]


def test_alerts_are_the_disaster_tweets(emulator, channel, start, out, rows, samples):
    alert_topic, alerts = emulator.channel()
    replay.main(["--input", str(samples), "--topic", channel[0]])
    job = start("--alert_topic", alert_topic)
    job.until(lambda: landed(out) == len(samples.read_text().splitlines()))
    job.terminate()
    job.finish()
    expected = {row["message_id"]: row["text"] for row in rows(out) if row["disaster"]}
    assert 0 < len(expected) < len(rows(out))
    published = []
    while more := pull(alerts, timeout=2):
        published += map(json.loads, more)
    assert {alert["message_id"]: alert["text"] for alert in published} == expected


def test_a_message_is_not_acknowledged_until_its_alert_is_confirmed(emulator, channel, start):
    alert_topic, _ = emulator.channel()
    job = start("--alert_topic", alert_topic, "--threshold", "disaster=0", "--all_languages")
    job.until(lambda: "Reading" in job.err)
    pubsub_v1.PublisherClient().delete_topic(topic=alert_topic)
    Resource(channel[0]).publish([b"The bridge is down"])
    assert f"the topic {alert_topic} does not exist" in job.finish(1).err
    assert pull(channel[1]) == [b"The bridge is down"]


def test_what_is_missing_fails_at_once_by_name(channel, out, samples):
    for flags in (
        ["--input", "projects/test-project/subscriptions/gone"],
        ["--input", channel[1], "--alert_topic", "projects/test-project/topics/gone"],
    ):
        with pytest.raises(TweetsiftError, match=f"{flags[-1]} does not exist"):
            label_stream.main([*flags, "--output", str(out)])
    assert not out.exists()
    with pytest.raises(TweetsiftError, match="topics/gone does not exist"):
        replay.main(["--input", str(samples), "--topic", "projects/test-project/topics/gone"])


def test_waits_for_a_server_that_is_not_there_yet_and_names_a_missing_permission(spawn, out):
    """The emulator has no permissions, so this server denies every call."""

    class DenyAll(grpc.GenericRpcHandler):
        def service(self, details):
            return grpc.unary_unary_rpc_method_handler(
                lambda _, call: call.abort(next(codes, grpc.StatusCode.PERMISSION_DENIED), "no")
            )

    codes = iter([grpc.StatusCode.UNAVAILABLE] * 3)
    server = grpc.server(ThreadPoolExecutor(4), [DenyAll()])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    name = "projects/test-project/subscriptions/private"
    job = spawn(
        "pipelines.label_stream", "--input", name, "--output", out, env={"PUBSUB_EMULATOR_HOST": address}
    )
    job.finish(1)
    server.stop(0)
    assert job.err.count("waiting for Pub/Sub") == 1
    assert f"{name} needs the permission pubsub.subscriptions.consume" in job.err


@pytest.mark.parametrize("backlog", [True, False])
def test_the_dataflow_form_loses_nothing(channel, spawn, out, invent, backlog):
    sent, topic = messages(invent, 600), Resource(channel[0])
    topic.publish(sent if backlog else [])
    job = spawn("dataflow_form", channel[1], out, cwd=HERE)

    def has_written(count):
        # This runner's timers wait for its pull to return, which takes half a minute without a message.
        topic.publish([b'{"limit": {"track": 1}}'])
        return landed(out) == count

    if not backlog:
        topic.publish(sent[:1])
        job.until(lambda: has_written(1))
        for group in replay.paced(iter(sent[1:]), rate=300):
            topic.publish(group)
    job.until(lambda: has_written(len(sent)))
    ids = set(pq.read_table(out)["id"].to_pylist())
    assert ids == {str(number) for number in range(600) if number % 100 != 99}


def test_replay_keeps_to_its_rate_and_gives_a_tables_tweets_whole(
    channel, start, out, label, samples, tmp_path
):
    table = samples.with_suffix(".csv")
    count = label(table, tmp_path / "batch")["counts"]["tweets"]
    started = time.monotonic()
    replay.main(["--input", str(table), "--topic", channel[0], "--rate", "300"])
    assert time.monotonic() - started > 0.95 * count / 300
    job = start()
    job.until(lambda: landed(out) == count)
    columns = ["id", "text", "created_at", "author", "location", "lang", "is_retweet", "emotion"]
    streamed, batch = (
        pq.read_table(folder, columns=columns).sort_by("id") for folder in (out, tmp_path / "batch")
    )
    assert streamed.equals(batch)
