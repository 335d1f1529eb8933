"""A file's content as blocks of UTF-8, however it is compressed or encoded."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from backports import zstd

from pipelines.errors import TweetsiftError

_COMPRESSIONS: dict[str, tuple[bytes, Callable[[BinaryIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
_STEP = 1 << 18


class CutOffError(TweetsiftError):
    """Raised after the last block that could be read."""

    def __init__(self, path: str, cause: object) -> None:
        super().__init__(
            f"{path} is cut off or damaged ({cause}). What came before the damage was read. "
            "Fetch the file again for the rest."
        )


def compression_of(magic: bytes) -> str | None:
    return next((name for name, (start, _) in _COMPRESSIONS.items() if re.match(start, magic)), None)


def read_blocks(file: BinaryIO, path: str, compression: str | None, encoding: str | None) -> Iterator[bytes]:
    blocks = _decompress(file, path, compression) if compression else iter(lambda: file.read(_STEP), b"")
    return _decode(blocks, path, encoding) if encoding else blocks


def read_range(file: BinaryIO, start: int, end: int, step: int) -> Iterator[bytes]:
    file.seek(start)
    for position in range(start, end, step):
        yield file.read(min(step, end - position))


def _decompress(file: BinaryIO, path: str, compression: str) -> Iterator[bytes]:
    stream = _COMPRESSIONS[compression][1](file)
    try:
        # Unlike read, read1 hands over everything that precedes the damage.
        while block := stream.read1(_STEP):
            yield block
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError, lzma.LZMAError) as error:
        raise CutOffError(path, error) from None
    except OSError as error:
        # bz2 has no error class of its own. Any other OSError is the storage's, and may pass.
        if str(error) != "Invalid data stream":
            raise
        raise CutOffError(path, error) from None


def _decode(blocks: Iterator[bytes], path: str, encoding: str) -> Iterator[bytes]:
    try:
        yield from (text.encode() for text in codecs.iterdecode(blocks, encoding))
    except UnicodeError as error:
        raise TweetsiftError(
            f"{path} is not {encoding} ({error}). Name its encoding with --encoding."
        ) from None


def not_utf8(path: str, place: str) -> TweetsiftError:
    return TweetsiftError(
        f"{path} is not UTF-8 ({place}). Name its encoding with --encoding: "
        "Excel on Windows saves cp1252, or utf-16 for Unicode Text."
    )
