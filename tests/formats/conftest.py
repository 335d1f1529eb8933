import pytest

from pipelines.formats import SPLIT_BYTES, ReadOptions, read_batches
from pipelines.formats.batch import merge


@pytest.fixture(scope="session")
def read():
    """Reads files into one batch, and checks what must hold for any input."""

    def read(*paths, split_bytes=SPLIT_BYTES, **options):
        batches = list(read_batches(paths, ReadOptions(**options), split_bytes=split_bytes))
        batch = merge(batches, batches[0].tweets.schema)
        counts = batch.counts
        assert counts.records == counts.tweets + counts.skipped + counts.rejected
        assert (counts.tweets, counts.rejected) == (len(batch.tweets), len(batch.rejects))
        batch.tweets.validate(full=True)
        last = {}
        for row in batch.tweets.select(["source_file", "source_position"]).to_pylist():
            assert row["source_position"] >= last.get(row["source_file"], 0)
            last[row["source_file"]] = row["source_position"]
        return batch

    return read


@pytest.fixture
def read_content(read, tmp_path):
    def read_content(content, **options):
        path = tmp_path / "tweets"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, **options)

    return read_content
