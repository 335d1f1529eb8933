"""Pub/Sub's names, checked before its slow library is imported."""

import re

from pipelines.errors import UsageError, require_extra


def check_name(flag: str, name: str, kind: str) -> None:
    if not re.fullmatch(rf"projects/[^/]+/{kind}/[^/]+", name):
        raise UsageError(f"{flag} must look like projects/PROJECT/{kind}/NAME, not {name}.")
    require_extra("gcp", "google.cloud.pubsub_v1")
