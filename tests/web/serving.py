"""Run `winnow serve` as a user would."""

import re
from contextlib import contextmanager

import httpx

from tests.processes import WINNOW, running, wait_for


@contextmanager
def served(config, *options, **how):
    """A client whose `base_url` is the server's, and the server's process."""
    (log := config.with_name("serve.log")).write_text("")
    command = [WINNOW, "serve", config, "--listen", "127.0.0.1:0", *options]
    with running(command, log, **how) as process:
        wait_for(lambda: "Serving at" in log.read_text() or process.poll() is not None)
        address = re.search(r"Serving at (\S+)", log.read_text())[1]
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
            yield client, process
    assert "Traceback" not in log.read_text()
