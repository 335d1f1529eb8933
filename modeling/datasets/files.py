"""Finds a data file in the user's folder, or downloads it once into a cache."""

from dataclasses import dataclass, field
from pathlib import Path

import pooch

from pipelines.errors import TweetsiftError

_GITHUB = "https://raw.githubusercontent.com"
_SOURCES = {
    "tweeteval": f"{_GITHUB}/cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/datasets",
    "crisislex": f"{_GITHUB}/sajao/CrisisLex/d67cddd51131dbb28842209014f67cffe359ff42/data",
}
_BY_HAND = {
    "kaggle-disaster": "Kaggle needs a login: get train.csv from "
    "https://www.kaggle.com/competitions/nlp-getting-started/data",
    "disaster-2020": "Kaggle needs a login: get tweets.csv from "
    "https://www.kaggle.com/datasets/vstepanenko/disaster-tweets",
}


class MissingDataError(TweetsiftError):
    pass


def published_checksums() -> dict[str, str]:
    lines = Path(__file__).with_name("checksums.txt").read_text().splitlines()
    return {name: checksum for checksum, name in map(str.split, lines)}


@dataclass(frozen=True)
class DataFolder:
    root: Path | None = None
    """The value of --data_dir. Without it, files are downloaded."""
    sources: dict[str, str] = field(default_factory=lambda: _SOURCES)
    checksums: dict[str, str] = field(default_factory=published_checksums)
    cache: Path = field(default_factory=lambda: pooch.os_cache("tweetsift"))

    def path(self, name: str) -> Path:
        collection, _, rest = name.partition("/")
        path = (self.root or self.cache) / name
        if self.root is None and name in self.checksums:
            self._download(f"{self.sources[collection]}/{rest}", path, self.checksums[name])
        if not path.exists():
            source = _BY_HAND.get(collection, "docs/training.md says what it holds; get it")
            raise MissingDataError(
                f"{name} is missing. {source} and put it at {path}, or pass another --data_dir."
            )
        return path

    def _download(self, url: str, path: Path, checksum: str) -> None:
        try:
            pooch.retrieve(url, checksum, fname=path.name, path=path.parent)
        except (OSError, ValueError) as error:
            raise TweetsiftError(
                f"could not download {url} ({error}). Check the connection and try again, "
                f"or save that file as {path}, or name a folder that has the data with --data_dir."
            ) from error
