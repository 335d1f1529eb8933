"""Turn a training run into a bundle that every pipeline takes as --model."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.cli import Parser, run
from pipelines.errors import require_extra


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="python -m export", description=__doc__)
    parser.add_argument("run", type=Path, help="a folder that modeling.train has written")
    parser.add_argument("--output", type=Path, required=True, metavar="BUNDLE", help="the folder to write")
    args = parser.parse_args(argv)
    require_extra("train", "torch", "onnx")
    from export.bundling import export_run
    from modeling.runs import Run

    bundle, gap = export_run(Run(args.run), args.output)
    print(f"Bundle {bundle.id} ({len(bundle.graph) / 1e6:.1f} MB) is in {args.output}")
    print(
        f"Its probabilities differ from PyTorch's by {gap.mean:.2g} on average and {gap.worst:.2g} at worst."
    )


if __name__ == "__main__":
    run(main)
