import json
import random

import pytest

from pipelines.formats.api_records import api_tweets

ONE, TWO = {"id": "1", "text": "Snow"}, {"id": "2", "text": "Dry"}
FIELDS = ["id", "text", "author", "location", "lang", "is_retweet"]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([ONE, TWO], indent="\t").replace("\n", "\r\n"),
        json.dumps({"statuses": [ONE, TWO], "search_metadata": {}}, indent=2),
        json.dumps({"data": [ONE, TWO]}),
        json.dumps({"tweets": [{"tweet": ONE}, {"tweet": TWO}]}),
        json.dumps([[ONE], [TWO]]),
        lines([ONE], [TWO]),
        lines(ONE, [TWO]),
        lines(ONE, TWO).replace("\n", "\r"),
        lines(ONE, TWO).replace("\n", ",\n"),
        lines(ONE, TWO).replace("\n", "\n\ufeff", 1),
        lines(ONE, TWO).replace("\n", " \n  "),
        lines({"ID": 1, "Text": "Snow"}, {"Tweet ID": 2, "tweetText": "Dry"}),
        lines(ONE | {"score": float("nan")}, TWO | {"score": {"now": ["an object"]}}),
        lines({"id": "1", "data": {"text": "Snow"}}, TWO | {"data": {"text": "not the tweet"}}),
        "// Saved by hand\n" + json.dumps([ONE, TWO]),
        lines({"message": "success", "data": {"tweets": [ONE, TWO]}}),
        lines(
            {"id": "1", "tweet": "Snow", "data": {"id": "9"}}, {"id": "2", "message": "Dry", "items": ["a"]}
        ),
        "Grailbird.data.tweets_2013_01 = \n" + json.dumps([ONE, TWO]),
    ],
)
def test_json_as_people_save_it(read_content, content):
    batch = read_content(content)
    assert batch.tweets.select(["id", "text"]).to_pylist() == [ONE, TWO]
    assert batch.counts.records == 2


USER = {"screen_name": "mira", "location": "Tarnwick"}
POST = {"uri": "at://1", "author": {"handle": "mira.example"}, "record": {"text": "Snow", "langs": ["en"]}}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            {"id": 1, "text": "Snow", "user": USER, "lang": "en"},
            ["1", "Snow", "mira", "Tarnwick", "en", False],
        ),
        (
            {"id": 1, "text": "Snow", "user": "mira", "location": "Wick"},
            ["1", "Snow", "mira", "Wick", None, False],
        ),
        (
            {
                "data": {"id": "1", "text": "Snow", "author_id": "7"},
                "includes": {"users": [{"id": "7", "username": "mira", "location": "Tarnwick"}]},
            },
            ["1", "Snow", "mira", "Tarnwick", None, False],
        ),
        (
            {"id": "1", "text": "RT @mira: Sn…", "retweet": {"text": "Snow", "author": {"userName": "mira"}}},
            ["1", "RT @mira: Snow", None, None, None, True],
        ),
        (
            {
                "rest_id": "1",
                "core": {"user_results": {"result": {"legacy": USER}}},
                "legacy": {"full_text": "Sn…", "lang": "en"},
                "note_tweet": {"note_tweet_results": {"result": {"text": "Snow"}}},
            },
            ["1", "Snow", "mira", None, "en", False],
        ),
        ({"feed": [{"post": POST}]}, ["at://1", "Snow", "mira.example", None, "en", False]),
        (
            {"id": 1, "tweet": "Snow", "username": "mira", "language": "en", "retweet": True},
            ["1", "Snow", "mira", None, "en", True],
        ),
        ({"_id": {"$oid": "65"}, "text": "Snow", "is_retweet": 1}, [None, "Snow", None, None, None, True]),
    ],
)
def test_dialects(read_content, record, expected):
    assert read_content(lines(record)).tweets.select(FIELDS).to_pylist() == [
        dict(zip(FIELDS, expected, strict=True))
    ]


def test_skipping_unread_fields_changes_no_tweet(read, read_content, request):
    cases = request.path.parent / "cases"
    for name in ("01_v1_stream_extended.jsonl", "04_v2_pages.jsonl", "05_v2_flattened.jsonl"):
        records = [
            json.loads(line) | {"unread": "x" * 1000} for line in (cases / name).read_text().splitlines()[:2]
        ]
        assert api_tweets(json.dumps(records[0]).encode())
        skipping = read_content(lines(*records)).tweets
        assert skipping == read_content(lines(*records), keep=("unread",)).tweets.drop_columns("unread")


def spoil(value, chance):
    """Drops some fields and items, and gives others a value of another kind."""
    if chance.random() < 0.01:
        return chance.choice([None, "", 7, 1.5, True, [], {}, [None]])
    if isinstance(value, dict):
        return {key: spoil(item, chance) for key, item in value.items() if chance.random() > 0.02}
    return [spoil(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize(
    "name", ["01_v1_stream_extended", "04_v2_pages", "05_v2_flattened", "06_v2_filtered_stream"]
)
def test_spoiled_api_objects_read_alike_in_part_and_whole(read_content, request, name):
    chance = random.Random(0)
    saved = (request.path.parent / f"cases/{name}.jsonl").read_text().splitlines()
    records = [spoil(json.loads(line), chance) for line in saved * 150 if line.endswith("}")]
    records = [record | {"unread": "x" * 1000} for record in records if isinstance(record, dict)]
    assert 20 < sum(bool(api_tweets(json.dumps(record).encode())) for record in records) < len(records)
    in_part, whole = (read_content(lines(ONE, *records), keep=keep) for keep in [(), ("absent",)])
    assert in_part.tweets.to_pylist() == whole.tweets.drop_columns("absent").to_pylist()
    assert (in_part.rejects, in_part.counts) == (whole.rejects, whole.counts)


def test_numbers_stay_as_written(read_content):
    ids = ["123456789012345678901234567890", "1.70221E+18", "18446744073709551615", "7"]
    batch = read_content("".join(f'{{"id": {number}, "text": "Snow"}}\n' for number in ids))
    assert batch.tweets["id"].to_pylist() == ids


def test_text_that_looks_like_a_time_or_half_an_emoji(read_content):
    batch = read_content('{"text": "2023-09-14"}\n{"text": "\\udc00 \\\\ud83c \\ud83c\\udf0a NaN"}\n')
    assert batch.tweets["text"].to_pylist() == ["2023-09-14", "\ufffd \\ud83c 🌊 NaN"]


def test_only_recognised_notices_are_skipped(read_content):
    others = [{}, {"id": 1, "limit": 5}, {"delete": True}, {"text": 7}, {"text": ["a"]}, "Snow", 7, [1], []]
    batch = read_content(lines(ONE, {"scrub_geo": {"user_id": 1}}, {"data": [], "meta": {}}, *others))
    assert (batch.counts.tweets, batch.counts.skipped) == (1, 2)
    assert [json.loads(reject.payload) for reject in batch.rejects] == others


def test_a_bad_tweet_in_a_page_costs_itself(read_content):
    batch = read_content(lines({"data": [ONE, {"id": "9"}, None, TWO]}))
    assert batch.tweets["id"].to_pylist() == ["1", "2"]
    assert sorted(reject.payload for reject in batch.rejects) == ["null", '{"id":"9"}']


def test_an_array_with_strays_and_a_cut_end(read_content):
    batch = read_content('[null, {"text": "Snow"}, 7, "stray", {"text": "Dry"}, {"text": "Cu')
    assert batch.tweets["text"].to_pylist() == ["Snow", "Dry"]
    assert [reject.payload for reject in batch.rejects] == ["null", "7", '"stray"', '{"text": "Cu']


def test_dotted_paths_and_kept_fields(read_content):
    record = {
        "key": 7,
        "doc": {"said": "Snow", "at": 1694671401},
        "geo": [1.50, 2],
        "label": True,
        "lang": "en",
    }
    keep = ("geo", "geo.0", "label", "lang", "absent")
    batch = read_content(
        lines(record), text_column="doc.said", id_column="key", time_column="doc.at", keep=keep
    )
    [row] = batch.tweets.drop_columns(["source_file", "source_position"]).to_pylist()
    assert (row["id"], row["text"], row["created_at"].isoformat()) == (
        "7",
        "Snow",
        "2023-09-14T06:03:21+00:00",
    )
    assert list(row.items())[-5:] == [
        *(("geo", "[1.5,2]"), ("geo.0", "1.5"), ("label", "true"), ("input_lang", "en"), ("absent", None))
    ]


@pytest.mark.parametrize("data", [ONE, [ONE]])
def test_a_path_can_start_at_the_envelope(read_content, data):
    record = {"data": data, "matching_rules": [{"tag": "weather"}]}
    tweets = read_content(lines(record), text_column="data.text", keep=("matching_rules.0.tag",)).tweets
    assert (tweets["text"][0].as_py(), tweets["matching_rules.0.tag"][0].as_py()) == ("Snow", "weather")


def test_a_record_with_the_named_text_is_no_envelope(read_content):
    batch = read_content(lines({"said": "Snow", "items": [{"n": 1}, {"n": 2}]}), text_column="said")
    assert (batch.tweets["text"].to_pylist(), batch.counts.records) == (["Snow"], 1)


def test_includes_on_their_own_line_are_not_rows(read_content):
    assert read_content(lines(ONE, {"users": [], "tweets": [TWO]})).tweets["id"].to_pylist() == ["1"]


def test_a_mistyped_path_is_named(read_content):
    assert "--text_column txet" in read_content(lines(ONE), text_column="txet").rejects[0].reason
    assert read_content(lines(ONE), id_column="di").notes == {"tweets have nothing at --id_column di.": 1}


def test_a_long_reply_in_an_archive_keeps_its_handles(read, tmp_path):
    tweet = {
        "created_at": "Thu Sep 14 07:04:47 +0000 2023",
        "full_text": "@osk Mud &amp; https://t.co/a mo… https://t.co/b",
    }
    note = {"createdAt": "2023-09-14T07:04:47.000Z", "core": {"text": "Mud & https://t.co/c more mud"}}
    (tmp_path / "tweets.js").write_text("window.YTD.tweets.part0 = " + json.dumps([{"tweet": tweet}]))
    assert read(tmp_path).tweets["text"].to_pylist() == [tweet["full_text"]]
    (tmp_path / "note-tweet.js").write_text(
        "window.YTD.note_tweet.part0 = " + json.dumps([{"noteTweet": note}])
    )
    (tmp_path / "direct-messages.js").write_text('window.YTD.direct_messages.part0 = [{"text": "Private"}]')
    (tmp_path / "Your archive.html").write_text("<!doctype html><html></html>")
    batch = read(tmp_path)
    assert (batch.tweets["text"].to_pylist(), batch.rejects) == (["@osk Mud & https://t.co/c more mud"], ())
