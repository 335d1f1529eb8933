"""Each net, from training to label_batch."""

import json

import pandas as pd
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from export.__main__ import main as export
from modeling import evaluate, train
from modeling.model import Model
from pipelines import Labeler, label_batch
from pipelines.errors import UsageError
from pipelines.text.preprocessor import DROPPED


def label_unseen(run, tmp_path, invent, *models):
    export([str(run), "--output", str(tmp_path / "bundle")])
    pd.DataFrame(invent(90, seed=1), columns=["text", "truth"]).to_csv(tmp_path / "new.csv", index=False)
    chosen = [flag for model in (*models, tmp_path / "bundle") for flag in ("--model", str(model))]
    label_batch.main(
        ["--input", str(tmp_path / "new.csv"), "--output", str(tmp_path / "out"), *chosen, "--all_languages"]
    )
    return pd.read_parquet(tmp_path / "out")


@pytest.mark.parametrize("net", ["compact", "deepmoji"])
def test_learns_named_classes(net, fit, tiny, tmp_path, invent):
    rows = label_unseen(fit(tmp_path / "run", tiny[net]), tmp_path, invent)
    assert (rows.topic == rows.truth).mean() > 0.95


def test_the_ensemble_learns_and_needs_no_nltk_afterwards(fit, tiny, tmp_path, invent, shared):
    run = fit(tmp_path / "run", f"{tiny['ensemble']} --data_dir {shared / 'data'}", "alarm", "urgent")
    rows = label_unseen(run, tmp_path, invent)
    assert (rows.alarm == (rows.truth != "chat")).mean() > 0.95
    vocabulary = Model.load(run).preprocessor.vocabulary
    assert vocabulary["puppies"] == vocabulary["puppy"] > 1  # a form that training never saw
    assert vocabulary["again"] == vocabulary["dont"] == DROPPED


def test_the_ensemble_tells_a_place_in_the_profile_from_one_in_the_text(tiny, tmp_path, invent, shared):
    texts = [text for text, _ in invent(300)]
    rows = [(f"{text} Ollerby", "Tarnwick", "yes") for text in texts[:150]]
    rows += [(f"{text} Tarnwick", "Ollerby", "no") for text in texts[150:]]
    pd.DataFrame(rows, columns=["text", "location", "label"]).to_csv(tmp_path / "in.csv", index=False)
    flags = f"--task alarm --input {tmp_path / 'in.csv'} --label_column label --output {tmp_path / 'run'}"
    train.main(f"{flags} {tiny['ensemble']} --data_dir {shared / 'data'}".split())
    # Both have the same words in the same order.
    tweets = pd.DataFrame({"text": ["coffee Tarnwick", "coffee"], "location": [None, "Tarnwick"]})
    in_text, in_profile = Model.load(tmp_path / "run").probabilities(tweets)["alarm"]
    assert in_text < 0.5 < in_profile


def test_the_ensemble_is_not_scored_on_tweets_that_it_learned_from(tiny, tmp_path, shared):
    common = f"--task disaster --data_dir {shared / 'data'}"
    train.main(f"{common} {tiny['ensemble']} --epochs 1 --batch_size 256 --output {tmp_path / 'run'}".split())
    export([str(tmp_path / "run"), "--output", str(tmp_path / "bundle")])
    with pytest.raises(UsageError, match="folds take in the validation split"):
        evaluate.main(f"{common} --model {tmp_path / 'bundle'} --validation".split())


def test_a_pretrained_encoder_learns(fit, tmp_path, invent):
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = ["[UNK]", *sorted({word for text, _ in invent(200) for word in text.split()})]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(tmp_path / "encoder")
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 48}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path / "encoder")
    flags = (
        f"--net pretrained --encoder {tmp_path / 'encoder'} --epochs 10 --batch_size 16 --learning_rate 0.003"
    )
    rows = label_unseen(fit(tmp_path / "run", flags), tmp_path, invent)
    assert (rows.topic == rows.truth).mean() > 0.9


def test_own_labels_transfer_from_the_shipped_model_and_join_it(fit, tmp_path, invent, labelled_file, capsys):
    rows = label_unseen(fit(tmp_path / "run", "--epochs 4"), tmp_path, invent, "default")
    assert (rows.topic == rows.truth).mean() > 0.9
    assert rows.emoji.notna().all()
    assert set(rows.model) == {f"{Labeler.load().model_id}+{Labeler.load(tmp_path / 'bundle').model_id}"}
    capsys.readouterr()
    source = ["--input", str(labelled_file), "--label_column", "subject"]
    evaluate.main(["--model", str(tmp_path / "bundle"), "--task", "topic", *source, "--json"])
    accuracy = json.loads(capsys.readouterr().out)["scores"]["accuracy"]
    assert accuracy["tweets"] == 360
    assert accuracy["interval"][0] <= accuracy["value"] > 90


def test_a_known_task_starts_from_its_head_and_replaces_it(fit, tmp_path, invent, capsys):
    run = fit(tmp_path / "run", "--epochs 4", "disaster", "urgent")
    before, after, _ = capsys.readouterr().out.splitlines()
    assert before.startswith("disaster, validation, before: accuracy")
    assert after.startswith("disaster, validation, after: accuracy")
    rows = label_unseen(run, tmp_path, invent, "default")
    assert (rows.disaster == (rows.truth != "chat")).mean() > 0.9
    assert rows.category.notna().tolist() == rows.disaster.tolist()


def test_emoji_labels_come_from_any_tweets(tiny, tmp_path, invent):
    emoji = {"flood": "🌊", "fire": "❤\u200d🔥", "chat": "👍"}
    written = {"flood": "🌊🌊", "fire": "❤\ufe0f\u200d🔥", "chat": "👍🏽"}
    lines = [json.dumps({"text": f"{text} {written[subject]}"}) for text, subject in invent(360)]
    (tmp_path / "raw.jsonl").write_text("\n".join([*lines, '{"text": "rare one 🦆"}']))
    flags = f"--task emoji --input {tmp_path / 'raw.jsonl'} --emoji_count 3 --output {tmp_path / 'run'}"
    train.main([*flags.split(), *tiny["deepmoji"].split()])
    rows = label_unseen(tmp_path / "run", tmp_path, invent)
    assert (rows.emoji == rows.truth.map(emoji)).mean() > 0.95
    assert not {"🌊", "❤", "🔥", "👍", "🦆"} & Model.load(tmp_path / "run").preprocessor.vocabulary.keys()
