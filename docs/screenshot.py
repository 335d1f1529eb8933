"""Remakes docs/report.png from samples/. In the checkout: python -m docs.screenshot"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from pipelines import label_batch, report

DOCS = Path(__file__).parent
WIDTH = 1200
TWEETS_SHOWN = 4


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, html = Path(scratch) / "samples", Path(scratch) / "report.html"
        label_batch.main(["--input", str(DOCS.parent / "samples/tweets.jsonl"), "--output", str(folder)])
        report.main([str(folder), "--output", str(html)])
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=1.5)
            page.goto(html.as_uri())
            page.wait_for_selector("body[data-ready]")
            bottom = (
                page.locator("#stories li").nth(TWEETS_SHOWN).evaluate("li => li.getBoundingClientRect().top")
            )
            top = {"x": 0, "y": 0, "width": WIDTH, "height": bottom}
            page.screenshot(path=DOCS / "report.png", full_page=True, clip=top)


if __name__ == "__main__":
    main()
