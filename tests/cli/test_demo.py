import os
import subprocess
import sys
from zipfile import ZipFile

from tests.browser import chromium, drawn, opened
from tests.processes import ROOT, winnow
from tests.web.serving import served
from winnow.kinds.registry import KINDS


def test_the_wheel_holds_the_demo_which_tells_its_story_and_draws_every_kind(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    probe = [sys.executable, "-c", "import winnow; print(winnow.__file__)"]
    assert subprocess.check_output(probe, text=True, **elsewhere).startswith(str(tmp_path))

    lines, out = winnow("demo", **elsewhere).stdout.splitlines(), tmp_path / "winnow-demo"
    assert "reanalysis" in lines[1]
    assert [line.split()[0] for line in lines[2:10]] == list(KINDS)
    assert lines[11:] == [f"Report: {out / 'report.html'}"]
    assert (out / "dead-letters.jsonl").read_text() == ""
    config = out / "inputs/winnow.toml"
    with chromium() as browser, served(config, "--replay", out, **elsewhere) as (client, _):
        with opened(browser, out / "report.html") as page:
            page.evaluate("dispatchEvent(new Event('beforeprint'))")
            assert page.locator(".chart:not(:has(.trace, .hm))").count() == 0
            assert page.locator(".next .headline").count() == len(KINDS) + 1
            assert "Pruned" in page.locator("#s2 [data-part=value] table").inner_text()
            headline = page.locator(".headline").first.inner_text()
        with opened(browser, f"{client.base_url}series/la_haute_borne") as page:
            assert page.locator(".headline").inner_text() == headline
            drawn(page.locator("main"), "The forecast, in MW")
