"""Examples for the head that tells English from other languages."""

import numpy as np
import pandas as pd
import wordfreq

from modeling.language import SURE_ENGLISH, SURE_OTHER, english_confidence
from modeling.shipped.corpus import Corpus

_WORDS_KNOWN, _WORDS_DRAWN = 120, 20_000


def _others() -> list[str]:
    return sorted(set(wordfreq.available_languages()) - {"en"})


def common_foreign_words() -> list[str]:
    """And the letters that spell the rest."""
    words = [word for language in _others() for word in wordfreq.top_n_list(language, _WORDS_KNOWN)]
    return [*sorted(set("".join(words))), *words]


def language_examples(corpus: Corpus, english: int = 100_000, per_language: int = 1200) -> pd.DataFrame:
    """Columns: text, english, split. The pool is nearly all English, so most of the rest is made up."""
    pool = corpus.pool.head(english)
    real = pd.concat([pool.assign(english=english_confidence(pool.text), split="train"), corpus.crisis])
    real = real[(real.english >= SURE_ENGLISH) | (real.english <= SURE_OTHER)]
    real = real.assign(english=(real.english >= SURE_ENGLISH).astype(int))[["text", "english", "split"]]
    random = np.random.default_rng(0)
    # Made-up English too, or the head would learn to spot word salad.
    counts = dict.fromkeys(_others(), per_language) | {"en": 6 * per_language}
    made_up = [
        pd.DataFrame(
            {"text": _imitate(pool.text.sample(count, random_state=random), language, random)}
        ).assign(english=int(language == "en"), split="train")
        for language, count in counts.items()
    ]
    return pd.concat([real, *made_up], ignore_index=True)


def _imitate(tweets: pd.Series, language: str, random: np.random.Generator) -> list[str]:
    """Keeps each tweet's hashtags, handles, links and emoji, and draws its words by their frequency."""
    frequencies = wordfreq.get_frequency_dict(language, "small")
    words = [word for word in frequencies if "0" not in word][:_WORDS_DRAWN]  # wordfreq spells numbers as 00
    weights = np.array([frequencies[word] for word in words])
    pieces = [tweet.split() for tweet in tweets]
    drawn = iter(
        random.choice(len(words), sum(map(len, pieces)) + 2 * len(pieces), p=weights / weights.sum())
    )

    def swap(piece: str) -> str:
        if not piece[0].isalpha() or piece.startswith("http") or piece == "RT":
            return piece
        return f"{words[next(drawn)]}{'' if piece[-1].isalnum() else piece[-1]}"

    return [" ".join([words[next(drawn)], words[next(drawn)], *map(swap, tweet)]) for tweet in pieces]
