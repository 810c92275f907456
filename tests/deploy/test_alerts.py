import re
import subprocess

from tests.processes import ROOT, need

FOLDER = ROOT / "deploy/prometheus"


def test_the_rules_pass_their_tests():
    need("promtool")
    for arguments in ("check config prometheus.yml", "test rules alerts_test.yml"):
        subprocess.run(["promtool", *arguments.split()], cwd=FOLDER, check=True)


def test_every_alert_is_tested_and_has_a_cure_and_reads_documented_metrics():
    rules, manual = (FOLDER / "alerts.yml").read_text(), (ROOT / "docs/monitoring.md").read_text()
    alerts = set(re.findall(r"alert: (\w+)", rules))
    assert alerts == set(re.findall(r'alertname="(\w+)"', (FOLDER / "alerts_test.yml").read_text()))
    assert alerts == set(re.findall(r"^\| `(Winnow\w+)` \|.+\|.+\|$", manual, re.MULTILINE))
    assert set(re.findall(r"winnow_\w+", rules)) <= set(re.findall(r"winnow_\w+", manual))
