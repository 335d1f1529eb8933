"""DeepMoji's four ways to carry a trained net to a new task."""

from dataclasses import asdict

import pandas as pd
from torch import nn

from modeling.model import Model, build_net
from modeling.optimizing import Groups, parameter_groups
from modeling.recipes import Recipe
from modeling.vocabulary import add_words
from pipelines.errors import UsageError
from pipelines.inference.tasks import Task

NEW_WORDS = 10_000


def prepare(model: Model, method: str, tasks: list[Task], tweets: pd.DataFrame) -> None:
    """Gives the model heads for `tasks` and, unless only the head is trained, words from `tweets`."""
    if model.kind == "ensemble" or (model.kind == "pretrained" and method == "new"):
        raise UsageError(f"--transfer {method} does not work from a run of the {model.kind} net.")
    if method != "last" and model.kind != "pretrained":
        add_words(model, tweets, NEW_WORDS)
    if method == "new":
        model.net, model.tasks = (
            build_net(model.kind, asdict(model.net.config), model.preprocessor, tasks),
            tasks,
        )
    else:
        model.set_tasks(tasks)


def steps(model: Model, method: str, recipe: Recipe, train_embedding: bool) -> dict[str, Groups]:
    """The name of each stage, and what it trains."""
    net = model.net

    def alone(layers: list[nn.Module], rate: float) -> Groups:
        return parameter_groups(net, rate, layers, recipe.embedding_boost)

    everything = {"all": alone([net], recipe.learning_rate)}
    head = {"head": alone([net.head, net.layers()[0]] if train_embedding else [net.head], recipe.head_rate)}
    thawed = {f"layer {n}": alone([layer], recipe.learning_rate) for n, layer in enumerate(net.layers(), 1)}
    return {"new": everything, "last": head, "full": everything, "chain_thaw": head | thawed | everything}[
        method
    ]
