"""Run winnow and its servers as a user would."""

import os
import random
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

ROOT = Path(__file__).parent.parent
WINNOW = Path(sys.executable).with_name("winnow")
_PORTS = iter(random.SystemRandom().sample(range(12_000, 32_000), 20_000))


def need(*programs):
    missing = [str(program) for program in programs if not shutil.which(program)]
    if missing:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{' and '.join(missing)} must be installed for this test")


def free_port():
    """Below those that the system hands out, or any connection might take it before its server."""
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def get(port, path):
    """The status and text of a page on this machine."""
    try:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}") as answer:
            return answer.status, answer.read().decode()
    except HTTPError as refusal:
        return refusal.code, refusal.read().decode()


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


@contextmanager
def running(command, log, **options):
    with log.open("a") as output:
        process = subprocess.Popen(map(str, command), stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()
            print(log.read_text()[-4000:])


def winnow(*arguments, status=0, **options):
    command = [WINNOW, *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    assert ran.returncode == status, ran.stderr
    assert "Traceback" not in ran.stderr, ran.stderr
    return ran
