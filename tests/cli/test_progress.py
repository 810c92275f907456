import os
import pty
import subprocess
from contextlib import suppress

from tests import sites
from tests.processes import WINNOW, winnow


def test_a_replay_shows_how_far_it_is_on_a_terminal_and_nowhere_else(tmp_path):
    series = {"region": sites.REGION | {"models": ["naive"]}}
    config = sites.write_site(tmp_path, series, {"consumption": sites.region("2019", "2021-04")})
    arguments = "replay", config, "--out", tmp_path / "out"
    assert winnow(*arguments).stderr == ""

    (screen, terminal), shown = pty.openpty(), b""
    wide = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen([WINNOW, *arguments], stdout=subprocess.PIPE, stderr=terminal, env=wide):
        os.close(terminal)
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as output:
            while more := output.read(4096):
                shown += more
    assert b"Reading files" in shown
    assert b"Writing the report" in shown
