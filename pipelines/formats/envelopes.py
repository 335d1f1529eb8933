"""Takes tweets out of the JSON that wraps them: pages, stream events and archive entries."""

from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

from pipelines.formats.columns import plain
from pipelines.formats.dialects import Dialect, dialect_name

Object = dict[str, Any]

_WRAPPERS = (
    *("data", "statuses", "tweets", "results", "posts", "feed", "items", "records"),
    *("tweet", "post", "like", "_source"),
)
_NOTICES = frozenset(
    (
        *("delete", "scrub_geo", "limit", "status_withheld", "user_withheld", "disconnect", "warning"),
        *("friends", "friends_str", "control", "errors", "meta"),
    )
)
_BESIDE_NOTICES = frozenset(("__twarc", "_id", "timestamp_ms", "includes"))
_SNSCRAPE_NOTICES = ("snscrape.modules.twitter.Tombstone", "snscrape.modules.twitter.TweetRef")
_TEXT_KEYS = frozenset(map(plain, Dialect().text))


def unwrap(value: Any, roots: Collection[str] = ()) -> list[tuple[str, Any]]:
    """What should be tweets in a record, each with its dialect's name. A notice has none.

    `roots` are the first keys of the user's paths, which may start at the envelope.
    """
    items = None
    dialect = "default"
    if type(value) is dict:
        opener, dialect = _classify(tuple(value))
        if opener:
            items = opener(value)
    elif type(value) is list and value and all(type(item) is dict for item in value):
        return [tweet for item in value for tweet in unwrap(item, roots)]
    if items is None:
        return [(dialect, value)]
    if not roots:
        return [tweet for item in items for tweet in unwrap(item)]
    return [
        (dialect, _with_roots(tweet, item, items, value, roots) if type(tweet) is dict else tweet)
        for item in items
        for dialect, tweet in unwrap(item, roots)
    ]


def _with_roots(
    tweet: Object, item: Any, items: list[Any], envelope: Object, roots: Collection[str]
) -> Object:
    return {
        root: item if envelope[root] is items else envelope[root] for root in roots if root in envelope
    } | tweet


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
    if type(content) is dict:
        items = [{name: value for name, value in record.items() if type(value) in (str, int)} | content]
    elif type(content) is list:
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
        if type(tweet) is dict:
            if author := users.get(str(tweet.get("author_id"))):
                tweet["author"] = author
            if "referenced_tweets" in tweet:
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
