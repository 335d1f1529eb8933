"""Which words get an id. Only training tweets have a say."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase, digits, punctuation

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from torch import nn

from modeling.model import Model
from pipelines.errors import TweetsiftError
from pipelines.text.preprocessor import DROPPED, RESERVED, Preprocessor, TextSettings
from pipelines.text.texts import Texts

_TWEETS_AT_ONCE = 50_000


def count_words(tweets: pd.DataFrame, settings: TextSettings) -> Counter[str]:
    preprocessor = Preprocessor(settings, {})
    counts: Counter[str] = Counter()
    for start in range(0, len(tweets), _TWEETS_AT_ONCE):
        part = tweets.iloc[start : start + _TWEETS_AT_ONCE]
        context = preprocessor.context(pa.Table.from_pandas(part.filter(settings.context)))
        for texts in filter(None, [Texts(part.text), context]):
            words = preprocessor.words(texts)
            found = np.bincount(words.rows.values, minlength=len(words.distinct)).tolist()
            counts.update({word: count for word, count in zip(words.distinct, found, strict=True) if count})
    return counts


def piece_vocabulary(counts: Counter[str], size: int, always: Iterable[str] = ()) -> dict[str, int]:
    """Single characters spell any ASCII word. Words seen once stay out, so that training meets pieces too."""
    frequent = (word for word, count in counts.most_common(size) if count > 1)
    words = list(dict.fromkeys([*RESERVED, *ascii_lowercase, *digits, *punctuation, *always, *frequent]))[
        :size
    ]
    return {word: index for index, word in enumerate(words)}


def lemma_vocabulary(counts: Counter[str], size: int, data_dir: Path | None) -> dict[str, int]:
    """Gives every form of a frequent lemma that lemma's id, so that labelling needs no NLTK."""
    _find_nltk_data(data_dir)
    from nltk.corpus import stopwords, wordnet
    from nltk.stem import WordNetLemmatizer

    lemmatize = WordNetLemmatizer().lemmatize
    # The preprocessor drops apostrophes, but "we'll" must not take "well" with it.
    spellings = {word: word.replace("'", "") for word in stopwords.words("english")}
    stop = {plain for word, plain in spellings.items() if plain == word or not wordnet.synsets(plain)}
    lemmas: Counter[str] = Counter()
    for word, count in counts.items():
        if word not in stop:
            lemmas[lemmatize(word)] += count
    ids = {lemma: i for i, (lemma, _) in enumerate(lemmas.most_common(size - len(RESERVED)), len(RESERVED))}
    endings = wordnet.MORPHOLOGICAL_SUBSTITUTIONS[wordnet.NOUN]
    regular = [
        lemma.removesuffix(end) + plural for lemma in ids for plural, end in endings if lemma.endswith(end)
    ]
    with wordnet.open("noun.exc") as exceptions:
        irregular = [line.split()[0] for line in exceptions]
    forms = {form: lemmatize(form) for form in [*ids, *counts, *regular, *irregular]}
    known = {form: ids[lemma] for form, lemma in forms.items() if lemma in ids}
    return {**RESERVED, **known, **dict.fromkeys(sorted(stop), DROPPED)}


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


def _find_nltk_data(data_dir: Path | None) -> None:
    import nltk

    if data_dir:
        nltk.data.path.insert(0, os.fspath(data_dir.resolve() / "nltk_data"))
    for corpus in ("stopwords", "wordnet"):
        try:
            nltk.data.find(f"corpora/{corpus}.zip")
        except LookupError:
            if not nltk.download(corpus, quiet=True):
                raise TweetsiftError(
                    f"could not download NLTK's {corpus}. Run `python -m nltk.downloader {corpus}` where "
                    "there is a connection, and set NLTK_DATA to the folder that it fills."
                ) from None
