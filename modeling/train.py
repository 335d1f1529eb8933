"""Train a model. The same command goes on after an interruption."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.cli import Parser, run
from pipelines.errors import require_extra


def main(argv: Sequence[str] | None = None) -> None:
    require_extra("train", "torch", "sklearn", "safetensors")
    from modeling.experiment import run_experiment
    from modeling.options import TrainOptions

    parser = Parser(prog="python -m modeling.train", description=__doc__)
    TrainOptions.add_flags(parser)
    parser.add_argument("--output", type=Path, metavar="RUN", help="the run's folder; by default runs/TASK")
    parser.add_argument("--overwrite", action="store_true", help="replace the run that is there")
    flags = parser.parse_args(argv)
    options = TrainOptions.from_flags(flags)
    folder = flags.output or Path("runs", "-".join(options.task))
    record = run_experiment(options, folder, flags.overwrite).record
    for task, scores in record["scores"]["validation"].items():
        if before := record.get("before", {}).get(task):
            print(f"{task}, validation, before: {_figures(before)}")
        print(f"{task}, validation{', after' if before else ''}: {_figures(scores)}")
    print(f"The run is in {folder}. Next: python -m export {folder} --output {Path('bundles', folder.name)}")


def _figures(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.1f}" for name, value in scores.items())


if __name__ == "__main__":
    run(main)
