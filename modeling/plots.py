"""The picture of a run's curves."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure


def plot_curves(metrics: pd.DataFrame, path: Path) -> None:
    """One line for each stage, epoch after epoch."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    loss, score = figure.subplots(1, 2)
    for name, epochs in metrics.groupby("stage", sort=False):
        loss.plot(epochs.index + 1, epochs.loss, marker=".", label=name)
        score.plot(epochs.index + 1, epochs.score, marker=".")
    loss.set(title="Training loss", xlabel="Epoch")
    score.set(title="Validation score", xlabel="Epoch")
    loss.legend(frameon=False)
    figure.savefig(path)
