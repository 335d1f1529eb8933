import pandas as pd
import pytest
import torch

from modeling import loop, sweep, train
from modeling.model import Model
from modeling.runs import Run
from pipelines.errors import TweetsiftError, UsageError


def weights(run):
    return (run / "weights.safetensors").read_bytes()


def interrupt_after(epochs, monkeypatch):
    save, saved = loop._save, []

    def save_and_stop(*arguments):
        save(*arguments)
        saved.append(arguments)
        if len(saved) == epochs:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_save", save_and_stop)


@pytest.fixture(scope="module", params=["compact", "deepmoji"])
def source(request, fit, tiny, tmp_path_factory):
    return fit(tmp_path_factory.mktemp("source") / "run", tiny[request.param])


def test_a_run_holds_its_record(source):
    names = {path.name for path in source.iterdir()}
    assert {"run.json", "metrics.csv", "curves.png", "confusion-topic.csv", "weights.safetensors"} <= names
    record = Run(source).record
    assert (record["settings"]["seed"], record["settings"]["rates"]["epochs"]) == (0, 5)
    assert len(record["data"]["topic"]) == 16
    assert pd.read_csv(source / "metrics.csv").epoch.tolist()[:3] == [1, 2, 3]
    assert pd.read_csv(source / "confusion-topic.csv", index_col=0).to_numpy().sum() == 72


def test_the_seed_decides_the_weights_even_across_an_interruption(fit, source, tmp_path, monkeypatch):
    flags = f"--init {source} --epochs 2"
    whole = fit(tmp_path / "whole", flags, "alarm", "urgent")
    assert weights(fit(tmp_path / "other", f"{flags} --seed 1", "alarm", "urgent")) != weights(whole)
    interrupt_after(3, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", flags, "alarm", "urgent")
    assert not Run(tmp_path / "broken").finished
    assert weights(fit(tmp_path / "broken", flags, "alarm", "urgent")) == weights(whole)


def test_a_damaged_checkpoint_is_named(fit, tiny, tmp_path, monkeypatch):
    interrupt_after(1, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "run", tiny["compact"])
    checkpoint = tmp_path / "run" / loop.CHECKPOINT
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(TweetsiftError, match=r"checkpoint .* is damaged.*--overwrite"):
        fit(tmp_path / "run", tiny["compact"])


@pytest.mark.parametrize(
    ("method", "stages", "changed"),
    [
        ("last", ["head"], {"head"}),
        ("last --train_embedding", ["head"], {"head", "embedding"}),
        ("full", ["all"], "all"),
        ("new", ["all"], "all"),
        ("chain_thaw", ["head", "layer 1", "layer 2", "layer 3", "layer 4", "all"], "all"),
    ],
)
def test_each_transfer_trains_its_own_layers(fit, source, tmp_path, method, stages, changed):
    run = fit(tmp_path / "run", f"--init {source} --epochs 2 --transfer {method}", "alarm", "urgent")
    old, new = (Model.load(folder).net.state_dict() for folder in (source, run))
    differing = {name.split(".")[0] for name in old if not torch.equal(old[name], new[name])}
    assert differing == ({name.split(".")[0] for name in old} if changed == "all" else changed)
    assert pd.read_csv(run / "metrics.csv").stage.unique().tolist() == stages


@pytest.mark.parametrize(("method", "added"), [("last", False), ("full", True)])
def test_all_but_last_add_unseen_words(source, tmp_path, invent, method, added):
    rows = pd.DataFrame(
        [(f"{text} tarnwick", subject) for text, subject in invent(60)], columns=["text", "label"]
    )
    rows.to_csv(tmp_path / "more.csv", index=False)
    flags = f"--task topic --input {tmp_path / 'more.csv'} --label_column label --init {source} --epochs 1"
    train.main([*flags.split(), "--transfer", method, "--output", str(tmp_path / "run")])
    assert ("tarnwick" in Model.load(tmp_path / "run").preprocessor.vocabulary) is added


def test_padding_changes_nothing(source):
    net = Model.load(source).net
    ids = torch.tensor([[70, 75, 80, 9, 9]])
    padded = net(ids, torch.tensor([[True, True, True, False, False]]))
    torch.testing.assert_close(padded, net(ids[:, :3], torch.ones(1, 3, dtype=torch.bool)))


def test_another_run_or_a_users_folder_is_not_replaced(fit, tiny, tmp_path):
    first = weights(fit(tmp_path / "run", tiny["compact"]))
    with pytest.raises(TweetsiftError, match="other settings"):
        fit(tmp_path / "run", f"{tiny['compact']} --seed 1")
    assert weights(fit(tmp_path / "run", f"{tiny['compact']} --seed 1 --overwrite")) != first
    with pytest.raises(TweetsiftError, match="not a training run"):
        fit(tmp_path, f"{tiny['compact']} --overwrite")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--task text --input a.csv --label_column b", "cannot name an output column"),
        ("--task weather", "no public data"),
        ("--task weather --input a.csv", "needs --label_column"),
        ("--task emoji --net compact --transfer last", "takes no --net"),
        ("--task disaster --lstm_size 8", "not an option of ensemble"),
        ("--task disaster --epochs 0", "outside"),
        ("--task disaster --epoch 3", "unrecognized"),
    ],
)
def test_wrong_usage_is_named(flags, message):
    with pytest.raises(UsageError, match=message):
        train.main(flags.split())


def test_a_sweep_resumes_and_prints_its_runs(labelled_file, tmp_path, monkeypatch, capsys):
    flags = f"--task topic --input {labelled_file} --label_column subject --net compact --width 8 --epochs 2"
    flags += f" --output {tmp_path / 'sweep'} --trials 3"
    interrupt_after(3, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        sweep.main(flags.split())
    sweep.main(flags.split())
    printed = capsys.readouterr()
    assert "Resuming after 1 epochs" in printed.err
    header, _, *rows = printed.out.splitlines()
    assert {"learning_rate", "topic.macro_f1"} <= set(header.split())
    assert sorted(row.split()[0][-7:] for row in rows) == ["trial-0", "trial-1", "trial-2"]
