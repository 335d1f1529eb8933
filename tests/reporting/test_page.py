import os
import shutil
from contextlib import contextmanager

import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright

from pipelines import report

MARKUP = "</script><script>console.error(1)</script><img src=x onerror=console.error(2)> {{7*7}} &amp;"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def write(folder):
    report.main([str(folder), "--output", str(path := folder.parent / "report.html")])
    return path


@contextmanager
def opened(browser, folder, width=1200):
    """Fails on any request, any error, and any sideways scrolling."""
    path, events = write(folder), []
    with browser.new_page(viewport={"width": width, "height": 800}, timezone_id="Asia/Tokyo") as page:
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]", timeout=120_000)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert events == [path.as_uri()]


def test_a_reader_filters_and_searches_by_keyboard(browser, folder_of, flood):
    earlier = {"text": "Café on fire", "disaster": True, "hours": 3, "id": "1785458000000000001"}
    with opened(browser, folder_of([*flood, earlier, {"text": "Hi", "hours": 1, "emoji": "🇺🇸"}])) as page:
        shown, search = page.locator("#stories li:visible"), page.get_by_role("searchbox", name="Search")
        expect(page.get_by_role("heading", level=1)).to_have_text("31 of 176 tweets tell of a disaster")
        expect(page.locator("#timeline-chart .annotation")).to_have_text("Burst 1")
        expect(page.get_by_role("article")).to_contain_text("5 May 2024, 10:00")
        expect(shown).to_have_count(20)
        page.get_by_role("button", name="Show more").press("Enter")
        expect(shown).to_have_count(31)
        expect(shown.nth(20)).to_be_focused()

        search.press_sequentially("CAFE fire")
        expect(shown).to_have_count(1)
        expect(shown.get_by_role("link")).to_have_attribute(
            "href", "https://x.com/i/status/1785458000000000001"
        )
        search.fill("volcano")
        expect(page.get_by_role("status")).to_have_text("No tweet on this page matches.")

        page.get_by_role("link", name="More from burst 1").press("Enter")
        expect(page.get_by_role("status")).to_have_text("Showing 20 of 30")
        page.get_by_role("combobox", name="Category").select_option(label="Caution and advice")
        expect(shown).to_have_count(10)
        page.get_by_role("combobox", name="Category").select_option("")
        page.get_by_role("combobox", name="When").select_option(label="1 May 2024")
        expect(shown).to_contain_text(["Café on fire"])

        emotion, emoji = page.get_by_role("region", name="Emotion"), page.get_by_role("region", name="Emoji")
        expect(emotion.get_by_role("listitem")).to_have_text(["Joy 144 82%", "Unclear 32 18%"])
        expect(emotion.locator(".annotation")).to_have_text(["14", *["12"] * 7, "32", "22", "12", "12"])
        expect(emoji.get_by_role("listitem")).to_contain_text(["Face with tears of joy", "United States"])


def test_markup_stays_text_on_a_phone(browser, folder_of, flood):
    fields = dict.fromkeys(["text", "id", "category", "emotion"], MARKUP) | {"author": MARKUP[:50]}
    hostile = {**fields, "location": "<u>" + "x" * 500, "disaster": True, "disaster_prob": 1, "hours": 107}
    long = {"text": "#" + "w" * 5000, "disaster": True, "hours": 107}
    with opened(browser, folder_of([*flood, hostile, long], name="<u>"), width=340) as page:
        expect(page.locator("#stories .text").first).to_have_text(MARKUP)
        expect(page.locator("blockquote").first).to_have_text(MARKUP)
        page.locator("#shares-chart-1").hover()
        expect(page.locator("img, u, #stories a")).to_have_count(0)


def test_users_own_tasks_are_shown_without_the_shipped_ones(browser, folder_of):
    tasks = [("needs_help", pa.bool_()), ("needs_help_prob", pa.float32())]
    tweets = [{"text": f"Tweet {n} #help", "needs_help": n < 1, "hours": n} for n in range(4)]
    without = ["disaster", "category", "emotion", "emoji"]
    with opened(browser, folder_of(tweets, tasks=tasks, without=without)) as page:
        expect(page.get_by_role("heading")).to_have_text(["4 tweets", "Timeline", "Hashtags", "Needs help"])
        expect(page.locator(".task li")).to_have_text(["Yes 1 25%", "No 3 75%"])


@pytest.mark.parametrize(
    ("tweets", "options", "headings"),
    [
        ([], {}, ["No tweets"]),
        ([{"text": "Hi"}], {}, ["No sign of a disaster in 1 tweet", "Emotion", "Emoji"]),
        (
            [{"text": "Flood", "disaster": True}],
            {"without": ["category", "emotion", "emoji"]},
            ["1 of 1 tweet tells of a disaster", "Tweets to read"],
        ),
    ],
)
def test_what_the_feed_lacks_is_left_out(browser, folder_of, tweets, options, headings):
    with opened(browser, folder_of(tweets, **options)) as page:
        expect(page.get_by_role("heading")).to_have_text(headings)


def test_the_page_stays_under_five_megabytes(folder_of):
    tweets = [{"text": f"{n} " + '"<' * 400, "disaster": True, "hours": n} for n in range(1000)]
    page = write(folder_of(tweets)).read_bytes()
    assert len(page) < 5_000_000
    assert b"of 1,000 distinct disaster tweets" in page
