import os
import subprocess

from tests import sites
from tests.processes import need, winnow

NAME = "</script><script>document.title='broken'</script>"


def test_charts_are_drawn_offline_and_a_name_stays_text(tmp_path):
    need("chromium")
    feeds = {"consumption": sites.region("2018", "2021-02", NAME)}
    winnow("replay", sites.write_site(tmp_path, {NAME: sites.REGION}, feeds), "--out", tmp_path)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path}/profile"]
    page = subprocess.check_output([*command, (tmp_path / "report.html").as_uri()], timeout=120)
    assert b"<title>winnow report</title>" in page
    assert b"<h2>&lt;/script&gt;&lt;script&gt;" in page
    assert b'<path class="js-line"' in page
