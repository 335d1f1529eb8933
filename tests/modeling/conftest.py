import pandas as pd
import pytest

from modeling import train


@pytest.fixture(scope="session")
def labelled_file(tmp_path_factory, invent):
    path = tmp_path_factory.mktemp("data") / "labelled.csv"
    rows = pd.DataFrame(invent(360), columns=["text", "subject"])
    rows.assign(urgent=rows.subject.ne("chat").map({True: "Yes", False: "no"})).to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def fit(labelled_file):
    """Runs modeling.train on the invented tweets."""

    def run(folder, flags="", task="topic", column="subject"):
        source = ["--input", str(labelled_file), "--label_column", column]
        train.main(["--task", task, *source, "--output", str(folder), *flags.split()])
        return folder

    return run


@pytest.fixture(scope="session")
def tiny():
    """Flags for each net at a size that trains in a second."""
    rates = "--epochs 5 --batch_size 16 --learning_rate 0.01"
    return {
        "compact": f"--net compact --width 16 --hidden 16 --pair_buckets 97 {rates}",
        "deepmoji": f"--net deepmoji --embedding_size 16 --lstm_size 8 {rates}",
        "ensemble": f"--net ensemble --folds 2 --embedding_size 16 --head_size 8 --feed_forward 16 {rates}",
    }
