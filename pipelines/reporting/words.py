"""The words that set some tweets apart from the rest."""

import math
import re
from collections import Counter
from collections.abc import Sequence

_WORD = re.compile(r"https?:\S*|[@&]\w+|\w+…|(#?[^\W\d_][\w'’]{2,})")
# Other tweets cancel such words out, but a feed about one event can have no others.
_FILLER = """
    about after all also and any are been before but can for from had has have her here him his how into
    it's its just more near not now off our out over please say says she since some still than that the
    their them there they this those through under via was were what when where which who will with you your
"""
_FILLER_WORDS = frozenset(_FILLER.split())


def count_words(texts: Sequence[str]) -> Counter[str]:
    """The number of texts that hold each word."""
    return Counter(
        word for text in texts for word in set(_WORD.findall(text.lower())) - _FILLER_WORDS if word
    )


def telling_words(texts: Sequence[str], elsewhere: Counter[str], others: int, limit: int) -> list[str]:
    """Words that are both common in `texts` and rarer among the `others`, whose words are `elsewhere`."""
    weights = {}
    for word, count in count_words(texts).items():
        share, usual = count / len(texts), (elsewhere[word] + 0.5) / (others + 100)
        if count > 1 and share > usual:
            weights[word] = share * math.log(share / usual)
    # One form of each word: "flood" stands for "#flood", "floods" and "flooding".
    forms: dict[str, str] = {}
    for word in sorted(weights, key=lambda word: (-weights[word], word)):
        forms.setdefault(re.sub(r"^#|(?<=\w{3})(e|es|s|ed|ing|['’]s)$", "", word), word)
    return list(forms.values())[:limit]
