"""Each net's default rates, and how a new one is put together."""

from dataclasses import dataclass, replace

import pandas as pd

from modeling.model import Model, build_net
from modeling.nets.deepmoji import SMALL
from modeling.nets.pretrained import Pretrained
from modeling.options import TrainOptions
from modeling.vocabulary import count_words, piece_vocabulary
from pipelines.inference.tasks import Task
from pipelines.text.preprocessor import Preprocessor, TextSettings


@dataclass(frozen=True, kw_only=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    patience: int
    head_rate: float = 1e-3
    embedding_boost: float = 1
    """A word's row is seldom in a batch, so at the common rate the other layers overfit before it learns."""
    vocabulary_size: int = 50_000
    max_tokens: int = 64
    balance: float = 0.5
    decay: bool = True
    metric: str = "loss"
    """The validation metric that chooses the weights."""


RECIPES = {
    "compact": Recipe(epochs=4, batch_size=128, learning_rate=2e-3, embedding_boost=2, patience=2),
    "deepmoji": Recipe(
        epochs=2, batch_size=64, learning_rate=2e-3, embedding_boost=4, patience=2, metric="macro_f1"
    ),
    "pretrained": Recipe(
        epochs=3, batch_size=32, learning_rate=4e-5, patience=2, metric="macro_f1", balance=0
    ),
    "ensemble": Recipe(
        epochs=3,
        batch_size=128,
        learning_rate=1e-4,
        embedding_boost=60,
        patience=5,
        vocabulary_size=17_000,
        max_tokens=16,
        balance=0,
        metric="accuracy",
    ),
}
TRANSFER = Recipe(epochs=30, batch_size=32, learning_rate=1e-4, patience=2, decay=False)


def recipe_for(options: TrainOptions) -> Recipe:
    recipe = RECIPES[options.new_net] if options.new_net else TRANSFER
    if options.transfer == "new":
        recipe = replace(recipe, learning_rate=recipe.head_rate)  # there is nothing to forget
    return replace(recipe, **options.rates)


def new_model(
    kind: str, options: TrainOptions, recipe: Recipe, tasks: list[Task], tweets: pd.DataFrame
) -> Model:
    """`tweets` are the ones that the vocabulary may see."""
    if kind == "pretrained":
        outputs = sum(task.width for task in tasks)
        net, tokenizer = Pretrained.download(
            options.encoder or "FacebookAI/roberta-base", outputs, **options.sizes
        )
        return Model(
            net, tasks, Preprocessor(TextSettings(scheme="subwords", max_tokens=recipe.max_tokens), tokenizer)
        )
    if kind == "ensemble":
        from modeling.lemmas import lemma_vocabulary  # NLTK is slow to import

        # "California" as an author's home does not mean what it means in a tweet.
        settings = TextSettings(
            scheme="lemmas", max_tokens=recipe.max_tokens, context=("location", "keyword"), context_prefix=":"
        )
        vocabulary = lemma_vocabulary(tweets, settings, recipe.vocabulary_size, options.data_dir)
        sizes = {"positions": recipe.max_tokens}
    else:
        settings = TextSettings(scheme="pieces", max_tokens=recipe.max_tokens)
        vocabulary = piece_vocabulary(count_words(tweets, settings), recipe.vocabulary_size)
        sizes = SMALL if options.size == "small" else {}
    preprocessor = Preprocessor(settings, vocabulary)
    return Model(build_net(kind, sizes | options.sizes, preprocessor, tasks), tasks, preprocessor)
