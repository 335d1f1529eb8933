"""Fine-tunes the large model that the student learns from."""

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
    tasks = [*material.TAUGHT, emoji.task]
    net, tokenizer = Pretrained.download(encoder, sum(task.width for task in tasks))
    model = Model(net, tasks, Preprocessor(TextSettings(scheme="subwords"), tokenizer))
    first = material.lesson(model, emoji.train.rename(columns={"label": emoji.task.name}), 8000)
    frames = material.labelled(corpus, "train") | {"everyday": material.everyday(corpus, 4000)}
    del frames["emoji"]
    lessons = [material.lesson(model, rows, _PER_EPOCH.get(name)) for name, rows in frames.items()]
    stages = [
        Stage(
            name="emoji",
            net=net,
            groups=parameter_groups(net, 4e-5, fine_tuned_layers(net)),
            curriculum=Curriculum([first], tasks),
            validate=Validation(
                model, [("emoji", emoji.task, emoji.validation.head(_VALIDATION_ROWS))], "loss"
            ),
            epochs=1,
            batch_size=32,
        ),
        Stage(
            name="tasks",
            net=net,
            groups=parameter_groups(net, 5e-5, fine_tuned_layers(net, _FROZEN_LAYERS)),
            curriculum=Curriculum(lessons, tasks),
            validate=Validation(model, material.validation_sets(corpus, tasks, _VALIDATION_ROWS), "macro_f1"),
            epochs=2,
            batch_size=32,
        ),
    ]
    train(net, stages, folder, seed=0)
    model.set_tasks(material.TAUGHT)
    return model
