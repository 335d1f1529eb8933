"""The pool: over a million tweets, mostly without labels, with `text`, `source` and `emoji`."""

import pandas as pd

from modeling.datasets.files import DataFolder

_EMERGENCIES = "ebola|outbreak|epidemic|kill|dead|death"


def read_pool(data: DataFolder) -> pd.DataFrame:
    return pd.read_parquet(data.path("pool"))


def headlines(pool: pd.DataFrame) -> pd.DataFrame:
    """The test of false alarms: health news that tells of no emergency."""
    news = pool[pool.source == "health-news"]
    return news[~news.text.str.contains(_EMERGENCIES, case=False)]
