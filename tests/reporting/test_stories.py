import pytest

from pipelines.reporting import findings

WARNING = (
    "Flood warning: the river is expected to burst its banks within two hours. Move to higher ground now, "
    "see https://example.org/map and do not drive through the water"
)


def reports(*texts):
    return [{"text": text, "disaster": True} for text in texts]


def folded(found):
    return {story.text: story.copies for story in found.stories}


def test_a_retweet_joins_its_tweet_wherever_it_was_cut(findings_of):
    cuts = [f"RT @a: {WARNING[:end]}{mark}" for end in range(30, len(WARNING)) for mark in ("…", " ...")]
    found = findings_of(reports(*cuts, f"RT @b: {WARNING}", WARNING))
    assert folded(found) == {WARNING: len(cuts) + 2}
    assert (found.headline.disasters, found.headline.stories) == (len(cuts) + 2, 1)


@pytest.mark.parametrize(
    "copy",
    [
        f"RT @a: RT @b: {WARNING[:100]}…",
        f"{WARNING[:100]}… https://t.co/abc",
        f"RT @a: {WARNING}"[:140],
        WARNING.upper().replace(":", "!", 1),
    ],
)
def test_a_copy_is_counted_even_if_it_was_not_flagged(findings_of, copy):
    assert folded(findings_of([*reports(WARNING), {"text": copy}])) == {WARNING: 2}


def test_without_the_original_the_longest_cut_stands_for_the_others(findings_of):
    short, long = f"RT @a_long_name: {WARNING[:80]}…", f"RT @a: {WARNING[:95]}…"
    assert folded(findings_of(reports(short, long, short))) == {long: 3}


def test_tweets_that_only_begin_alike_stay_apart(findings_of):
    north, south = f"{WARNING} in the north", f"{WARNING} in the south"
    others = [f"RT @a: {WARNING[:73]}", f"RT @a: {WARNING[:40]} recede…", "RT @a: Flood…"]
    found = findings_of(reports(north, south, f"RT @a: {south[:-2]}…", *others))
    assert folded(found) == {north: 1, south: 2, **dict.fromkeys(others, 1)}


def test_a_whole_tweet_is_not_the_beginning_of_another(findings_of):
    whole, longer = f"@desk {WARNING[:72]}", f"{WARNING[:72]} and stay there"
    assert folded(findings_of(reports(whole, f"RT @a: {WARNING[:72]}…", longer))) == {whole: 2, longer: 1}


def test_a_story_is_told_by_its_original_and_dated_by_its_first_copy(findings_of):
    (story,) = findings_of(
        [
            {"text": f"RT @a: {WARNING}", "disaster": True, "hours": 0, "author": "b"},
            {"text": WARNING, "disaster": True, "hours": 1, "author": "a", "id": "original"},
        ]
    ).stories
    assert (story.id, story.author, story.first_seen) == ("original", "a", 1_714_521_600)


def test_each_category_and_day_keeps_its_best_beside_stronger_news(findings_of, monkeypatch):
    monkeypatch.setattr(findings, "MOST_STORIES", 3)
    wires = [
        {"text": f"Wire {n}", "disaster": True, "disaster_prob": 0.99 - n / 1000, "hours": 1}
        for n in range(5)
    ]
    weak = {"disaster": True, "disaster_prob": 0.6}
    appeal = {"text": "Need blankets", "hours": 1, "category": "donations_volunteering", **weak}
    found = findings_of([*wires, appeal, {"text": "Next day", "hours": 25, **weak}])
    assert set(folded(found)) == {"Wire 0", "Need blankets", "Next day"}
