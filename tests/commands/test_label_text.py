import json

import pytest

from pipelines import Labeler, label_text

FLOOD = "Flash flood warning: the river has burst its banks, evacuate now"
SPANISH = "Se cayó el puente viejo y no hay agua en todo el pueblo desde esta mañana"


def test_shows_each_answer_with_the_five_best_emoji(capsys):
    label_text.main([FLOOD, SPANISH, "", "--threshold", "disaster=0"])
    flood, spanish, empty = capsys.readouterr().out.split("\n\n", 2)
    (row,) = Labeler.load(thresholds={"disaster": 0}).label([FLOOD]).to_pylist()
    text, *answers = flood.splitlines()
    shown = dict(line.split(maxsplit=1) for line in answers)
    assert text == FLOOD
    assert shown["disaster"] == f"yes  (probability of yes {row['disaster_prob']:.0%})"
    assert shown["emotion"].startswith(row["emotion"])
    assert [each["label"] in shown["emoji"] for each in row["emoji_top"]] == [True] * 5
    assert "--all_languages" in spanish
    assert "no text" in empty


def test_json_is_a_line_for_each_text(capsys):
    label_text.main([FLOOD, "--json", "--all_languages", SPANISH])
    lines = capsys.readouterr().out.splitlines()
    assert (
        list(map(json.loads, lines)) == Labeler.load(all_languages=True).label([FLOOD, SPANISH]).to_pylist()
    )


def test_starts_without_beam_or_pandas(spawn):
    job = spawn("pipelines.label_text", FLOOD, env={"PYTHONPROFILEIMPORTTIME": "1"}).finish()
    imported = {line.rpartition("|")[2].strip() for line in job.err.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"apache_beam", "pandas", "torch"}


@pytest.mark.parametrize(("flags", "status"), [([], 2), (["a", "--jsno"], 2), (["a", "--model", "gone"], 1)])
def test_failures_have_their_exit_status(spawn, flags, status):
    job = spawn("pipelines.label_text", *flags).finish(status)
    assert (job.out, job.err[:7]) == ("", "error: ")


def test_prints_emoji_whatever_the_locale(spawn):
    shown = spawn("pipelines.label_text", "this album is fire", env={"PYTHONIOENCODING": "cp1252"}).finish()
    assert "🔥" in shown.out
