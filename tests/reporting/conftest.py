import itertools
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from pipelines import Labeler
from pipelines.formats.batch import TWEET_SCHEMA, Counts, TweetBatch
from pipelines.output import open_output
from pipelines.output.batch import BatchFolder
from pipelines.output.schema import labelled_schema
from pipelines.reporting.feed import open_feed
from pipelines.reporting.findings import examine

START = datetime(2024, 5, 1, tzinfo=UTC)
PLAIN = {"disaster": False, "disaster_prob": 0.02, "category": None, "emotion": "unclear", "emoji": "😂"}
REPORT = {"disaster": True, "disaster_prob": 0.9, "category": "other_information"}


@pytest.fixture(scope="session")
def table_of():
    """Makes a part's table from dicts, with real duplicate keys but labels that the test decides.

    `hours` is the time since 1 May 2024. `without` drops tasks; `tasks` and `carried` add fields.
    """
    labeler = Labeler.load()

    def table(tweets, without=(), tasks=(), carried=()):
        labels = [field for field in labeler.schema if field.name.split("_")[0] not in without]
        schema = labelled_schema(pa.schema([*TWEET_SCHEMA, *carried]), pa.schema([*tasks, *labels]))
        rows = [
            {
                **row,
                **PLAIN,
                **(REPORT if tweet.get("disaster") else {}),
                "id": f"t{number}",
                "is_retweet": tweet["text"].startswith("RT @"),
                "created_at": START + timedelta(hours=tweet["hours"]) if "hours" in tweet else None,
                "unlabeled": None,
                **tweet,
            }
            for number, (tweet, row) in enumerate(
                zip(tweets, labeler.label([tweet["text"] for tweet in tweets]).to_pylist(), strict=True)
            )
        ]
        return pa.Table.from_pylist(rows, schema)

    return table


@pytest.fixture(scope="session")
def folder_of(table_of, tmp_path_factory):
    def folder(tweets, skipped=0, rejected=0, name="labeled", **columns):
        path = tmp_path_factory.mktemp("feed") / name
        batch = BatchFolder(str(path))
        batch.begin({"inputs": [], "model": "the-model", "splits": []}, overwrite=False)
        counts = Counts(len(tweets) + skipped + rejected, len(tweets), skipped, rejected)
        batch.finish(batch.write("0-0", 0, TweetBatch(table_of(tweets, **columns), counts=counts)))
        return path

    return folder


@pytest.fixture(scope="session")
def findings_in():
    def findings(folder):
        with open_feed(open_output(folder)) as feed:
            return examine(feed)

    return findings


@pytest.fixture(scope="session")
def findings_of(folder_of, findings_in):
    return lambda tweets, **options: findings_in(folder_of(tweets, **options))


@pytest.fixture(scope="session")
def flood():
    """Six days of chatter, and on the fifth, from 10:00, thirty distinct tweets about a flood."""
    chatter = [{"text": f"Coffee with the team, cup {n}", "hours": n, "emotion": "joy"} for n in range(144)]
    categories = itertools.cycle(["infrastructure", "caution_advice", "affected_people"])
    return chatter + [
        {
            "text": f"The levee broke and street {n} is {'flooded' if n % 2 else 'flooding'} #AshelFlood",
            "hours": 106 + n / 10,
            "disaster": True,
            "category": next(categories),
            "location": "Wendleford",
        }
        for n in range(30)
    ]
