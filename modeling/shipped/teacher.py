"""Fine-tunes the large models that the student learns from."""

from pathlib import Path

from modeling.datasets.emoji_labels import from_emoji
from modeling.lessons import Curriculum, Lesson
from modeling.loop import Stage, train
from modeling.model import Model
from modeling.nets.pretrained import Pretrained
from modeling.optimizing import fine_tuned_layers, parameter_groups
from modeling.shipped import material
from modeling.shipped.corpus import Corpus
from modeling.validation import Validation
from pipelines.inference.tasks import Task
from pipelines.text.preprocessor import Preprocessor, TextSettings

_VALIDATION_ROWS = 500
_PER_EPOCH = {
    "disaster_2020": 2400,
    "emotion": 4900,
    "crisis": 3200,
    "sentiment": 600,
    "news": 600,
    "everyday": 500,
}
# The lowest layers have little to learn, and leaving them out saves a quarter of the time.
_FROZEN_LAYERS = 4


def train_teacher(corpus: Corpus, encoder: str, folder: Path) -> Model:
    """Emoji first, as DeepMoji does, then every task at once."""
    tweets = corpus.pool.query("source == 'tweets-with-emoji-2023'").text.head(40_000)
    emoji = from_emoji(tweets[tweets.str.len().between(30, 140)], 64, "pool_emoji")
    model = _download(encoder, [*material.TAUGHT, emoji.task])
    examples = material.lesson(model, emoji.train.rename(columns={"label": emoji.task.name}), 8000)
    first = Stage(
        name="emoji",
        net=model.net,
        groups=parameter_groups(model.net, 4e-5, fine_tuned_layers(model.net)),
        curriculum=Curriculum([examples], model.tasks),
        validate=Validation(model, [("emoji", emoji.task, emoji.validation.head(_VALIDATION_ROWS))], "loss"),
        epochs=1,
        batch_size=32,
    )
    frames = material.labelled(corpus, "train") | {"everyday": material.everyday(corpus, 4000)}
    del frames["emoji"]
    lessons = [material.lesson(model, rows, _PER_EPOCH.get(name)) for name, rows in frames.items()]
    train(model.net, [first, _fine_tuning(model, corpus, lessons)], folder, seed=0)
    model.set_tasks(material.TAUGHT)
    return model


def train_emotion_teacher(corpus: Corpus, encoder: str, folder: Path) -> Model:
    """A second opinion on the task that has the fewest labels."""
    model = _download(encoder, [material.EMOTION])
    lesson = material.lesson(model, material.labelled(corpus, "train")["emotion"], _PER_EPOCH["emotion"])
    train(model.net, [_fine_tuning(model, corpus, [lesson])], folder, seed=0)
    return model


def _download(encoder: str, tasks: list[Task]) -> Model:
    net, tokenizer = Pretrained.download(encoder, sum(task.width for task in tasks))
    return Model(net, tasks, Preprocessor(TextSettings(scheme="subwords"), tokenizer))


def _fine_tuning(model: Model, corpus: Corpus, lessons: list[Lesson]) -> Stage:
    return Stage(
        name="tasks",
        net=model.net,
        groups=parameter_groups(model.net, 5e-5, fine_tuned_layers(model.net, _FROZEN_LAYERS)),
        curriculum=Curriculum(lessons, model.tasks),
        validate=Validation(
            model, material.validation_sets(corpus, model.tasks, _VALIDATION_ROWS), "macro_f1"
        ),
        epochs=2,
        batch_size=32,
    )
