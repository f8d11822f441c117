"""`kcc export`: its C gives the Python runtime's answers, and makes the same checks."""

import itertools
import os
import re
import subprocess
import sys
from copy import deepcopy

import numpy as np
import pytest
from click.testing import CliRunner

from case_files import CASES, ROOT, read_case
from export.c_host import LIBRARIES, STRICT, Host, Refused, environment_for, write_export
from kcc.cli import main
from kcc_runtime import load_module
from kcc_runtime.package import Package
from needs import need
from programs.generator import LENGTH, generate
from programs.random_programs import PARTS, SHAPES
from test_cases import check_case

CHECKED = """
kernel gather(x: f32[m], at: i32[n], y: mut f32[n]) for i in 0..n {
    y[i] = x[at[i]];
}

program twice(x: f32[n], at: i32[n], y: mut f32[n]) {
    var middle: f32[n];
    gather(x, at, middle);
    gather(middle, at, y);
}
"""


def kcc(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


def build(folder, text, *flags):
    (folder / "sim.k").write_text(text, encoding="utf-8")
    kcc(*flags[:1], folder / "sim.k", *flags[1:], "-o", folder / "sim.kmod")
    return folder / "sim.kmod"


@pytest.fixture
def target(device):
    if device.target == "metal":
        pytest.skip("the C host has no Metal")
    return device.target


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
@pytest.mark.sampled(6)
def test_a_case(path, target, tmp_path):
    case = read_case(path)
    command = ["grad", "--forward"] if case.grads else ["build"]
    package = build(tmp_path, path.read_text(), *command, "-t", target)
    host, (kernel,) = Host(package, tmp_path), Package(package).manifest.kernels
    check_case(
        case,
        [(each.name, each.type.base, each.shape is not None) for each in kernel.arguments],
        lambda args: host.call(target, "main", case.indices, value=args),
        lambda args, grads: host.call(target, "main_adjoint", case.indices, value=args, grad=grads),
        lambda args, tangents: host.call(target, "main_tangent", case.indices, value=args, tangent=tangents),
    )


def test_a_program_and_its_adjoint_agree_with_python(target, tmp_path):
    package = build(tmp_path, CHECKED, "grad", "-t", target)
    host, module = Host(package, tmp_path), load_module(package, device=target)

    def results(forward, adjoint):
        args = {"x": np.arange(5, dtype=np.float32), "at": np.int32([1, 1, 4, 0, 2]), "y": np.zeros(5, np.float32)}
        grads = {"x": np.zeros(5, np.float32), "y": np.arange(1, 6, dtype=np.float32)}
        adjoint(args, grads)
        forward(args)
        return args["y"].tolist(), grads["x"].tolist()

    found = results(
        lambda args: host.call(target, "twice", value=args),
        lambda args, grads: host.call(target, "twice_adjoint", value=args, grad=grads),
    )
    assert found == ([1, 1, 2, 1, 4], [0, 7, 3, 0, 5])
    assert found == results(lambda args: module.twice(**args), lambda args, g: module.twice.grad(**args, grads=g))


def test_bad_calls_give_a_status_and_a_message(target, tmp_path):
    host = Host(build(tmp_path, CHECKED, "build", "-t", target), tmp_path)
    good = {"x": np.ones(3, np.float32), "at": np.int32([0, 1, 2]), "y": np.zeros(3, np.float32)}
    for change, message in [
        ({"y": np.zeros(4, np.float32)}, "BAD_ARGUMENT: .*4"),
        ({"y": np.zeros(3)}, "BAD_ARGUMENT: .*f64"),
        ({"y": None}, "BAD_ARGUMENT: .*y"),
        ({"at": np.int32([0, 7, 2])}, r"FAULT: .*sim\.k:3:.*7"),
    ]:
        with pytest.raises(Refused, match=message):
            host.call(target, "gather", value=good | change)
    with pytest.raises(Refused, match="BAD_ARGUMENT: there is no device"):
        host.call("abacus", "gather", value=good)


def test_an_argument_that_is_also_written_is_read_as_it_was(target, tmp_path):
    host, x = Host(build(tmp_path, CHECKED, "build", "-t", target), tmp_path), np.arange(100, dtype=np.float32)
    host.call(target, "gather", value={"x": x, "at": np.arange(100, dtype=np.int32)[::-1], "y": x})
    assert x.tolist() == list(reversed(range(100)))


@pytest.mark.sampled(2)
@pytest.mark.parametrize("seeds", [range(1, 3), range(3, 5)], ids=str)
def test_random_programs_agree_with_python(seeds, target, tmp_path):
    programs = [generate(seed) for seed in seeds]
    text = "\n".join([PARTS.read_text(), *(line for program in programs for line in program.k)])
    package = build(tmp_path, text, "grad", "--forward", "-D", "real=f64", "-t", target)
    host, module, random = Host(package, tmp_path), load_module(package, device=target), np.random.default_rng(0)
    for program, steps in itertools.product(programs, [0, 5, 18]):
        start = {name: random.uniform(-1, 1, SHAPES.get(name, LENGTH)) for name in (*SHAPES, "spare")}
        start |= {"steps": steps, "clock": np.zeros((), np.int32)}
        seeded = {name: random.uniform(-1, 1, shape) for name, shape in SHAPES.items()}
        kernel = module[program.name]
        for suffix, role, run in [
            ("", "", kernel),
            ("_adjoint", "grad", kernel.grad),
            ("_tangent", "tangent", kernel.jvp),
        ]:
            found, expected = (deepcopy({"value": start} | ({role: seeded} if role else {})) for _ in range(2))
            host.call(target, program.name + suffix, **found)
            run(**expected["value"], **({f"{role}s": expected[role]} if role else {}))
            for kind, arrays in expected.items():
                for name, value in arrays.items():
                    message = f"{program.name}{suffix}, {steps} steps: {kind} of {name}"
                    np.testing.assert_allclose(found[kind][name], value, 1e-7, 1e-7, err_msg=message)


def test_the_caller_s_own_memory_and_device(target, tmp_path):
    text = "kernel twice(x: mut f32[n]) for i in 0..n { x[i] *= 2; }"
    write_export(build(tmp_path, text, "build", "-t", target), tmp_path, "sim")
    sources = [ROOT / "tests" / "export" / "borrowing.c", tmp_path / "sim.c"]
    flags = [
        *STRICT,
        f"-DWITH_{target.upper()}",
        "-I",
        tmp_path,
        *LIBRARIES,
        *["-l:libvulkan.so.1"] * (target == "vulkan"),
    ]
    subprocess.run([need("gcc"), *sources, *flags, "-o", tmp_path / "a"], check=True)
    assert subprocess.check_output([tmp_path / "a"], text=True, env=environment_for(target)) == "2 2 6 4 10 6 14 8 "


def test_a_failed_call_leaves_nothing_for_the_next(tmp_path):
    hungry = """program hungry(size: i32, x: f32[n], at: i32[n], y: mut f32[n]) {
        gather(x, at, y);
        var huge: f32[size, size];
        gather(huge[0], at, y);
    }"""
    write_export(build(tmp_path, CHECKED + hungry, "build", "-t", "cpu"), tmp_path, "sim")
    sources = [ROOT / "tests" / "export" / "recovering.c", tmp_path / "sim.c"]
    subprocess.run([need("gcc"), *sources, *STRICT, "-I", tmp_path, *LIBRARIES, "-o", tmp_path / "a"], check=True)
    cleared, reported = "1 1 1 ", "1 1 "
    assert subprocess.check_output([tmp_path / "a"], text=True) == cleared + reported


def test_strided_copies_and_fills_of_each_size(target, tmp_path):
    text = "struct Triple { a: i32, b: i32, c: i32 } kernel k(x: mut Triple[n]) for i in 0..n { x[i].a = i; }"
    write_export(build(tmp_path, text, "build", "-t", target), tmp_path, "sim")
    sources = [ROOT / "tests" / "export" / "copying.c", tmp_path / "sim.c"]
    subprocess.run([need("gcc"), *sources, *STRICT, "-I", tmp_path, *LIBRARIES, "-o", tmp_path / "a"], check=True)
    expected = []
    for size in (1, 2, 4, 8, 12):
        cells = np.arange(8 * size).reshape(8, size)
        for source in (cells[:4], 100 + np.arange(size)):
            cells[::2] = source
            expected += cells.ravel().tolist()
    printed = subprocess.check_output([tmp_path / "a", target], text=True, env=environment_for(target))
    assert list(map(int, printed.split())) == expected


def test_a_matrix_product_on_the_best_units(fast_device, tmp_path):
    text = """@reorder kernel product(a: f16[m, k], b: f16[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
        var sum = 0.0;
        for l in 0..k { sum += f32(a[i, l]) * f32(b[l, j]); }
        c[i, j] = sum;
    }"""
    if fast_device.target == "metal":
        pytest.skip("the C host has no Metal")
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 256, 256)).astype(np.float16)
    host, c = Host(build(tmp_path, text, "build", "-t", fast_device.target), tmp_path), np.zeros((256, 256), np.float32)
    host.call(fast_device.target, "product", value={"a": a, "b": b, "c": c})
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


def test_structs_and_a_second_derivative(tmp_path):
    text = """
    struct Ball { tag: u8, speed: f64, mass: f32 }
    kernel energy(balls: Ball[n], extra: Ball, total: mut f64[]) for i in 0..n {
        total[] += f64(balls[i].mass + extra.mass) * balls[i].speed ** 2;
    }"""
    write_export(build(tmp_path, text, "grad", "--second", "-t", "cpu"), tmp_path, "sim")
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #include "sim.h"
        int main(void) {
            sim_Ball ball = {7, 3, 2}, extra = {0, 0, 0.5}, slope = {0, 0, 0}, direction = {0, 1, 0}, curve = {0, 0, 0};
            sim_Ball *balls[] = {&ball, &slope, &direction, &curve};
            double totals[] = {0, 1};
            const int64_t shape[] = {1};
            sim_array b[4], t[2];
            sim_device *device;
            int failed = sim_open("cpu", &device);
            for (int k = 0; k < 4; k++) failed |= sim_wrap(device, SIM_BALL, 1, shape, NULL, balls[k], &b[k]);
            for (int k = 0; k < 2; k++) failed |= sim_wrap(device, SIM_F64, 0, NULL, NULL, &totals[k], &t[k]);
            failed |= sim_energy_second(device, b, &extra, t, b + 1, t + 1, b + 2, NULL, b + 3, NULL);
            failed |= sim_energy(device, b, &extra, t);
            printf("%g; %g %g; %g %g", totals[0], slope.speed, slope.mass, curve.speed, curve.mass);
            sim_close(device);
            return failed;
        }""")
    subprocess.run([need("gcc"), *STRICT, *tmp_path.glob("*.c"), *LIBRARIES, "-o", tmp_path / "a"], check=True)
    assert subprocess.check_output([tmp_path / "a"], text=True) == "22.5; 15 9; 5 6"


def test_the_example_finds_a_trajectory(tmp_path):
    settings = [f"-DKCC={sys.executable};-m;kcc", "-DKCC_TARGETS=cpu"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "runtime")])}
    for words in (["-S", ROOT / "examples" / "trajectory", "-B", tmp_path, *settings], ["--build", tmp_path]):
        subprocess.run([need("cmake"), *words], check=True, env=environment)
    costs = re.findall(r"cost (.*)", subprocess.check_output([tmp_path / "trajectory", "cpu"], text=True))
    assert float(costs[0]) > 300 and float(costs[-1]) < 0.01


@pytest.mark.parametrize("compiler", ["gcc -std=c99 -pedantic", "clang -std=c99 -pedantic", "clang -x c++"])
def test_names_and_comments_stay_text(compiler, tmp_path):
    text = """
    struct array { int: f32, errno: i32 }
    /// */ int injected = ; /* ??/
    /// #error \\
    kernel open(device: f32[n], class: array[n], NULL: f32, d_device: mut f32[n]) for i in 0..n {
        d_device[i] = device[i] * class[i].int * NULL;
    }"""
    write_export(build(tmp_path, text, "grad", "-t", "cpu"), tmp_path, "sim")
    program, *flags = compiler.split()
    subprocess.run([need(program), *flags, *STRICT, "-fsyntax-only", tmp_path / "sim.c"], check=True)
    assert "int injected" in (tmp_path / "sim.h").read_text()


def test_a_parameter_named_like_a_generated_table(tmp_path):
    listed = ", ".join(f"table{number}: f32" for number in range(120))
    write_export(
        build(tmp_path, f"kernel f({listed}, y: mut f32[]) {{ y[] = 1; }}", "build", "-t", "cpu"), tmp_path, "sim"
    )
    subprocess.run([need("gcc"), *STRICT, "-Wshadow", "-fsyntax-only", tmp_path / "sim.c"], check=True)


def test_two_exports_link_into_one_program_and_one_is_of_format_1(tmp_path):
    kcc("export", build(tmp_path, CHECKED, "build", "-t", "cpu"), "-o", tmp_path / "c")
    kcc("export", ROOT / "tests" / "format1" / "kernels.kmod", "-o", tmp_path / "c", "--name", "old")
    (tmp_path / "c" / "main.c").write_text("""
        #include "old.h"
        #include "sim.h"
        int main(void) {
            old_device *a;
            sim_device *b;
            int failed = (int)old_open("cpu", &a) + (int)sim_open("cpu", &b);
            old_close(a), sim_close(b);
            return failed;
        }""")
    subprocess.run([need("gcc"), *STRICT, *(tmp_path / "c").glob("*.c"), *LIBRARIES, "-o", tmp_path / "a"], check=True)
    assert subprocess.run([tmp_path / "a"]).returncode == 0
