"""The invented files in cases/, each of which stands for a kind of real file."""

import json
from datetime import datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from pipelines import label_batch
from pipelines.errors import TweetsiftError

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())["files"]


def flags_of(case):
    return case.get("error", {}).get("resolved_by") or {}


def assert_tweets(table, case):
    expected = [
        tweet | {"created_at": tweet["created_at"] and datetime.fromisoformat(tweet["created_at"])}
        for tweet in case["tweets"]
    ]
    assert table.select(["id", "text", "created_at"]).to_pylist() == expected


READABLE = [name for name, case in EXPECTED.items() if case["tweets"]]


@pytest.mark.parametrize("name", READABLE)
def test_case_through_label_batch(name, tmp_path):
    case, output = EXPECTED[name], tmp_path / "labeled"
    flags = [word for flag in flags_of(case).items() for word in flag]
    label_batch.main(["--input", str(CASES / name), "--output", str(output), *flags])
    assert_tweets(pq.read_table(output), case)
    counts = {"tweets": len(case["tweets"]), "skipped": case["skipped"], "rejected": case["rejected"]}
    assert json.loads((output / "_manifest.json").read_text())["counts"] == {
        "records": sum(counts.values()),
        **counts,
    }


@pytest.mark.parametrize("name", READABLE)
def test_case_in_small_splits(read, name):
    case = EXPECTED[name]
    options = {flag[2:]: value for flag, value in flags_of(case).items()}
    if "columns" in options:
        options["columns"] = tuple(options["columns"].split(","))
    batch = read(CASES / name, split_bytes=37, **options)
    assert_tweets(batch.tweets, case)
    assert (batch.counts.skipped, batch.counts.rejected) == (case["skipped"], case["rejected"])


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("10_headerless_latin1.csv", [], r"not UTF-8 \(byte 0xE9 on line 1\).*--encoding"),
        ("10_headerless_latin1.csv", ["--encoding", "latin-1"], "no header row.*--columns"),
        ("22_spreadsheet_utf16.txt", [], "UTF-16.*--encoding utf-16"),
        ("23_spreadsheet_cp1252.csv", [], r"not UTF-8 \(byte 0x92 on line 4\).*--encoding"),
        ("24_two_candidate_columns.csv", [], "id, msg_es, msg_en.*--text_column"),
        ("25_ids_only.csv", [], "ids but no tweet text"),
    ],
)
def test_an_ambiguous_file_names_the_cause_and_the_flag(name, flags, message, tmp_path):
    with pytest.raises(TweetsiftError, match=f"{name}.*{message}"):
        label_batch.main(["--input", str(CASES / name), "--output", str(tmp_path / "labeled"), *flags])
    assert not (tmp_path / "labeled").exists()


MIRA, OSK = "mira_quellby", "osk_ferrowby"


@pytest.mark.parametrize(
    ("name", "authors", "langs", "retweets"),
    [
        ("01_v1_stream_extended.jsonl", [MIRA, MIRA, OSK, OSK], ["en"] * 4, [2]),
        ("04_v2_pages.jsonl", [OSK, MIRA, OSK, OSK], ["en"] * 4, [0, 2]),
        ("05_v2_flattened.jsonl", [OSK] * 3, ["en"] * 3, [0]),
        ("06_v2_filtered_stream.jsonl", [None, OSK, None], ["en", "en", None], [1]),
        ("07_twarc_csv.csv", [None] * 3, ["en"] * 3, [1]),
        ("08_snscrape.json", [MIRA, MIRA, OSK], ["en"] * 3, [2]),
        ("09_twint_tabs.csv", [MIRA] * 3, ["en", "en", "es"], []),
        ("13_x_archive", [None] * 4, ["en"] * 4, [2]),
        ("14_spaced_header.csv", [None] * 3, [None] * 3, [0]),
        ("17_scraper_array.json", [MIRA] * 3, ["en"] * 3, []),
        ("18_bluesky_jetstream.jsonl", ["did:plc:exampleexampleexample222"] * 2, ["es", None], []),
        ("19_mastodon_statuses.json", [MIRA] * 3, ["en"] * 3, [2]),
    ],
)
def test_author_lang_and_retweets(read, name, authors, langs, retweets):
    tweets = read(CASES / name).tweets.to_pydict()
    assert (tweets["author"], tweets["lang"]) == (authors, langs)
    assert tweets["is_retweet"] == [index in retweets for index in range(len(authors))]
