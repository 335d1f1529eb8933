"""Rows of integers of differing lengths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa

from pipelines.text.buffers import Array, join_bytes, offsets_of, split_bytes, to_numpy


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`. Values are int32."""

    values: Array
    offsets: Array

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[int]]) -> Self:
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(np.fromiter(chain.from_iterable(rows), np.int32), offsets_of(lengths))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def to_lists(self) -> list[list[int]]:
        return [row.tolist() for row in np.split(self.values, self.offsets[1:])[:-1]]

    def take(self, rows: Array) -> "Ragged":
        return gather(self.values, self.offsets[rows], self.lengths[rows])

    def cut(self, limit: int | Array) -> "Ragged":
        """The start of each row."""
        if (self.lengths <= limit).all():
            return self
        return gather(self.values, self.offsets[:-1], np.minimum(self.lengths, limit))

    def expand(self, table: "Ragged") -> "Ragged":
        """Replaces each value by that row of `table`."""
        pieces = table.take(self.values)
        return Ragged(pieces.values, pieces.offsets[self.offsets])

    def followed_by(self, other: "Ragged") -> "Ragged":
        alternating = np.arange(2 * len(self)).reshape(2, -1).T.ravel()
        both = Ragged.stack([self, other]).take(alternating)
        return Ragged(both.values, both.offsets[::2])

    def distinct(self) -> tuple["Ragged", Array]:
        """The distinct rows, and where each row is among them."""
        encoded = join_bytes(self.values, 4 * self.offsets, pa.binary()).dictionary_encode()
        data, offsets = split_bytes(encoded.dictionary)
        return Ragged(data.view(np.int32), offsets // 4), to_numpy(encoded.indices)

    def by_length(self, max_values: int) -> Iterator[tuple[Array, Array]]:
        """Row numbers with their (rows, length) matrix, so that nothing needs padding."""
        lengths = self.lengths
        for length in set(lengths.tolist()) - {0}:
            (rows,) = (lengths == length).nonzero()
            matrix = self.values[self.offsets[rows, None] + np.arange(length)]
            step = max(1, max_values // length)
            for start in range(0, len(rows), step):
                yield rows[start : start + step], matrix[start : start + step]

    def by_like_length(self, max_values: int) -> Iterator[tuple[Array, Array]]:
        """Like `by_length`, but shorter rows, padded, fill each matrix up."""
        lengths = self.lengths
        waiting = (-lengths).argsort(kind="stable")[: np.count_nonzero(lengths)]
        while len(waiting):
            rows, waiting = np.split(waiting, [max(1, max_values // lengths[waiting[0]])])
            yield rows, self.take(rows).padded()[0]

    def padded(self) -> tuple[Array, Array]:
        """A (rows, longest) matrix with zeros after each row's end, and the mask of the real values."""
        mask = np.arange(self.lengths.max()) < self.lengths[:, None]
        matrix = np.zeros(mask.shape, np.int32)
        matrix[mask] = self.values
        return matrix, mask


def gather(values: Array, starts: Array, lengths: Array) -> Ragged:
    """The rows `values[start:start + length]`."""
    offsets = offsets_of(lengths)
    return Ragged(values[np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)], offsets)
