"""Splits a whole batch into words at once, from the class of each byte."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.text.buffers import Array, join_bytes, split_bytes, to_arrow, to_numpy
from pipelines.text.ragged import Ragged, gather

IGNORED, SPACE, PUNCTUATION, SYMBOL, LETTER = range(5)


@cache
def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace():
        return SPACE
    # Without apostrophes, "don't" is the same word as "dont". Skin tones and joiners only vary an emoji.
    if character in "'’\ufe0e" or category == "Cf" or "\U0001f3fb" <= character <= "\U0001f3ff":
        return IGNORED
    if category[0] in "LNM":
        # Chinese and Japanese put no spaces between words, so each character stands alone.
        return SYMBOL if "\u3040" <= character <= "\u9fff" else LETTER
    return PUNCTUATION if category[0] == "P" or character.isascii() else SYMBOL


_ASCII_KINDS = bytes(_kind(chr(code)) for code in range(128)).ljust(256)


@dataclass(frozen=True)
class Words:
    distinct: pa.Array
    rows: Ragged
    """For each text, the positions of its words in `distinct`."""


@dataclass(frozen=True)
class Characters:
    """Lower-cased texts as UTF-8 bytes, with the kind of character that each byte belongs to."""

    data: Array
    kinds: Array
    offsets: Array

    @classmethod
    def of(cls, texts: pa.Array) -> Self:
        data, offsets = split_bytes(pc.utf8_lower(texts))
        kinds = np.frombuffer(bytearray(data).translate(_ASCII_KINDS), np.uint8)
        wide = data >= 0x80
        if wide.any():
            kinds[wide] = _wide_kinds(data[wide])
        return cls(data, kinds, offsets)

    def without(self, kinds_up_to: int) -> "Characters":
        kept = self.kinds > kinds_up_to
        (dropped,) = (~kept).nonzero()
        return Characters(
            self.data[kept], self.kinds[kept], self.offsets - dropped.searchsorted(self.offsets)
        )

    def words(self, limit: int) -> Words:
        """Each text's first words: runs of letters, runs of one ASCII mark, and single symbols."""
        text = self.without(IGNORED)
        data, letter = text.data, text.kinds == LETTER
        begins = np.ones(len(data) + 1, bool)
        repeated = (data[1:] == data[:-1]) & (data[1:] < 0x80)
        begins[1:-1] = ~((letter[1:] & letter[:-1]) | repeated | (data[1:] & 0xC0 == 0x80))
        begins[text.offsets] = True
        (bounds,) = begins.nonzero()
        (pieces,) = (text.kinds[bounds[:-1]] != SPACE).nonzero()
        firsts = bounds[pieces].searchsorted(text.offsets)
        kept = gather(pieces, firsts[:-1], np.minimum(firsts[1:] - firsts[:-1], limit))
        encoded = join_bytes(data, bounds, pa.string()).take(to_arrow(kept.values)).dictionary_encode()
        return Words(encoded.dictionary, Ragged(to_numpy(encoded.indices), kept.offsets))


def _wide_kinds(data: Array) -> Array:
    codes = np.frombuffer(data.tobytes().decode().encode("utf-32-le"), np.uint32)
    distinct = to_arrow(codes).dictionary_encode()
    kinds = np.array([_kind(chr(code)) for code in distinct.dictionary.to_pylist()], np.uint8)
    return kinds[to_numpy(distinct.indices)].repeat(2 + (codes >= 0x800) + (codes >= 0x10000))
