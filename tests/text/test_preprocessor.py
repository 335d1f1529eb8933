from itertools import product

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.text.clean import HANDLE, LINK
from pipelines.text.preprocessor import DROPPED, RESERVED, Preprocessor, TextSettings
from pipelines.text.texts import Texts, as_strings


def words(*texts, limit=64):
    found = Texts(texts).characters.words(limit)
    return [[found.distinct[index].as_py() for index in row] for row in found.rows.to_lists()]


def keys(*texts):
    return Texts(texts).duplicate_keys().tolist()


def read(texts, known, columns=None, stop=(), **options):
    vocabulary = {word: index for index, word in enumerate([*RESERVED, *known])}
    preprocessor = Preprocessor(TextSettings(**options), vocabulary | dict.fromkeys(stop, DROPPED))
    rows = preprocessor.encode(Texts(texts), columns and pa.table(columns)).to_lists()
    return [[list(vocabulary)[index] for index in row] for row in rows]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t go, it's NOT safe!!! Why?", ["dont", "go", ",", "its", "not", "safe", "!!!", "why", "?"]),
        ("#Flood😭😭", ["#", "flood", "😭", "😭"]),
        ("❤\ufe0f 🙏🏽 sun\ufe0fny \ufe0f", ["❤", "🙏", "sunny"]),
        ("RT @a: RT @b_2: help @c", ["help", HANDLE]),
        ("RT @ana@example.org: hi", ["hi"]),
        ("start RT @a: kept", ["start", "rt", HANDLE, ":", "kept"]),
        ("see https://example.org/@a/b?c=1 or www.example.org", ["see", LINK, "or", LINK]),
        ("awww.so cute", ["awww", ".", "so", "cute"]),
        ("tea &amp; cake", ["tea", "&", "cake"]),
        ("CAFÉ\u00a0Привет 地震", ["café", "привет", "地", "震"]),
        (" \n\t", []),
    ],
)
def test_keeps_meaning_and_drops_noise(text, expected):
    assert words(text) == [expected]


@given(
    st.lists(st.text(st.sampled_from("ab!.#@ 'é😭地\ufe0f\n") | st.characters(codec="utf-8"), max_size=12))
)
@settings(derandomize=True, database=None, deadline=None, max_examples=150)
def test_a_text_reads_the_same_in_any_batch(texts):
    assert words(*texts, limit=5) == [words(text, limit=5)[0] for text in texts]
    assert keys(*texts) == [keys(text)[0] for text in texts]


def test_copies_share_a_key():
    copies = [
        "Don't cross the U.S. bridge, it's flooded",
        "RT @mira: Don’t cross the US bridge — it’s flooded! https://t.co/a",
        "@osk DONT CROSS THE US BRIDGE,ITS FLOODED… http://t.co/b",
    ]
    assert len(set(keys(*copies))) == 1


def test_other_tweets_have_other_keys_below_2_to_the_53():
    found = keys(
        "3 hurt", "4 hurt", "hurt 3", "3 hurt 😭", "地震", "火事", "https://t.co/a", "https://t.co/b", "?", ""
    )
    assert len(set(found)) == len(found)
    assert all(0 <= key < 2**53 for key in found)


def test_a_long_text_is_read_from_its_start_but_keyed_whole():
    start = "word " * 100_000
    assert words(start + "end", limit=3) == [["word"] * 3]
    assert len(set(keys(start + "one", start + "two"))) == 2


def test_an_unknown_word_is_split_into_known_ones():
    known = ["#", "pray", "for", "ollerby"]
    assert read(["#PrayForOllerby zzz 𝐩𝐫𝐚𝐲"], known, scheme="pieces") == [[*known, "[UNK]", "pray"]]


@pytest.mark.parametrize("scheme", ["pieces", "lemmas"])
def test_many_distinct_words_are_read_like_a_few(scheme):
    texts = [f"fire {''.join(letters)} é" for letters in product("abcdefghijk", repeat=4)]
    options = {"known": ["fire", "ab", "abcd", "kkkk", "é"], "scheme": scheme}
    apart = [
        row for start in range(0, len(texts), 5000) for row in read(texts[start : start + 5000], **options)
    ]
    assert read(texts, **options) == apart
    assert apart[-1] == ["fire", "kkkk", "é"]


def test_lemmas_drop_markup_links_numbers_punctuation_and_stop_words():
    texts = ["<b>The</b> fire, 12 miles! http://t.co/a @x", "the", ""]
    assert read(texts, ["fire"], stop=["the"], scheme="lemmas") == [["fire", "[UNK]"], ["[UNK]"], []]


def test_the_text_is_cut_to_make_room_for_location_and_keyword():
    columns = {"Keyword": ["wild%20fire", None, "fire"], "location": ["Ollerby", None, None]}
    options = {"scheme": "lemmas", "max_tokens": 5, "context": ("location", "keyword")}
    found = read(["smoke " * 9, "smoke " * 9, ""], ["smoke", "wild", "fire", "ollerby"], columns, **options)
    assert found == [["smoke", "smoke", "ollerby", "wild", "fire"], ["smoke"] * 5, []]


def test_context_words_can_have_ids_of_their_own():
    columns = {"keyword": ["fire", "smoke"], "location": ["Ollerby", None]}
    options = {"scheme": "lemmas", "context": ("location", "keyword"), "context_prefix": ":"}
    found = read(["fire Ollerby", "smoke"], ["smoke", "fire", ":fire"], columns, **options)
    assert found == [["fire", "[UNK]", ":fire"], ["smoke"]]


@pytest.mark.parametrize(
    "texts",
    [
        ["a", None],
        ("a", float("nan")),
        pd.Series(["a", None], index=[5, 2]),
        pd.Series(["a", pd.NA], dtype="string"),
        pa.chunked_array([["a"], [None]], pa.large_string()),
        pa.array(["x", "a", None]).slice(1),
        pa.array(["a", None]).dictionary_encode(),
    ],
)
def test_takes_any_column_of_texts(texts):
    assert as_strings(texts).to_pylist() == ["a", None]


def test_half_an_emoji_becomes_the_replacement_character():
    assert as_strings(["wave \ud83c"]).to_pylist() == ["wave \ufffd"]


def test_one_string_is_not_taken_for_a_list_of_letters():
    with pytest.raises(TypeError, match="list of texts"):
        as_strings("flood")
