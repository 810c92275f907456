import os
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from zipfile import ZipFile

import pytest

from tests.processes import ROOT, WINNOW


@pytest.fixture
def index(tmp_path):
    """A package index with an empty wheel that is named as torch's CPU builds are."""
    (folder := tmp_path / "index/cpu/torch").mkdir(parents=True)
    files = {
        "METADATA": "Metadata-Version: 2.1\nName: torch\nVersion: 2.0.0+cpu\nRequires-Dist: x\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with ZipFile(folder / "torch-2.0.0+cpu-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(f"torch-2.0.0+cpu.dist-info/{name}", text)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("path", "installed"), [("cpu", True), ("absent", False)])
def test_the_cpu_build_of_torch_is_taken_where_there_is_one(tmp_path, index, path, installed):
    (constraints := tmp_path / "constraints.txt").write_text("torch==2.0.0\n")
    pip, target = WINNOW.with_name("pip"), tmp_path / "site"
    only_here = {
        "PIP_TARGET": str(target),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    command = [ROOT / "scripts/install_cpu_torch", pip, f"{index}/{path}", constraints]
    ran = subprocess.run(command, env=only_here, capture_output=True, text=True, check=True)
    assert (target / "torch-2.0.0+cpu.dist-info").exists() == installed
    assert ("No CPU build" in ran.stderr) != installed


def test_valuation_runs_where_neither_the_package_nor_the_home_can_be_written(tmp_path):
    # A file in the place of each cache folder stops root too.
    shutil.copytree(
        ROOT / "winnow", tmp_path / "winnow", ignore=shutil.ignore_patterns("__pycache__")
    )
    for blocked in ("winnow/valuation/__pycache__", "winnow/models/__pycache__", "home"):
        (tmp_path / blocked).touch()
    code = "import winnow.models.forest_kernel, winnow.valuation.kernel as k; print(k.__file__)"
    env = {"HOME": str(tmp_path / "home")}
    ran = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert ran.stdout.startswith(str(tmp_path)), ran.stderr
