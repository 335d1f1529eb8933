"""The report on 10,000,000 rows.

The feed is a crisis: a quarter of it was collected during disasters, half is retweets, and the long retweets
are cut off. A tenth of it is labelled, and that time, but for start-up, is multiplied by ten. The rest is
nine altered copies.
"""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.harness import ROOT, Bench, Row, at_most, fastest, run_python
from benchmarks.inputs import tables, texts
from benchmarks.product import label_batch
from pipelines.output import open_output
from pipelines.output.folder import MANIFEST, Folder
from pipelines.output.tally import Tally

_COPIES = 10


def run(bench: Bench) -> Iterator[Row]:
    size = bench.size(1_000_000)
    feed = bench.cached(f"crisis-{size}.jsonl", lambda path: write_crisis(bench, size, path))
    with bench.scratch() as scratch:
        folder, page = Path(scratch) / "labeled", Path(scratch) / "report.html"
        run_python("-m", "pipelines.label_batch", "--input", feed, "--output", folder)
        multiply(folder, _COPIES)
        report, labelling, start_up = fastest(
            partial(run_python, "-m", "pipelines.report", folder, "--output", page),
            partial(label_batch, bench, feed),
            partial(label_batch, bench, ROOT / "samples/tweets.jsonl"),
        )
        scaled = labelling.wall + (_COPIES - 1) * max(0, labelling.wall - start_up.wall)
        detail = (
            f"{report.wall:.1f} s against {scaled:.0f} s, scaled from {labelling.wall:.1f} s for {size:,}"
        )
        share = 100 * report.wall / scaled
        yield at_most(f"Time for {_COPIES * size:,} rows, as a share of labelling", share, 10, "%", detail)
        flagged = pq.read_table(folder, columns=["disaster"])["disaster"]
        yield Row("Disaster tweets among them", f"{pc.sum(flagged).as_py() / len(flagged):.0%}")
        yield at_most("Peak memory", report.peak_mb, 1000, " MB")
        yield at_most("Size of the page", page.stat().st_size / 1e6, 5, " MB")


def write_crisis(bench: Bench, size: int, path: Path) -> None:
    random = np.random.default_rng(0)
    hazards = pq.read_table(bench.data_dir / "pool", filters=[("source", "=", "natural-hazards")])
    reports = hazards["text"].to_pylist()
    originals = texts(bench, (size + 1) // 2)
    for index in range(0, len(originals), 4):
        # Words in front make each one distinct.
        originals[index] = " ".join([*originals[index].split()[:3], reports[index // 4 % len(reports)]])

    def tweet(number: int) -> str:
        if number % 2 == 0:
            return originals[number // 2]
        # Of a recent tweet, and now and then of one that everybody passes on.
        source = number // 2 - int(random.integers(min(number // 2, 5000) + 1))
        retweet = f"RT @user_{source % 9973}: {originals[source if number % 4 == 1 else source // 125 * 125]}"
        return retweet if len(retweet) <= 140 else retweet[:139] + "…"

    rows = (row for table in tables(bench, size) for row in table.to_pylist())
    with path.open("w") as file:
        for number, row in enumerate(rows):
            place = f"Town {random.zipf(1.2) % 100_000}"
            file.write(json.dumps({**row, "text": tweet(number), "location": place}) + "\n")


def multiply(path: Path, copies: int) -> None:
    """Each copy has other texts and duplicate keys. They come two days apart, but the last four at once."""
    folder, manifest = Folder(str(path)), json.loads((path / MANIFEST).read_text())
    for part in open_output(path).parts:
        tweets = pq.read_table(part)
        for copy in range(1, copies):
            changes = {
                "text": pc.replace_substring_regex(tweets["text"], r"^(RT @\w+: |)(.)", rf"\1{copy} \2"),
                "created_at": pc.add(
                    tweets["created_at"], pa.scalar(min(copy, 6) * 2 * 86_400, pa.duration("s"))
                ),
                "duplicate_key": pc.bit_wise_xor(tweets["duplicate_key"], copy * 0x1234_5678_9ABC),
            }
            columns = [changes.get(name, tweets[name]) for name in tweets.column_names]
            name = Path(part).name.replace("part-", f"part-{copy}")
            folder.write_part(name, pa.table(columns, schema=tweets.schema), Tally())
            manifest["parts"].append(name)
    manifest["counts"] = {name: count * copies for name, count in manifest["counts"].items()}
    (path / MANIFEST).write_text(json.dumps(manifest))
