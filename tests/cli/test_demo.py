import os
import subprocess
import sys
from zipfile import ZipFile

from tests.browser import opened
from tests.processes import ROOT, winnow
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
    with opened(out / "report.html") as page:
        assert page.locator(".tile").first.inner_text().startswith("0 of 9")
        for chart in page.locator(".chart").all():
            chart.scroll_into_view_if_needed()
            chart.locator(".trace, .hm").first.wait_for(state="attached")
        assert page.get_by_text("Forecast and actual").count() == len(KINDS) + 1
        assert page.locator("#s2").get_by_text("Pruned", exact=True).is_visible()
