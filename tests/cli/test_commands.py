import json
import subprocess
import sys

from tests import sites
from tests.processes import free_port, winnow


def test_help_loads_no_numerical_library():
    probe = "import sys, winnow.cli; print({'numpy', 'pydantic', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


def test_feed_prints_messages_with_when_they_were_known_and_names_bad_lines(tmp_path):
    readings = sites.wind_farm(sites.hours("2021-01-01", 1))["generation"][:2]
    config = sites.write_site(tmp_path, {"farm": sites.FARM}, {"generation": [*readings, {}]})
    ran = winnow("feed", config, "--print")
    assert json.loads(ran.stdout.splitlines()[0])["available_at"] == "2021-01-01T01:00:00Z"
    assert ran.stderr == "generation.jsonl, line 3: series is required\n"


def test_mistakes_exit_2_with_one_message(tmp_path):
    kafka = {"bootstrap": f"127.0.0.1:{free_port()}"}
    config = sites.write_site(tmp_path, {"farm": sites.FARM}, {"generation": [{}]}, kafka=kafka)
    for arguments, message in (
        (["status", tmp_path / "absent.toml"], "No such file"),
        (["status", config], "There is no store"),
        (["replay", config, "--out", tmp_path], "generation.jsonl, line 1: series is required"),
        (["replay", config, "--out", tmp_path, "--from", "May"], "'May' is not a time"),
        (["tail", config, "forecasts"], "Check kafka.bootstrap"),
    ):
        (line,) = winnow(*arguments, status=2).stderr.splitlines()
        assert message in line
