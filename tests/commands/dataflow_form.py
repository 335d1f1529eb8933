"""Runs the graph that Dataflow gets, on the one local runner that has ReadFromPubSub, until it is killed."""

import sys

import apache_beam as beam

from pipelines.formats import ReadOptions
from pipelines.output.stream import StreamFolder
from pipelines.transforms.labeling import Models
from pipelines.transforms.storage import BeamStorage
from pipelines.transforms.stream import LabelSubscription, StreamJob

subscription, output = sys.argv[1:]
job = StreamJob(ReadOptions(), Models([], {}, False, BeamStorage()), StreamFolder(output), flush_seconds=0.5)
with beam.Pipeline("BundleBasedDirectRunner", argv=["--streaming"]) as pipeline:
    pipeline | LabelSubscription(subscription, job)
