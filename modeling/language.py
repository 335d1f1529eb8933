"""Which tweets are English, by Lingua's word. Labelling itself uses a head that learns from this."""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np
from lingua import IsoCode639_1, Language, LanguageDetector, LanguageDetectorBuilder

from pipelines.text.buffers import Array

# The languages that are common on Twitter. Rarer ones would claim short English slang.
_LANGUAGES = "en es pt fr it de nl tl id tr ru ar ja ko zh hi th el he fa"
SURE_ENGLISH, SURE_OTHER = 0.5, 0.03
_NOT_WORDS = re.compile(r"\bRT\b|[@#]\w+|https?:\S*|&\w+;")


def is_english(texts: Iterable[str]) -> Array:
    return english_confidence(texts) >= SURE_ENGLISH


def english_confidence(texts: Iterable[str]) -> Array:
    """English against the likeliest other language, from 0 to 1; 0.5 for a text without words."""
    shares = []
    for text in texts:
        values = _detector().compute_language_confidence_values(_NOT_WORDS.sub(" ", text))
        english = next(value.value for value in values if value.language == Language.ENGLISH)
        other = next(value.value for value in values if value.language != Language.ENGLISH)
        shares.append(english / (english + other) if english + other else 0.5)
    return np.array(shares)


@cache
def _detector() -> LanguageDetector:
    return LanguageDetectorBuilder.from_iso_codes_639_1(
        *map(IsoCode639_1.from_str, _LANGUAGES.split())
    ).build()
