"""Chooses the tweets that are worth a teacher's time."""

import numpy as np
import pandas as pd

from modeling.datasets.dataset import duplicate_keys
from modeling.model import Model
from modeling.shipped import material
from modeling.shipped.corpus import DISASTER_WORDS, Corpus
from pipelines.text.buffers import Array
from pipelines.text.ragged import Ragged

# A teacher's time grows with a tweet's length.
_LONGEST = 150
_LEAST_SIGHTINGS = 3


def select(corpus: Corpus, student: Model) -> pd.DataFrame:
    """Columns: text, and kind, the reason for the choice. The labelled ones come first, then the rest, shuffled."""
    random = np.random.default_rng(0)
    frames = material.labelled(corpus, "train")
    pool = corpus.pool[corpus.pool.text.str.len().between(20, _LONGEST)]
    tokens = student.encode(pool)
    keyword_sets = pd.concat([frames["kaggle"], frames["disaster_2020"], corpus.kaggle_unlabelled])

    def draw(rows: pd.DataFrame, weights: Array, count: int) -> pd.Series:
        # The highest of these keys are a weighted sample without replacement.
        return rows.text.iloc[np.argsort(-np.log(weights + 1e-12) - random.gumbel(size=len(rows)))[:count]]

    def resembling(reference: pd.DataFrame, count: int) -> pd.Series:
        return draw(pool, _resemblance(tokens, student.encode(reference)), count)

    alarming = pool[pool.text.str.contains(DISASTER_WORDS)]
    suspicion = student.probabilities(alarming)["disaster"]
    linked = pool[
        pool.text.str.contains("http") & pool.source.isin(["timelines", "news-2022", "semeval2017-sentiment"])
    ]
    chosen = {
        "labelled": pd.concat(
            [keyword_sets, frames["emotion"], frames["crisis"].sample(5000, random_state=0)]
        ).text,
        "emotional": pd.concat(
            [resembling(frames["emotion"], 64_000), _spliced(frames["emotion"], 4000, random)]
        ),
        "keywords": resembling(keyword_sets, 35_000),
        "alarming": draw(alarming, suspicion + 0.03, 25_000),
        "spliced": _spliced(keyword_sets, 12_000, random),
        "crisis": corpus.crisis_topics.query("on_topic").text.sample(14_000, random_state=0),
        "news": draw(linked, student.probabilities(linked)["disaster"] + 0.03, 22_000),
        "random": pool.text.sample(14_000, random_state=0),
    }
    rows = pd.concat(
        [pd.DataFrame({"text": texts, "kind": kind}) for kind, texts in chosen.items()], ignore_index=True
    )
    rows = rows[~pd.Series(duplicate_keys(rows)).duplicated()].sample(frac=1, random_state=0)
    return rows.sort_values("kind", key=lambda kinds: kinds != "labelled", kind="stable")


def _resemblance(tokens: Ragged, reference: Ragged) -> Array:
    """How much commoner each tweet's most telling word is in the reference, which keywords collected."""
    size = max(tokens.values.max(), reference.values.max()) + 1
    here, there = (np.bincount(rows.values, minlength=size) for rows in (tokens, reference))
    ratio = np.where(there >= _LEAST_SIGHTINGS, (there / there.sum()) / ((here + 20) / here.sum()), 0)
    telling: Array = np.maximum.reduceat(
        ratio[tokens.values], tokens.offsets[:-1].clip(max=len(tokens.values) - 1)
    )
    return telling**2


def _spliced(rows: pd.DataFrame, count: int, random: np.random.Generator) -> pd.Series:
    """The start of one tweet and the end of another: new questions in a domain that the pool lacks."""
    starts, ends = (rows.text.sample(count, replace=True, random_state=random).str.split() for _ in range(2))
    cuts = random.uniform(0.3, 0.7, count)
    pairs = zip(starts, ends, cuts, strict=True)
    return pd.Series([" ".join(a[: round(cut * len(a))] + b[round(cut * len(b)) :]) for a, b, cut in pairs])
