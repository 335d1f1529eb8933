"""Measure speed and memory against the targets, beside both baselines, and print Markdown tables."""

import importlib
import os
import pkgutil
import platform
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from benchmarks.harness import Bench, Row
from pipelines.cli import Parser, run
from pipelines.errors import TweetsiftError, UsageError

_HELPERS = ("__main__", "harness", "inputs", "api_objects", "product")
_VERDICTS = {True: "met", False: "**missed**", None: ""}


def main(argv: Sequence[str] | None = None) -> None:
    modules = pkgutil.iter_modules([os.path.dirname(__file__)])
    names = [module.name for module in modules if not module.ispkg and module.name not in _HELPERS]
    parser = Parser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True, help="the folder with the public data sets")
    parser.add_argument(
        "--only",
        metavar="SUITE,...",
        help=f"some of {', '.join(names)}; memory, stream_memory and transfer run only when named",
    )
    parser.add_argument("--scale", type=float, default=1.0, metavar="F", help="multiplies the large sizes")
    parser.add_argument(
        "--work_dir",
        type=Path,
        default=Path(tempfile.gettempdir()) / "tweetsift-benchmarks",
        help="keeps the generated inputs and the fastText models between runs",
    )
    args = parser.parse_args(argv)
    chosen = args.only.split(",") if args.only else names
    if unknown := [name for name in chosen if name not in names]:
        raise UsageError(f"there is no suite {unknown[0]}. The suites are {', '.join(names)}.")
    if not args.scale > 0:
        raise UsageError("--scale must be above 0.")
    if not (args.data_dir / "pool").is_dir():
        raise TweetsiftError(f"{args.data_dir} has no pool folder. Name the data folder with --data_dir.")

    bench = Bench(args.data_dir.resolve(), args.work_dir.resolve(), args.scale)
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores.")
    if args.scale < 1:
        print(f"Scale {args.scale:g}: start-up weighs more than at scale 1, which the targets are for.")
    suites = (importlib.import_module(f"benchmarks.{name}") for name in chosen)
    wanted = (
        suite for suite in suites if hasattr(suite, "run") and (args.only or not hasattr(suite, "ON_REQUEST"))
    )
    if failed := [suite.__name__ for suite in wanted if not _print_suite(suite, bench)]:
        raise TweetsiftError(f"{', '.join(failed)} did not finish.")


def _print_suite(suite: ModuleType, bench: Bench) -> bool:
    title = (suite.__doc__ or suite.__name__).splitlines()[0].rstrip(".")
    print(f"\n## {title}\n\n| Measure | Measured | Target | |\n|---|---|---|---|", flush=True)
    try:
        for row in suite.run(bench):
            print(_line(row), flush=True)
    except TweetsiftError as error:
        print(f"error: {error}", file=sys.stderr)
        return False
    return True


def _line(row: Row) -> str:
    return f"| {row.measure} | {row.figure} | {row.target} | {_VERDICTS[row.met]} |"


if __name__ == "__main__":
    run(main)
