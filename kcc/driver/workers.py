"""Runs a build's tasks, in this process and in helpers.

A helper is a fresh interpreter, never a fork, since the caller may have threads. `multiprocessing` would import the
caller's main script again. This process works while the helpers start, so a small build never waits for one.
"""

from __future__ import annotations

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import IO, Any

from kcc.diagnostics import CompileError, error
from kcc.driver.cache import Cache
from kcc.stack import deep

Memo = dict[Hashable, Any]
"""Values that a task saves for later tasks of its group that run in the same process."""

_MOST_PROCESSES = 16
_FIRST_START, _BETWEEN_STARTS = 0.1, 0.03
"""Seconds into the build."""
_START = """import json, sys
sys.path[:] = json.loads(sys.argv[1])
from kcc.driver import tasks, workers
workers.serve()"""


@dataclass(frozen=True, eq=False)
class Task:
    key: str
    """The key of its result in the build cache."""
    doing: str
    work: Callable[[Memo], object]
    """It can be pickled."""


def usable_processes() -> int:
    asked = os.environ.get("KCC_JOBS") or os.environ.get("KCC_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return int(asked) if asked.isdecimal() and int(asked) else min(cores, _MOST_PROCESSES)


def _attempt(work: Callable[[Memo], object], memo: Memo) -> object:
    try:
        return work(memo)
    except CompileError as failure:
        return failure


class Workers:
    """A context manager, since no helper may outlive its build."""

    def __init__(self, processes: int, cache: Cache, say: Callable[[str], None]) -> None:
        self._cache, self._say, self._began = cache, say, time.monotonic()
        self._changed = threading.Condition()
        self._untouched: deque[deque[Task]] = deque()
        self._begun: list[deque[Task]] = []
        self._results: dict[Task, Any] = {}
        self._waiting = self._running = self._total = 0
        self._failure: BaseException | None = None
        self._is_over = False
        self._helpers: list[subprocess.Popen[bytes]] = []
        self._threads = [threading.Thread(target=self._feed, args=(k,), daemon=True) for k in range(processes - 1)]

    def __enter__(self) -> Workers:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._is_over = True
            self._changed.notify_all()
        for helper in self._helpers:
            helper.kill()
        for thread in self._threads:
            thread.join()
        self._cache.trim()

    def run(self, groups: Sequence[Sequence[Task]]) -> dict[Task, Any]:
        """Each task's result, or the `CompileError` that it raised. The longest groups should come first."""
        found = {task: self._cache.get(task.key) for group in groups for task in group}
        missing = [deque(task for task in group if found[task] is None) for group in groups]
        with self._changed:
            self._untouched, self._begun, self._results = deque(filter(None, missing)), [], found
            self._waiting = self._total = sum(map(len, missing))
            self._changed.notify_all()
        group: deque[Task] | None = None
        memo: Memo = {}
        while taken := self._take(group):
            memo, (group, task) = memo if taken[0] is group else {}, taken
            self._finish(task, _attempt(task.work, memo))
        with self._changed:
            self._changed.wait_for(lambda: self._failure or not self._running)
        if self._failure:
            raise self._failure
        return found

    def _take(self, last: deque[Task] | None) -> tuple[deque[Task], Task] | None:
        """The next task: from the process's last group, else from a new group, else stolen from the longest one."""
        with self._changed:
            if self._failure or self._is_over or not self._waiting:
                return None
            if not last and self._untouched:
                self._begun.append(last := self._untouched.popleft())
            group = last or max(self._begun, key=len)
            self._waiting, self._running = self._waiting - 1, self._running + 1
            task = group.popleft()
            self._say(f"{task.doing} ({self._total - self._waiting} of {self._total})")
            return group, task

    def _finish(self, task: Task, result: object) -> None:
        if not isinstance(result, CompileError):
            self._cache.put(task.key, result)
        with self._changed:
            self._results[task], self._running = result, self._running - 1
            self._changed.notify_all()

    def _start_helper(self, number: int) -> subprocess.Popen[bytes] | None:
        with self._changed:
            due = self._began + _FIRST_START + number * _BETWEEN_STARTS
            self._changed.wait_for(lambda: self._is_over, due - time.monotonic())
            self._changed.wait_for(lambda: self._is_over or self._waiting > number)
            if self._is_over or not sys.executable or getattr(sys, "frozen", False):
                return None
            # `-P`, or a `json.py` in the current folder would be imported before the path is set.
            command = [sys.executable, "-P", "-c", _START, json.dumps(list(map(str, sys.path)))]
            settings = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            # In its own session (process group on Windows) the helper gets no Ctrl-C: this process stops it instead.
            helper = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=settings,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self._helpers.append(helper)
            return helper

    def _feed(self, number: int) -> None:
        # A helper that does not start leaves its share to the others.
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            if helper := self._start_helper(number):
                with helper:
                    assert helper.stdin and helper.stdout
                    try:
                        pickle.load(helper.stdout)
                        self._hand_over(helper.stdin, helper.stdout)
                    finally:
                        helper.kill()

    def _hand_over(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        group: deque[Task] | None = None
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._is_over or self._failure or self._waiting)
                    if not (taken := self._take(group)):
                        return
                is_same, (group, task) = taken[0] is group, taken
                _send(requests, (task.work, is_same))
                result = pickle.load(replies)
                if isinstance(result, Exception) and not isinstance(result, CompileError):
                    self._fail(result)
                else:
                    self._finish(task, result)
        except (OSError, EOFError, pickle.UnpicklingError):
            hint = "it may have run out of memory: KCC_JOBS=1 builds in one process"
            self._fail(error("a process that was generating code was killed", None, hint))
        except Exception as failure:
            self._fail(failure)

    def _fail(self, failure: BaseException) -> None:
        with self._changed:
            self._failure = self._failure or failure
            self._changed.notify_all()


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


@deep
def serve() -> None:
    """A helper's main loop: reads tasks from stdin, and writes their results to stdout."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    requests: SimpleQueue[tuple[Callable[[Memo], object], bool]] = SimpleQueue()

    def listen() -> None:
        """Queues requests. When the build closes stdin, it exits the process, even in the middle of a task."""
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    memo: Memo = {}
    reply: object = "ready"
    with suppress(BrokenPipeError):
        while True:
            _send(replies, reply)
            work, is_same = requests.get()
            memo = memo if is_same else {}
            try:
                reply = work(memo)
            except Exception as failure:
                reply = failure
    os._exit(0)
