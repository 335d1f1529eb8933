from datetime import UTC, datetime

import pyarrow as pa
import pytest

from pipelines.errors import UsageError
from pipelines.formats import ReadOptions
from pipelines.formats.times import CLOCK_CHANGE, NO_INTACT_ID, NO_ORDER, NO_ZONE, UNREADABLE, parse_times

MOMENT = datetime(2023, 9, 14, 18, 3, tzinfo=UTC)


def parse(*values, **options):
    times, notes = parse_times(pa.array(values, pa.string()), ReadOptions(**options), None)
    return times.to_pylist(), dict(notes)


WITH_ZONE = [
    *(
        "2023-09-14T18:03:00.000Z",
        "2023-09-14 20:03+02",
        "2023-09-14T11:03:00-0700",
        "2023-09-14 18:03:00 UTC",
    ),
    *(
        "2023-09-14 18:03:00 +0000",
        "2023-09-14T18:03:00.000000000Z",
        "20230914T180300Z",
        " 2023-09-14t18:03z ",
    ),
    *("Thu Sep 14 18:03:00 +0000 2023", "Thu Sep 14 11:03:00 PDT 2023", "Thu, 14 Sep 2023 18:03:00 GMT"),
    *("Thu Sep 14 2023 23:33:00 GMT+0530 (India Standard Time)", "Sep 14, 2023 · 6:03 PM UTC"),
    *("1694714580", "1694714580000", "1694714580000000", "1694714580.0", "14/09/2023 18:03 UTC"),
]
WITHOUT_ZONE = [
    *("2023-09-14 20:03:00", "2023/9/14 20:03", "14.09.2023 20:03", "9/14/23 8:03 PM", "14-Sep-2023 20:03"),
    *(
        "September 14th, 2023 at 8:03pm",
        "8:03 PM - 14 Sep 2023",
        "45183.8354166667",
        "2023-09-14 20:03:00 CST",
    ),
]


@pytest.mark.parametrize("value", WITH_ZONE)
def test_a_time_with_a_zone_needs_no_flag_and_ignores_them(value):
    assert parse(value) == parse(value, timezone="Asia/Tokyo", time_format="%d/%m/%Y") == ([MOMENT], {})


@pytest.mark.parametrize("value", WITHOUT_ZONE)
def test_a_time_with_no_zone_waits_for_the_flag(value):
    assert parse(value, value) == ([None, None], {NO_ZONE: 2})
    assert parse(value, timezone="Europe/Berlin") == parse(value, timezone="+02:00") == ([MOMENT], {})


def test_the_order_of_day_and_month_is_not_guessed():
    assert parse("03/09/2023 08:15", timezone="UTC") == ([None], {NO_ORDER: 1})
    expected = ([datetime(2023, 9, 3, 8, 15, tzinfo=UTC)], {})
    assert parse("03/09/2023 08:15", timezone="UTC", time_format="%d/%m/%Y %H:%M") == expected
    assert parse("03/09/2023 01:15 PDT", time_format="%d/%m/%Y %H:%M %Z") == expected


def test_bad_values_cost_only_themselves():
    values = ["2023-09-14 20:03:00", "2023-10-29 02:30:00", "2023-03-26 02:30:00", "2023-02-30T00:00:00Z"]
    times, notes = parse(*values, "yesterday", "NA", None, "2023-09-14T18:03:00Z", timezone="Europe/Berlin")
    assert (times, notes) == ([MOMENT, *[None] * 6, MOMENT], {CLOCK_CHANGE: 2, UNREADABLE: 2})


@pytest.mark.parametrize("split_bytes", [20, 1 << 22])
def test_a_tables_first_rows_can_prove_the_order(read_content, split_bytes):
    content = "text,date,time\n" + "Snow,03/09/2023,18:03\n" * 5 + "Dry,14/09/2023,18:03\n"
    tweets = read_content(content, timezone="UTC", split_bytes=split_bytes).tweets
    assert tweets["created_at"].to_pylist() == [MOMENT.replace(day=3)] * 5 + [MOMENT]


def test_unsettled_times_are_carried_as_written(read_content):
    content = "text,created_at\nSnow,2023-09-14 18:03\n"
    assert read_content(content).tweets["input_created_at"].to_pylist() == ["2023-09-14 18:03"]
    assert "input_created_at" not in read_content(content, timezone="UTC").tweets.column_names


def test_only_an_intact_id_gives_a_time(read_content):
    ids = [
        "1702201346356154373",
        "1.70220E+18",
        "1702200000000000000",
        "2000000101",
        "99999999999999999999",
        "",
    ]
    content = "id,text\n" + "".join(f"{tweet_id},Snow\n" for tweet_id in ids)
    batch = read_content(content, time_format="tweet_id")
    first, *others = batch.tweets["created_at"].to_pylist()
    assert (first.replace(microsecond=0), others) == (datetime(2023, 9, 14, 6, 3, 21, tzinfo=UTC), [None] * 5)
    assert batch.notes == {NO_INTACT_ID: 5}
    assert read_content(content).tweets["created_at"].null_count == 6


@pytest.mark.parametrize(
    "options",
    [
        {"timezone": "Mars/Olympus"},
        {"timezone": "../x"},
        {"time_format": "dd/mm/yyyy"},
        {"encoding": "klingon"},
        {"columns": ("id", "")},
    ],
)
def test_a_wrong_flag_is_a_usage_error(options):
    with pytest.raises(UsageError, match=f"--{next(iter(options))}"):
        ReadOptions(**options)


def test_twint_trusts_the_times_own_zone_over_that_of_the_scraping_day(read_content):
    batch = read_content(
        "tweet,created_at,date,time,timezone\n"
        "Snow,2023-09-14 11:03:00 PDT,2023-09-14,11:03:00,-0800\n"
        "Rain,2023-09-14 23:33:00 India Standard Time,2023-09-14,23:33:00,+0530\n"
        "Hail,1694714580000,2023-09-14,23:33:00,IST\n"
    )
    assert (batch.tweets["created_at"].to_pylist(), batch.notes) == ([MOMENT] * 3, {})
