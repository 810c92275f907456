"""A new kind costs one folder and one line."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from tests import sites
from tests.processes import ROOT, WINNOW
from winnow.kinds.registry import KINDS


def test_a_toy_kind_goes_through_init_check_replay_and_the_report(tmp_path):
    kinds = shutil.copytree(ROOT / "winnow", tmp_path / "fork/winnow") / "kinds"
    shutil.copytree(Path(__file__).with_name("toy"), kinds / "toy")
    registry = (kinds / "registry.py").read_text()
    (kinds / "registry.py").write_text(registry.replace('"investment"', '"investment", "toy"'))

    def winnow(*words):
        forked = os.environ | {"PYTHONPATH": str(tmp_path / "fork")}
        return subprocess.check_output([WINNOW, *words], cwd=tmp_path, env=forked, text=True)

    times = sites.hours("2021-01-01", 40)
    air = pd.Series(np.random.default_rng(0).normal(0, 25, len(times))).ewm(alpha=0.1).mean() + 6
    columns = {"time": times, "heat load (MW)": 5 + 3 * (12 - air).clip(0), "temperature": air}
    pd.DataFrame(columns).round({"temperature": 2}).to_csv(tmp_path / "plant.csv", index=False)
    winnow("init", "plant.csv", "--timezone", "UTC")
    draft = (config := tmp_path / "winnow.toml").read_text()
    assert 'kind = "heat"' in draft
    config.write_text(draft.replace("\nresolution", "\nheating_below_c = 12\nresolution"))
    assert "Check: The boilers never rest." in winnow("check", "winnow.toml")
    assert "plant (heat)" in winnow("replay", "winnow.toml", "--out", "out")
    scores = list(map(json.loads, (tmp_path / "out/scores.jsonl").read_text().splitlines()))
    assert sum(s["cost"] for s in scores) < 0.5 * sum(s["naive_cost"] for s in scores)
    assert "less error than the naive" in (tmp_path / "out/report.html").read_text("utf-8")


def test_no_kind_is_named_outside_its_folder():
    """Some share their name with a topic or a field, so only a test against one counts."""
    names = "|".join(KINDS)
    naming = re.compile(rf"kinds\.({names})\b|kind(\.name)? (==|!=|in|not in) \(?\"({names})\"")
    files = [path for path in (ROOT / "winnow").rglob("*.py") if path.parent.name not in KINDS]
    assert len(files) > 100
    assert [path.name for path in files if naming.search(path.read_text("utf-8"))] == []
