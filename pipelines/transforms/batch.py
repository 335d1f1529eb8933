"""The batch job: splits, read, preprocess, label, write, counts, manifest."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import apache_beam as beam
import pyarrow as pa

from pipelines.formats import Plan, ReadOptions, Split, plan_inputs, read_split, stage_split
from pipelines.output.batch import BatchFolder, part_name
from pipelines.output.folder import WORK
from pipelines.output.schema import describe, labelled_schema
from pipelines.output.tally import Tally
from pipelines.transforms.labeling import Label, Models, Parcel, Preprocess
from pipelines.transforms.runner import Runner
from pipelines.transforms.storage import BeamStorage


@dataclass(frozen=True)
class BatchJob:
    inputs: Sequence[str]
    options: ReadOptions
    models: Models
    storage: BeamStorage
    folder: BatchFolder
    overwrite: bool

    def plan(self) -> Plan:
        taken = self.models.load().schema.names
        return plan_inputs(self.inputs, self.options, self.storage, taken=taken, output=self.folder.path)

    def begin(self, plan: Plan) -> "Run":
        labeler = self.models.load()
        decisions = {"thresholds": self.models.thresholds, "all_languages": self.models.all_languages}
        description = {
            "inputs": [asdict(file) for file in plan.files],
            "options": asdict(self.options) | decisions,
            "model": labeler.model_id,
            "schema": describe(labelled_schema(plan.schema, labeler.schema)),
            "splits": [
                {"name": split.name, "files": [source.path for source in split.sources], "range": split.span}
                for split in plan.splits
            ],
        }
        return Run(self, plan.schema, self.folder.begin(description, self.overwrite))


@dataclass(frozen=True)
class Run:
    """A job that has claimed its folder."""

    job: BatchJob
    schema: pa.Schema
    earlier: Tally
    """The parts that an earlier attempt left."""

    @cached_property
    def _done(self) -> set[str]:
        return set(self.earlier.parts)

    def stage(self, split: Split) -> Iterator[Split]:
        work = self.job.folder / WORK
        return stage_split(split, self.job.storage, work, skip=lambda name: part_name(name) in self._done)


def label_files(run: Run, splits: Sequence[Split], runner: Runner) -> Any:
    source = runner.fan_out(splits, run.stage)
    return "LabelFiles" >> _PlannedHere(source, run)


@beam.ptransform_fn
def _PlannedHere(begin: Any, source: Any, run: Run) -> Any:
    earlier = begin | "EarlierParts" >> beam.Create([run.earlier])
    return _label(begin | "Splits" >> source, earlier, run.job, run)


@beam.ptransform_fn
def LabelFilesLater(begin: Any, job: BatchJob) -> Any:
    """Plans on a worker, as a job that is saved now and launched later must."""
    planned = begin | beam.Create([job]) | "Plan" >> beam.Map(_plan)
    runs = planned | beam.Keys()
    run = beam.pvalue.AsSingleton(runs)
    splits = planned | beam.Values() | beam.FlatMap() | "SpreadSplits" >> beam.Reshuffle()
    pieces = splits | "Stage" >> beam.FlatMap(lambda split, run: run.stage(split), run) | beam.Reshuffle()
    return _label(pieces, runs | "EarlierParts" >> beam.Map(lambda run: run.earlier), job, run)


def _plan(job: BatchJob) -> tuple[Run, Sequence[Split]]:
    plan = job.plan()
    return job.begin(plan), plan.splits


def _read(piece: Split, run: Run) -> Parcel:
    return Parcel(piece, read_split(piece, run.job.options, run.schema, run.job.storage))


def _write(parcel: Parcel, folder: BatchFolder) -> Tally:
    return folder.write(parcel.origin.name, parcel.origin.size, parcel.batch)


def _label(pieces: Any, earlier: Any, job: BatchJob, run: Any) -> Any:
    """Has one leaf and no tagged outputs, since the Dask runner silently gets anything else wrong."""
    written = (
        pieces
        | "Read" >> beam.Map(_read, run)
        | "Preprocess" >> beam.ParDo(Preprocess(job.models))
        | "Label" >> beam.ParDo(Label(job.models))
        | "Write" >> beam.Map(_write, job.folder)
    )
    return (
        (written, earlier)
        | beam.Flatten()
        | "Count" >> beam.CombineGlobally(lambda tallies: Tally.sum(tallies)).without_defaults()
        | "Manifest" >> beam.Map(lambda tally: job.folder.finish(tally))
    )
