"""Removes what differs between copies of one tweet."""

import pyarrow as pa
import pyarrow.compute as pc

# Control characters stand for links and handles: no word looks like them, and they count as punctuation.
LINK = "\x01"
HANDLE = "\x02"

_REWRITES = [
    pc.ReplaceSubstringOptions(pattern, replacement)
    for pattern, replacement in [
        # Mastodon's handles name their server; Bluesky's are domains.
        (r"@\w+(?:@[\w-]+(?:\.[\w-]+)+|\.bsky\.social)?", HANDLE),
        (r"(?:[hH]ttps?://|HTTPS?://|\bwww\.|pic\.twitter\.com/)[!-~\x02]*", LINK),
        (r"^(?:\s*[Rr][Tt] \x02:?)+\s*", ""),
    ]
]
_REPLACEMENTS = [
    pc.ReplaceSubstringOptions(old, new)
    for old, new in [("\ufe0f", ""), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"), ("&quot;", '"')]
]


def clean(texts: pa.Array) -> pa.Array:
    """Drops U+FE0F and `RT @x:`, decodes Twitter's entities, and makes all links and all handles alike."""
    for options in _REPLACEMENTS:
        texts = pc.call_function("replace_substring", [texts], options)
    for options in _REWRITES:
        texts = pc.call_function("replace_substring_regex", [texts], options)
    return texts
