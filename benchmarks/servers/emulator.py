"""Google's Pub/Sub emulator."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from google.cloud import pubsub_v1

from pipelines.errors import TweetsiftError

MISSING = "needs gcloud and its Pub/Sub emulator (the package google-cloud-cli-pubsub-emulator)"


def emulator_path() -> Path | None:
    if not (gcloud := shutil.which("gcloud")):
        return None
    path = Path(gcloud).resolve().parents[1] / "platform/pubsub-emulator/bin/cloud-pubsub-emulator"
    return path if path.exists() else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def wait_for_port(port: int, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TweetsiftError(f"{server.args!r} did not start.")


@dataclass(frozen=True)
class Emulator:
    process: subprocess.Popen[bytes]

    def channel(self) -> tuple[str, str]:
        """A new topic, and a subscription to it."""
        name = f"tweets-{os.urandom(4).hex()}"
        topic, subscription = (
            f"projects/test-project/topics/{name}",
            f"projects/test-project/subscriptions/{name}",
        )
        with pubsub_v1.PublisherClient() as publisher, pubsub_v1.SubscriberClient() as subscriber:
            publisher.create_topic(name=topic)
            subscriber.create_subscription(name=subscription, topic=topic)
        return topic, subscription

    @contextmanager
    def paused(self) -> Iterator[None]:
        os.killpg(self.process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.killpg(self.process.pid, signal.SIGCONT)


@contextmanager
def emulator() -> Iterator[Emulator]:
    """Points Google's clients at it, in this process and its children, and at nothing else."""
    if not (path := emulator_path()):
        raise TweetsiftError(MISSING)
    port = free_port()
    process = subprocess.Popen(
        [path, "--host=127.0.0.1", f"--port={port}"],
        # The optimising compiler would take much of a core from the job under test.
        env=os.environ | {"JAVA_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        wait_for_port(port, process)
        with patch.dict(os.environ, PUBSUB_EMULATOR_HOST=f"127.0.0.1:{port}", NO_GCE_CHECK="true"):
            yield Emulator(process)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
