"""A build that is cut short leaves the old package whole, and leaves nothing else behind."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from kcc.package.archive import write_whole

SLOW_TASK = """
import os, sys, time

def task(memo):
    if "-c" not in sys.argv[0]:  # the build itself, which waits for both helpers
        while len(os.listdir(os.environ["STARTED"])) < 2:
            time.sleep(0.05)
        return
    open(os.path.join(os.environ["STARTED"], str(os.getpid())), "w").close()
    time.sleep(60)
"""
SLOW_BUILD = """
import signal
from kcc.diagnostics import CompileError
from kcc.driver.cache import Cache
from kcc.driver.workers import Task, Workers
from slow import task

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with Workers(3, Cache(False), lambda stage: None) as workers:
        workers.run([[Task("", "", task)] for _ in range(3)])
except (KeyboardInterrupt, CompileError) as failure:
    print(type(failure).__name__, failure)
"""


def test_a_write_that_fails_part_way(tmp_path, monkeypatch):
    path = tmp_path / "a.kmod"
    path.write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_whole(path, bytes(2 << 20))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_whole(path, b"new")
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == {path: b"old"}


@pytest.mark.parametrize(
    ("victim", "number", "said"),
    [
        ("parent", signal.SIGINT, "KeyboardInterrupt"),
        ("parent", signal.SIGTERM, ""),
        ("worker", signal.SIGKILL, "memory"),
    ],
)
def test_no_worker_outlives_its_build(victim, number, said, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_TASK)
    (tmp_path / "building.py").write_text(SLOW_BUILD)
    (started := tmp_path / "started").mkdir()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "STARTED": str(started)}
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, tmp_path / "building.py"], env=environment, text=True, **pipes) as build:
        while len(workers := [int(file.name) for file in started.iterdir()]) < 2:
            assert build.poll() is None
            time.sleep(0.05)
        os.kill(build.pid if victim == "parent" else workers[0], number)
        out, errors = build.communicate(timeout=30)  # the pipes close only when every worker has ended
    assert said in out and errors == ""
