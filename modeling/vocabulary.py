"""Which words get an id. Only training tweets have a say."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from string import ascii_lowercase, digits, punctuation

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from torch import nn

from modeling.model import Model
from pipelines.text.preprocessor import RESERVED, Preprocessor, TextSettings
from pipelines.text.texts import Texts

_TWEETS_AT_ONCE = 50_000


def count_words(tweets: pd.DataFrame, settings: TextSettings, *, in_context: bool = False) -> Counter[str]:
    preprocessor = Preprocessor(settings, {})
    counts: Counter[str] = Counter()
    for start in range(0, len(tweets), _TWEETS_AT_ONCE):
        part = tweets.iloc[start : start + _TWEETS_AT_ONCE]
        if in_context:
            texts = preprocessor.context(pa.Table.from_pandas(part.filter(settings.context)))
        else:
            texts = Texts(part.text)
        if texts:
            words = preprocessor.words(texts)
            found = np.bincount(words.rows.values, minlength=len(words.distinct)).tolist()
            uses = zip(words.distinct.to_pylist(), found, strict=True)
            counts.update({word: count for word, count in uses if count})
    return counts


def piece_vocabulary(counts: Counter[str], size: int, always: Iterable[str] = ()) -> dict[str, int]:
    """Single characters spell any ASCII word. Words seen once stay out, so that training meets pieces too."""
    frequent = (word for word, count in counts.most_common(size) if count > 1)
    words = list(dict.fromkeys([*RESERVED, *ascii_lowercase, *digits, *punctuation, *always, *frequent]))[
        :size
    ]
    return {word: index for index, word in enumerate(words)}


@torch.no_grad()
def add_words(model: Model, tweets: pd.DataFrame, limit: int) -> None:
    """Each new word starts as the mean of the tokens that stood for it, so the net's answers barely move."""
    vocabulary, table = model.preprocessor.vocabulary, model.net.embedding.weight
    counts = count_words(tweets, model.preprocessor.settings)
    words = [word for word, count in counts.most_common() if count > 1 and word not in vocabulary][:limit]
    if words:
        spellings = model.encode(pd.DataFrame({"text": words})).to_lists()
        rows = torch.cat([table, torch.stack([table[ids].mean(0) for ids in spellings])])
        model.net.embedding = nn.Embedding.from_pretrained(rows, freeze=False)
        added = {word: index for index, word in enumerate(words, len(table))}
        model.preprocessor = replace(model.preprocessor, vocabulary=vocabulary | added)
