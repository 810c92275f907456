import re
import shlex

import pandas as pd

from tests import sites
from tests.processes import ROOT, winnow


def test_the_tutorial_leads_from_a_csv_to_a_report_and_a_workbook(tmp_path):
    tutorial, config = (ROOT / "docs/tutorial.md").read_text("utf-8"), tmp_path / "winnow.toml"
    for language, text in re.findall(r"```(\w+)\n(.*?)```", tutorial, re.DOTALL):
        first, *rest = text.splitlines()
        if language == "csv":
            feeds = sites.wind_farm(times := sites.hours("2024-01-01", 16))
            rows = [
                f"{time:%Y-%m-%d %H:%M},{1000 * reading['power_mw']:.0f},{speed},{direction}"
                for time, reading, run in zip(times, *feeds.values(), strict=True)
                for speed, direction in [run["values"].values()]
            ]
            (tmp_path / "scada.csv").write_text("\n".join([first, *rows]))
        elif language == "toml":
            kept = re.sub(r"capacity_mw = .*", "", config.read_text("utf-8"))
            assert first in kept
            config.write_text(kept.replace(first, text), "utf-8")
        else:
            assert not rest
            winnow(*shlex.split(first)[1:], cwd=tmp_path)
    assert re.search(r"[\d,]+ CNY</b>\s+saved", (tmp_path / "out/report.html").read_text("utf-8"))
    assert len(pd.read_excel(tmp_path / "forecasts.xlsx", engine="calamine")) > 72
    assert len(pd.read_excel(tmp_path / "tomorrow.xlsx", engine="calamine")) == 24


def test_the_readmes_python_leads_from_a_csv_to_a_table(tmp_path, monkeypatch):
    times = pd.date_range("2024-01-01", periods=96 * 7, freq="15min")
    generation, weather = sites.wind_farm(times).values()
    columns = {
        "Power (kW)": [1000 * reading["power_mw"] for reading in generation],
        "Wind": [run["values"]["wind_speed_100m"] for run in weather],
    }
    pd.DataFrame(columns, times).to_csv(tmp_path / "scada.csv")
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    exec(code, names := {})
    assert (len(names["table"]), names["table"].fallback.isna().all()) == (96, True)


def test_every_link_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for target, _, anchor in (
            link.partition("#") for link in re.findall(r"]\(([^):]+)\)", page.read_text("utf-8"))
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, (page.name, target, anchor)
