from datetime import UTC, datetime

import pyarrow as pa
import pytest

from pipelines.formats.batch import Counts, TweetBatch
from pipelines.output.stream import StreamFolder, unique_name
from pipelines.reporting import feed


def test_the_headline_accounts_for_every_record(findings_of, flood):
    null = dict.fromkeys(["disaster", "emotion", "emoji"])
    declined = [
        {"text": "", "unlabeled": "empty", **null},
        {"text": "Hola", "unlabeled": "not_english", **null},
    ]
    found = findings_of([*flood, *declined], skipped=3, rejected=4)
    counts = found.headline
    assert (counts.tweets, counts.disasters, counts.skipped, counts.rejected) == (176, 30, 3, 4)
    assert counts.unlabeled == {"empty": 1, "not_english": 1}
    assert (sum(found.timeline.tweets), sum(found.timeline.disasters)) == (174, 30)
    emotion = next(shares for shares in found.shares if shares.task.name == "emotion")
    assert emotion.totals == {"joy": 144, "unclear": 30}
    assert emotion.over_time["joy"] == [12] * 12


def test_hashtags_and_places_are_those_of_disaster_tweets_in_any_case(findings_of):
    tweets = [
        ("#Flood at no. #1 #Flood", "Wendleford"),
        ("#flood https://example.org/#map #inondé", " wendleford "),
        ("RT @a: #Flood and #Floo…", "Wendleford"),
        ("It&#39;s bad", " "),
    ]
    reports = [{"text": text, "location": place, "disaster": True} for text, place in tweets]
    found = findings_of([*reports, {"text": "#brunch", "location": "Gullhaven"}])
    assert found.hashtags == [("#Flood", 3), ("#inondé", 1)]
    assert found.places == [("Wendleford", 3)]


@pytest.mark.parametrize("years", [[1970] * 100, [1, 9999], [2009, 2015, 2031]])
def test_wild_dates_change_neither_the_timeline_nor_the_bursts(findings_of, flood, years):
    strays = [
        {"text": f"Stray {y}", "disaster": True, "created_at": datetime(y, 1, 1, tzinfo=UTC)} for y in years
    ]
    clean, found = findings_of(flood), findings_of([*flood, *strays])
    assert found.timeline == clean.timeline
    assert [event.burst for event in found.events] == [event.burst for event in clean.events]
    assert found.headline.tweets == len(flood) + len(years)


def test_a_sparse_feed_of_years_is_shown_whole(findings_of):
    timeline = findings_of([{"text": f"Day {n}", "hours": 24 * 50 * n} for n in range(60)]).timeline
    assert sum(timeline.tweets) == 60
    assert len(timeline.tweets) <= 120


def test_carried_columns_are_not_taken_for_tasks(findings_of):
    carried = [("disaster", pa.bool_()), ("disaster_prob", pa.float32()), ("seconds", pa.string())]
    found = findings_of([{"text": "Flood", "disaster": True}], without=["disaster"], carried=carried)
    assert (found.headline.disasters, found.stories) == (None, [])


def test_a_folder_name_is_neither_a_pattern_nor_sql(findings_of):
    assert findings_of([{"text": "Hello"}], name="it's [1]*?/id=5").headline.tweets == 1


@pytest.mark.parametrize("small_part", [0, 10**9], ids=["large parts", "small parts"])
def test_a_stream_counts_each_message_once(table_of, findings_in, tmp_path, monkeypatch, small_part):
    monkeypatch.setattr(feed, "_SMALL_PART", small_part)
    monkeypatch.setattr(feed, "_PARTS_AT_ONCE", 3)

    def table(messages, second):
        received = datetime.fromtimestamp(second, UTC)
        tweets = [
            {"text": "Flood", "disaster": True, "message_id": message, "received_at": received}
            for message in messages
        ]
        fields = [("message_id", pa.string()), ("received_at", pa.timestamp("us", "UTC"))]
        return table_of(tweets, carried=[*fields, ("filename", pa.string())])

    stream = StreamFolder(str(tmp_path / "stream"))
    stream.begin(table([], 0).schema)
    assert findings_in(stream.path).headline.tweets == 0
    # Message a holds two equal tweets. It comes again later, and b is written twice at one time.
    for messages, second in [("aab", 10), ("bc", 10), ("aad", 90_000)]:
        batch = TweetBatch(table(messages, second), counts=Counts(tweets=len(messages), rejected=1))
        stream.write(unique_name(second), batch, [{"message_id": "z", "reason": "not JSON", "payload": "{"}])
    found = findings_in(stream.path)
    assert (found.headline.tweets, found.headline.redelivered, found.headline.rejected) == (5, 3, 1)
    assert [story.copies for story in found.stories] == [5]
