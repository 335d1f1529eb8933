import dataclasses
import gzip
import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipelines.errors import TweetsiftError
from pipelines.formats import TWEET_SCHEMA, LocalStorage, ReadOptions, plan_inputs, read_tweets, stage_split

LINE = '{"id": "1", "text": "Snow"}\n'


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def plan(*inputs, **keywords):
    return plan_inputs([str(path) for path in inputs], ReadOptions(), **keywords)


def test_mixed_files_give_one_schema_whatever_their_names(read, tmp_path):
    write(tmp_path, {"a.json": "text,Label\nA,x\n", "b.csv": gzip.compress(b'[{"text": "B", "label": 2}]')})
    pq.write_table(pa.table({"text": ["C"], "LABEL": [3], "likes": [7]}), tmp_path / "c.txt")
    tweets = read(tmp_path / "*.json", tmp_path, keep=("label",)).tweets
    assert tweets.drop_columns(TWEET_SCHEMA.names).to_pydict() == {
        "label": ["x", "2", "3"],
        "likes": [None, None, 7],
    }
    assert tweets["text"].to_pylist() == ["A", "B", "C"]


def test_taken_names_get_a_prefix(tmp_path):
    write(
        tmp_path, {"a.csv": "tweet_id,id,text,Disaster,input_disaster,source_file,n,N,,last\n1,2,A,,,,,,x,\n"}
    )
    assert plan(tmp_path, taken=["disaster"]).schema.names[len(TWEET_SCHEMA) :] == [
        *(
            "input_id",
            "input_input_Disaster",
            "input_disaster",
            "input_source_file",
            "n",
            "input_N",
            "column_9",
            "last",
        )
    ]


def test_small_files_share_splits_and_keep_their_places(read, tmp_path):
    write(tmp_path, {f"{n:03}.jsonl": f'\n{{"id": {n}, "text": "Snow"}}' for n in range(300)})
    assert len(plan(tmp_path).splits) == 1
    assert read(tmp_path).tweets.select(["id", "source_file", "source_position"]).to_pylist() == [
        {"id": str(n), "source_file": str(tmp_path / f"{n:03}.jsonl"), "source_position": 1}
        for n in range(300)
    ]


def test_the_output_and_housekeeping_files_are_not_input(tmp_path):
    others = ["out/part.parquet", "old/_rejected/0.jsonl", "old/_manifest.json", ".git/config", "README.md"]
    write(tmp_path, dict.fromkeys(["_mira.jsonl", "outside.jsonl", *others], LINE))
    for pattern in (tmp_path, tmp_path / "**" / "*"):
        files = plan(pattern, output=str(tmp_path / "out")).files
        assert [file.path for file in files] == [
            str(tmp_path / "_mira.jsonl"),
            str(tmp_path / "outside.jsonl"),
        ]
    with pytest.raises(TweetsiftError, match="output folder"):
        plan(tmp_path / "out", output=str(tmp_path / "out"))


def test_what_lies_beside_the_data_is_left_out_by_name(tmp_path):
    write(tmp_path, {"a.jsonl": LINE, "empty.csv": "", "map.png": b"\x89PNG" + bytes(100)})
    assert [note.split("/")[-1].split()[0] for note in plan(tmp_path).notes] == ["empty.csv", "map.png"]
    write(tmp_path, {"b.csv": "id,msg\n1,The river is up\n"})
    with pytest.raises(TweetsiftError, match=r"b\.csv has no column"):
        plan(tmp_path)


def zipped(name):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(name, LINE)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n", "is empty"),
        (zipped("tweets.js"), "zip archive. Unpack"),
        (zipped("xl/workbook.xml"), "spreadsheet. Save it as CSV"),
        (bytes(range(256)), "binary"),
        (b"PAR1\x15\x04" + bytes(50), "damaged Parquet"),
        (gzip.compress(LINE.encode())[:11], "cut off"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, content, message):
    if content is not None:
        write(tmp_path, {"tweets.csv": content})
    with pytest.raises(TweetsiftError, match=rf"tweets\.csv.*{message}"):
        plan(tmp_path / "tweets.csv")


def test_staging_repeats_itself_and_can_skip(tmp_path):
    write(tmp_path, {"in/a.gz": gzip.compress(LINE.encode() * 40_000)})
    [split] = plan(tmp_path / "in", split_bytes=200_000).splits
    json.dumps(dataclasses.asdict(split))
    pieces = list(stage_split(split, LocalStorage(), str(tmp_path / "work")))
    names = [piece.name for piece in pieces]
    assert len(pieces) > 2
    assert names == sorted(set(names))
    assert sum(piece.size for piece in pieces) == split.size
    again = list(stage_split(split, LocalStorage(), str(tmp_path / "again"), skip=names[:-1].__contains__))
    assert (
        [piece.name for piece in again]
        == [path.stem for path in (tmp_path / "again").iterdir()]
        == names[-1:]
    )


def test_read_tweets_tells_of_rejects(tmp_path, capsys):
    write(tmp_path, {"some.jsonl": LINE + "{broken\n", "none.jsonl": '{"id": 1}\n'})
    assert len(read_tweets([tmp_path / "some.jsonl"])) == 1
    assert "1 record(s) gave no tweet" in capsys.readouterr().err
    with pytest.raises(TweetsiftError, match="--text_column"):
        read_tweets([tmp_path / "none.jsonl"])
