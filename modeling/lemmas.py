"""The ensemble's vocabulary. Every form of a lemma has that lemma's id, so that labelling needs no NLTK."""

import os
from collections import Counter
from pathlib import Path

import nltk
import pandas as pd
from nltk.corpus import stopwords, wordnet
from nltk.stem import WordNetLemmatizer

from modeling.vocabulary import count_words
from pipelines.errors import TweetsiftError
from pipelines.text.preprocessor import DROPPED, RESERVED, TextSettings

# Rarer words of a location say nothing about the tweet, and a net learns them by heart.
_LEAST_USES_IN_CONTEXT = 20
_lemmatize = WordNetLemmatizer().lemmatize


def lemma_vocabulary(
    tweets: pd.DataFrame, settings: TextSettings, size: int, data_dir: Path | None
) -> dict[str, int]:
    """The context gets at most a tenth of the `size` ids."""
    _find_nltk_data(data_dir)
    stop = _stop_words()
    in_text, in_context = (count_words(tweets, settings, in_context=where) for where in (False, True))
    context = _commonest_lemmas(in_context, stop, size // 10, _LEAST_USES_IN_CONTEXT)
    text = _commonest_lemmas(in_text, stop, size - len(RESERVED) - len(context), 1)
    context_ids = _ids_of_forms(context, in_context, len(RESERVED) + len(text))
    return {
        **RESERVED,
        **_ids_of_forms(text, in_text, len(RESERVED)),
        **{settings.context_prefix + form: index for form, index in context_ids.items() if form not in stop},
        **dict.fromkeys(sorted(stop), DROPPED),
    }


def _stop_words() -> set[str]:
    # The preprocessor drops apostrophes, but "we'll" must not take "well" with it.
    spellings = {word: word.replace("'", "") for word in stopwords.words("english")}
    return {plain for word, plain in spellings.items() if plain == word or not wordnet.synsets(plain)}


def _commonest_lemmas(counts: Counter[str], stop: set[str], limit: int, least_uses: int) -> list[str]:
    lemmas: Counter[str] = Counter()
    for word, count in counts.items():
        if word not in stop:
            lemmas[_lemmatize(word)] += count
    return [lemma for lemma, count in lemmas.most_common(limit) if count >= least_uses]


def _ids_of_forms(lemmas: list[str], seen: Counter[str], first_id: int) -> dict[str, int]:
    ids = {lemma: index for index, lemma in enumerate(lemmas, first_id)}
    endings = wordnet.MORPHOLOGICAL_SUBSTITUTIONS[wordnet.NOUN]
    regular = [
        lemma.removesuffix(end) + plural for lemma in ids for plural, end in endings if lemma.endswith(end)
    ]
    with wordnet.open("noun.exc") as exceptions:
        irregular = [line.split()[0] for line in exceptions]
    forms = {form: _lemmatize(form) for form in [*ids, *seen, *regular, *irregular]}
    return {form: ids[lemma] for form, lemma in forms.items() if lemma in ids}


def _find_nltk_data(data_dir: Path | None) -> None:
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
