"""What a person sees of a run: a progress bar, and a closing summary."""

import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pipelines.errors import TweetsiftError
from pipelines.output.batch import BatchFolder
from pipelines.output.folder import REJECTED, Folder
from pipelines.output.tally import Tally

_LABELS_SHOWN = 8


def summary(tally: Tally, folder: Folder, speed: str) -> str:
    counts = tally.counts
    lines = [
        f"{counts.records:,} records: {counts.tweets:,} tweets, "
        f"{counts.skipped:,} skipped, {counts.rejected:,} rejected",
        *(
            f"  {name:<10} {_shares(values, counts.tweets)}"
            for name, values in tally.labels.items()
            if values
        ),
        *(f"Note: {count:,} {note}" for note, count in tally.notes.items()),
        speed,
    ]
    if counts.rejected:
        lines.append(f"Rejected records: {folder / REJECTED}")
    return "\n".join([*lines, f"Output: {folder.path}"])


def speed(tweets: int, seconds: float) -> str:
    return f"Labelled {tweets:,} tweets in {seconds:.1f} s ({tweets / seconds:,.0f} a second)."


def _shares(values: Counter[str], tweets: int) -> str:
    shares = [f"{label} {count / tweets:.1%}" for label, count in values.most_common(_LABELS_SHOWN)]
    if rest := sum(count for _, count in values.most_common()[_LABELS_SHOWN:]):
        shares.append(f"{len(values) - _LABELS_SHOWN} others {rest / tweets:.1%}")
    return ", ".join(shares)


@contextmanager
def progress_bar(folder: BatchFolder, total_bytes: int, done: Tally) -> Iterator[None]:
    """On a terminal. It watches the folder, so it works whichever machines write the parts."""
    if not sys.stderr.isatty():
        yield
        return
    from tqdm import tqdm

    stopped = threading.Event()

    def watch() -> None:
        seen = done
        with tqdm(total=total_bytes, initial=done.input_bytes, unit="B", unit_scale=True, leave=False) as bar:
            while not stopped.wait(5 if "://" in folder.path else 0.5):
                # The job reports its own failures.
                with suppress(OSError, TweetsiftError):
                    seen = Tally.sum([seen, folder.tally(list(folder.listing().keys() - seen.parts))])
                bar.n = seen.input_bytes
                bar.set_description(f"{seen.counts.tweets:,} tweets")

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        stopped.set()
        watcher.join()
