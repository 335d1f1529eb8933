"""Decodes one JSON record: quickly, within the limits, and with numbers as written."""

import codecs
import re
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipelines.formats.framing import joined, offsets_of, scan
from pipelines.formats.json_framing import STRING

MAX_DEPTH = 200
TOO_DEEP = f"JSON nested deeper than the limit of {MAX_DEPTH}"
NOT_UTF8 = "not UTF-8; if the whole file is in another encoding, name it with --encoding"


class BrokenJsonError(Exception):
    """Its message is the reason for the reject."""


_WORD = 64
_SQUARE_BIT = ord("[") ^ ord("{")
_decode = msgspec.json.Decoder(float_hook=msgspec.Raw).decode
_LONE_SURROGATE = rb"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})"
_NOT_A_NUMBER = STRING + rb'|".*|(-?Infinity|NaN)'


def decode(record: bytes | memoryview) -> Any:
    try:
        try:
            return _decode(record)
        except msgspec.DecodeError:
            return _decode(_mend(bytes(record)))
    except msgspec.DecodeError as error:
        raise BrokenJsonError(f"not valid JSON ({error})") from None
    except UnicodeDecodeError:
        raise BrokenJsonError(NOT_UTF8) from None
    except RecursionError:
        raise BrokenJsonError(TOO_DEEP) from None


def _mend(record: bytes) -> bytes:
    """Python and JavaScript write NaN and halves of emoji, and joined files leave a BOM in mid-file."""
    record = re.sub(_LONE_SURROGATE, lambda match: rb"\ufffd" if match[1] else match[0], record)
    if b"NaN" in record or b"Infinity" in record:
        record = re.sub(_NOT_A_NUMBER, lambda match: b"null" if match[1] else match[0], record)
    return record.removeprefix(codecs.BOM_UTF8)


def too_deep(records: pa.Array) -> list[int]:
    """Only records with many brackets that swing widely, those in strings counted, get the exact test."""
    offsets = offsets_of(records)
    if np.diff(offsets).max(initial=0) <= 2 * MAX_DEPTH:
        return []
    opened = _count_in_words(joined(records), "{")
    starts = np.minimum((offsets[:-1] - offsets[0]) // _WORD, len(opened) - 1)
    if np.add.reduceat(opened, starts).max() <= MAX_DEPTH - _WORD:
        return []
    depths = np.cumsum(opened - _count_in_words(joined(records), "}"))
    swings = np.maximum.reduceat(depths, starts) - np.minimum.reduceat(depths, starts)
    suspects = np.flatnonzero(swings > MAX_DEPTH - 2 * _WORD).tolist()
    return [index for index in suspects if _depth(records[index].as_py()) > MAX_DEPTH]


def _count_in_words(data: pa.Buffer, brace: str) -> NDArray[np.int64]:
    """How often the brace, or its square twin, occurs in each _WORD bytes."""
    bits = [np.packbits((step | _SQUARE_BIT) == ord(brace)) for _, step in scan(data)]
    padding = np.zeros(-sum(map(len, bits)) % 8, np.uint8)
    return np.bitwise_count(np.concatenate([*bits, padding]).view(np.uint64)).astype(np.int64)


def _depth(record: bytes) -> int:
    braces = np.frombuffer(re.sub(STRING + rb'|".*', b"", record), np.uint8) | _SQUARE_BIT
    steps = (braces == ord("{")).view(np.int8) - (braces == ord("}")).view(np.int8)
    return int(np.cumsum(steps[steps != 0], dtype=np.int32).max(initial=0))
