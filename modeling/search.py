"""Searches rates and sizes with Optuna. Each trial is an ordinary run."""

from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

import optuna
import pandas as pd
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from modeling.experiment import run_experiment
from modeling.options import TrainOptions
from modeling.recipes import recipe_for
from modeling.runs import Run

_RANDOM_TRIALS = 4


def search(options: TrainOptions, trials: int, folder: Path) -> list[Run]:
    """Goes on until the folder has `trials` finished runs."""
    Run(folder).begin(options.as_json(), {})  # refuses to mix two searches
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    storage = JournalStorage(JournalFileBackend(str(folder / "study.log")))
    study = optuna.create_study(
        storage=storage, study_name="sweep", direction="maximize", load_if_exists=True
    )

    def trial_folder(number: int) -> Path:
        return folder / f"trial-{number}"

    while len(done := study.get_trials(states=[TrialState.COMPLETE])) < trials:
        # Seeded by its place, so that a resumed search draws what an unbroken one would.
        study.sampler = optuna.samplers.TPESampler(
            seed=options.seed + len(done), n_startup_trials=_RANDOM_TRIALS
        )
        interrupted = study.get_trials(states=[TrialState.RUNNING])
        trial = optuna.Trial(study, interrupted[0]._trial_id) if interrupted else study.ask()
        run = run_experiment(_suggest(trial, options), trial_folder(trial.number))
        metric = "accuracy" if recipe_for(options).metric == "accuracy" else "macro_f1"
        study.tell(trial, mean(scores[metric] for scores in run.record["scores"]["validation"].values()))
    return [Run(trial_folder(trial.number)) for trial in sorted(done, key=lambda trial: -trial.values[0])]


def side_by_side(runs: list[Run]) -> str:
    """A row for each run: the settings in which they differ, then the validation scores."""
    names = pd.Index([str(run.folder) for run in runs], name="run")
    settings = pd.json_normalize([run.record["settings"] for run in runs]).set_axis(names)
    scores = pd.json_normalize([run.record.get("scores", {}).get("validation", {}) for run in runs]).set_axis(
        names
    )
    differing = settings.loc[:, settings.map(repr).nunique() > 1].rename(
        columns=lambda name: name.split(".")[-1]
    )
    table: str = pd.concat([differing, scores], axis=1).to_string(float_format="{:.3g}".format, na_rep="")
    return table


def _suggest(trial: optuna.Trial, options: TrainOptions) -> TrainOptions:
    """What the user has set stays fixed."""
    usual = recipe_for(options)
    rates: dict[str, Any] = {}
    if "learning_rate" not in options.rates:
        rates["learning_rate"] = trial.suggest_float(
            "learning_rate", usual.learning_rate / 4, usual.learning_rate * 8, log=True
        )
    if "batch_size" not in options.rates:
        rates["batch_size"] = trial.suggest_categorical(
            "batch_size", [usual.batch_size // 2, usual.batch_size, usual.batch_size * 2]
        )
    sizes = {}
    if options.new_net and "dropout" not in options.sizes:
        sizes["dropout"] = trial.suggest_float("dropout", 0, 0.6, step=0.1)
    return replace(options, rates=options.rates | rates, sizes=options.sizes | sizes)
