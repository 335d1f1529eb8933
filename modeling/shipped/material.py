"""The corpus as labels: frames of `text`, with a column for each shipped task that they teach."""

import numpy as np
import pandas as pd

from modeling.datasets.crisislex import CATEGORY
from modeling.lessons import NO_LABEL, Lesson
from modeling.model import Model
from modeling.shipped.corpus import DISASTER_WORDS, Corpus
from pipelines.inference.tasks import Task

DISASTER = Task(name="disaster")
EMOTION = Task(name="emotion", labels=("anger", "joy", "optimism", "sadness"))
FEELING = Task(name="feeling", hidden=True)
"""Whether the tweet shows any emotion."""
TAUGHT = [DISASTER, CATEGORY, EMOTION, FEELING]
"""What the first teacher knows."""
EMOJI = Task(name="emoji", labels=(*"❤😍😂💕🔥😊😎✨💙😘📷", "🇺🇸", *"☀💜😉💯😁🎄📸😜"))
ENGLISH = Task(name="english", hidden=True, declines="not_english")

_EVERYDAY_SOURCES = ["semeval2018-emoji", "sentiment140", "timelines", "tweets-with-emoji-2023"]
_OFFICIAL_SOURCES = ["Media", "Government", "NGOs"]
_SYMPATHY = CATEGORY.labels.index("sympathy_support")


def labelled(corpus: Corpus, split: str) -> dict[str, pd.DataFrame]:
    def part(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows.split == split]

    crisis, sentiment, news = (
        part(corpus.crisis).query("english >= 0.5"),
        part(corpus.sentiment),
        part(corpus.news),
    )
    neutral = sentiment.label == "neutral"
    # Bad news is "negative" without showing an emotion, and it nearly always carries a link.
    sentiment = sentiment.assign(feeling=(~neutral).astype(int))[
        neutral | ~sentiment.text.str.contains("http")
    ]
    bulletin = crisis.informative & crisis.source.isin(_OFFICIAL_SOURCES) & (crisis.category != _SYMPATHY)
    return {
        "kaggle": part(corpus.kaggle).rename(columns={"label": "disaster"}),
        "disaster_2020": part(corpus.disaster_2020).rename(columns={"label": "disaster"}),
        "emotion": part(corpus.emotion).rename(columns={"label": "emotion"}).assign(feeling=1),
        # Prayers and jokes about an event are neither clearly a report nor clearly not one.
        "crisis": crisis.drop(columns="english").assign(
            disaster=np.select([crisis.informative, crisis.unrelated], [1, 0], NO_LABEL),
            feeling=np.where(bulletin, 0, NO_LABEL),
        ),
        "emoji": part(corpus.emoji).rename(columns={"label": "emoji"}),
        "sentiment": sentiment,
        "news": news.assign(disaster=no_unless_alarming(news), feeling=0),
    }


def everyday(corpus: Corpus, count: int) -> pd.DataFrame:
    """Tweets with no disaster word, which are taken to tell of none."""
    rows = corpus.pool[corpus.pool.source.isin(_EVERYDAY_SOURCES)].groupby("source").head(count // 4)
    return rows[["text"]].assign(disaster=no_unless_alarming(rows)).query("disaster == 0")


def twenty_emoji(corpus: Corpus) -> pd.DataFrame:
    """TweetEval's training set, and the pool's tweets from the same crawl."""
    crawl = corpus.pool.query("source == 'semeval2018-emoji'")
    crawl = crawl.assign(emoji=pd.Index(EMOJI.labels).get_indexer(crawl.emoji))
    return pd.concat([labelled(corpus, "train")["emoji"], crawl])[["text", "emoji"]]


def lesson(model: Model, rows: pd.DataFrame, per_epoch: int | None = None, weight: float = 1) -> Lesson:
    labels = {task.name: rows[task.name].to_numpy(np.int16) for task in model.tasks if task.name in rows}
    return Lesson(tokens=model.encode(rows), labels=labels, per_epoch=per_epoch, weight=weight)


def validation_sets(
    corpus: Corpus, tasks: list[Task], limit: int | None = None
) -> list[tuple[str, Task, pd.DataFrame]]:
    frames = labelled(corpus, "validation")
    wanted = [
        ("kaggle", "kaggle", DISASTER),
        ("disaster_2020", "disaster_2020", DISASTER),
        ("category", "crisis", CATEGORY),
        ("emotion", "emotion", EMOTION),
        ("emoji", "emoji", EMOJI),
    ]
    return [
        (name, task, with_label(frames[frame], task).sample(frac=1, random_state=0).iloc[:limit])
        for name, frame, task in wanted
        if task.name in {known.name for known in tasks}
    ]


def with_label(rows: pd.DataFrame, task: Task) -> pd.DataFrame:
    return rows.assign(label=rows[task.name]).query(f"label != {NO_LABEL}")[["text", "label"]]


def no_unless_alarming(rows: pd.DataFrame) -> pd.Series:
    return rows.text.str.contains(DISASTER_WORDS).map({True: NO_LABEL, False: 0})
