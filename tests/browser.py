"""A page in the real Chromium, with no network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.processes import need

PHONE = {"viewport": {"width": 375, "height": 700}, "is_mobile": True, "has_touch": True}


@contextmanager
def opened(path, **device):
    """Fails if the page asks for anything, or logs an error."""
    need("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, troubles = browser.new_page(offline=True, **device), []
        page.set_default_timeout(90_000)
        page.on("pageerror", troubles.append)
        page.on("console", lambda line: line.type == "error" and troubles.append(line.text))
        page.on("request", lambda r: r.url.startswith("http") and troubles.append(r.url))
        page.goto(path.as_uri())
        yield page
        assert troubles == []
