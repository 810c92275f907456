"""Take the README's picture: python scripts/make_picture.py winnow-demo/report.html"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 860})
    page.goto(f"{Path(sys.argv[1]).resolve().as_uri()}#s0")
    page.locator("#s0 .trace").first.wait_for()
    page.screenshot(path=Path(__file__).parent.parent / "docs/report.png")
