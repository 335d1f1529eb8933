"""Output folders: Parquet parts, rejects, and the files that describe a run."""

from pipelines.output.disk import write_atomically
from pipelines.output.reader import Output, open_output

__all__ = ["Output", "open_output", "write_atomically"]
