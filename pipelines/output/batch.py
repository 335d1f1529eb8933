"""A batch's folder: `_run.json` first, a part for each split, `_manifest.json` last."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from pipelines.errors import TweetsiftError
from pipelines.formats.batch import TweetBatch
from pipelines.output.folder import BATCH, MANIFEST, REJECTED, RUN, WORK, Folder, is_temporary
from pipelines.output.tally import Tally

_PART = re.compile(r"part-\d+-\d+\.parquet")
_OURS = re.compile(rf"{_PART.pattern}|{REJECTED}/\d+-\d+\.jsonl|{WORK}/.+|{RUN}|{MANIFEST}")


def part_name(split_name: str) -> str:
    return f"part-{split_name}.parquet"


@dataclass(frozen=True)
class BatchFolder(Folder):
    def begin(self, description: dict[str, Any], overwrite: bool) -> Tally:
        """Claims the folder for this run, and returns the account of the parts that it already has."""
        run = json.loads(json.dumps({"kind": BATCH, **description}))
        names = list(self.listing())
        earlier = self.read_json(RUN) if RUN in names else None
        if earlier and earlier["kind"] != BATCH:
            raise TweetsiftError(f"{self.path} holds a stream's output. Name another folder with --output.")
        ours = {name for name in names if is_temporary(name) or (earlier and _OURS.fullmatch(name))}
        self._check_foreign([name for name in names if name not in ours], overwrite)
        if earlier and not overwrite:
            self._check_same(earlier, run)
            self.remove(filter(is_temporary, names))
            return self._resume(names)
        # In this order, so that a crash leaves a folder that is unfinished, and still ours.
        self.remove(ours & {MANIFEST})
        self.remove(ours - {MANIFEST, RUN})
        self.write_json(RUN, run)
        return Tally()

    def write(self, split_name: str, input_bytes: int, batch: TweetBatch) -> Tally:
        """The part comes last: it marks the split as done."""
        tally = Tally.of(batch, part_name(split_name), input_bytes)
        self.write_rejects(split_name, [vars(reject) for reject in batch.rejects])
        self.write_part(part_name(split_name), batch.tweets, tally)
        return tally

    def finish(self, tally: Tally) -> None:
        """Writes the manifest, unless the run has failed."""
        names = self.listing()
        self.remove(name for name in names if name.startswith(f"{WORK}/") or is_temporary(name))
        counts = tally.counts
        if tally.failures:
            kept = (
                f"The {counts.tweets:,} tweets that could be read are in {self.path}, which has no manifest."
            )
            raise TweetsiftError("\n".join([*sorted(set(tally.failures)), kept]))
        if counts.rejected and not counts.tweets:
            raise TweetsiftError(
                f"the input gave no tweets, and {counts.rejected:,} rejected records. "
                f"The first reason: {self._first_reason(names)}. All are in {self / REJECTED}."
            )
        if counts.records != counts.tweets + counts.skipped + counts.rejected:
            raise TweetsiftError(f"the counts do not add up, which is a fault in tweetsift: {counts}.")
        if sorted(tally.parts) != list(filter(_PART.fullmatch, names)):
            raise TweetsiftError(f"{self.path} was changed during the run. Run it again with --overwrite.")
        description = self.read_json(RUN)
        del description["splits"]
        self.write_json(MANIFEST, {**description, **tally.to_json()})

    def finished(self) -> Tally | None:
        return Tally.from_json(self.read_json(MANIFEST)) if MANIFEST in self.listing() else None

    def tally(self, names: list[str]) -> Tally:
        """Of the sound parts among these files."""
        with ThreadPoolExecutor(8) as threads:
            return Tally.sum(filter(None, threads.map(self.read_tally, filter(_PART.fullmatch, names))))

    def _resume(self, names: list[str]) -> Tally:
        done = self.tally(names)
        if MANIFEST in names and self.read_json(MANIFEST)["parts"] != done.parts:
            self.remove([MANIFEST])
        return done

    def _check_foreign(self, foreign: list[str], overwrite: bool) -> None:
        # These would be read as parts, or be taken for ours and removed.
        harmful = [name for name in foreign if name.endswith(".parquet") or _OURS.fullmatch(name)]
        if harmful:
            raise self.refusal(harmful)
        if foreign and not overwrite:
            raise self.refusal(foreign, " With --overwrite they stay, beside the new output.")

    def _check_same(self, earlier: dict[str, Any], run: dict[str, Any]) -> None:
        for key in run:
            if earlier.get(key) != run[key]:
                raise TweetsiftError(
                    f"{self.path} holds another run, which differs in its {key}. "
                    "Replace it with --overwrite, or name another folder with --output."
                )

    def _first_reason(self, names: dict[str, float]) -> str:
        with self.disk.open(self / min(name for name in names if name.startswith(f"{REJECTED}/"))) as file:
            return str(json.loads(next(iter(file)))["reason"]).rstrip(".")
