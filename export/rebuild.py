"""Rebuild the shipped model from the public data. The same command goes on after an interruption."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.cli import Parser, run
from pipelines.errors import require_extra


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="python -m export.rebuild", description=__doc__)
    add = parser.add_argument
    add("--data_dir", type=Path, required=True, help="a folder with all the public data sets")
    add("--work_dir", type=Path, default=Path("runs/shipped"), help="keeps each stage's result")
    add("--encoder", default="FacebookAI/roberta-base", metavar="NAME", help="what the teacher starts from")
    flags = parser.parse_args(argv)
    require_extra("train", "torch", "onnx", "transformers", "wordfreq")
    from export.shipping import ship
    from modeling.datasets.files import DataFolder
    from modeling.shipped.stages import Stages

    stages = Stages(DataFolder(flags.data_dir), flags.work_dir, flags.encoder)
    bundle = ship(stages.finished_run(), stages.data)
    print(f"The shipped bundle is now {bundle.id}. Update its scores in docs/model-card.md.")


if __name__ == "__main__":
    run(main)
