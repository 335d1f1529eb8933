import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[2]


def about_the_flood(tweets):
    days = tweets.created_at.dt.day.between(9, 12)
    says = tweets.text.str.contains
    return days & says("flood|Tanners", case=False) & ~says("inbox|memories")


def test_the_walkthrough_gives_a_model_that_is_better_on_unreviewed_tweets(tmp_path):
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/walkthrough.md").read_text("utf-8"), re.DOTALL)
    for command in "".join(blocks).splitlines():
        if "modeling.train" in command:
            first = pd.read_parquet(tmp_path / "labeled/first").set_index("id")
            wanted = about_the_flood(first)
            review = pd.read_csv(tmp_path / "review.csv")
            review["label"] = review.id.map(wanted).map({True: "yes", False: "no"})
            review.to_csv(tmp_path / "review.csv", index=False, encoding="utf-8-sig")
        _, *arguments = shlex.split(command)
        environment = {**os.environ, "PYTHONPATH": str(ROOT)}
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=environment, check=True)

    second = pd.read_parquet(tmp_path / "labeled/second").set_index("id")
    unseen = ~first.duplicate_key.isin(first.duplicate_key[review.id]) & first.unlabeled.isna()
    before, after = ((labels.disaster != wanted)[unseen].sum() for labels in (first, second))
    assert after < before
    assert second.emotion.equals(first.emotion)
    assert second.model.iloc[0].startswith(f"{first.model.iloc[0]}+")
    assert second.model.iloc[0] in (tmp_path / "report.html").read_text("utf-8")
