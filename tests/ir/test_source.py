"""Printed source is accepted, computes what the IR does, and reads as a person would write it."""

import numpy as np
import pytest

from case_files import CASES, ROOT, read_case
from ir.reprinted import Reprinted
from kcc import front, pipeline
from kcc.back.source import format_source, print_kernel
from kcc.diagnostics import Source
from kcc.gradcheck.launch import numpy_dtype
from kcc.ir.expr import evaluate
from kcc.ir.interpret import Interpreter
from kcc.ir.ops import OPS
from kcc.ir.program import Argument, DataType, Signature
from kcc.ir.text import parse_program
from kcc.ir.types import F32
from kcc.options import Options

COMPANIONS = {
    "forward": [],
    "adjoint": ["grads"],
    "tangent": ["tangents"],
    "second": ["grads", "tangents", "grad_tangents"],
}


def source(text):
    return Source("k.k", "k.k", text)


def printed(text, **options):
    result = format_source(pipeline.translate(source(text), Options(**options)))
    front.load(source(result), Options())
    return result


def assert_same(program, signature, arguments, roles=(), differentiated=(), indices=None):
    results = []
    for interpreter in (Interpreter, Reprinted):
        random, values = np.random.default_rng(0), {name: value.copy() for name, value in arguments.items()}
        given = {
            role: {
                name: np.array(random.uniform(-1, 1, values[name].shape), values[name].dtype) for name in differentiated
            }
            for role in roles
        }
        interpreter(program, signature).run(values, indices=indices, **given)
        results.append([array for named in (values, *given.values()) for array in named.values()])
    for expected, actual in zip(*results, strict=True):
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)
        else:
            np.testing.assert_array_equal(actual, expected)


def assert_prints_well(translation, arguments_for, indices=None):
    front.load(source(format_source(translation)), Options())
    for kernel in translation.kernels:
        for kind, program in kernel.programs.items():
            arguments = arguments_for(kernel.signature)
            assert_same(program, kernel.signature, arguments, COMPANIONS[kind], kernel.differentiates, indices)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_cases(path):
    case = read_case(path)
    assert_prints_well(
        pipeline.translate(path, Options(grad=bool(case.grads), forward=bool(case.grads))),
        lambda signature: {
            each.name: np.array(case.args[each.name], numpy_dtype(each.type.base)) for each in signature.arguments
        },
        case.indices,
    )


@pytest.mark.parametrize(
    "options",
    [Options(grad=True), Options(second=True, forward=True, grad=True, optimise=False)],
    ids=["optimised", "plain"],
)
def test_the_workloads(options):
    def arguments_for(signature):
        random, arguments = np.random.default_rng(1), {}
        for each in signature.arguments:
            shape = (*(evaluate(extent, lambda _: 4) for extent in each.shape or ()), *each.type.shape)
            whole = 35 if each.shape is None else np.roll(np.arange(4), len(arguments))
            arguments[each.name] = np.array(
                random.uniform(0.5, 1.5, shape) if each.type.base.is_float else whole, numpy_dtype(each.type.base)
            )
        return arguments

    assert_prints_well(pipeline.translate(ROOT / "bench" / "workloads.k", options), arguments_for)


def test_plain_code_comes_back_as_it_was_written():
    text = """\
kernel settle(steps: i32, k: f32[n], pos: vec3[n], total: mut f32[]) for i in 0..n {
    var height = pos[i].y;
    for j in 0..steps {
        let gap = (height - k[j]) / (height + 3.0);
        height -= sin(gap);
    }
    while height > 1.0 {
        height = sqrt(height);
    }
    total[] += height;
}
"""
    assert printed(text, optimise=False) == text


def test_an_adjoint_says_what_the_host_does():
    text = printed("kernel k(x: indexed f32[n], y: mut f32[]) for i in 0..n { atomic_max(y[], x[i]); }", grad=True)
    for expected in ("// Scratch: ", "// The host ", "want_d_x: bool", "has_x_index0: bool", "d_x: mut f32[x_base0]"):
        assert expected in text


def test_names_that_would_hide_built_ins_are_changed():
    text = printed(
        "kernel scale(min: f32[n], d_min: f32[n], y: mut f32[n]) for f32_ in 0..n"
        "{ y[f32_] = clamp(min[f32_], 0, 1) / d_min[f32_]; }",
        grad=True,
    )
    assert "min_1: f32[n]" in text


def test_a_shifted_literal_keeps_its_type():
    text = printed("kernel k(by: i64, y: mut i64[2]) { let bit = i64(1) << by; y[0] = bit; y[1] = bit + by; }")
    assert "i64(1) << by" in text


def test_axes_beyond_the_limits_are_merged():
    shape = (2, 3, 1, 2, 1, 1, 2, 1, 2)
    program = parse_program(f"""global y: f32{list(shape)} = value y wraps guarded
    kernel k grid(a = 0 to 2, b = -3 to 0, c = 0 to 2, d = 0 to 2, e = 1 to 2) {{
      %0: i32 = mul grid.0, 7
      %1: i32 = add %0, grid.1
      %2: f32 = convert %1
      store y[grid.0, grid.1, 0, grid.2, 0, 0, grid.3, 0, grid.4], %2
    }}""")
    signature = Signature("k", (), (Argument("y", DataType(F32), "f32", shape, mut=True),), ())
    assert (
        "y: mut f32[6, 1, 2, 1, 1, 2, 1, 2]) for point in 0..6, c in"
        in print_kernel(program.kernels[0], signature, "k").text
    )
    assert_same(program, signature, {"y": np.zeros(shape, np.float32)})


@pytest.mark.parametrize("code", [*(code for code, row in OPS.items() if row.library), "length", "normalize"])
def test_the_derivatives_of_each_function(code):
    calls = {
        "length": "length(vec2(a, b))",
        "normalize": "normalize(vec2(a, b)).x",
        "fmod": "a % b",
        "sech2": "tanh(a)",
        "sigmoid_slope": "grad(sigmoid)(a)",
    }
    call = calls.get(code) or f"{code}({', '.join('ab'[: len(OPS[code].partials)])})"
    text = f"kernel k(x: f32[2], y: mut f32[]) {{ let (a, b) = (x[0], x[1]); y[] = {call}; }}"
    values = {"x": np.float32([0.3, 0.7]), "y": np.zeros((), np.float32)}
    assert_prints_well(
        pipeline.translate(source(text), Options(grad=True, forward=True, second=True)), lambda _: values
    )
