"""The fastest pipeline that a user would write: `python -m benchmarks.baselines.stock_beam IN MODELS OUT`."""

import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import apache_beam as beam
import grpc._server
import pyarrow as pa
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from benchmarks.baselines import fast_text

_LABEL_TYPES = (("", pa.string()), ("_prob", pa.float32()), ("_top", pa.list_(pa.string())))
_SCHEMA = pa.schema(
    [("id", pa.string()), ("text", pa.string())]
    + [(task + suffix, kind) for task in fast_text.TASKS for suffix, kind in _LABEL_TYPES]
)

_models = cache(fast_text.load)


def label(tweets: list[dict[str, Any]], models: Path) -> Iterator[dict[str, Any]]:
    predictions = fast_text.predict(_models(models), [tweet["text"] for tweet in tweets])
    for task, (labels, probabilities) in predictions.items():
        for tweet, top, scores in zip(tweets, labels, probabilities, strict=True):
            tweet |= {task: top[0], f"{task}_prob": float(scores[0]), f"{task}_top": top}
    yield from tweets


def _listen_on_loopback_only() -> None:
    """Left alone, the runner's unauthenticated gRPC servers listen on every interface."""
    add_port = grpc._server._Server.add_insecure_port
    grpc._server._Server.add_insecure_port = lambda server, address: add_port(
        server, address.replace("[::]", "localhost")
    )


def main(path: str, models: str, output: str) -> None:
    _listen_on_loopback_only()
    options = PipelineOptions([], direct_num_workers=2, direct_running_mode="multi_processing")
    with beam.Pipeline(FnApiRunner(), options) as pipeline:
        _ = (
            pipeline
            | beam.io.ReadFromText(path)
            | beam.Map(json.loads)
            | beam.BatchElements(min_batch_size=1000, max_batch_size=1000)
            | beam.FlatMap(label, Path(models))
            | beam.io.WriteToParquet(f"{output}/part", _SCHEMA)
        )


if __name__ == "__main__":
    # Through its own name, so that the worker processes can import what they are sent.
    from benchmarks.baselines import stock_beam

    stock_beam.main(*sys.argv[1:])
