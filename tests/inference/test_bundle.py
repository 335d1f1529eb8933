import json
import shutil

import pytest

from pipelines.errors import TweetsiftError
from pipelines.inference.bundle import DEFAULT, FILES, load_bundle


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(DEFAULT, tmp_path / "bundle")


def test_the_shipped_bundle_keeps_to_its_sizes():
    def megabytes(folder):
        return sum(path.stat().st_size for path in folder.iterdir()) / 1e6

    assert megabytes(DEFAULT) <= 12
    assert megabytes(DEFAULT) + megabytes(DEFAULT.parents[2] / "modeling" / "default") <= 40


def test_other_line_endings_keep_the_id(copy):
    (copy / "bundle.json").write_bytes((copy / "bundle.json").read_bytes().replace(b"\n", b"\r\n"))
    assert load_bundle(copy).id == load_bundle("default").id


@pytest.mark.parametrize("name", FILES)
def test_a_cut_off_file_is_noticed(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    with pytest.raises(TweetsiftError, match="is damaged"):
        load_bundle(copy)


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(copy, name):
    (copy / name).unlink()
    with pytest.raises(TweetsiftError, match=f"cannot read {name}"):
        load_bundle(copy)


@pytest.mark.parametrize(
    ("change", "message"), [({"tasks": []}, "damaged"), ({"format_version": 99}, "later release")]
)
def test_a_changed_description_is_refused(copy, change, message):
    (copy / "bundle.json").write_text(json.dumps(load_bundle(copy).description | change))
    with pytest.raises(TweetsiftError, match=message):
        load_bundle(copy)
