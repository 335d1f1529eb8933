"""Show what is in a folder of labelled tweets, as one HTML file that works offline."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from pipelines.cli import Parser, run
from pipelines.errors import TweetsiftError, UsageError
from pipelines.output import Output, open_output, write_atomically
from pipelines.reporting import page, spreadsheets
from pipelines.reporting.feed import DISASTER, Feed, Task, open_feed
from pipelines.reporting.findings import examine
from pipelines.reporting.wording import counted


def main(argv: Sequence[str] | None = None) -> None:
    flags = _parser().parse_args(argv)
    if flags.review_size < 1:
        raise UsageError("--review_size must be at least 1.")
    output = open_output(flags.folder)
    _check_targets(flags, output)
    with open_feed(output) as feed:
        if flags.review_csv:
            task = _review_task(feed, flags.review_task)
            with write_atomically(flags.review_csv) as temporary:
                spreadsheets.write_review(feed, task, flags.review_size, temporary)
            print(f"Tweets to label for {task.name}: {flags.review_csv}")
        if flags.csv:
            with write_atomically(flags.csv) as temporary:
                spreadsheets.write_rows(feed, temporary)
            print(f"Every row: {flags.csv}")
        findings = examine(feed)
    with write_atomically(flags.output) as temporary:
        temporary.write_bytes(page.render(findings, source=flags.folder.resolve().name))
    print(f"Report on {counted(findings.headline.tweets, 'tweet')}: {flags.output}")


def _parser() -> Parser:
    parser = Parser(prog="python -m pipelines.report", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the output of label_batch or label_stream")
    add("--output", type=Path, default="report.html", metavar="FILE", help="the page (default: %(default)s)")
    add("--csv", type=Path, metavar="FILE", help="also write every row, flat")
    add("--review_csv", type=Path, metavar="FILE", help="also write tweets to label, for modeling.train")
    add("--review_size", type=int, default=200, metavar="N", help="how many (default: %(default)s)")
    add("--review_task", metavar="TASK", help="the task to label (default: disaster, else the first)")
    return parser


def _check_targets(flags: argparse.Namespace, output: Output) -> None:
    """Before any work, and so that no file is lost."""
    taken = {Path(path).resolve(): "an input of this run" for path in output.inputs}
    for flag in ("output", "csv", "review_csv"):
        if (path := getattr(flags, flag)) is None:
            continue
        target = path.resolve()
        if target.is_relative_to(flags.folder.resolve()):
            raise UsageError(
                f"{path} is inside {flags.folder}, which would no longer open as Parquet. "
                f"Name a file outside it with --{flag}."
            )
        if target in taken:
            raise UsageError(f"{path} is {taken[target]}. Name another file with --{flag}.")
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is not a plain file. Name one with --{flag}.")
        taken[target] = f"also the file of --{flag}"
        path.parent.mkdir(parents=True, exist_ok=True)
    if flags.review_csv and flags.review_csv.exists() and not spreadsheets.is_blank_review(flags.review_csv):
        raise TweetsiftError(
            f"{flags.review_csv} exists, and may hold somebody's labels. Name another file with --review_csv."
        )


def _review_task(feed: Feed, name: str | None) -> Task:
    tasks = {task.name: task for task in feed.tasks}
    if name is None:
        return tasks.get(DISASTER.name, feed.tasks[0])
    if name not in tasks:
        raise UsageError(f"--review_task {name} is none of this folder's tasks: {', '.join(tasks)}.")
    return tasks[name]


if __name__ == "__main__":
    run(main)
