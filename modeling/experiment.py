"""One experiment, from options to a finished run."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import nn

from modeling import transfer
from modeling.datasets.choice import load_datasets
from modeling.datasets.dataset import Dataset, fingerprint, folds
from modeling.lessons import Curriculum, Lesson
from modeling.loop import Stage, train
from modeling.metrics import Answers
from modeling.model import Model
from modeling.nets.base import Net
from modeling.nets.ensemble import Ensemble
from modeling.optimizing import Groups, fine_tuned_layers, parameter_groups
from modeling.options import TrainOptions
from modeling.recipes import Recipe, new_model, recipe_for
from modeling.runs import Run
from modeling.validation import Validation
from pipelines.inference.tasks import Task


def run_experiment(options: TrainOptions, folder: Path, overwrite: bool = False) -> Run:
    """Resumes an interrupted run, and leaves a finished one as it is."""
    recipe = recipe_for(options)
    torch.manual_seed(options.seed)
    source = None if options.new_net else Model.load(options.init or "default")
    datasets = load_datasets(options)
    data = {d.task.name: fingerprint(d.without_test) for d in datasets}
    run = Run(folder)
    run.begin(options.as_json() | {"rates": asdict(recipe)}, data, overwrite)
    if run.finished:
        return run
    if options.new_net == "ensemble":
        _train_ensemble(run, options, recipe, datasets[0])
    else:
        _train_single(run, options, recipe, datasets, source)
    return run


def _train_single(
    run: Run, options: TrainOptions, recipe: Recipe, datasets: list[Dataset], source: Model | None
) -> None:
    tweets = pd.concat([dataset.train for dataset in datasets])
    tasks = [dataset.task for dataset in datasets]
    method = options.transfer or "chain_thaw"
    known = _known_tasks(source, datasets) if source and method != "new" else {}
    if source:
        run.note(before={name: answers.scores() for name, answers in known.items()})
        tasks = [replace(t, threshold=known[t.name].task.threshold) if t.name in known else t for t in tasks]
        model = source
        transfer.prepare(model, method, tasks, tweets)
        steps = transfer.steps(model, method, recipe, options.train_embedding)
    else:
        assert options.new_net
        model = new_model(options.new_net, options, recipe, tasks, tweets)
        layers = fine_tuned_layers(model.net) if model.kind == "pretrained" else []
        steps = {
            model.kind: parameter_groups(model.net, recipe.learning_rate, layers, recipe.embedding_boost)
        }
    curriculum = Curriculum([_lesson(model, d.task, d.train) for d in datasets], model.tasks)
    validate = Validation(model, [(d.task.name, d.task, d.validation) for d in datasets], recipe.metric)
    stages = [_stage(name, model.net, groups, curriculum, validate, recipe) for name, groups in steps.items()]
    history = train(
        model.net, [replace(s, keep_start=bool(source)) for s in stages], run.folder, options.seed
    )
    for dataset in datasets:
        if dataset.task.name not in known:
            favour_rare_classes(model, dataset.task, dataset.train.label, recipe.balance)
    run.finish(
        model, history, tweets, {d.task.name: model.answer(d.task.name, d.validation) for d in datasets}
    )


def _train_ensemble(run: Run, options: TrainOptions, recipe: Recipe, dataset: Dataset) -> None:
    """Each member validates on its own fold, so the run's score is that of single members."""
    task, tweets = dataset.task, dataset.without_test
    model = new_model("ensemble", options, recipe, [task], tweets)
    assert isinstance(model.net, Ensemble)
    splits = folds(tweets, len(model.net.encoders), options.seed)
    stages = []
    for number, (member, (taught, held)) in enumerate(zip(model.net.encoders, splits, strict=True), 1):
        # A quarter of the tweets come without location and keyword, as those of real feeds do.
        bare = np.random.default_rng([options.seed, number]).random(len(taught)) < 0.25
        shown = pd.concat([taught[~bare], taught.loc[bare, ["text", "label"]]])
        curriculum = Curriculum([_lesson(model, task, shown)], [task])
        validate = Validation(model, [(task.name, task, held)], recipe.metric)
        groups = parameter_groups(member, recipe.learning_rate, embedding_boost=recipe.embedding_boost)
        stages.append(_stage(f"fold {number}", member, groups, curriculum, validate, recipe))
    history = train(model.net, stages, run.folder, options.seed)
    members = (replace(model, net=cast(Net, member)) for member in model.net.encoders)
    parts = [member.answer(task.name, held) for member, (_, held) in zip(members, splits, strict=True)]
    answers = Answers(
        task, np.concatenate([p.labels for p in parts]), np.concatenate([p.predicted for p in parts])
    )
    run.finish(model, history, tweets, {task.name: answers})


def favour_rare_classes(model: Model, task: Task, labels: pd.Series, balance: float) -> None:
    """Takes `balance` times the log of each class's share off its logit, or moves a yes/no threshold."""
    shift = -balance * np.log(np.bincount(labels, minlength=len(task.classes)) + 1)
    if task.labels:
        model.rescale(task.name, 1, shift - shift.mean())
    else:
        threshold = round(float(expit(shift[0] - shift[1])), 3)
        model.tasks = [replace(t, threshold=threshold) if t.name == task.name else t for t in model.tasks]


def _known_tasks(source: Model, datasets: list[Dataset]) -> dict[str, Answers]:
    """The source's answers on each task whose classes it has already."""
    known = {}
    for dataset in datasets:
        for task in source.tasks:
            if task.name == dataset.task.name and set(dataset.task.classes) <= set(task.classes):
                indices = np.array([task.classes.index(name) for name in dataset.task.classes])
                tweets = dataset.validation.assign(label=indices[dataset.validation.label])
                known[task.name] = source.answer(task.name, tweets)
    return known


def _lesson(model: Model, task: Task, tweets: pd.DataFrame) -> Lesson:
    return Lesson(tokens=model.encode(tweets), labels={task.name: tweets.label.to_numpy()})


def _stage(
    name: str, net: nn.Module, groups: Groups, curriculum: Curriculum, validate: Validation, recipe: Recipe
) -> Stage:
    return Stage(
        name=name,
        net=net,
        groups=groups,
        curriculum=curriculum,
        validate=validate,
        epochs=recipe.epochs,
        batch_size=recipe.batch_size,
        patience=recipe.patience,
        decay=recipe.decay,
    )
