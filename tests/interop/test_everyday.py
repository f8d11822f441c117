"""What a user meets between builds: `kcc run`, stubs, `help`, `repr`, and the terminal."""

import json
import os
import pty
import pydoc
import re
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from click.testing import CliRunner

import kcc
from kcc.cli import main

SOURCE = """
const LIMIT = 3;
struct Body { pos: vec2, id: i32 }
bundle Cloth { pos: vec3[n], dt: f32 }

/// Copies x.
kernel copy<T: i32 | f32>(x: T[n], y: mut T[n]) for i in 0..n { y[i] = x[i]; }
kernel shift(by: Body, bodies: mut Body[n]) for i in 0..n { bodies[i].pos += by.pos; }
kernel fall(lambda: ivec2, c: mut Cloth, y: mut f32[lambda.x]) for i in 0..c.n { c.pos[i].y -= c.dt; }
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    path = tmp_path_factory.mktemp("everyday") / "a.k"
    path.write_text(SOURCE)
    command("build", path, "-t", "cpu", "-O0")
    return path.with_suffix(".kmod")


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False).output


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("copy x=[0x10,+2]", "y = [16,  2]"),
        ("copy x=[.5,-inf]", "y = [ 0.5, -inf]"),
        ("shift by.pos=[1,2] by.id=0 n=1", "bodies = [([1., 2.], 0)]"),
        ('shift by=[[1,2],0] bodies=[{"id":7,"pos":[1,1]}]', "bodies = [([2., 3.], 7)]"),
        ("fall lambda=[2,0] c.dt=1 c.pos=[]", "c.pos = []\ny = [0., 0.]"),
        ("copy x=[1,2] n=5", "n=5 was given, but `x` has shape (2,)"),
        ("copy x=3", "`x` needs an array of type i32[n], but got shape ()"),
        ("shift by.pos=[1,2] n=1", "`by` needs a value of type Body, but got a dict with no member 'id'"),
        ("shift by=[[1,2],0] bodies=[[[1,1],0.5]]", "`bodies` needs an array of type mut Body[n]"),
        ("fall lambda=[2,0] c.dt=1 c.n=-2", "the dimension `c.n` must be a whole number"),
        ("fall lambda=[2,0] c.dt=1", "give c.pos=FILE.npy, or c.n=SIZE"),
    ],
)
def test_run(package, words, printed):
    assert printed in command("run", package, *words.split())


def test_every_diagnostic_for_an_editor_names_a_file():
    assert [each["file"] for each in json.loads(command("check", "missing.k", "--json"))] == ["missing.k"]


def test_stubs_list_what_the_module_takes(package):
    stubs, m = {}, kcc.load_module(package, "cpu")
    exec(command("inspect", package, "--stubs"), stubs)
    members = stubs["Kernels"].__annotations__
    assert list(members) == [*m, "constants", "types"]
    assert members["constants"].__annotations__ == {"LIMIT": int}
    assert list(members["types"].__annotations__) == list(m.types)
    assert list(members["fall"].__call__.__annotations__) == [*m.fall.__signature__.parameters, "return"]
    assert "bundle Cloth { pos: vec3[n], dt: f32 }" in members["fall"].__call__.__doc__


def test_help(package):
    m = kcc.load_module(package, "cpu")
    module, copy, fall = (pydoc.render_doc(each, renderer=pydoc.plaintext) for each in (m, m.copy, m.fall))
    assert "kernel copy(x: f32[n], y: mut f32[n])\n        Copies x." in module
    assert "copy(x: 'i32[n]', y: 'mut i32[n]')\n    Copies x." in copy
    assert "kernel fall(lambda: ivec2, c: mut Cloth, " in fall


def test_a_large_array_shows_its_corners_as_numpy_does(device):
    data = np.arange(3 * 40 * 50, dtype=np.float32).reshape(3, 40, 50)
    text = repr(kcc.array(data, device=device)[:, ::-1])
    assert text.startswith(
        f"Array({np.array2string(data[:, ::-1], separator=', ', prefix='Array(')}, shape=(3, 40, 50)"
    )
    assert "dtype={a: float32[2], b: int8}" in repr(kcc.zeros(1, [("a", "f4", 2), ("b", "i1")], device))


def on_a_terminal(*words, **variables):
    ours, theirs = pty.openpty()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TERM": "xterm", "NO_COLOR": ""} | variables
    with subprocess.Popen([sys.executable, "-m", "kcc", *words], env=environment, stdout=theirs, stderr=theirs):
        os.close(theirs)
        written = b""
        with suppress(OSError):  # how Linux says that the other side has closed
            while data := os.read(ours, 4096):
                written += data
    os.close(ours)
    return written.decode()


def test_a_terminal_gets_progress_and_colour(package, tmp_path):
    written = on_a_terminal("build", package.with_suffix(".k"), "-t", "cuda", "-o", tmp_path, KCC_JOBS="2")
    assert "compiling shift" in written and "generating cuda code (8 of 8)" in written
    assert re.search(r"\r +\r$", written) and "\n" not in written
    assert "\x1b[31m" in on_a_terminal("check", "missing.k")
    plain = on_a_terminal("check", "missing.k", NO_COLOR="1")
    assert "error: cannot read" in plain and "\x1b" not in plain
