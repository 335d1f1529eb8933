import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from pipelines import Labeler
from pipelines.errors import UsageError

FLOOD = "Flash flood warning: the river has burst its banks, evacuate low-lying homes now"
LUNCH = "Had such a lovely lunch with my best friend today, so happy"
SPANISH = "Se cayó el puente viejo y no hay agua en todo el pueblo desde esta mañana"


@pytest.fixture(scope="module")
def labeler():
    return Labeler.load()


@pytest.fixture(scope="module")
def samples():
    lines = (Path(__file__).parents[2] / "samples" / "tweets.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines]


def test_tells_a_disaster_from_everyday_talk(labeler):
    flood, lunch, metaphor = labeler.label(
        [FLOOD, LUNCH, "my hair is a total disaster today lol"]
    ).to_pylist()
    assert (flood["disaster"], flood["category"], flood["emotion"]) == (True, "caution_advice", "unclear")
    assert (lunch["disaster"], lunch["emotion"]) == (False, "joy")
    assert lunch["category"] is lunch["category_prob"] is lunch["category_top"] is None
    assert metaphor["disaster"] is False


def test_ranks_the_best_five_and_all_four_emotions_even_when_unclear(labeler):
    (row,) = labeler.label([FLOOD]).to_pylist()
    assert {entry["label"] for entry in row["emotion_top"]} == {"anger", "joy", "optimism", "sadness"}
    ranked = [entry["prob"] for entry in row["emoji_top"]]
    assert len(ranked) == 5
    assert ranked == sorted(ranked, reverse=True)
    assert row["emoji_top"][0] == {"label": row["emoji"], "prob": row["emoji_prob"]}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        (" \n", "empty"),
        (None, "empty"),
        (SPANISH, "not_english"),
        ("Der Keller ist voll und die Straße ist seit heute gesperrt", "not_english"),
        ("避難所は小学校です。気をつけてください", "not_english"),
        ("Сильный пожар в центре города, людей эвакуируют", "not_english"),
    ],
)
def test_says_why_labels_are_null(labeler, text, reason):
    (row,) = labeler.label([text]).to_pylist()
    assert row.pop("unlabeled") == reason
    assert {name for name, value in row.items() if value is not None} <= {"text", "duplicate_key", "model"}


def test_all_languages_labels_them_anyway():
    (row,) = Labeler.load(all_languages=True).label([SPANISH]).to_pylist()
    assert row["unlabeled"] is None
    assert row["disaster"] is not None


def test_thresholds_move_the_decisions():
    flood, lunch = Labeler.load(thresholds={"disaster": 0, "emotion": 0}).label([FLOOD, LUNCH]).to_pylist()
    assert lunch["disaster"] is True
    assert lunch["category"] is not None
    assert flood["emotion"] != "unclear"


@pytest.mark.parametrize(
    "thresholds", [{"emoji": 0.5}, {"disastre": 0.5}, {"disaster": 50}, {"disaster": np.nan}]
)
def test_a_wrong_threshold_is_refused(thresholds):
    with pytest.raises(UsageError, match="threshold"):
        Labeler.load(thresholds=thresholds)


def test_labels_depend_on_the_tweet_alone(labeler, samples):
    alone = pa.concat_tables(labeler.label([text]) for text in samples).to_pandas()
    crowd = labeler.label(samples * 60)  # enough for several threads
    crowd.validate(full=True)
    together = crowd.slice(len(crowd) - len(samples)).to_pandas()
    for task in ("disaster", "category", "emotion", "emoji"):
        assert together[task].equals(alone[task])
        np.testing.assert_allclose(together[f"{task}_prob"], alone[f"{task}_prob"], atol=1e-3)


def test_pandas_filters_beside_nulls(labeler):
    frame = labeler.label([FLOOD, "", LUNCH]).to_pandas()
    assert frame[frame.disaster].text.tolist() == [FLOOD]


def test_no_texts_give_the_same_columns(labeler):
    assert labeler.label([]).schema == labeler.label([FLOOD]).schema


def test_loads_no_heavy_package():
    code = "import sys, pipelines; pipelines.Labeler.load().label(['hi zzqx']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "onnxruntime" in loaded
    assert not {"apache_beam", "torch", "pandas", "nltk"} & set(loaded)
