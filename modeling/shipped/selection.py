"""Chooses the tweets that are worth a teacher's time."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import LogisticRegression

from modeling.datasets.crisislex import CATEGORY
from modeling.datasets.dataset import duplicate_keys
from modeling.model import Model
from modeling.shipped import material
from modeling.shipped.corpus import DISASTER_WORDS, Corpus
from pipelines.text.buffers import Array
from pipelines.text.ragged import Ragged

# A teacher's time grows with a tweet's length.
_LONGEST = 150
_LEAST_SIGHTINGS = 3
_CONTRAST = 40_000


def select(corpus: Corpus, student: Model) -> pd.DataFrame:
    """Columns: text, and kind, the reason for the choice. Shuffled, but for the labelled ones in front."""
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
    reports = material.with_label(frames["crisis"], CATEGORY)
    chosen = {
        "labelled": pd.concat([keyword_sets, frames["emotion"], frames["crisis"]]).text,
        "emotional": pd.concat(
            [resembling(frames["emotion"], 45_000), _spliced(frames["emotion"], 9000, random)]
        ),
        "keywords": resembling(keyword_sets, 24_000),
        "alarming": draw(alarming, suspicion + 0.03, 22_000),
        "spliced": _spliced(keyword_sets, 18_000, random),
        "crisis": corpus.crisis_topics.query("on_topic").text.sample(24_000, random_state=0),
        "news": draw(linked, student.probabilities(linked)["disaster"] + 0.03, 14_000),
        "random": pool.text.sample(9000, random_state=0),
        "spliced_crisis": _spliced(reports, 12_000, random),
    }
    rows = pd.concat(
        [pd.DataFrame({"text": texts, "kind": kind}) for kind, texts in chosen.items()], ignore_index=True
    )
    rows = rows[~pd.Series(duplicate_keys(rows)).duplicated()].sample(frac=1, random_state=0)
    return rows.sort_values("kind", key=lambda kinds: kinds != "labelled", kind="stable")


def _resemblance(tokens: Ragged, reference: Ragged) -> Array:
    """High for a tweet that has one of the reference's search words, and is otherwise written like it."""
    size = max(tokens.values.max(), reference.values.max()) + 1
    here, there = (
        csr_array((np.ones(len(rows.values)), rows.values, rows.offsets), (len(rows), size), copy=True)
        for rows in (tokens, reference)
    )
    both = vstack([here[:_CONTRAST], there])
    style = LogisticRegression(C=0.1, max_iter=300).fit(both, np.arange(both.shape[0]) >= _CONTRAST)
    sightings = there.sum(0)
    ratio = np.where(sightings >= _LEAST_SIGHTINGS, sightings / (here.sum(0) + 20), 0)
    telling: Array = (here > 0).multiply(ratio).max(1).toarray().ravel()
    odds: Array = np.exp(style.decision_function(here))
    return telling * odds


def _spliced(rows: pd.DataFrame, count: int, random: np.random.Generator) -> pd.Series:
    """The start of one tweet and the end of another: new questions in a domain that the pool lacks."""
    starts, ends = (rows.text.sample(count, replace=True, random_state=random).str.split() for _ in range(2))
    cuts = random.uniform(0.3, 0.7, count)
    pairs = zip(starts, ends, cuts, strict=True)
    return pd.Series([" ".join(a[: round(cut * len(a))] + b[round(cut * len(b)) :]) for a, b, cut in pairs])
