"""Measures in a second process, since wrong code can crash, hang, or leave CUDA unusable until its process ends."""

import multiprocessing
from collections import deque
from concurrent.futures import ProcessPoolExecutor

import click

limit_option = click.option("--limit", default=600, help="Give up on a line after this many seconds.")
measure = None


def start(make):
    global measure
    measure = make()


def call(task):
    return measure(task)


def results(make, tasks, limit, fail):
    """Gives each task with its result. In each new worker, `make()` makes the function that takes a task.

    A task that does not succeed goes to `fail` with the reason, and a new worker takes the rest.
    """
    pending = deque(tasks)
    while pending:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(start, make).result()
            while pending:
                task = pending.popleft()
                try:
                    result = pool.submit(call, task).result(limit)
                except Exception as fault:
                    for process in multiprocessing.active_children():
                        process.kill()
                    fail(task, f"{type(fault).__name__}: {fault}".splitlines()[0].rstrip(": "))
                    break
                yield task, result
