"""kcc leaves the process as it found it, and lets signals through."""

import gc
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import pytest

import kcc
from language.programs import built

ENDLESS = """
kernel halve(x: mut f32[n]) for i in 0..n { while x[i] > 1 { x[i] /= 2; } }
kernel alone(x: mut f32[n]) { while x[-1] > 1 { x[-1] /= 2; } }
kernel light(x: mut f32[n]) for i in 0..n {
    var sum = 0.0;
    for k in i64(0)..i64(x[-1]) { sum += 1; }
    if i == 0 { x[0] = sum; }
}
kernel group(x: mut f32[n]) for t in threads(8) {
    while group_max(x[-1 - t]) > 1 { barrier(); x[-1 - t] /= 2; }
}
kernel grid(count: i32, x: mut f32[n]) for a in 0..count, b in 0..count { x[0] += sin(f32(a + b)); }
"""


def settings():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return sys.getrecursionlimit(), gc.get_threshold(), gc.isenabled(), dict(os.environ), np.geterr(), handlers


def test_builds_leave_the_settings_alone(device):
    def build(source):
        with suppress(kcc.Error):
            kcc.compile(source, grad=True, device=device).k(np.ones(1, np.float32))

    before = settings()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, ["kernel k(y: mut f32[1]) { y[0] = sin(y[0]); }", "kernel k() { wrong; }"] * 2))
    assert settings() == before


@contextmanager
def signalled(handler):
    if threading.current_thread() is not threading.main_thread():
        pytest.skip("only the main thread runs signal handlers")
    before, timer = signal.signal(signal.SIGINT, handler), threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize("name", ["halve", "alone", "light", "group", "grid"])
def test_ctrl_c_ends_a_launch_and_the_device_goes_on(name, optimise):
    m, x = built(ENDLESS, "cpu", optimise=optimise), np.ones(1 << 20, np.float32)
    x[-1] = np.inf
    with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
        m[name](*[1 << 20] * (name == "grid"), x)
    x[:] = 40_000
    m.halve(x)
    m.light(y := np.float32([0, 40_000]))
    assert (x == 40_000 / 2**16).all() and y[0] == 40_000


def test_a_handler_that_does_not_raise_lets_the_launch_finish():
    m, x, errors = built(ENDLESS, "cpu", optimise=False), np.float32([np.inf]), []

    def handler(*_):
        with pytest.raises(kcc.Error, match="a signal handler cannot launch") as error:
            m.halve(np.ones(1, np.float32))
        errors.append(error)
        x[0] = 0.5

    with signalled(handler):
        m.alone(x)
    assert len(errors) == 1 and x[0] <= 0.5
