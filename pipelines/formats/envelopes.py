"""Takes tweets out of the JSON that wraps them: pages, stream events and archive entries."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pipelines.formats.columns import plain
from pipelines.formats.dialects import Dialect, dialect_name
from pipelines.formats.options import ReadOptions

Object = dict[str, Any]

_WRAPPERS = (
    *("data", "statuses", "tweets", "results", "posts", "feed", "items", "records"),
    *("tweet", "post", "like", "_source"),
)
_NOTICES = frozenset(
    (
        *("delete", "scrub_geo", "limit", "status_withheld", "user_withheld", "disconnect", "warning"),
        *("friends", "friends_str", "control", "info", "errors", "meta"),
    )
)
_BESIDE_NOTICES = frozenset(("__twarc", "_id", "timestamp_ms", "includes"))
_SNSCRAPE_NOTICES = ("snscrape.modules.twitter.Tombstone", "snscrape.modules.twitter.TweetRef")
_INCLUDES = frozenset(("users", "tweets", "media", "places", "polls"))
# Pages come with a "message" such as "success".
_TEXT_KEYS = frozenset(map(plain, Dialect().text)) - {"message"}


def unwrap(value: Any) -> list[tuple[str, Any]]:
    """What should be tweets in a record, each with its dialect's name. A notice has none."""
    dialect, items = _open(value)
    return [(dialect, value)] if items is None else [tweet for item in items for tweet in unwrap(item)]


def unwrap_for_paths(value: Any, options: ReadOptions) -> list[tuple[str, Any]]:
    """Like `unwrap`, but each tweet also gets the parts of its envelope where the user's paths start."""
    dialect, items = _open(value)
    envelope = value if type(value) is dict else {}
    if items is None or (items and type(envelope.get(options.text_column)) is str):
        return [(dialect, value)]
    roots = [root for path in options.paths() if (root := path.partition(".")[0]) in envelope]
    tweets = []
    for item in items:
        outer = {root: item if envelope[root] is items else envelope[root] for root in roots}
        tweets += [
            (name, outer | tweet if type(tweet) is dict else tweet)
            for name, tweet in unwrap_for_paths(item, options)
        ]
    return tweets


def _open(value: Any) -> tuple[str, list[Any] | None]:
    if type(value) is dict:
        opener, dialect = _classify(tuple(value))
        return dialect, opener(value) if opener else None
    is_page = type(value) is list and value and all(type(item) is dict for item in value)
    return "default", value if is_page else None


@lru_cache(maxsize=1024)
def _classify(keys: tuple[str, ...]) -> tuple[Callable[[Object], list[Any] | None] | None, str]:
    return _opener(keys), dialect_name(keys)


def _opener(keys: tuple[str, ...]) -> Callable[[Object], list[Any] | None] | None:
    if _NOTICES.intersection(keys) and (_NOTICES | _BESIDE_NOTICES).issuperset(keys):
        return _open_notice
    if "did" in keys and "kind" in keys:
        return _open_jetstream
    if "_type" in keys:
        return lambda record: [] if record["_type"] in _SNSCRAPE_NOTICES else None
    if "referenced_tweets" in keys and "retweeted_status" not in keys:
        return _link_original
    if "users" in keys and _INCLUDES.issuperset(keys):
        # Some tools write a page's includes on a line of their own. Those tweets are only referred to.
        return None
    wrappers = [key for key in _WRAPPERS if key in keys]
    if wrappers and not any(plain(key) in _TEXT_KEYS for key in keys if key not in wrappers):
        return lambda record: _open_wrapper(record, wrappers[0])
    return None


def _open_notice(record: Object) -> list[Any] | None:
    return [] if all(isinstance(record[key], dict | list) for key in _NOTICES.intersection(record)) else None


def _open_jetstream(event: Object) -> list[Any] | None:
    commit = event.get("commit")
    if not isinstance(commit, dict):
        return [] if event["kind"] in ("identity", "account") else None
    if commit.get("collection") != "app.bsky.feed.post" or commit.get("operation") == "delete":
        return []
    uri = f"at://{event['did']}/{commit['collection']}/{commit.get('rkey')}"
    return [{"uri": uri, "author": event["did"], "record": commit.get("record")}]


def _open_wrapper(record: Object, key: str) -> list[Any] | None:
    content = record[key]
    if type(record.get("tweet")) is str:
        return None
    if type(content) is dict:
        items = [{name: value for name, value in record.items() if type(value) in (str, int)} | content]
    elif type(content) is list and (not content or any(type(item) is dict for item in content)):
        items = content
    else:
        return None
    if type(includes := record.get("includes")) is dict:
        _join_includes(items, includes)
    return items


def _join_includes(tweets: list[Any], includes: Object) -> None:
    """API v2 keeps a page's authors and referenced tweets beside the tweets, which name them by id."""
    users, originals = _by_id(includes.get("users")), _by_id(includes.get("tweets"))
    for tweet in (*originals.values(), *tweets):
        if type(tweet) is dict and (author := users.get(str(tweet.get("author_id")))):
            tweet["author"] = author
    for tweet in tweets:
        if type(tweet) is dict and "referenced_tweets" in tweet:
            _link_original(tweet, originals)


def _link_original(tweet: Object, originals: dict[str, Object] | None = None) -> None:
    references = tweet["referenced_tweets"]
    if type(references) is list:
        for reference in references:
            if type(reference) is dict and reference.get("type") == "retweeted":
                tweet["retweeted_status"] = (originals or {}).get(str(reference.get("id")), reference)


def _by_id(objects: Any) -> dict[str, Object]:
    if type(objects) is not list:
        return {}
    return {str(item["id"]): item for item in objects if type(item) is dict and "id" in item}
