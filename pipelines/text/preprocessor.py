"""Texts to token ids, as a bundle's settings and vocabulary say."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer, models, normalizers

from pipelines.text.buffers import Array, offsets_of, string_array, to_arrow, to_numpy
from pipelines.text.characters import Characters, Words
from pipelines.text.clean import HANDLE, LINK
from pipelines.text.ragged import Ragged, gather
from pipelines.text.texts import Texts

PADDING, UNKNOWN = "[PAD]", "[UNK]"
RESERVED = {PADDING: 0, UNKNOWN: 1}
DROPPED = -1
"""The id of a stop word."""

_CONTENT_WORD = re.compile(r"[^\W\d_]+")
_MARKUP = r"</?[a-zA-Z][^<>]*>|&#?\w+;"
# Stop words and punctuation do not count towards the limit, and no subword is longer than this.
_WORDS_PER_LEMMA = 16
_CHARACTERS_PER_SUBWORD = 32
# Arrow looks words up while other threads run, but hashes the whole vocabulary for each call.
_MANY_WORDS = 10_000


@dataclass(frozen=True, kw_only=True)
class TextSettings:
    scheme: Literal["pieces", "lemmas", "subwords"]
    """
    pieces: an unknown word is split into known ones.
    lemmas: no markup, numbers or punctuation; the vocabulary gives a word its lemma's id.
    subwords: the vocabulary is a Hugging Face tokenizer.
    """
    max_tokens: int = 64
    context: tuple[str, ...] = ()
    """Columns whose words follow the text's, where the input has them."""
    context_prefix: str = ""
    """Those words have entries of their own in the vocabulary, which start with this. Others are dropped."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(**{**fields, "context": tuple(fields["context"])})


@dataclass(frozen=True)
class Preprocessor:
    settings: TextSettings
    vocabulary: dict[str, Any]

    def encode(self, texts: Texts, columns: pa.Table | None = None) -> Ragged:
        """A text with nothing to read gives an empty row."""
        if self.settings.scheme == "subwords":
            return self._subwords(texts)
        limit = self.settings.max_tokens
        tokens = self._look_up(self.words(texts))
        if context := self.context(columns):
            # The text gives way to the context, but always keeps one token.
            suffix = self._look_up_context(self.words(context)).cut((limit - 1) * (tokens.lengths > 0))
            tokens = tokens.cut(limit - suffix.lengths).followed_by(suffix)
        if self.settings.scheme == "lemmas":
            tokens = _unknown_if_emptied(tokens, texts)
        return tokens.cut(limit)

    def context(self, columns: pa.Table | None) -> Texts | None:
        """The context columns joined into one text a tweet, if there are any."""
        if columns is None or not self.settings.context:
            return None
        by_name = {name.strip().lower(): name for name in columns.column_names}
        found = [
            columns[by_name[name]].cast(pa.string()) for name in self.settings.context if name in by_name
        ]
        if not found:
            return None
        joined = pc.binary_join_element_wise(*found, " ", null_handling="replace")
        return Texts(pc.replace_substring(joined, "%20", " "))

    def words(self, texts: Texts) -> Words:
        if self.settings.scheme != "lemmas":
            return texts.characters.words(self.settings.max_tokens)
        plain = Characters.of(pc.replace_substring_regex(texts.cleaned, f"{_MARKUP}|[0-9]+", " "))
        words = plain.words(self.settings.max_tokens * _WORDS_PER_LEMMA)
        distinct = words.distinct.to_pylist()
        content = [[i] if _CONTENT_WORD.fullmatch(word) else [] for i, word in enumerate(distinct)]
        return Words(words.distinct, words.rows.expand(Ragged.from_rows(content)))

    def _look_up_context(self, words: Words) -> Ragged:
        if prefix := self.settings.context_prefix:
            marked = string_array([prefix + word for word in words.distinct.to_pylist()])
            return self._look_up(Words(marked, words.rows), DROPPED)
        return self._look_up(words)

    def _look_up(self, words: Words, missing: int = RESERVED[UNKNOWN]) -> Ragged:
        ids = self._ids(words.distinct, missing)
        starts, lengths = np.arange(len(ids)), (ids != DROPPED).astype(np.int64)
        (rare,) = (ids == RESERVED[UNKNOWN]).nonzero()
        if self.settings.scheme == "pieces" and len(rare):
            pieces = self._pieces(words.distinct.take(to_arrow(rare)).to_pylist())
            starts[rare], lengths[rare] = len(ids) + pieces.offsets[:-1], pieces.lengths
            ids = np.concatenate([ids, pieces.values])
        return words.rows.expand(gather(ids, starts, lengths))

    def _ids(self, words: pa.Array, missing: int) -> Array:
        if len(words) < _MANY_WORDS:
            return np.fromiter(map(self.vocabulary.get, words.to_pylist(), repeat(missing)), np.int32)
        known, ids = self._vocabulary_arrays
        places = pc.index_in(words, known).fill_null(to_arrow(np.array([len(ids)], np.int32))[0])
        found: Array = np.append(ids, np.int32(missing))[to_numpy(places)]
        return found

    @cached_property
    def _vocabulary_arrays(self) -> tuple[pa.Array, Array]:
        return string_array(list(self.vocabulary)), np.fromiter(self.vocabulary.values(), np.int32)

    def _pieces(self, words: list[str]) -> Ragged:
        (encoding,) = self._tokenizer.encode_batch([words], is_pretokenized=True)
        counts = np.bincount(np.array(encoding.word_ids), minlength=len(words))
        return Ragged(np.array(encoding.ids, np.int32), offsets_of(counts))

    def _subwords(self, texts: Texts) -> Ragged:
        start = pc.utf8_slice_codeunits(texts.cleaned, 0, self.settings.max_tokens * _CHARACTERS_PER_SUBWORD)
        plain = [
            " ".join(t.replace(LINK, " http ").replace(HANDLE, "@user").split()) for t in start.to_pylist()
        ]
        encodings = self._tokenizer.encode_batch_fast(plain)
        return Ragged.from_rows([e.ids if text else [] for e, text in zip(encodings, plain, strict=True)])

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        if self.settings.scheme == "subwords":
            tokenizer = Tokenizer.from_str(json.dumps(self.vocabulary))
            tokenizer.no_padding()
            tokenizer.enable_truncation(self.settings.max_tokens)
            return tokenizer
        # With no prefix, the parts of "#prayforboston" are the words themselves.
        pieces = models.WordPiece(
            self.vocabulary, unk_token=UNKNOWN, continuing_subword_prefix="", max_input_chars_per_word=48
        )
        tokenizer = Tokenizer(pieces)
        tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
        return tokenizer


def _unknown_if_emptied(tokens: Ragged, texts: Texts) -> Ragged:
    """A tweet of stop words alone still gets a label."""
    emptied: Array = (tokens.lengths == 0) & (texts.characters.words(1).rows.lengths > 0)
    filler = np.full(emptied.sum(), RESERVED[UNKNOWN], np.int32)
    return tokens.followed_by(Ragged(filler, offsets_of(emptied.astype(np.int64))))
