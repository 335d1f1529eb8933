"""Tweets of API v1.1 and v2, decoded without the nine tenths of them that no dialect reads."""

import msgspec

from pipelines.formats.references import join_includes, link_original

WORTH_SKIPPING = 700
"""A record of fewer bytes is decoded whole."""


class _User(msgspec.Struct, gc=False):
    id: int | str | None = None
    screen_name: str | None = None
    username: str | None = None
    location: str | None = None


class _LongText(msgspec.Struct, gc=False):
    text: str | None = None
    full_text: str | None = None


class Tweet(_LongText):
    id: int | str | None = None
    id_str: str | None = None
    type: str | None = None
    extended_tweet: _LongText | None = None
    note_tweet: _LongText | None = None
    created_at: str | None = None
    lang: str | None = None
    user: _User | None = None
    author_id: str | None = None
    author: _User | None = None
    retweeted_status: "Tweet | None" = None
    referenced_tweets: "list[Tweet] | None" = None


class _Includes(msgspec.Struct, gc=False):
    users: list[_User] = []
    tweets: list[Tweet] = []


class _Record(Tweet):
    data: list[Tweet] | Tweet | None = None
    includes: _Includes | None = None


_decode = msgspec.json.Decoder(_Record).decode


def api_tweets(data: memoryview) -> list[Tweet]:
    """Has none for a record of another kind, or with anything amiss."""
    try:
        record = _decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return []
    if record.text or record.full_text:
        if not (record.created_at and (record.user if record.id_str else record.author_id and record.author)):
            return []
        if record.referenced_tweets and not record.retweeted_status:
            link_original(record, {}, getattr, setattr)
        return [record]
    if not (record.data and record.includes):
        return []
    tweets = record.data if isinstance(record.data, list) else [record.data]
    if not all(tweet.text and tweet.created_at for tweet in tweets):
        return []
    join_includes(tweets, record.includes.users, record.includes.tweets, getattr, setattr)
    return tweets
