"""`make live` from start to Ctrl-C, on the real Kafka."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from datetime import datetime

import psutil

from tests.processes import get, need, running, wait_for
from tests.servers import alone_with_maven


def processes_using(folder):
    """Whoever their parent is by now. Every descendant of the run inherits its TMPDIR."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR", "").startswith(str(folder)):
                found.append(process)
    return found


def test_forecasts_arrive_at_the_api_and_ctrl_c_leaves_no_process(tmp_path):
    need("java", "mvn")
    folder, log = tmp_path / "live", tmp_path / "output"
    command = [sys.executable, "-m", "winnow.demo.live", "--folder", folder, "--days", 1]
    # The user's own store must be left alone.
    environment = os.environ | {"WINNOW_STORE__URL": f"sqlite:///{tmp_path}/theirs.db"}
    with ExitStack() as stack:
        with alone_with_maven():
            live = stack.enter_context(running(command, log, env=environment))
            wait_for(lambda: (folder / "kafka/classpath").exists() or live.poll() is not None, 400)

        def port_served():
            assert live.poll() is None
            return re.search(r"Serving at http://127.0.0.1:(\d+)/", log.read_text())

        def latest(series, topic):
            status, text = get(port, f"/api/series/{series}/{topic}")
            assert status == 200, text
            return json.loads(text)

        def follows_a_run_of_the_feed():
            forecast = latest("la_haute_borne", "forecasts/latest?product=intraday")
            issued = datetime.fromisoformat(forecast["issued_at"]).timestamp()
            return issued > began and issued % 3600 and forecast

        began, port = time.time(), int(wait_for(port_served, 300)[1])
        assert wait_for(follows_a_run_of_the_feed)["fallback"] is None
        for series in json.loads(get(port, "/api/series")[1]):
            forecast = latest(series["name"], f"forecasts/latest?product={series['products'][0]}")
            assert forecast["fallback"] is None, forecast
        for series, topic in [("simulated_auction", "bids"), ("farm_and_solar", "offers")]:
            last = latest(series, f"{topic}/latest")["points"][-1]
            assert datetime.fromisoformat(last["start"]).timestamp() > began
        # The worker has not taken the replayed history for news.
        assert not latest("simulated_region", "forecasts/latest")["late"]
        assert len(processes_using(folder)) >= 4

        live.send_signal(signal.SIGINT)
        assert live.wait(60) == 0
        assert processes_using(folder) == []
    assert not (tmp_path / "theirs.db").exists()


def test_a_missing_java_is_named_with_the_log(tmp_path):
    (tools := tmp_path / "bin").mkdir()
    for name in ("sh", "bash"):
        (tools / name).symlink_to(shutil.which(name))
    command = [sys.executable, "-m", "winnow.demo.live", "--folder", tmp_path / "live"]
    ran = subprocess.run(command, env={"PATH": str(tools)}, capture_output=True, text=True)
    assert ran.returncode == 2
    assert "Java 17 or later is needed" in ran.stderr
    assert str(tmp_path / "live/logs/kafka.log") in ran.stderr
    assert processes_using(tmp_path) == []
