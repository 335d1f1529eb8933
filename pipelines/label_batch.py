"""Label files of tweets, and write them as Parquet."""

import fcntl
import gc
import glob
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath

from pipelines import cli
from pipelines.collector import collector_paused
from pipelines.errors import TweetsiftError
from pipelines.formats import ReadOptions
from pipelines.output.batch import BatchFolder
from pipelines.output.summary import progress_bar, speed, summary


def main(argv: Sequence[str] | None = None) -> None:
    started = time.monotonic()
    flags, beam_flags = _parser().parse_known_args(argv)
    options = ReadOptions.from_flags(flags)
    output = flags.output or default_output(flags.input[0])

    # Beam takes seconds to import, which --help should not.
    with collector_paused():
        from pipelines.transforms.batch import BatchJob, LabelFilesLater, label_files
        from pipelines.transforms.labeling import Models
        from pipelines.transforms.runners import choose_runner

        gc.freeze()  # those objects live to the end

    runner = choose_runner(flags.runner, beam_flags)
    runner.check_paths({"--input": flags.input, "--output": [output], "--model": flags.model})
    models = Models(flags.model, dict(flags.threshold), flags.all_languages, runner.storage)
    folder = BatchFolder(output, runner.storage)
    job = BatchJob(flags.input, options, models, runner.storage, folder, flags.overwrite)
    if runner.only_prepares:
        runner.run(LabelFilesLater(job))
        return

    plan = job.plan()
    for note in plan.notes:
        print(f"note: {note}", file=sys.stderr)
    with _locked(output):
        run = job.begin(plan)
        if tally := folder.finished():
            print(summary(tally, folder, "Finished earlier. --overwrite labels them again."))
            return
        if run.earlier.parts:
            print(f"note: resuming after {run.earlier.counts.tweets:,} tweets.", file=sys.stderr)
        with progress_bar(folder, sum(file.size for file in plan.files), run.earlier):
            runner.run(label_files(run, plan.splits, runner))
    if not (tally := folder.finished()):
        raise TweetsiftError(f"the job ended before it had finished {output}. The same command carries on.")
    print(
        summary(
            tally, folder, speed(tally.counts.tweets - run.earlier.counts.tweets, time.monotonic() - started)
        )
    )


def default_output(first_input: str) -> str:
    """Named after the file, less its extensions, or after the folder of a glob."""
    path = PurePath(os.path.abspath(first_input))
    while glob.has_magic(str(path)) and not os.path.exists(path):
        path = path.parent
    name = (
        path.name
        if os.path.isdir(path)
        else re.sub(r"(?<=.)(\.[A-Za-z]\w*)?(\.(gz|bz2|zst))?$", "", path.name)
    )
    return f"labeled/{name or 'tweets'}"


@contextmanager
def _locked(output: str) -> Iterator[None]:
    """Two runs in one local folder would remove each other's files."""
    if "://" in output:
        yield
        return
    if os.path.isfile(output):
        raise TweetsiftError(f"{output} is a file. --output names a folder.")
    os.makedirs(output, exist_ok=True)
    descriptor = os.open(output, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TweetsiftError(f"another run is writing to {output}. Wait for it, or stop it.") from None
        except OSError:
            # Some network file systems cannot lock a folder.
            pass
        yield
    finally:
        os.close(descriptor)


def _parser() -> cli.Parser:
    parser = cli.Parser(prog="python -m pipelines.label_batch", description=__doc__)
    add = parser.add_argument
    add("--input", metavar="FILE|DIR|GLOB", nargs="+", action="extend", required=True, help="the tweets")
    add(
        "--output",
        metavar="DIR",
        type=cli.folder_name,
        help="where the Parquet goes (default: labeled/<the input's name>)",
    )
    add("--overwrite", action="store_true", help="replace an earlier run in that folder")
    cli.add_model_flags(parser)
    ReadOptions.add_flags(parser)
    cli.add_runner_flags(parser, "DirectRunner (this machine, the default), DaskRunner or DataflowRunner")
    return parser


if __name__ == "__main__":
    cli.run(main)
