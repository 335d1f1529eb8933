"""Where each kind of record keeps a tweet's fields.

A field is the first of its paths that has a value. Paths match in any letter case and with any
punctuation, so `user.screen_name` also finds a table's "User Screen Name".
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from pipelines.formats.options import ReadOptions

Paths = tuple[str, ...]

# Each family is one text, its most complete form first.
TEXT_FAMILIES: tuple[Paths, ...] = (
    (
        *("note_tweet.text", "note_tweet.note_tweet_results.result.text", "extended_tweet.full_text"),
        *("legacy.full_text", "full_text", "text"),
    ),
    ("raw_content", "content", "rendered_content"),
    ("long_object.body", "body"),
    *((name,) for name in ("tweet_text", "tweet", "tweets", "original_tweet", "tweet_content", "tweet_body")),
    *((name,) for name in ("record.text", "post_text", "status_text", "message", "sentiment_text")),
)
_TEXTS = tuple(path for family in TEXT_FAMILIES for path in family)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """The defaults cover API v1.1 and v2, the X archive, the usual scrapers, Bluesky and ordinary names."""

    text: Paths = _TEXTS
    id: Paths = ("id_str", "tweet_id_str", "tweet_id", "status_id", "rest_id", "id", "post_id", "uri")
    time: Paths = (
        *("created_at", "tweet_created_at", "legacy.created_at", "record.created_at", "tweet_created"),
        *("created_time", "created", "creation_date", "posted_time", "posted_at", "published_at"),
        *("tweet_at", "tweet_time", "tweet_timestamp", "date_time", "timestamp", "timestamp_ms"),
    )
    date: Paths = ("date", "tweet_date", "date_created")
    clock: Paths = ("time",)
    zone: Paths = ()
    author: Paths = (
        *("user.screen_name", "user.username", "author.username", "author.screen_name", "author.handle"),
        *("core.user_results.result.core.screen_name", "core.user_results.result.legacy.screen_name"),
        *("actor.preferred_username", "screen_name", "username", "handle", "author", "user"),
    )
    location: Paths = ("user.location", "author.location", "location", "tweet_location")
    lang: Paths = ("lang", "language", "tweet_lang", "tweet_language", "legacy.lang", "record.langs.0")
    is_retweet: Paths = ("is_retweet",)
    retweet_sign: Paths = (
        *("referenced_tweets.retweeted.id", "retweeted_status.id", "retweet_status_id", "retweet_id"),
        *("reblog.id", "retweet", "tweet_type"),
    )
    """A value here that is an id, "true" or "retweet" marks a retweet."""
    original: Paths = (
        "retweeted_status",
        "retweeted_tweet",
        "retweet",
        "legacy.retweeted_status_result.result",
    )
    """The retweeted tweet, itself in this dialect."""
    ids_hold_times: bool = True
    html: bool = False
    guarded: bool = False
    """An apostrophe keeps a spreadsheet from taking the text for a formula, and is no part of it."""

    def with_flags(self, options: ReadOptions) -> "Dialect":
        dialect = self
        if options.text_column:
            dialect = replace(dialect, text=(options.text_column,), original=())
        if options.id_column:
            dialect = replace(dialect, id=(options.id_column,))
        if options.time_column:
            dialect = replace(dialect, time=(options.time_column,), date=(), clock=(), zone=())
        return dialect


# A dialect's name, the keys that mark its records, and how it differs.
_MARKED = {
    "apify": ({"text", "fullText"}, Dialect(text=("text", "fullText"))),
    "twint": ({"tweet", "date", "time", "timezone"}, Dialect(zone=("timezone",))),
    "review_csv": ({"text", "picked_as"}, Dialect(guarded=True)),
    "report_csv": ({"text", "duplicate_key", "emoji_top_1"}, Dialect(guarded=True)),
    "mastodon": (
        {"content", "account", "reblog"},
        Dialect(
            text=("content",), author=("account.acct",), original=("reblog",), ids_hold_times=False, html=True
        ),
    ),
}
DIALECTS = {name: dialect for name, (_, dialect) in _MARKED.items()} | {"default": Dialect()}


def dialect_name(keys: Collection[str]) -> str:
    return next((name for name, (marks, _) in _MARKED.items() if marks.issubset(keys)), "default")
