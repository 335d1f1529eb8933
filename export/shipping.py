"""Puts a run into the package as the shipped model."""

import torch

from export.bundling import export_run
from modeling import model
from modeling.datasets.files import DataFolder
from modeling.runs import Run
from modeling.scorecard import PublicTests, Scorecard, scored_tasks
from pipelines.inference.bundle import DEFAULT, Bundle


def ship(run: Run, data: DataFolder) -> Bundle:
    """The bundle records its test scores, which come last and decide nothing."""
    unscored, _ = export_run(run, run.folder.with_name("bundle"))
    measures = {task: PublicTests(Scorecard(unscored, task), data).run() for task in scored_tasks(unscored)}
    scores = {
        task: {name: round(measure["value"], 3) for name, measure in measured.items()}
        for task, measured in measures.items()
    }
    run.note(scores=run.record["scores"] | {"test": scores})
    model.Model.load(run.folder).save(model.DEFAULT, torch.float16)
    return export_run(run, DEFAULT)[0]
