"""Search for good rates, and print the runs side by side. The same command goes on after an interruption."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.cli import Parser, run
from pipelines.errors import require_extra


def main(argv: Sequence[str] | None = None) -> None:
    require_extra("train", "torch", "sklearn", "optuna")
    from modeling.options import TrainOptions
    from modeling.runs import Run
    from modeling.search import search, side_by_side

    parser = Parser(prog="python -m modeling.sweep", description=__doc__)
    parser.add_argument(
        "--trials", type=int, default=10, metavar="N", help="how many runs the search ends with"
    )
    parser.add_argument("--output", type=Path, metavar="DIR", help="by default runs/sweep-TASK")
    parser.add_argument(
        "--compare", type=Path, nargs="+", metavar="RUN", help="train nothing, and print these runs"
    )
    TrainOptions.add_flags(parser)
    flags = parser.parse_args(argv)
    if flags.compare:
        runs = [Run(folder) for folder in flags.compare]
    elif flags.trials < 1:
        parser.error("--trials must be at least 1")
    else:
        options = TrainOptions.from_flags(flags)
        runs = search(options, flags.trials, flags.output or Path("runs", "-".join(["sweep", *options.task])))
    print(side_by_side(runs))


if __name__ == "__main__":
    run(main)
