"""A batch of texts, with the steps that every bundle shares done once."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from pipelines.text.buffers import Array, join_bytes, string_array
from pipelines.text.characters import PUNCTUATION, Characters
from pipelines.text.clean import clean

Strings: TypeAlias = Iterable[str | None] | pa.Array | pa.ChunkedArray


class Texts:
    def __init__(self, texts: Strings) -> None:
        raw = as_strings(texts)
        self.raw = pc.fill_null(raw, string_array([""])[0]) if raw.null_count else raw
        self.cleaned = clean(self.raw)

    @cached_property
    def characters(self) -> Characters:
        return Characters.of(self.cleaned)

    def duplicate_keys(self) -> Array:
        """Equal for copies that differ in links, mentions, case or punctuation. Exact as a double."""
        content = self.characters.without(PUNCTUATION)
        contents = join_bytes(content.data, content.offsets, pa.binary()).to_pylist()
        keys = np.fromiter(map(xxh3_64_intdigest, contents), np.uint64, len(contents))
        for row in (content.offsets[1:] == content.offsets[:-1]).nonzero()[0]:
            keys[row] = xxh3_64_intdigest(self.raw[row].as_buffer())
        return (keys >> 11).astype(np.int64)


def as_strings(texts: Strings) -> pa.Array:
    """One Arrow string array from a list, a pandas Series or any Arrow strings."""
    if isinstance(texts, str | bytes):
        raise TypeError("Expected a list of texts, not a single one: wrap it in [ ].")
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        strings = texts if texts.type == pa.string() else texts.cast(pa.string())
        return strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings
    values: list[Any] = texts.tolist() if hasattr(texts, "tolist") else list(texts)
    try:
        return string_array(values)
    except (AttributeError, UnicodeEncodeError):
        whole = [re.sub("[\ud800-\udfff]", "\ufffd", v) if isinstance(v, str) else v for v in values]
        return pa.array(whole, pa.string(), from_pandas=True)
