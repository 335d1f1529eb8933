"""Score a bundle, through the code that the pipelines run."""

import json
from collections.abc import Sequence
from pathlib import Path

from pipelines.cli import Parser, run
from pipelines.errors import UsageError, require_extra
from pipelines.formats import ReadOptions


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="python -m modeling.evaluate", description=__doc__)
    parser.add_argument("--model", default="default", metavar="BUNDLE", help="by default the shipped one")
    parser.add_argument("--task", required=True, help="one of the bundle's tasks")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--data_dir", type=Path, help="a folder with the public data sets; by default they are downloaded"
    )
    source.add_argument("--input", nargs="+", metavar="FILE", help="your own labelled tweets")
    parser.add_argument("--label_column", metavar="C", help="the column or JSON path with their labels")
    parser.add_argument(
        "--validation", action="store_true", help="score the validation split, not the test sets"
    )
    parser.add_argument(
        "--quick", action="store_true", help="skip the further test sets, which hold over 100,000 tweets"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    ReadOptions.add_flags(parser)
    flags = parser.parse_args(argv)
    if bool(flags.input) != bool(flags.label_column):
        parser.error("--input and --label_column go together")
    if flags.input and flags.validation:
        parser.error("--validation is for the public data sets")
    require_extra("train", "sklearn", "pandas", "pooch", "lingua")
    from modeling.datasets.choice import public_dataset
    from modeling.datasets.dataset import fingerprint
    from modeling.datasets.files import DataFolder
    from modeling.datasets.own import read_labelled, with_labels
    from modeling.scorecard import PublicTests, Scorecard, measures
    from pipelines.inference.bundle import load_bundle

    bundle = load_bundle(flags.model)
    card, data = Scorecard(bundle, flags.task), DataFolder(flags.data_dir)
    if flags.input:
        rows = read_labelled(flags.input, flags.label_column, ReadOptions.from_flags(flags))
        scores = measures("", card.answers(card.task, with_labels(rows, card.task)))
    elif flags.validation:
        dataset = public_dataset(flags.task, data)
        trained_on = bundle.description["data"].values()
        if bundle.description["net"] == "ensemble" and fingerprint(dataset.without_test) in trained_on:
            raise UsageError(
                "the ensemble's folds take in the validation split, so --validation would flatter it. "
                "Tune on the folds' score, which training prints and run.json keeps."
            )
        scores = measures("", card.answers(dataset.task, dataset.validation))
    else:
        scores = PublicTests(card, data).run(further=not flags.quick)
    if flags.json:
        print(json.dumps({"model": bundle.id, "task": flags.task, "scores": scores}))
        return
    print(f"{flags.task}, bundle {bundle.id}\n{'measure':<30}{'value':>8}  {'95% interval':<16}{'tweets':>7}")
    for name, score in scores.items():
        interval = "{:.2f} to {:.2f}".format(*score["interval"]) if score["interval"] else ""
        print(f"{name:<30}{score['value']:>8.{2 if interval else 3}f}  {interval:<16}{score['tweets']:>7,}")


if __name__ == "__main__":
    run(main)
