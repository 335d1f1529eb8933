import json
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipelines.errors import TweetsiftError
from pipelines.formats.times import NO_ZONE

MOMENT = datetime(2023, 9, 14, 6, 3, 21, tzinfo=UTC)


@pytest.fixture
def read_table(read, tmp_path):
    def read_table(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "tweets")
        return read(tmp_path / "tweets", **options)

    return read_table


@pytest.mark.parametrize("split_bytes", [1, 1 << 22])
def test_columns_keep_their_types(read_table, split_bytes):
    others = {"likes": [3, None], "tags": [["a"], []], "kind": pa.array(["x", "y"]).dictionary_encode()}
    columns = {
        "id": [1702201346356154373, None],
        "text": pa.array(["Snow", ""], pa.large_string()),
        "created_at": pa.array([MOMENT, None], pa.timestamp("ns", "Asia/Tokyo")),
        "is_retweet": [True, None],
    }
    tweets = read_table(columns | others, split_bytes=split_bytes).tweets
    assert tweets.select(list(columns)).to_pylist() == [
        {"id": "1702201346356154373", "text": "Snow", "created_at": MOMENT, "is_retweet": True},
        {"id": None, "text": "", "created_at": None, "is_retweet": False},
    ]
    assert tweets.select(list(others)) == pa.table(others)
    assert tweets["source_position"].to_pylist() == [0, 1]


def test_nested_api_objects(read_table):
    original = {"full_text": "The river is up", "user": {"screen_name": "mira"}}
    columns = {"text": ["RT @mira: The…"], "user": [{"screen_name": "osk"}], "retweeted_status": [original]}
    [row] = read_table(columns).tweets.to_pylist()
    assert (row["text"], row["author"], row["user"]) == (
        "RT @mira: The river is up",
        "osk",
        {"screen_name": "osk"},
    )


def test_a_null_text_is_rejected_with_its_row(read_table):
    batch = read_table({"id": [1, 2], "text": ["Snow", None], "day": [MOMENT.date()] * 2})
    [reject] = batch.rejects
    assert (reject.source_position, json.loads(reject.payload)) == (
        1,
        {"id": 2, "text": None, "day": "2023-09-14"},
    )


def test_a_timestamp_with_no_zone_waits_for_the_flag(read_table):
    columns = {"text": ["Snow"], "created_at": [MOMENT.replace(tzinfo=None)]}
    assert read_table(columns).notes == {NO_ZONE: 1}
    assert read_table(columns, timezone="UTC").tweets["created_at"].to_pylist() == [MOMENT]


def test_no_rows_and_no_text(read_table):
    assert len(read_table({"text": pa.array([], pa.string())}).tweets) == 0
    with pytest.raises(TweetsiftError, match="found: id, msg"):
        read_table({"id": [1], "msg": ["Snow"]})


def test_a_damaged_row_group_keeps_those_before_it(read, tmp_path):
    path = tmp_path / "tweets"
    pq.write_table(pa.table({"text": [f"tweet {n}" for n in range(3000)]}), path, row_group_size=1000)
    with path.open("r+b") as file:
        file.seek(pq.read_metadata(path).row_group(2).column(0).dictionary_page_offset)
        file.write(b"\xff" * 100)
    batch = read(path)
    assert (len(batch.tweets), len(batch.failures)) == (2000, 1)
