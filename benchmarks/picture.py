"""Accuracy against speed."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

from benchmarks.baselines.runs import hugging_face_speed
from benchmarks.harness import ROOT, Bench, Row
from benchmarks.product import labeler_and_fasttext_rates
from pipelines.inference.bundle import load_bundle

_PANELS = (
    ("disaster", "accuracy", "Disaster: Kaggle accuracy"),
    ("emotion", "macro_f1", "Emotion: TweetEval macro-F1"),
    ("emoji", "macro_f1", "Emoji: TweetEval macro-F1"),
)
# Measured once on the same test sets, untuned. RoBERTa's emoji score is its better one, with the
# logits adjusted for each class's share, on 15,000 of the test tweets.
_FASTTEXT_SCORES, _ROBERTA_SCORES = (80.3, 62.2, 21.7), (83.8, 79.1, 26.5)


@dataclass(frozen=True)
class Point:
    name: str
    rate: float
    """Tweets a CPU second, for all tasks."""
    scores: tuple[float, ...]
    color: str = "#6b7280"


def run(bench: Bench) -> Iterator[Row]:
    ours, fast_text = labeler_and_fasttext_rates(bench, bench.size(100_000), "usual")
    points = [
        Point("RoBERTa-base", hugging_face_speed(bench).per_cpu_second, _ROBERTA_SCORES),
        Point("fastText", fast_text, _FASTTEXT_SCORES),
        Point("tweetsift", ours, _our_scores(), "#c2410c"),
    ]
    for point in points:
        scores = ", ".join(
            f"{task} {score:.1f}" for (task, _, _), score in zip(_PANELS, point.scores, strict=True)
        )
        yield Row(point.name, f"{scores}; {point.rate:,.1f} tweets a CPU second")
    # Only a run at full size may replace the published picture.
    path = (ROOT / "docs" if bench.scale == 1 else bench.work_dir) / "accuracy-speed.png"
    draw(points, path)
    print(f"The picture is in {path}", file=sys.stderr)


def _our_scores() -> tuple[float, ...]:
    """Test scores, like the baselines'. The shipped bundle records its own."""
    recorded = load_bundle("default").description["scores"]["test"]
    return tuple(recorded[task][metric] for task, metric, _ in _PANELS)


def draw(points: list[Point], path: Path) -> None:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for index, (axes, (_, _, title)) in enumerate(
        zip(figure.subplots(1, len(_PANELS)), _PANELS, strict=True)
    ):
        for point in points:
            place = (point.rate, point.scores[index])
            axes.scatter(*place, s=70, color=point.color, zorder=2)
            label = f"{point.name}\n{point.scores[index]:.1f}"
            axes.annotate(label, place, (0, 8), textcoords="offset points", ha="center", color=point.color)
        axes.set_xscale("log")
        axes.margins(x=0.22, y=0.35)
        axes.set_title(title, loc="left", fontweight="bold", fontsize=11)
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e5e7eb")
    figure.supxlabel("Tweets a CPU second, all tasks (log scale)", fontsize=10)
    figure.savefig(path, dpi=130)
