"""The student's first schooling: emoji, as DeepMoji's, beside every label that the corpus has."""

from pathlib import Path

import pandas as pd
import torch

from modeling.datasets.emoji_labels import from_emoji
from modeling.lessons import Curriculum
from modeling.loop import Stage, train
from modeling.model import Model, build_net
from modeling.optimizing import parameter_groups
from modeling.shipped import embeddings, languages, material
from modeling.shipped.corpus import Corpus
from modeling.validation import Validation
from modeling.vocabulary import count_words, piece_vocabulary
from pipelines.inference.tasks import Task
from pipelines.text.preprocessor import Preprocessor, TextSettings

_VOCABULARY_SIZE = 50_000
_SENTIMENT = Task(name="sentiment", labels=("negative", "neutral", "positive"))
_PER_EPOCH = {
    "pool_emoji": 400_000,
    "emoji": 60_000,
    "emoji_2018": 45_000,
    "language": 40_000,
    "polarity": 30_000,
    "everyday": 12_000,
    "sentiment": 10_000,
    "news": 4000,
}


def _side_tasks(corpus: Corpus) -> dict[str, tuple[Task, pd.DataFrame]]:
    """Tasks that shape the trunk, and whose heads are not shipped."""
    found = from_emoji(corpus.pool.query("source == 'tweets-with-emoji-2023'").text, 64, "pool_emoji")
    older = corpus.pool.query("source == 'emoji-2018'")
    codes, labels = pd.factorize(older.emoji, sort=True)
    sentiment = corpus.sentiment.query("split == 'train'")
    polarity = pd.Index(_SENTIMENT.labels).get_indexer(sentiment.label)
    return {
        "pool_emoji": (found.task, found.train.rename(columns={"label": "pool_emoji"})),
        "emoji_2018": (
            Task(name="emoji_2018", labels=tuple(labels)),
            older[["text"]].assign(emoji_2018=codes),
        ),
        "polarity": (_SENTIMENT, sentiment[["text"]].assign(sentiment=polarity)),
    }


def labelled_material(
    corpus: Corpus, language_rows: pd.DataFrame
) -> tuple[list[Task], dict[str, pd.DataFrame]]:
    """Every task that has labels, and the frames that teach them."""
    side = _side_tasks(corpus)
    frames = material.labelled(corpus, "train") | {name: rows for name, (_, rows) in side.items()}
    frames |= {
        "emoji": material.twenty_emoji(corpus),
        "everyday": material.everyday(corpus, 200_000),
        "language": language_rows.query("split == 'train'"),
    }
    return [*material.TAUGHT, material.EMOJI, material.ENGLISH, *(task for task, _ in side.values())], frames


def pretrain(corpus: Corpus, language_rows: pd.DataFrame, folder: Path) -> Model:
    tasks, frames = labelled_material(corpus, language_rows)
    model = _untrained(corpus, tasks)
    lessons = [material.lesson(model, rows, _PER_EPOCH.get(name)) for name, rows in frames.items()]
    stage = Stage(
        name="pretraining",
        net=model.net,
        groups=parameter_groups(model.net, 2e-3, embedding_boost=2),
        curriculum=Curriculum(lessons, model.tasks),
        validate=Validation(model, material.validation_sets(corpus, model.tasks), "macro_f1"),
        epochs=4,
        batch_size=512,
    )
    train(model.net, [stage], folder, seed=0)
    return model


def _untrained(corpus: Corpus, tasks: list[Task]) -> Model:
    """With a vocabulary made for tweets."""
    settings = TextSettings(scheme="pieces")
    # Labelled tweets are few, and their words matter most.
    counts = count_words(pd.concat([corpus.pool, corpus.crisis_topics]), settings)
    for name in ("kaggle", "disaster_2020", "emotion", "crisis", "emoji"):
        counts.update(
            {
                word: 3 * n
                for word, n in count_words(material.labelled(corpus, "train")[name], settings).items()
            }
        )
    vocabulary = piece_vocabulary(counts, _VOCABULARY_SIZE, languages.common_foreign_words())
    preprocessor = Preprocessor(settings, vocabulary)
    net = build_net("compact", {}, preprocessor, tasks)
    with torch.no_grad():
        net.embedding.weight.copy_(embeddings.from_roberta(list(vocabulary), net.embedding.embedding_dim))
    return Model(net, tasks, preprocessor)
