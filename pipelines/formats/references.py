"""API v2 keeps authors and referenced tweets beside the tweets, which name them by id.

`get` and `put` reach an object's fields, so that dicts and structs are joined alike.
"""

from collections.abc import Callable
from typing import Any

Get = Callable[[Any, str], Any]
Put = Callable[[Any, str, Any], None]


def join_includes(tweets: list[Any], users: list[Any], originals: list[Any], get: Get, put: Put) -> None:
    authors, by_id = _by_id(users, get), _by_id(originals, get)
    for tweet in (*by_id.values(), *tweets):
        if author := authors.get(str(get(tweet, "author_id"))):
            put(tweet, "author", author)
    for tweet in tweets:
        if get(tweet, "referenced_tweets"):
            link_original(tweet, by_id, get, put)


def link_original(tweet: Any, originals: dict[str, Any], get: Get, put: Put) -> None:
    """Gives a retweet its original where API v1.1 has it."""
    references = get(tweet, "referenced_tweets")
    for reference in references if type(references) is list else ():
        if get(reference, "type") == "retweeted":
            put(tweet, "retweeted_status", originals.get(str(get(reference, "id")), reference))


def _by_id(objects: list[Any], get: Get) -> dict[str, Any]:
    return {str(key): item for item in objects if (key := get(item, "id")) is not None}
