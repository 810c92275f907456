"""A page in the real Chromium."""

import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from tests.processes import need

DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_PLACE = """(chart, [x, y]) => {
    const { xaxis, yaxis } = chart._fullLayout, box = chart.getBoundingClientRect();
    const down = y === null ? yaxis._length / 2 : yaxis.d2p(y);
    return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + down];
}"""


@contextmanager
def chromium():
    need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


@contextmanager
def opened(browser, address, may_fail=False, **device):
    """Fails if the page asks another server for anything, or logs an error."""
    address = address if isinstance(address, str) else address.as_uri()
    own = "/".join(address.split("/")[:3]) + "/"
    with browser.new_context(**DESKTOP | device) as context:
        page, troubles = context.new_page(), []
        page.set_default_timeout(90_000)
        page.on("pageerror", troubles.append)
        if not may_fail:
            page.on("console", lambda line: line.type == "error" and troubles.append(line.text))
        page.on("request", lambda r: r.url.startswith((own, "blob:")) or troubles.append(r.url))
        page.goto(address)
        yield page
        assert troubles == []


def drawn(part, title):
    """The figure with this title, once it is drawn, and its chart."""
    figure = part.locator("figure").filter(has=part.page.locator("figcaption", has_text=title))
    chart = figure.first.locator(".chart")
    chart.evaluate("chart => chart.scrollIntoView({ block: 'center' })")
    chart.locator(".main-svg").first.wait_for()
    return figure.first, chart


def place_of(chart, x, y=None):
    """Where on the screen the chart draws this."""
    return chart.evaluate(_PLACE, [x, y])


def tip_of(figure):
    """The text under the pointer, by its labels."""
    return dict(line.split(": ", 1) for line in figure.locator(".tip div").all_inner_texts())


def rows_of(part):
    """The first table's rows, each by the headings."""
    cells = "table => [...table.rows].map(row => [...row.cells].map(cell => cell.innerText))"
    headings, *rows = part.locator("table").first.evaluate(cells)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def barriers(page):
    """What the axe rules for accessibility find."""
    found = Axe().run(page).response["violations"]
    return [(one["id"], one["nodes"][0]["html"][:200]) for one in found]
