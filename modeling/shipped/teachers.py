"""Fine-tunes the large models that the student learns from."""

from pathlib import Path

from modeling.datasets.emoji_labels import from_emoji
from modeling.lessons import Curriculum
from modeling.loop import Stage, train
from modeling.model import Model
from modeling.nets.pretrained import Pretrained
from modeling.optimizing import fine_tuned_layers, parameter_groups
from modeling.shipped import material
from modeling.shipped.corpus import Corpus
from modeling.validation import Validation
from pipelines.inference.tasks import Task
from pipelines.text.preprocessor import Preprocessor, TextSettings

_VALIDATION_ROWS = 640


def train_general(corpus: Corpus, folder: Path) -> Model:
    """RoBERTa-base: emoji first, as DeepMoji does, then every task at once."""
    tweets = corpus.pool.query("source == 'tweets-with-emoji-2023'").text.head(40_000)
    emoji = from_emoji(tweets[tweets.str.len().between(30, 140)], 64, "pool_emoji")
    model = _start("FacebookAI/roberta-base", [*material.TAUGHT, emoji.task])
    groups = parameter_groups(model.net, 4e-5, fine_tuned_layers(model.net))
    first = material.lesson(model, emoji.train.rename(columns={"label": emoji.task.name}), 8000)
    frames = material.labelled(corpus, "train") | {"everyday": material.everyday(corpus, 4000)}
    del frames["emoji"]
    per_epoch = {"disaster_2020": 2500, "crisis": 3200, "sentiment": 700, "news": 600, "everyday": 500}
    lessons = [material.lesson(model, rows, per_epoch.get(name)) for name, rows in frames.items()]
    stages = [
        Stage(
            name="emoji",
            net=model.net,
            groups=groups,
            curriculum=Curriculum([first], model.tasks),
            validate=Validation(
                model, [("emoji", emoji.task, emoji.validation.head(_VALIDATION_ROWS))], "loss"
            ),
            epochs=1,
            batch_size=32,
        ),
        Stage(
            name="tasks",
            net=model.net,
            groups=groups,
            curriculum=Curriculum(lessons, model.tasks),
            validate=Validation(
                model, material.validation_sets(corpus, model.tasks, _VALIDATION_ROWS), "macro_f1"
            ),
            epochs=3,
            batch_size=32,
        ),
    ]
    train(model.net, stages, folder, seed=0)
    model.set_tasks(material.TAUGHT)
    return model


def train_for_emotion(corpus: Corpus, folder: Path) -> Model:
    """RoBERTa-large. It is too slow for every task, and emotion is where size pays most."""
    model = _start("FacebookAI/roberta-large", [material.EMOTION])
    lesson = material.lesson(model, material.labelled(corpus, "train")["emotion"])
    stage = Stage(
        name="emotion",
        net=model.net,
        groups=parameter_groups(model.net, 3e-5, fine_tuned_layers(model.net, frozen=10)),
        curriculum=Curriculum([lesson], model.tasks),
        validate=Validation(model, material.validation_sets(corpus, model.tasks), "macro_f1"),
        epochs=3,
        batch_size=24,
    )
    train(model.net, [stage], folder, seed=0)
    return model


def _start(encoder: str, tasks: list[Task]) -> Model:
    net, tokenizer = Pretrained.download(encoder, sum(task.width for task in tasks))
    return Model(net, tasks, Preprocessor(TextSettings(scheme="subwords"), tokenizer))
