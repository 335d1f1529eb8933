import os
import random
from pathlib import Path

import pytest

# Two test processes share the cores, and torch threads that contend for one crawl.
os.environ.setdefault("OMP_NUM_THREADS", "1")

SUBJECTS = {
    "flood": ["flood", "river", "sandbags", "levee", "downpour", "submerged"],
    "fire": ["fire", "smoke", "flames", "blaze", "embers", "scorched"],
    "chat": ["coffee", "movie", "puppy", "birthday", "pizza", "guitar"],
}
FILLER = ["today", "people", "street", "morning", "really", "town", "near", "again", "outside", "everyone"]
FILLER += ["news", "just", "very", "road", "old"]


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").exists():
        pytest.skip("needs the data in ../shared")
    return folder


@pytest.fixture(scope="session")
def invent():
    """Makes (text, subject) pairs, in which a few words give the subject away."""

    def tweets(count, seed=0):
        draw = random.Random(seed)
        rows = []
        for index in range(count):
            subject = list(SUBJECTS)[index % len(SUBJECTS)]
            words = draw.choices(FILLER, k=draw.randint(2, 8)) + draw.sample(SUBJECTS[subject], 2)
            draw.shuffle(words)
            rows.append((" ".join(words), subject))
        return rows

    return tweets
