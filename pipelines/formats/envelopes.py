"""Takes tweets out of the JSON that wraps them: pages, stream events and archive entries."""

from collections.abc import Callable
from functools import lru_cache
from operator import setitem
from typing import Any

from pipelines.formats.columns import plain
from pipelines.formats.dialects import Dialect, dialect_name
from pipelines.formats.options import ReadOptions
from pipelines.formats.references import join_includes, link_original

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
        return lambda record: link_original(record, {}, _field, setitem)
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
        users, originals = (includes.get(name) for name in ("users", "tweets"))
        join_includes(items, _as_list(users), _as_list(originals), _field, setitem)
    return items


def _field(value: Any, name: str) -> Any:
    return value.get(name) if type(value) is dict else None


def _as_list(value: Any) -> list[Any]:
    return value if type(value) is list else []
