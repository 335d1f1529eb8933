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
SENTIMENT = Task(name="sentiment", labels=("negative", "neutral", "positive"))


def side_tasks(corpus: Corpus) -> list[tuple[Task, pd.DataFrame]]:
    """Tasks that shape the trunk, and whose heads are not shipped."""
    found = from_emoji(corpus.pool.query("source == 'tweets-with-emoji-2023'").text, 64, "pool_emoji")
    older = corpus.pool.query("source == 'emoji-2018'")
    codes, labels = pd.factorize(older.emoji, sort=True)
    sentiment = corpus.sentiment.query("split == 'train'")
    return [
        (found.task, found.train.rename(columns={"label": "pool_emoji"})),
        (Task(name="emoji_2018", labels=tuple(labels)), older[["text"]].assign(emoji_2018=codes)),
        (
            SENTIMENT,
            sentiment[["text"]].assign(sentiment=pd.Index(SENTIMENT.labels).get_indexer(sentiment.label)),
        ),
    ]


def pretrain(corpus: Corpus, language_rows: pd.DataFrame, folder: Path) -> Model:
    side = side_tasks(corpus)
    frames = material.labelled(corpus, "train") | {task.name: rows for task, rows in side[:2]}
    frames |= {
        "polarity": side[2][1],
        "emoji": material.twenty_emoji(corpus),
        "everyday": material.everyday(corpus, 200_000),
        "language": language_rows.query("split == 'train'"),
    }
    model = _untrained(
        corpus, [*material.TAUGHT, material.EMOJI, material.ENGLISH, *(task for task, _ in side)]
    )
    per_epoch = {
        "pool_emoji": 400_000,
        "emoji": 60_000,
        "emoji_2018": 45_000,
        "polarity": 30_000,
        "language": 40_000,
    }
    per_epoch |= {"everyday": 12_000, "sentiment": 10_000, "news": 4000}
    lessons = [material.lesson(model, rows, per_epoch.get(name)) for name, rows in frames.items()]
    stage = Stage(
        name="pretraining",
        net=model.net,
        groups=parameter_groups(model.net, 2e-3),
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
    net = build_net("compact", {"hidden": 512}, preprocessor, tasks)
    with torch.no_grad():
        net.embedding.weight.copy_(embeddings.from_roberta(list(vocabulary), net.embedding.embedding_dim))
    return Model(net, tasks, preprocessor)
