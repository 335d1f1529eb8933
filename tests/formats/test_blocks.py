import bz2
import gzip
import lzma
import random

import pytest
from backports import zstd

COMPRESSORS = [
    gzip.compress,
    lambda data: bz2.compress(data, 1),
    zstd.compress,
    lambda data: lzma.compress(data, preset=0),
]
NAMES = ["gzip", "bzip2", "zstd", "xz"]
TEXTS = [random.Random(n).randbytes(40).hex() for n in range(6000)]
CONTENTS = {
    "table": "id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(TEXTS)),
    "lines": "".join(f'{{"text": "{text}"}}\n' for text in TEXTS),
    "array": "[" + ",".join(f'{{"text": "{text}"}}' for text in TEXTS) + "]",
}


@pytest.mark.parametrize("compress", COMPRESSORS, ids=NAMES)
def test_joined_archives_read_whole(read_content, compress):
    content = CONTENTS["table"].encode()
    batch = read_content(compress(content[:1001]) + compress(content[1001:]), split_bytes=100_000)
    assert (batch.tweets["text"].to_pylist(), batch.failures) == (TEXTS, ())


@pytest.mark.parametrize("container", CONTENTS)
@pytest.mark.parametrize("compress", COMPRESSORS, ids=NAMES)
def test_a_cut_off_archive_keeps_its_whole_tweets_and_fails_by_name(
    read_content, tmp_path, compress, container
):
    packed = compress(CONTENTS[container].encode())
    batch = read_content(packed[: len(packed) * 3 // 4], split_bytes=100_000)
    texts = batch.tweets["text"].to_pylist()
    assert len(texts) > len(TEXTS) // 2
    assert texts == TEXTS[: len(texts)]
    assert len(batch.rejects) <= 1
    [failure] = batch.failures
    assert f"{tmp_path / 'tweets'} is cut off" in failure


def test_a_small_archive_that_lost_only_its_checksum_keeps_all(read_content):
    batch = read_content(gzip.compress(b'{"text": "Snow"}\n{"text": "Dry"}\n')[:-4])
    assert (batch.tweets["text"].to_pylist(), len(batch.failures)) == (["Snow", "Dry"], 1)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_encodings_work_inside_archives(read_content, encoding):
    content = "text\tlang\r\n" + "It’s wet\ten\r\n" * 30_000
    batch = read_content(gzip.compress(content.encode(encoding)), encoding=encoding, split_bytes=100_001)
    assert batch.tweets["text"].to_pylist() == ["It’s wet"] * 30_000


def test_a_cut_off_archive_in_another_encoding_keeps_its_rows(read_content):
    batch = read_content(gzip.compress(CONTENTS["table"].encode("utf-16"))[:-1000], encoding="utf-16")
    assert (len(batch.tweets) > 5900, len(batch.failures)) == (True, 1)
