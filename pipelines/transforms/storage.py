"""Files by path or by URL, for the driver and its workers alike."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import BinaryIO

from apache_beam.io.filesystem import CompressionTypes, FileSystem
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

from pipelines.errors import TweetsiftError, require_extra
from pipelines.formats import InputFile, LocalStorage
from pipelines.output.disk import LocalDisk

_EXTRAS = {"gs": ("gcp", "google.cloud.storage"), "s3": ("aws", "boto3")}


def is_url(path: str) -> bool:
    return FileSystems.get_scheme(path) is not None


@dataclass(frozen=True)
class BeamStorage:
    """URLs go through Beam's file systems. Local files do not, since Beam cannot fsync them."""

    flags: tuple[str, ...] = ()
    """Beam's, such as --s3_endpoint_url. Dask does not hand them to its workers."""
    directory: str = field(default_factory=os.getcwd)
    """The driver's working directory, which is not a worker's."""

    def find(self, pattern: str) -> list[InputFile]:
        if not is_url(pattern):
            return LocalStorage().find(pattern)
        folder = f"{pattern.rstrip('/')}/"
        if found := self._match(glob.escape(pattern)) or self._match(f"{glob.escape(folder)}**"):
            return found
        return self._match(pattern) if glob.has_magic(pattern) else []

    def open(self, path: str) -> BinaryIO:
        if not is_url(path):
            return open(self._local(path), "rb")
        with self._remote(path) as system:
            file: BinaryIO = system.open(path, compression_type=CompressionTypes.UNCOMPRESSED)
            return file

    def read(self, path: str) -> bytes:
        with self.open(path) as file:
            return file.read()

    def write(self, path: str, data: bytes) -> None:
        if is_url(path):
            self.commit(path, data)
        else:
            LocalStorage().write(self._local(path), data)

    def commit(self, path: str, data: bytes) -> None:
        if not is_url(path):
            LocalDisk().commit(self._local(path), data)
            return
        # An object appears whole, or not at all.
        with self._remote(path) as system:
            file = system.create(path, compression_type=CompressionTypes.UNCOMPRESSED)
            file.write(data)
            file.close()

    def listing(self, folder: str) -> dict[str, float]:
        if not is_url(folder):
            return LocalDisk().listing(self._local(folder))
        prefix = f"{folder.rstrip('/')}/"
        return {
            file.path.removeprefix(prefix): file.modified for file in self._match(f"{glob.escape(prefix)}**")
        }

    def remove(self, folder: str, names: Sequence[str]) -> None:
        if not is_url(folder):
            LocalDisk().remove(self._local(folder), names)
        elif names:
            with self._remote(folder) as system:
                system.delete([system.join(folder, name) for name in names])

    def _local(self, path: str) -> str:
        return path if os.getcwd() == self.directory else os.path.join(self.directory, path)

    def _match(self, pattern: str) -> list[InputFile]:
        with self._remote(pattern) as system:
            [result] = system.match([pattern])
        # Consoles mark a folder with an empty object.
        files = [file for file in result.metadata_list if not file.path.endswith("/")]
        return [InputFile(file.path, file.size_in_bytes, file.last_updated_in_seconds) for file in files]

    @contextmanager
    def _remote(self, url: str) -> Iterator[FileSystem]:
        scheme = FileSystems.get_scheme(url)
        if scheme not in _EXTRAS:
            raise TweetsiftError(f"{url} is not a local path, or a gs:// or s3:// URL.")
        require_extra(*_EXTRAS[scheme])
        try:
            yield _file_system(scheme, url.split("/")[2], self.flags)
        except Exception as error:
            # Each store's client has exceptions of its own.
            raise OSError(None, str(error), url) from error


@cache
def _file_system(scheme: str, bucket: str, flags: tuple[str, ...]) -> FileSystem:
    options = PipelineOptions(list(flags))
    if scheme == "s3":
        _check_bucket(bucket, options)
    return type(FileSystems.get_filesystem(f"{scheme}://{bucket}/"))(options)


def _check_bucket(bucket: str, options: PipelineOptions) -> None:
    """Beam takes a missing bucket for an empty one, and retries missing credentials for hours."""
    from apache_beam.io.aws.clients.s3.boto3_client import Client
    from botocore.exceptions import ClientError

    try:
        Client(options).client.list_objects_v2(Bucket=bucket, MaxKeys=1)
    except ClientError as error:
        # A policy may allow only some prefixes.
        if error.response["Error"]["Code"] != "AccessDenied":
            raise
