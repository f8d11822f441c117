"""Runs tasks in processes of their own, since wrong code can crash or hang whatever runs it."""

import gc
import math
import multiprocessing
import sys
import time
from contextlib import suppress
from multiprocessing.connection import wait

SECONDS_A_TASK = 900


def _serve(connection, devices):
    gc.set_threshold(100_000)
    if "metal" in devices and sys.platform != "darwin":
        import metal_double

        metal_double.install()
    with suppress(EOFError):
        while task := connection.recv():
            connection.send(task[0](*task[1:]))


def in_workers(tasks, devices, jobs, seconds=math.inf):
    """Gives each task with its result, or with None if it crashed or hung. The caller may add tasks as it goes."""
    context, idle, busy = multiprocessing.get_context("spawn"), [], {}
    end = time.monotonic() + seconds
    while (tasks or busy) and time.monotonic() < end:
        while tasks and len(busy) < jobs:
            if not idle:
                ours, theirs = context.Pipe()
                idle.append((ours, process := context.Process(target=_serve, args=(theirs, devices), daemon=True)))
                process.start()
                theirs.close()
            connection, process = idle.pop()
            connection.send(task := tasks.popleft())
            busy[connection] = process, task, time.monotonic() + SECONDS_A_TASK
        ready = wait(list(busy), timeout=5)
        for connection in [each for each in busy if each in ready or busy[each][2] < time.monotonic()]:
            process, task, _ = busy.pop(connection)
            try:
                result = connection.recv() if connection in ready else process.kill()
            except (EOFError, ConnectionError):
                result = None
            if result is not None:
                idle.append((connection, process))
            yield task, result
