"""For any split size, and with any records damaged, each record comes out once."""

import csv
import gzip
import io
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)

PIECES = [
    '"',
    '""',
    ",",
    ";",
    "\t",
    "\n",
    "\r\n",
    "\r",
    " ",
    "\\",
    "{",
    "}",
    "[",
    "]",
    "rain",
    "é",
    "🌊",
    "\u2028",
]
ROW_LIKE = ['\n7,"flood",en\n', '},{"id": "7", "text": "flood"}']
texts = st.lists(st.sampled_from(PIECES + ROW_LIKE), max_size=6).map("".join)
split_sizes = st.integers(1, 300) | st.just(1 << 22)


@pytest.fixture(scope="session")
def read_twice(read):
    """Reads in splits of a size, and checks that reading the file whole gives the same."""

    def read_twice(content, split_bytes, compress=False):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "tweets"
            path.write_bytes(gzip.compress(content) if compress else content)
            batch = read(path, split_bytes=split_bytes)
            assert batch == read(path)
        return batch

    return read_twice


@quick
@given(
    st.lists(texts, min_size=1, max_size=12),
    split_sizes,
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_a_valid_table_reads_exactly(read_twice, tweets, split_bytes, delimiter, line_end, quoting, compress):
    def line(cells):
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter, quoting=quoting).writerow(cells)
        return (out.getvalue().removesuffix("\r\n") + line_end).encode()

    lines = [line(["id", "text", "lang"]), *(line([n, text, "en"]) for n, text in enumerate(tweets))]
    batch = read_twice(b"".join(lines), split_bytes, compress)
    assert batch.tweets["text"].to_pylist() == tweets
    starts = [len(b"".join(lines[: n + 1])) for n in range(len(tweets))]
    assert batch.tweets["source_position"].to_pylist() == starts
    assert not batch.rejects


GOOD_ROWS = {
    "plain": "plain",
    '"a, ""b"""': 'a, "b"',
    '"two\nlines"': "two\nlines",
    '5" of rain': '5" of rain',
}
BAD_ROWS = ['{},"never closed,en', "{},too,many,cells", "{}", '"{},lost,en']


@quick
@given(st.lists(st.sampled_from([*GOOD_ROWS, *BAD_ROWS, ""]), min_size=1, max_size=15), split_sizes)
def test_a_damaged_row_costs_only_itself(read_twice, kinds, split_bytes):
    lines = [f"{n},{kind},en" if kind in GOOD_ROWS else kind.format(n) for n, kind in enumerate(kinds)]
    batch = read_twice("\n".join(["id,text,lang", *lines]).encode(), split_bytes)
    good = [{"id": str(n), "text": GOOD_ROWS[kind]} for n, kind in enumerate(kinds) if kind in GOOD_ROWS]
    assert batch.tweets.select(["id", "text"]).to_pylist() == good
    bad = [line for line, kind in zip(lines, kinds, strict=True) if kind in BAD_ROWS]
    assert [reject.payload for reject in batch.rejects] == bad


@quick
@given(st.lists(st.sampled_from([*PIECES, '"a"', ',"', '",', "\n1,"]), max_size=40).map("".join), split_sizes)
def test_any_table_reads_the_same_in_any_splits(read_twice, body, split_bytes):
    assert read_twice(f"id,text\n0,first\n{body}".encode(), split_bytes).tweets["text"][0].as_py() == "first"


DAMAGE = {
    "cut short": lambda record: record[: len(record) // 2],
    "no last brace": lambda record: record[:-1],
    "no quote": lambda record: record.replace(b'"text"', b'text"', 1),
    "no comma": lambda record: record.replace(b'",', b'"', 1),
    "not UTF-8": lambda record: record.replace(b'"text": "', b'"text": "\xff', 1),
    "no text": lambda record: record.replace(b'"text"', b'"txet"', 1),
}
EXTRAS = [{}, {}, {"likes": 3}, {"likes": "many"}, {"user": {"id": 1, "screen_name": "mira"}}, {"score": 0.5}]
LAYOUTS = {
    "lines": (b"", b"\n", b"", None),
    "crlf lines": (b"", b"\r\n", b"\r\n", None),
    "array": (b"[", b", ", b"]", None),
    "indented array": (b"[\n", b",\n", b"\n]\n", 2),
    "indented objects": (b"", b"\n", b"\n", 2),
    "run-on objects": (b"", b"", b"", None),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(quick, max_examples=30)
@given(
    st.lists(
        st.tuples(texts, st.sampled_from(EXTRAS), st.none() | st.sampled_from(list(DAMAGE))), max_size=10
    ),
    split_sizes,
    st.booleans(),
)
def test_a_damaged_json_record_costs_only_itself(read_twice, layout, tweets, split_bytes, compress):
    start, separator, end, indent = LAYOUTS[layout]
    tweets = [("first", {}, None), ("second", {}, None), *tweets]
    records = [
        DAMAGE.get(damage, bytes)(json.dumps({"id": str(n), "text": text, **extra}, indent=indent).encode())
        for n, (text, extra, damage) in enumerate(tweets)
    ]
    # Straight after a colon, the next record can only be read as that key's value.
    assume(separator or not any(record.endswith((b":", b": ")) for record in records))
    batch = read_twice(start + separator.join(records) + end, split_bytes, compress)
    good = [{"id": str(n), "text": text} for n, (text, _, damage) in enumerate(tweets) if not damage]
    assert batch.tweets.select(["id", "text"]).to_pylist() == good
    assert batch.counts.records == len(tweets)


@quick
@given(st.lists(st.none() | st.binary(max_size=30) | texts.map(str.encode), max_size=10), split_sizes)
def test_json_lines_survive_any_line_even_the_first(read_twice, junk, split_bytes):
    lines = [
        b'{"id": %d, "text": "rain"}' % n if line is None else b"?" + line.replace(b"\n", b"")
        for n, line in enumerate([*junk, None])
    ]
    batch = read_twice(b"\n".join(lines), split_bytes)
    assert batch.tweets["id"].to_pylist() == [str(n) for n, line in enumerate([*junk, None]) if line is None]
    assert batch.counts.records == len(lines)
