"""The limits, and large files of each kind, in a process with a cap on its memory and its CPU time."""

import gzip
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MIB = 1 << 20
READER = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from pipelines.errors import TweetsiftError
from pipelines.formats import read_batches
result = {"tweets": 0, "longest": 0, "reasons": []}
try:
    for batch in read_batches(sys.argv[1:]):
        result["tweets"] += len(batch.tweets)
        result["longest"] = max([result["longest"], *map(len, batch.tweets["text"][-3:].to_pylist())])
        result["reasons"] += [reject.reason for reject in batch.rejects]
except TweetsiftError as error:
    result["error"] = str(error)
with open("/proc/self/status") as status:
    result["peak_mib"] = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
print(json.dumps(result))
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")


@pytest.fixture
def read_capped(tmp_path, request):
    def read_capped(*pieces, cap_mib, compress=False):
        path = tmp_path / "tweets"
        if pieces:
            with gzip.open(path, "wb", compresslevel=1) if compress else path.open("wb") as file:
                file.writelines(pieces)
        command = [sys.executable, "-c", READER, path]
        output = subprocess.run(
            command, cwd=request.config.rootpath, stdout=subprocess.PIPE, check=True
        ).stdout
        path.unlink()
        result = json.loads(output)
        assert result["peak_mib"] < cap_mib
        return result

    return read_capped


FRAMES = {
    "lines": (b'{"text": "a"}\n{"text": "', b'"}\n{"text": "b"}\n'),
    "array": (b'[{"text": "a"},{"text": "', b'"},{"text": "b"}]'),
    "table": (b'id,text\n1,a\n2,"', b'"\n3,b\n'),
}


@pytest.mark.parametrize(("container", "compress"), [*((name, False) for name in FRAMES), ("lines", True)])
def test_a_record_over_the_limit_is_rejected_without_being_held(read_capped, container, compress):
    before, after = FRAMES[container]
    result = read_capped(before, *[b"x" * MIB] * 300, after, cap_mib=300, compress=compress)
    assert result["tweets"] == 2
    assert ["32 MiB" in reason for reason in result["reasons"]] == [True]


@pytest.mark.parametrize("container", FRAMES)
@pytest.mark.parametrize(("length", "tweets"), [(32 * MIB - 100, 3), (32 * MIB + 1, 2)])
def test_the_limit_on_a_record_is_where_it_says(read_capped, container, length, tweets):
    before, after = FRAMES[container]
    result = read_capped(before, b"x" * length, after, cap_mib=700)
    assert (result["tweets"], result["longest"]) == (tweets, length if tweets == 3 else 1)


@pytest.mark.parametrize(("start", "separator", "end"), [(b"", b"\n", b""), (b"[", b",", b"]")])
def test_nesting_stops_at_200(read_capped, start, separator, end):
    def nested(depth):
        return b'{"text": "a", "deep": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"

    records = [nested(2), nested(200), nested(201), nested(1_000_000), b'{"text": "%s"}' % (b"[" * 500)]
    result = read_capped(start, separator.join(records), end, cap_mib=250)
    assert result["tweets"] == 3
    assert ["limit of 200" in reason for reason in result["reasons"]] == [True, True]


@pytest.mark.parametrize("columns", [10_000, 10_001, 2_000_000])
def test_columns_stop_at_10000(read_capped, columns):
    header = ",".join(["text", *(f"c{n}" for n in range(1, columns))])
    result = read_capped(f"{header}\n{'a,' * (columns - 1)}a\n".encode(), cap_mib=300)
    assert (result["tweets"], "limit of 10,000" in result.get("error", "")) == (
        columns == 10_000,
        columns > 10_000,
    )


def test_an_unclosed_quote_does_not_hold_the_rest_of_the_file(read_capped):
    rows = (b"1," + b"x" * 1021 + b"\n") * 1024
    result = read_capped(b'id,text\n0,"open\n', *[rows] * 300, cap_mib=300)
    assert (result["tweets"], len(result["reasons"])) == (300 * 1024, 1)


@pytest.mark.parametrize("compress", [False, True])
def test_an_array_on_one_line_is_streamed(read_capped, compress):
    records = b'{"text": "%s"},' % (b"x" * 4083) * 256
    result = read_capped(b"[", *[records] * 250, b'{"text": "a"}]', cap_mib=200, compress=compress)
    assert result["tweets"] == 250 * 256 + 1


def test_a_large_row_group_is_streamed(read_capped, tmp_path):
    texts = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), 1_000_000), ["x" * 400])
    pq.write_table(pa.table({"text": texts}), tmp_path / "tweets", store_schema=False)
    assert read_capped(cap_mib=300)["tweets"] == 1_000_000
