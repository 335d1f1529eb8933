"""Dresses flat tweets as full API objects. Every third one is a retweet."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

Object = dict[str, Any]

_PICTURE = "https://example.org/profile_images/1271521722945110016/AvKfKpLo_normal.jpg"
_ABOUT = "Weather watcher, parent of two, volunteer with the river rescue team. Views are my own."
_LINK = {
    "url": "https://t.co/EXAMPLE001",
    "expanded_url": "https://example.org/a/b",
    "display_url": "example.org",
}


def v1_tweets(rows: Iterator[Object]) -> Iterator[Object]:
    for number, row in enumerate(rows):
        tweet = _v1_tweet(row)
        if number % 3 == 0:
            tweet |= {"text": f"RT @{row['author']}: {row['text']}"[:140], "retweeted_status": _v1_tweet(row)}
        yield tweet


def _v1_tweet(row: Object) -> Object:
    time = datetime.fromisoformat(row["created_at"]).strftime("%a %b %d %H:%M:%S %z %Y")
    user_id = int(row["author"].removeprefix("user_")) + 70_000
    mention = {"screen_name": row["author"], "name": "A Name", "id": user_id, "id_str": str(user_id)}
    entities = {
        "hashtags": [{"text": "storm", "indices": [10, 16]}],
        "urls": [_LINK | {"indices": [20, 43]}],
        "user_mentions": [mention | {"indices": [0, 9]}],
        "symbols": [],
    }
    user = {
        **mention,
        "location": "Tarnwick",
        "description": _ABOUT,
        "created_at": time,
        "translator_type": "none",
        **dict.fromkeys(("url", "utc_offset", "time_zone", "lang", "following", "follow_request_sent")),
        **dict.fromkeys(
            ("protected", "verified", "geo_enabled", "contributors_enabled", "is_translator"), False
        ),
        **dict.fromkeys(("default_profile", "default_profile_image", "profile_background_tile"), False),
        **{f"{name}_count": 1348 for name in ("followers", "friends", "listed", "favourites", "statuses")},
        **{f"profile_{name}_color": "C0DEED" for name in ("background", "link", "sidebar_fill", "text")},
        **{f"profile_{name}": _PICTURE for name in ("image_url", "image_url_https", "banner_url")},
    }
    tweet = {
        "created_at": time,
        "id": int(row["id"]),
        "id_str": row["id"],
        "text": row["text"][:140],
        "source": '<a href="https://example.org/download/phone" rel="nofollow">Twitter for a phone</a>',
        "truncated": len(row["text"]) > 140,
        **dict.fromkeys(
            f"in_reply_to_{name}" for name in ("status_id", "status_id_str", "user_id", "screen_name")
        ),
        "user": user,
        **dict.fromkeys(("geo", "coordinates", "place", "contributors")),
        **{f"{name}_count": 0 for name in ("quote", "reply", "retweet", "favorite")},
        "entities": entities,
        **dict.fromkeys(("is_quote_status", "favorited", "retweeted"), False),
        "filter_level": "low",
        "lang": "en",
        "timestamp_ms": "1694671401000",
    }
    if tweet["truncated"]:
        tweet["extended_tweet"] = {
            "full_text": row["text"],
            "display_text_range": [0, 200],
            "entities": entities,
        }
    return tweet


def v2_pages(rows: Iterator[Object]) -> Iterator[Object]:
    """Pages of 100 with the usual fields and expansions, as twarc saves them."""
    while page := list(islice(rows, 100)):
        tweets = [_v2_tweet(row, row["id"]) for row in page]
        originals = [_v2_tweet(row, str(int(row["id"]) - 1)) for row in page[::3]]
        for tweet, original in zip(tweets[::3], originals, strict=True):
            tweet["text"] = f"RT @{original['author_id']}: {original['text']}"[:140]
            tweet["referenced_tweets"] = [{"type": "retweeted", "id": original["id"]}]
        includes = {"users": [_v2_user(row) for row in page], "tweets": originals}
        yield {
            "data": tweets,
            "includes": includes,
            "meta": {"result_count": len(page), "next_token": "b26v89c"},
        }


def _v2_tweet(row: Object, tweet_id: str) -> Object:
    topic = {"id": "781974596148793345", "name": "Weather", "description": "Talk about the weather"}
    return {
        "id": tweet_id,
        "conversation_id": tweet_id,
        "edit_history_tweet_ids": [tweet_id],
        "text": row["text"],
        "author_id": row["author"],
        "created_at": row["created_at"][:-1] + ".000Z",
        "lang": "en",
        "possibly_sensitive": False,
        "reply_settings": "everyone",
        "edit_controls": {
            "edits_remaining": 5,
            "is_edit_eligible": True,
            "editable_until": row["created_at"],
        },
        "public_metrics": {
            f"{name}_count": 3 for name in ("retweet", "reply", "like", "quote", "impression")
        },
        "entities": {
            "hashtags": [{"start": 10, "end": 16, "tag": "storm"}],
            "mentions": [{"start": 0, "end": 9, "username": row["author"], "id": "70001"}],
            "urls": [_LINK | {"start": 20, "end": 43}],
        },
        "context_annotations": [{"domain": topic, "entity": topic}],
    }


def _v2_user(row: Object) -> Object:
    return {
        "id": row["author"],
        "username": row["author"],
        "name": "A Name",
        "location": "Tarnwick",
        "description": _ABOUT,
        "created_at": row["created_at"],
        "profile_image_url": _PICTURE,
        "protected": False,
        "verified": False,
        "url": _LINK["url"],
        "public_metrics": {f"{name}_count": 1348 for name in ("followers", "following", "tweet", "listed")},
    }
