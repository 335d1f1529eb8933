"""A Pub/Sub subscription as a source. It keeps each message's lease until the message is acknowledged."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import grpc
from google.pubsub_v1 import types

from pipelines.errors import TweetsiftError
from pipelines.streaming.delivery import Delivery, Messages
from pipelines.streaming.inbox import Inbox
from pipelines.streaming.pubsub import MESSAGES_A_REQUEST, Refused, Resource, Stopped

# Pub/Sub hands out few messages unless several pulls are open.
_PULLS = 4
_TRICKLE_SECONDS = 0.1
# The shortest deadline that a subscription can have, and so the soonest that a killed job's messages return.
_LEASE_SECONDS = 10
_RENEW_SECONDS = 3


class Subscription:
    def __init__(self, name: str) -> None:
        self.name = name
        self._resource = Resource(name)
        self._held: set[Messages] = set()

    @contextmanager
    def feeding(self, inbox: Inbox) -> Iterator[None]:
        self._resource.stopping = lambda: inbox.stopping
        finished = threading.Event()
        threading.Thread(target=self._keep_leases, args=[finished], daemon=True).start()
        inbox.start([lambda: self._pull(inbox)] * _PULLS)
        try:
            yield
        finally:
            finished.set()

    def acknowledge(self, delivery: Delivery) -> None:
        # Messages that miss their acknowledgement come again, which loses nothing.
        with suppress(Stopped):
            for ack_ids in _in_requests(delivery.arrivals):
                request = types.AcknowledgeRequest.pb()(subscription=self._resource.name, ack_ids=ack_ids)
                try:
                    self._resource.call(
                        self._resource.stubs.acknowledge, types.AcknowledgeRequest.wrap(request)
                    )
                except Refused as error:
                    # An exactly-once subscription answers so when a lease has run out.
                    if error.code != grpc.StatusCode.INVALID_ARGUMENT:
                        raise
        self._held.difference_update(delivery.arrivals)

    def _pull(self, inbox: Inbox) -> None:
        request = types.PullRequest(subscription=self._resource.name, max_messages=MESSAGES_A_REQUEST)
        with suppress(Stopped):
            while not inbox.stopping:
                answer = self._resource.call(self._resource.stubs.pull, request, long_poll=True)
                pulled = types.PullResponse.pb(answer).received_messages if answer else []
                if pulled:
                    bodies = [each.message for each in pulled]
                    messages = Messages(
                        ids=[body.message_id for body in bodies],
                        payloads=[body.data for body in bodies],
                        received=time.time(),
                        published=bodies[0].publish_time.ToMicroseconds() / 1e6,
                        ack_ids=[each.ack_id for each in pulled],
                    )
                    self._held.add(messages)
                    inbox.put(messages)
                if len(pulled) < MESSAGES_A_REQUEST // 10:
                    # A call for every few messages would cost more than labelling them.
                    time.sleep(_TRICKLE_SECONDS)

    def _keep_leases(self, finished: threading.Event) -> None:
        while not finished.wait(_RENEW_SECONDS):
            due = [each for each in self._held.copy() if time.time() - each.received > _RENEW_SECONDS]
            with suppress(TweetsiftError):
                for ack_ids in _in_requests(due):
                    request = types.ModifyAckDeadlineRequest(
                        subscription=self._resource.name, ack_ids=ack_ids, ack_deadline_seconds=_LEASE_SECONDS
                    )
                    self._resource.call(self._resource.stubs.modify_ack_deadline, request)


def _in_requests(arrivals: Sequence[Messages]) -> Iterator[list[str]]:
    ack_ids = [ack_id for messages in arrivals for ack_id in messages.ack_ids]
    for start in range(0, len(ack_ids), MESSAGES_A_REQUEST):
        yield ack_ids[start : start + MESSAGES_A_REQUEST]
