"""Calls to Pub/Sub, which wait out an outage and name what is missing."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import google.cloud.pubsub_v1 as pubsub_v1
import grpc
from google.auth.exceptions import GoogleAuthError
from google.iam.v1 import iam_policy_pb2
from google.pubsub_v1 import types

from pipelines.errors import TweetsiftError
from pipelines.streaming.inbox import POLL_SECONDS

MESSAGES_A_REQUEST = 1000
MAX_REQUEST_BYTES = 9_000_000
_CALL_SECONDS = 20
_Code = grpc.StatusCode
_PASSING = {
    *(_Code.UNAVAILABLE, _Code.DEADLINE_EXCEEDED, _Code.RESOURCE_EXHAUSTED),
    *(_Code.INTERNAL, _Code.ABORTED, _Code.UNKNOWN, _Code.CANCELLED),
}


class Stopped(TweetsiftError):
    """The job was asked to stop while a call still waited for Pub/Sub."""


class Refused(TweetsiftError):
    def __init__(self, message: str, code: grpc.StatusCode | None = None) -> None:
        super().__init__(message)
        self.code = code


class Resource:
    """A topic or a subscription. It uses the client's gRPC stubs, which cost no Python object a message."""

    def __init__(self, name: str, stopping: Callable[[], bool] = lambda: False) -> None:
        self.name = name
        self.stopping = stopping
        is_topic = "/topics/" in name
        self._kind = "topic" if is_topic else "subscription"
        self._permission = "pubsub.topics.publish" if is_topic else "pubsub.subscriptions.consume"
        self._role = "roles/pubsub.publisher" if is_topic else "roles/pubsub.subscriber"
        self._outage = threading.Lock()
        try:
            self._client = pubsub_v1.PublisherClient() if is_topic else pubsub_v1.SubscriberClient()
        except GoogleAuthError as error:
            raise TweetsiftError(
                f"{name} needs Google credentials. Run `gcloud auth application-default login`, "
                "or set PUBSUB_EMULATOR_HOST for the emulator."
            ) from error
        self.stubs = self._client.transport

    def check(self, permission: bool = True) -> None:
        """That it exists and, unless another account will use it, that we may."""
        if self._kind == "topic":
            get = self.stubs.get_topic, types.GetTopicRequest(topic=self.name)
        else:
            get = self.stubs.get_subscription, types.GetSubscriptionRequest(subscription=self.name)
        try:
            self.call(*get)
        except Refused as error:
            # The publisher and subscriber roles may not look at what they use.
            if error.code != _Code.PERMISSION_DENIED:
                raise
        if permission:
            request = iam_policy_pb2.TestIamPermissionsRequest(
                resource=self.name, permissions=[self._permission]
            )
            granted = [self._permission]
            # The emulator has no permissions to test.
            with suppress(Refused):
                granted = self.call(self.stubs.test_iam_permissions, request).permissions
            if not granted:
                raise self._refusal(_Code.PERMISSION_DENIED, "")

    def call(self, stub: Any, request: Any, *, long_poll: bool = False) -> Any:
        """Tries until it has an answer. A long poll gives None if nothing came, and does not delay a stop."""
        pause = POLL_SECONDS
        while True:
            try:
                answer = self._attempt(stub, request, long_poll)
            except grpc.RpcError as error:
                if long_poll and error.code() == _Code.DEADLINE_EXCEEDED:
                    return None
                if error.code() not in _PASSING:
                    raise self._refusal(error.code(), error.details()) from error
                if self._outage.acquire(blocking=False):
                    print(f"note: waiting for Pub/Sub ({self.name}): {error.details()}", file=sys.stderr)
                self._pause(pause)
                pause = min(2 * pause, 5)
            else:
                with suppress(RuntimeError):
                    self._outage.release()
                return answer

    def publish(self, payloads: Iterable[bytes]) -> None:
        """Returns once Pub/Sub has confirmed them all."""
        for group in _requests(payloads):
            request = types.PublishRequest.pb()(topic=self.name)
            for payload in group:
                request.messages.add(data=payload)
            self.call(self.stubs.publish, types.PublishRequest.wrap(request))

    def close(self) -> None:
        self.stubs.close()

    def _attempt(self, stub: Any, request: Any, long_poll: bool) -> Any:
        if not long_poll:
            return stub(request, timeout=_CALL_SECONDS)
        # The emulator goes on handing messages to the pulls of a job that has ended, until they time out.
        answer = stub.future(request, timeout=3 if os.environ.get("PUBSUB_EMULATOR_HOST") else 60)
        while True:
            with suppress(grpc.FutureTimeoutError):
                return answer.result(POLL_SECONDS)
            if self.stopping() and answer.cancel():
                return None

    def _pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if self.stopping():
                raise Stopped(f"stopped while Pub/Sub could not be reached for {self.name}.")
            time.sleep(POLL_SECONDS)

    def _refusal(self, code: grpc.StatusCode, details: str) -> Refused:
        causes = {
            _Code.NOT_FOUND: f"does not exist. Create it with `gcloud pubsub {self._kind}s create`.",
            _Code.PERMISSION_DENIED: f"needs the permission {self._permission}. Grant {self._role}.",
        }
        return Refused(f"the {self._kind} {self.name} {causes.get(code, f'refused a call: {details}')}", code)


def _requests(payloads: Iterable[bytes]) -> Iterator[list[bytes]]:
    group: list[bytes] = []
    size = 0
    for payload in payloads:
        if group and (len(group) == MESSAGES_A_REQUEST or size + len(payload) > MAX_REQUEST_BYTES):
            yield group
            group, size = [], 0
        group.append(payload)
        size += len(payload)
    if group:
        yield group
