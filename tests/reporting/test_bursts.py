import numpy as np
import pytest

from pipelines.reporting.bursts import rises, usual_level

MAY_FIRST = 1_714_521_600


def background(a_day, days=30, seed=0):
    cycle = 1 + 0.9 * np.cos(2 * np.pi * np.arange(days * 24) / 24)
    return np.random.default_rng(seed).poisson(a_day / 24 * cycle)


def starts(counts, traffic=None):
    usual = usual_level(counts, counts + 1 if traffic is None else traffic, day=24)
    return [run.start for run in rises(counts, usual, lull=12)]


@pytest.mark.parametrize("a_day", [1, 10, 100, 100_000])
def test_a_daily_cycle_is_no_burst(a_day):
    assert sum(len(starts(background(a_day, seed=seed))) for seed in range(10)) == 0


@pytest.mark.parametrize(("hours", "an_hour"), [(1, 25), (48, 3)], ids=["spike", "swell"])
def test_a_rise_is_one_burst_that_starts_with_it(hours, an_hour):
    counts = background(10)
    counts[400 : 400 + hours] += an_hour
    assert starts(counts) == [pytest.approx(400, abs=2)]


def test_a_large_event_does_not_hide_a_small_one_two_days_later():
    counts = background(10)
    counts[400:412] += 5000
    counts[460:463] += 10
    assert starts(counts) == [pytest.approx(400, abs=2), pytest.approx(460, abs=2)]


def test_an_event_at_the_start_of_the_feed_is_a_burst():
    counts = background(10)
    counts[:6] += 50
    assert starts(counts) == [0]


def test_the_end_of_a_gap_in_the_collection_is_no_burst():
    counts = background(1000)
    counts[240:480] = 0
    assert starts(counts, traffic=counts) == []


def test_collecting_for_some_hours_of_each_day_is_no_burst():
    counts = np.zeros((30, 24), int)
    for day, hours in enumerate(counts):
        hours[day * 5 % 20 :][:4] = 500
    assert starts(counts.ravel(), traffic=counts.ravel()) == []


def test_a_lasting_rise_becomes_the_usual_level():
    counts = background(20)
    counts[240:] += 50
    (run,) = rises(counts, usual_level(counts, counts + 1, 24), lull=12)
    assert run.stop <= 240 + 5 * 24


def test_a_burst_has_its_count_words_and_tweets(findings_of, flood):
    (event,) = findings_of(flood).events
    burst = event.burst
    assert (burst.start, burst.end, burst.count) == (MAY_FIRST + 106 * 3600, MAY_FIRST + 109 * 3600, 30)
    assert event.words == ["#ashelflood", "broke", "levee", "street", "flooded"]
    assert len({story.category for story in event.stories[:3]}) == 3


def test_retweets_make_no_burst(findings_of, flood):
    viral = [{"text": f"RT @fan{n}: The levee broke", "disaster": True, "hours": 50} for n in range(100)]
    assert findings_of([*flood[:144], *viral]).events == []


def test_a_feed_of_two_hours_can_have_a_burst(findings_of):
    steady = [{"text": f"Report {n}", "disaster": True, "hours": n / 60} for n in range(120)]
    spike = [{"text": f"Quake {n}", "disaster": True, "hours": 1.5} for n in range(40)]
    assert [event.burst.start for event in findings_of(steady + spike).events] == [MAY_FIRST + 5400]
