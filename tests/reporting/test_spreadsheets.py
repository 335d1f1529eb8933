import csv

import pandas as pd
import pyarrow as pa
import pytest

from pipelines import Labeler, report
from pipelines.errors import TweetsiftError
from pipelines.formats import read_tweets

RISKY = ["=1+1", "+1 flood", "-2+3 fire", "@desk flood here", "\t=1+2", " =1+3", "＝1+4", "'quoted' words"]
SAFE = ['<b>Flood</b>, "here"\nand there 🌊', "RT @a: fire = bad"]


def export(folder, flag, *more):
    path = folder.parent / "rows.csv"
    report.main([str(folder), "--output", str(folder.parent / "report.html"), flag, str(path), *more])
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("flag", ["--csv", "--review_csv"])
def test_cells_stay_text_and_ids_stay_whole(folder_of, flag):
    tweets = [{"text": text, "id": str(2**62 + n)} for n, text in enumerate(RISKY + SAFE)]
    rows = sorted(export(folder_of(tweets), flag), key=lambda row: row["id"])
    assert [row["text"] for row in rows] == [f"'{text}" for text in RISKY] + SAFE
    assert [row["id"] for row in rows] == [f"'{tweet['id']}" for tweet in tweets]


@pytest.mark.parametrize("flag", ["--csv", "--review_csv"])
def test_the_texts_read_back_unchanged(folder_of, flag):
    folder = folder_of([{"text": text} for text in RISKY + SAFE])
    export(folder, flag)
    assert sorted(read_tweets([folder.parent / "rows.csv"])["text"].to_pylist()) == sorted(RISKY + SAFE)


def test_every_row_and_column_is_written_flat_and_in_order(folder_of, flood):
    carried = [("=evil", pa.string()), ("longitude", pa.string()), ("user", pa.int64()), ("zip", pa.string())]
    extras = {"=evil": "=A1", "longitude": "-73.98", "user": 10**17 + 1, "zip": "01234", "author": "@me"}
    folder = folder_of([{**tweet, **extras} for tweet in flood], carried=carried)
    rows, stored = export(folder, "--csv"), pd.read_parquet(folder)
    assert [row["id"] for row in rows] == list(stored.id)
    row, best = rows[1], stored.emoji_top[1]
    assert row["created_at"] == "2024-05-01 01:00:00"
    assert [row[f"emoji_top_{n}"] for n in range(1, 6)] == [entry["label"] for entry in best]
    assert float(row["emoji_top_1_prob"]) == pytest.approx(best[0]["prob"])
    assert row["duplicate_key"] == f"'{stored.duplicate_key[1]}"
    cells = [row[name] for name in ("'=evil", "longitude", "user", "zip", "author")]
    assert cells == ["'=A1", "-73.98", "'100000000000000001", "'01234", "'@me"]


def test_a_review_is_distinct_and_half_unsure(folder_of):
    tweets = [{"text": f"Tweet number {n}", "disaster_prob": n / 100} for n in range(100)]
    copies = [{**tweet, "text": f"RT @a: {tweet['text']}"} for tweet in tweets]
    useless = [{"text": "RT @a: Tweet numb…", "disaster_prob": 0.5}, {"text": "Hola", "disaster_prob": None}]
    rows = export(folder_of(copies + tweets + useless), "--review_csv", "--review_size", "22")
    picked = {row["text"]: row["picked_as"] for row in rows}
    assert len(picked) == 22
    assert set(picked) <= {tweet["text"] for tweet in tweets}
    assert {text for text in picked if picked[text] == "unsure"} == {
        f"Tweet number {n}" for n in range(45, 56)
    }
    assert {row["label"] for row in rows} == {""}


def test_a_review_of_classes_takes_the_weakest_best_class(folder_of):
    folder = folder_of([{"text": f"Tweet {n}", "emotion_prob": n / 10} for n in range(3, 9)])
    rows = export(folder, "--review_csv", "--review_task", "emotion", "--review_size", "2")
    assert [row["text"] for row in rows if row["picked_as"] == "unsure"] == ["Tweet 3"]


def test_a_review_is_replaced_only_while_it_is_blank(folder_of):
    folder = folder_of([{"text": "Flood"}])
    assert export(folder, "--review_csv") == export(folder, "--review_csv")
    path = folder.parent / "rows.csv"
    path.write_bytes(filled := path.read_bytes().replace(b",,", b",yes,"))
    with pytest.raises(TweetsiftError, match="may hold somebody's labels"):
        export(folder, "--review_csv")
    assert path.read_bytes() == filled


def test_the_guard_does_not_change_what_a_model_reads(folder_of):
    folder = folder_of([{"text": text, "id": str(n)} for n, text in enumerate(RISKY)])
    export(folder, "--review_csv")
    read = read_tweets([str(folder.parent / "rows.csv")]).sort_by("id")
    labeler = Labeler.load(all_languages=True)
    assert labeler.label(read["text"]).drop_columns("text") == labeler.label(RISKY).drop_columns("text")
