"""Label a few texts, and show each task's answer."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pipelines import cli
from pipelines.inference.bundle import load_bundle
from pipelines.inference.labeler import Labeler

_WHY_UNLABELED = {
    "empty": "there is no text",
    "not_english": "not English (--all_languages labels it anyway)",
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = cli.Parser(prog="python -m pipelines.label_text", description=__doc__)
    parser.add_argument("texts", metavar="TEXT", nargs="+", help="a tweet, in quotes")
    parser.add_argument("--json", action="store_true", help="print a JSON object for each text, one a line")
    cli.add_model_flags(parser)
    flags = parser.parse_intermixed_args(argv)

    bundles = [load_bundle(path, _read) for path in flags.model or ["default"]]
    rows = Labeler(bundles, dict(flags.threshold), flags.all_languages).label(flags.texts).to_pylist()
    if flags.json:
        print("\n".join(json.dumps(row, ensure_ascii=False) for row in rows))
    else:
        print("\n\n".join(map(_show, rows)))


def _read(path: str) -> bytes:
    if "://" not in path:
        return Path(path).read_bytes()
    # Only a bundle in an object store pays for importing Beam.
    from pipelines.transforms.storage import BeamStorage

    return BeamStorage().read(path)


def _show(row: dict[str, Any]) -> str:
    if reason := row["unlabeled"]:
        return f"{row['text']}\n  not labelled: {_WHY_UNLABELED.get(reason, reason)}"
    tasks = [name for name in row if f"{name}_prob" in row]
    width = max(map(len, tasks))
    return "\n".join([row["text"], *(f"  {task:<{width}}  {_answer(row, task)}" for task in tasks)])


def _answer(row: dict[str, Any], task: str) -> str:
    label = row[task]
    if label is None:
        return "-"
    if isinstance(label, bool):
        return f"{'yes' if label else 'no'}  (probability of yes {row[f'{task}_prob']:.0%})"
    ranked = ", ".join(f"{each['label']} {each['prob']:.0%}" for each in row[f"{task}_top"])
    return f"{label}  ({ranked})"


if __name__ == "__main__":
    cli.run(main)
