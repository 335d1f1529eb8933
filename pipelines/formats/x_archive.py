"""An X account archive: JSON behind a line of JavaScript, with the long posts in a file of their own."""

import html
import re
from datetime import datetime

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.errors import TweetsiftError
from pipelines.formats.storage import Storage

PREFIX = re.compile(
    rb"\s*(?:window\.YTD\.(?P<kind>\w+)\.part\d+|Grailbird\.data\.(?P<old>tweets)_\w+)\s*=\s*"
)
TWEET_KINDS = ("tweet", "tweets", "community_tweet")
LONG_POSTS = "note-tweet.js"

_HANDLES = re.compile(r"^(?:@\w+ )+")
_LEAST_CUT_LENGTH = 200


class _Core(msgspec.Struct):
    text: str


class _Note(msgspec.Struct, rename="camel"):
    created_at: datetime
    core: _Core


class _Entry(msgspec.Struct, rename="camel"):
    note_tweet: _Note


def complete_long_posts(tweets: pa.Table, path: str, storage: Storage) -> pa.Table:
    """A note has an id of its own, so it is matched on its second and its opening words."""
    with storage.open(path) as file:
        content = file.read().partition(b"=")[2].rstrip(b"; \r\n")
    try:
        entries = msgspec.json.decode(content, type=list[_Entry])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise TweetsiftError(
            f"{path} is damaged ({error}). Unpack it again, or remove it to do without."
        ) from None
    notes: dict[int, list[str]] = {}
    for entry in entries:
        notes.setdefault(int(entry.note_tweet.created_at.timestamp()), []).append(entry.note_tweet.core.text)

    seconds = pc.divide(tweets["created_at"].cast(pa.int64()), 1_000_000).fill_null(0).to_pylist()
    texts = [
        _whole(text, [note for lag in (0, -1, 1, -2, 2) for note in notes.get(second + lag, ())])
        for text, second in zip(tweets["text"].to_pylist(), seconds, strict=True)
    ]
    return tweets.set_column(tweets.column_names.index("text"), "text", pa.array(texts, pa.string()))


def _whole(text: str, notes: list[str]) -> str:
    # A reply's handles are in the tweet but not in the note, and the two shorten links differently.
    if not notes or not ("…" in text or len(text) >= _LEAST_CUT_LENGTH):
        return text
    handles = text[: len(text) - len(_HANDLES.sub("", text))]
    opening = _words(text).rstrip("…")
    matches = (note for note in notes if opening and _words(note).startswith(opening))
    return next((note if note.startswith(handles) else handles + note for note in matches), text)


def _words(text: str) -> str:
    return "".join(re.sub(r"https?://\S+", "", html.unescape(_HANDLES.sub("", text))).split())
