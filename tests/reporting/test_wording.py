from types import SimpleNamespace

import pytest

from pipelines.reporting import wording

IN_2009, IN_2024 = 1_240_000_000, 1_714_521_600


@pytest.mark.parametrize(
    ("id", "first_seen", "linked"),
    [
        ("1785458000000000001", IN_2024, True),
        ("211040709124440064", None, True),
        ("1467810369", IN_2009, True),
        ("1467810369", IN_2024, False),
        ("10873", None, False),
        ("1.78546E+18", IN_2024, False),
        ("1785458000000000001/../x", IN_2024, False),
        (None, IN_2024, False),
    ],
)
def test_only_a_tweets_own_id_is_linked(id, first_seen, linked):
    link = wording.link(SimpleNamespace(id=id, first_seen=first_seen))
    assert link == (f"https://x.com/i/status/{id}" if linked else None)


def test_twitters_escapes_are_undone_only_in_a_text_that_it_escaped():
    assert wording.as_written("food &amp; water &lt;3") == "food & water <3"
    assert wording.as_written("type &amp; for &") == "type &amp; for &"


def test_a_share_is_not_rounded_to_none_or_all():
    shares = [wording.percent(part, 100_000) for part in (0, 1, 2500, 42_000, 99_999, 100_000)]
    assert shares == ["0%", "<0.1%", "2.5%", "42%", ">99.9%", "100%"]
