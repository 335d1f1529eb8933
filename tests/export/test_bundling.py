import numpy as np
import pandas as pd
import pytest
import torch

from export import bundling
from export.graphs.builder import Graph
from export.parity import Gap, check_parity
from modeling import train
from modeling.model import Model
from modeling.runs import Run
from pipelines.errors import TweetsiftError
from pipelines.inference.bundle import load_bundle
from pipelines.inference.scorer import Scorer, open_session


@pytest.fixture(scope="module")
def run(tmp_path_factory, invent):
    folder = tmp_path_factory.mktemp("export")
    pd.DataFrame(invent(150), columns=["text", "label"]).to_csv(folder / "in.csv", index=False)
    flags = f"--task topic --input {folder / 'in.csv'} --label_column label --output {folder / 'run'}"
    train.main(
        [
            *flags.split(),
            *["--net", "compact", "--width", "16", "--batch_size", "8", "--learning_rate", "0.01"],
        ]
    )
    return Run(folder / "run")


def test_the_same_run_gives_the_same_bundle(run, tmp_path):
    first, gap = bundling.export_run(run, tmp_path / "bundle")
    second, _ = bundling.export_run(run, tmp_path / "bundle")
    assert first.id == second.id == load_bundle(tmp_path / "bundle").id
    assert sorted(path.name for path in (tmp_path / "bundle").iterdir()) == [
        "bundle.json",
        "model.onnx",
        "vocabulary.json",
    ]
    assert 0 < gap.worst < 0.05


def test_a_graph_that_differs_from_pytorch_is_not_written(run, tmp_path, monkeypatch):
    other = Model.load(run.folder).net
    with torch.no_grad():
        other.head.weight.neg_()
    graph = bundling.compact_graph(other, run.sample())
    monkeypatch.setattr(bundling, "compact_graph", lambda *_: graph)
    with pytest.raises(TweetsiftError, match="differs from PyTorch"):
        bundling.export_run(run, tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()


def test_a_graph_that_depends_on_its_batch_is_caught(run, tmp_path):
    scorer = Scorer(bundling.export_run(run, tmp_path / "bundle")[0])
    graph = Graph()
    batch_size = graph("Cast", graph("Shape", "tokens", end=1), to=1)
    zeros = graph("Mul", graph("ReduceSum", graph("Cast", "tokens", to=1), [1]), np.float32(0))
    scorer._session = open_session(
        graph.serialise(graph("Add", zeros, graph("Mul", batch_size, np.float32([1, 0, 0]))))
    )
    with pytest.raises(TweetsiftError, match="change in batches of 1"):
        check_parity(Model.load(run.folder), scorer, run.sample(), Gap(1, 1))


def test_a_folder_with_other_files_is_left_alone(run):
    with pytest.raises(TweetsiftError, match="not a bundle's"):
        bundling.export_run(run, run.folder)


def test_a_folder_that_is_no_run_is_named(tmp_path):
    with pytest.raises(TweetsiftError, match="not a training run"):
        bundling.export_run(Run(tmp_path), tmp_path / "bundle")
