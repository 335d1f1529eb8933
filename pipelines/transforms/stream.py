"""The streaming job: deliveries, read, preprocess, label, write, alert. Runners differ only in its source."""

import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.metrics.metric import Metrics

from pipelines.errors import UsageError
from pipelines.formats import ReadOptions, message_schema
from pipelines.output.schema import labelled_schema
from pipelines.output.stream import PARTITION, StreamFolder
from pipelines.output.tally import Tally
from pipelines.streaming.alerts import alerts
from pipelines.streaming.delivery import MESSAGE_ID, RECEIVED_AT, Delivery, Messages, deliveries, with_origins
from pipelines.streaming.inbox import Inbox, Source
from pipelines.streaming.status import Status
from pipelines.transforms.labeling import Label, Models, Parcel, Preprocess
from pipelines.transforms.local import LocalRunner, Resident

_DATAFLOW_BATCH = 4096


class StreamJob:
    def __init__(
        self,
        options: ReadOptions,
        models: Models,
        folder: StreamFolder,
        flush_seconds: float,
        alert_topic: str | None = None,
    ) -> None:
        self.options = options
        self.models = models
        self.folder = folder
        self.flush_seconds = flush_seconds
        self.alert_topic = alert_topic
        labels = models.load().schema
        if alert_topic and pa.field("disaster", pa.bool_()) not in list(labels):
            raise UsageError(
                "--alert_topic needs a model with the yes/no task disaster. Add --model default."
            )
        self.read_schema = message_schema(
            options, [*labels.names, MESSAGE_ID.name, RECEIVED_AT.name, PARTITION]
        )
        nothing = pa.array([], MESSAGE_ID.type), pa.array([], RECEIVED_AT.type)
        self.schema = labelled_schema(with_origins(self.read_schema.empty_table(), *nothing).schema, labels)
        self._begun = False

    def begin(self) -> None:
        if not self._begun:
            self.folder.begin(self.schema)
        self._begun = True


def _read(delivery: Delivery, job: StreamJob) -> Parcel:
    rejects, batch = delivery.read(job.options, job.read_schema)
    return Parcel((delivery, rejects), batch)


@beam.ptransform_fn
def LabelDeliveries(arrived: Any, job: StreamJob, write: "Write") -> Any:
    return (
        arrived
        | "Read" >> beam.Map(_read, job)
        | "Preprocess" >> beam.ParDo(Preprocess(job.models))
        | "Label" >> beam.ParDo(Label(job.models))
        | "Write" >> beam.ParDo(write)
    )


class Write(beam.DoFn):
    """Gives (delivery, tally, delay) once the part is on disk, and its alerts are confirmed."""

    def __init__(self, job: StreamJob, stopping: Callable[[], bool] = lambda: False) -> None:
        self._job = job
        self._stopping = stopping

    def setup(self) -> None:
        # A job that starts from a template has had no driver to do this.
        self._job.begin()
        if self._job.alert_topic:
            from pipelines.streaming.pubsub import Resource

            self._topic = Resource(self._job.alert_topic, self._stopping)

    def process(self, parcel: Parcel) -> Iterator[Any]:
        (delivery, rejects), batch = parcel.origin, parcel.batch
        tally = self._job.folder.write(delivery.name, batch, rejects)
        delay = time.time() - min(messages.published for messages in delivery.arrivals)
        for name, count in vars(tally.counts).items():
            Metrics.counter("tweetsift", name).inc(count)
        Metrics.distribution("tweetsift", "delay_ms").update(round(1000 * delay))
        if self._job.alert_topic:
            published = alerts(batch.tweets)
            self._topic.publish(published)
            Metrics.counter("tweetsift", "alerts").inc(len(published))
        yield delivery, tally, delay


@dataclass(eq=False)
class _LocalStream(Resident):
    source: Source
    inbox: Inbox
    status: Status

    @contextmanager
    def running(self) -> Iterator[None]:
        print(f"Reading {self.source.name}. Ctrl-C stops.", file=sys.stderr)
        with self.source.feeding(self.inbox), self.status.shown():
            try:
                yield
            finally:
                self.inbox.abandon()

    def acknowledge(self, delivery: Delivery, tally: Tally, delay: float) -> None:
        self.status.add(tally, delay)
        self.source.acknowledge(delivery)


def stream_locally(job: StreamJob, source: Source, runner: LocalRunner) -> Tally:
    """One fused chain that ends in the acknowledgement. Beam's own Pub/Sub source acknowledges on reading."""
    local = _LocalStream(source, Inbox(job.flush_seconds), Status(job.flush_seconds))
    chain = (
        "Receive" >> runner.draw_from(local.inbox)
        | LabelDeliveries(job, Write(job, lambda: local.inbox.stopping))
        | "Acknowledge"
        >> beam.MapTuple(lambda delivery, tally, delay: local.acknowledge(delivery, tally, delay))
    )
    runner.run_within(local.running(), "LabelStream" >> chain)
    if local.inbox.error:
        raise local.inbox.error
    return local.status.total


@beam.ptransform_fn
def LabelSubscription(begin: Any, subscription: str, job: StreamJob) -> Any:
    """For Dataflow, which keeps what it has acknowledged. The global window drops nothing for being late."""
    return (
        begin
        | beam.io.ReadFromPubSub(subscription=subscription, with_attributes=True)
        | "Stamp" >> beam.Map(_stamp).with_output_types(tuple[int, Messages])
        | "Gather" >> beam.GroupIntoBatches.WithShardedKey(_DATAFLOW_BATCH, job.flush_seconds)
        | "NameParts" >> beam.FlatMapTuple(lambda _key, arrivals: deliveries(arrivals))
        # Fixes each part's name and messages, so that a repeated write is the same write.
        | beam.Reshuffle()
        | LabelDeliveries(job, Write(job))
    )


def _stamp(message: Any, published: Any = beam.DoFn.TimestampParam) -> tuple[int, Messages]:
    # Rows with one id count as repeats, so a missing id must not be a shared one.
    message_id = message.message_id or uuid.uuid4().hex
    return 0, Messages([message_id], [message.data or b""], time.time(), float(published))
