"""Stories: distinct disaster tweets, each standing for its copies and retweets."""

from collections.abc import Iterable
from dataclasses import dataclass

from pipelines.reporting.feed import Feed
from pipelines.reporting.periods import DAY

# A shorter beginning could belong to any tweet.
_FEWEST_LETTERS = 20
_LONGEST_TEXT = 600


@dataclass(frozen=True)
class Story:
    key: int
    copies: int
    first_seen: int | None
    category: str | None
    prob: float
    score: float
    id: str | None
    text: str
    author: str | None
    location: str | None


def fold_copies(feed: Feed) -> None:
    """Needs `totals`. Creates `stories`, and `versions` with a row for each tweet that may belong to one.

    Copies share a duplicate key, but a cut-off retweet does not: it joins the tweet that it is the beginning
    of. To spare time and memory, whole texts are compared only where their first characters agree.
    """
    feed.db.execute(rf"""
        CREATE MACRO stem(text) AS hash(lower(left(
            if(starts_with(text, 'RT @'), regexp_replace(text, '^(RT @\w+:? *)+', ''), text),
            {_FEWEST_LETTERS})));

        -- The last alternative but one is a link that was cut within its scheme.
        CREATE MACRO letters(text) AS lower(replace(regexp_replace(
            if(strlen(text) > {_LONGEST_TEXT}, left(text, {_LONGEST_TEXT}), text),
            '^(rt @\w+:? *)+|https?:\S*|@\w+|\bht{{0,2}}p?s? ?(…|\.\.\.)|[^\pL\pN ]', '', 'gi'), ' ', ''));

        -- A byte for each row, so that more of them stay in memory.
        CREATE TYPE category AS ENUM (SELECT DISTINCT category FROM totals WHERE category IS NOT NULL);

        CREATE TABLE versions AS
        SELECT duplicate_key AS key, row_key, stem(text) AS stem, is_cut, seconds_of(created_at) AS seconds,
            disaster, disaster_prob, category::category AS category,
            if(disaster, tags_of(text), NULL) AS tags, if(disaster, location, NULL) AS location
        FROM (SELECT *, is_cut_off(text, is_retweet) AS is_cut FROM tweets)
        WHERE disaster OR is_cut OR duplicate_key IN (SELECT duplicate_key FROM tweets WHERE disaster);

        -- One row stands for the copies of each text.
        CREATE TABLE alike AS SELECT min(row_key) AS row_key, is_cut FROM versions WHERE key IN (
            SELECT key FROM versions WHERE stem IN (
                SELECT stem FROM versions GROUP BY stem
                HAVING bool_or(is_cut) AND bool_or(disaster) AND min(key) < max(key)))
        GROUP BY key, is_cut;

        -- In alphabetical order, a beginning comes right before the texts that go on from it.
        CREATE TABLE folds AS
        WITH texts AS (
            SELECT duplicate_key AS key, letters(text) AS letters, is_cut
            FROM tweets JOIN alike USING (row_key)
        ), ordered AS (
            SELECT key, row_number() OVER alphabet AS place,
                is_cut AND length(letters) >= {_FEWEST_LETTERS}
                AND coalesce(starts_with(lead(letters) OVER alphabet, letters), false) AS goes_on
            FROM texts WINDOW alphabet AS (ORDER BY letters, NOT is_cut, key)
        ), wholes AS (FROM ordered WHERE NOT goes_on)
        SELECT cut.key, min(wholes.key) AS whole
        FROM (FROM ordered WHERE goes_on AND key NOT IN (SELECT key FROM wholes)) cut
        ASOF JOIN wholes ON cut.place < wholes.place
        GROUP BY cut.key;

        CREATE TABLE stories AS
        SELECT coalesce(whole, key) AS key, count(*) AS copies, min(seconds) AS first_seen,
            arg_max(category, disaster_prob + (NOT is_cut)::INT) AS category, max(disaster_prob) AS prob,
            prob * prob * (1 + log10(copies)) AS score
        FROM versions LEFT JOIN folds USING (key)
        GROUP BY 1 HAVING bool_or(disaster);

        DROP TABLE alike; DROP TABLE folds;
    """)


def best_keys(feed: Feed, limit: int) -> list[int]:
    """The best story of each category and day, then each one's second best, and so on."""
    ranked = feed.rows(f"""
        SELECT key FROM stories
        ORDER BY row_number() OVER (PARTITION BY first_seen // {DAY}, category ORDER BY score DESC, key),
            score DESC, key
        LIMIT {limit}
    """)
    return [key for (key,) in ranked]


def read_stories(feed: Feed, keys: Iterable[int]) -> dict[int, Story]:
    """Each story is told by its earliest copy that is whole and no retweet, if it has one."""
    found = feed.rows(f"""
        WITH chosen AS MATERIALIZED (FROM stories WHERE key IN (SELECT unnest('{list(keys)}'::BIGINT[]))),
        told AS (
            SELECT duplicate_key AS key, unnest(arg_min(
                {{id: id, text: text, author: author, location: location}},
                (is_cut_off(text, is_retweet), is_retweet, seconds_of(created_at), id)))
            FROM tweets WHERE duplicate_key IN (SELECT key FROM chosen) GROUP BY 1
        )
        SELECT key, copies, first_seen, category, prob, score, shortened(id, 60),
            shortened(text, {_LONGEST_TEXT}), shortened(author, 60), shortened(location, 60)
        FROM chosen JOIN told USING (key)
    """)
    return {row[0]: Story(*row) for row in found}


def in_reading_order(stories: Iterable[Story]) -> list[Story]:
    """The categories take turns, so that the first screen is not all news wires."""
    seen: dict[str | None, int] = {}
    turns = []
    for story in sorted(stories, key=lambda story: (-story.score, story.key)):
        seen[story.category] = seen.get(story.category, 0) + 1
        turns.append((seen[story.category], story))
    return [story for _, story in sorted(turns, key=lambda turn: turn[0])]
