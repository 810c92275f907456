import os
import signal
import socket
import sys

import psutil
import pytest

from tests.processes import running, wait_for
from winnow.demo.live.children import Children
from winnow.demo.live.folder import emptied
from winnow.demo.live.ports import HOST, free_port
from winnow.schemas.errors import UserError

# Its child and grandchild both ignore SIGTERM.
PARENT = """
import os, sys, pathlib
from winnow.demo.live import children as module
module._GRACE_SECONDS = module._LEFTOVERS_SECONDS = 0.1
with module.Children(pathlib.Path(sys.argv[1]), os.environ) as children:
    children.start("stubborn", "sh", "-c", "trap '' TERM; sleep 60 & echo $$ $!; wait")
    children.wait_for(lambda: False)
"""


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_descendant_outlives_the_parent(tmp_path, how):
    log = tmp_path / "stubborn.log"
    with running([sys.executable, "-c", PARENT, tmp_path], tmp_path / "output") as parent:
        pids = wait_for(lambda: log.exists() and log.read_text().split())
        parent.send_signal(how)
        assert (parent.wait(10) == -how) == (how == signal.SIGKILL)
    wait_for(lambda: all(is_gone(int(pid)) for pid in pids), 10)


def test_a_child_that_dies_is_named_with_its_log_and_last_words(tmp_path):
    with pytest.raises(UserError) as raised, Children(tmp_path, os.environ) as children:
        children.start("worker", "sh", "-c", "echo The disk is full; exit 70")
        children.run("slow", "sleep", 5)
    log = tmp_path / "worker.log"
    assert str(raised.value) == f"worker ended with status 70. Its log is {log}\n  The disk is full"


def test_a_second_run_starts_afresh_but_not_beside_the_first(tmp_path):
    with emptied(tmp_path):
        (store := tmp_path / "winnow.db").touch()
        with pytest.raises(UserError, match="is running"), emptied(tmp_path):
            pass
        assert store.exists()
    with emptied(tmp_path):
        assert not store.exists()


def test_somebody_elses_folder_is_not_emptied(tmp_path):
    (store := tmp_path / "winnow.db").touch()
    with pytest.raises(UserError, match="holds other files"), emptied(tmp_path):
        pass
    assert store.exists()


def test_a_port_that_is_taken_is_passed_over():
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        assert free_port(port) != port
    assert free_port(port) == port
