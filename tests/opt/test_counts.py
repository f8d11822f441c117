"""Counts what each optimisation removes. Other tests check that the answers stay the same."""

from collections import Counter

import pytest

from case_files import ROOT
from kcc import pipeline
from kcc.analysis.effects import accesses
from kcc.back.cuda.kernel import MACHINE
from kcc.direct import source_of
from kcc.ir.verify import verify_program
from kcc.legalise.verify import verify_legalised
from kcc.options import Options
from kcc.target import CUDA

HEAD = "kernel k(at: i32[n], x: f32[n], m: f32[n, n], y: mut f32[n], z: mut f32[n, n], long: mut f32[8 * n])"


def programs(text, **options):
    (kernel,) = pipeline.translate(source_of(text), Options(grad=True, **options)).kernels
    for program in kernel.programs.values():
        verify_program(program)
    return kernel.programs


def counts(program):
    return Counter(op.code for kernel in program.kernels for op in kernel.body.walk())


def legalised_counts(text, number=0):
    options = Options(grad=True)
    job = pipeline.jobs(pipeline.translate(source_of(text), options), options)[number]
    legal = job.scheduled(CUDA)[-2].legalise(MACHINE)
    verify_legalised(legal, MACHINE)
    return legal, Counter(op.code for op in legal.kernel.body.walk())


@pytest.mark.parametrize(
    ("body", "checks"),
    [
        ("for i in 1..n - 1 { y[i] = x[i - 1] + x[i + 1]; }", 0),
        ("for i in 0..n { y[i] = x[i - 1] + x[n - 1 - i] + x[(i + 7) % n] + x[i / 2]; }", 0),
        ("for i in 0..n { y[i] = x[min(i + 1, n - 1)] + x[max(i - 3, 0)] + x[clamp(at[i], 0, n - 1)]; }", 0),
        ("for i in 0..n { if i + 1 >= n { return; } y[i] = x[i + 1]; }", 0),
        ("for i in 0..n { for j in i..-1 step -2 { z[i, j] = m[j, i]; } }", 0),
        ("for i in 0..n { y[i] = x[i + 1]; }", 1),
        ("for i in 0..n { y[i] = x[i - 2]; }", 1),
        ("for i in 0..n { y[i] = x[at[i]] * x[at[i]]; }", 1),
        ("for i in 0..n { if i + 2 < n { y[i] = x[i + 2] + x[2 * i]; } }", 2),  # the sum may have wrapped
    ],
)
def test_range_checks(body, checks):
    assert counts(programs(f"{HEAD} {body}")["forward"])["check"] == checks


@pytest.mark.parametrize(
    ("body", "atomics"),
    [
        ("for i in 0..n { y[i] += x[i]; z[i, at[i]] += 1; }", 0),
        ("for i in 0..n { for k in 0..3 { long[3 * i + k] += 1; } }", 0),
        ("for i in 0..n, t in threads(8) { for j in t..n step 8 { z[i, j] += 1; } }", 0),
        ("for i in 0..n, t in threads(8) { long[8 * i + t] += 1; }", 0),
        ("for i in 0..n, t in threads(8) { for j in t..n step 4 { z[i, j] += 1; } }", 1),
        ("for i in 0..n, t in threads(8) { long[4 * i + t] += 1; }", 1),
        ("for i in -n..n { y[i] += 1; }", 1),
        ("for i in 0..n { y[i / 2] += 1; }", 1),
        ("for i in 0..n { y[i] += 1; y[at[i]] += 1; }", 2),
    ],
)
def test_atomics_on_private_cells(body, atomics):
    assert counts(programs(f"{HEAD} {body}")["forward"])["atomic_add"] == atomics


def test_adds_to_one_cell_are_summed():
    found = counts(programs(f"{HEAD} for i in 0..n {{ for j in 0..at[i] {{ y[0] += x[i]; y[0] += 1; }} }}")["forward"])
    assert (found["atomic_add"], found["accumulate"]) == (0, 1)


def test_invariants_and_repeats_leave_a_loop():
    body = "for i in 0..n { var s = 0.0; for j in 0..n { s += exp(x[i]) * exp(x[i]) * m[i, j]; } y[i] = s; }"
    (kernel,) = programs(f"{HEAD} {body}")["forward"].kernels
    (loop,) = (op for op in kernel.body.ops if op.code == "for")
    assert [op.code for op in loop.body.ops] == ["load", "mad"]
    assert sum(op.code == "exp" for op in kernel.body.walk()) == 1


def test_small_arrays_live_in_registers():
    body = (
        "for i in 0..n { var a: f32[5]; for k in 0..5 { a[k] = x[i] * f32(k); } for k in 0..5 { y[i] *= a[4 - k]; } }"
    )
    for program in programs(f"{HEAD} {body}").values():
        assert not {"declare", "for"} & counts(program).keys()


@pytest.mark.parametrize(
    "body",
    [
        "for i in 0..n { var s = 0.0; for j in 0..n { s += m[i, j] * m[i, j]; } y[i] = log(s); }",
        "for i in 0..n { y[i] = y[i] * y[i]; }",
        "for i in 0..n { for j in 1..n { z[i, j] = 2 * z[i, j - 1] + x[i]; } }",
    ],
    ids=["sum", "in place", "linear recurrence"],
)
def test_an_adjoint_saves_only_what_it_needs(body):
    adjoint = programs(f"{HEAD} {body}")["adjoint"]
    assert not counts(adjoint)["declare"]
    assert not any(buffer.is_scratch for buffer in adjoint.buffers())


def test_a_stencil_becomes_a_gather():
    text = f"{HEAD} for i in 1..n - 1 {{ y[i] = x[i - 1] * x[i + 1] - x[i]; }}"
    assert counts(programs(text, optimise=False)["adjoint"])["atomic_add"] == 3
    assert counts(programs(text)["adjoint"])["atomic_add"] == 0


def test_no_atomic_stays_in_a_loop_over_all_pairs():
    body = "for i in 0..n { var s = 0.0; for j in 0..n { s += x[j] * x[i]; } y[i] = tanh(s); }"
    for kernel in programs(f"{HEAD} {body}")["adjoint"].kernels:
        loops = [op for op in kernel.body.walk() if op.code == "for"]
        assert not any(op.code == "atomic_add" for loop in loops for op in loop.body.walk())


def test_an_array_read_across_the_grain_is_turned():
    body = "for i in 0..n, j in 0..n { var s = 0.0; for k in 0..n { s += abs(m[i, k] - m[j, k]); } z[i, j] = s; }"
    assert [buffer.name for buffer in programs(f"{HEAD} {body}")["forward"].buffers() if buffer.is_scratch] == [
        "m_turned"
    ]


def test_an_array_under_a_guard_on_data_is_not_turned():
    body = "for i in 0..n, j in 0..n { if x[j] > 0 { for k in 0..n { z[i, j] += m[j, k]; } } }"
    assert not any(buffer.is_scratch for buffer in programs(f"{HEAD} {body}")["forward"].buffers())


@pytest.mark.parametrize(
    ("guard", "gathers"), [("i > 0 && i < n - 1", True), ("x[i] > 0", False), ("i == 3", False), ("i < 4", False)]
)
def test_a_loop_that_seldom_runs_is_not_gathered(guard, gathers):
    body = f"for i in 0..n {{ if {guard} {{ for j in 0..n {{ y[j] += x[i] * x[j]; }} }} }}"
    assert any("gather" in kernel.name for kernel in programs(f"{HEAD} {body}")["forward"].kernels) == gathers


def test_the_two_sums_of_a_pairwise_adjoint_share_a_loop():
    body = "for i in 0..n { var s = 0.0; for j in 0..n { let d = x[j] - x[i]; s += d * exp(-(d * d)); } y[i] = s; }"
    assert [kernel.grid[0].name for kernel in programs(f"{HEAD} {body}")["adjoint"].kernels] == ["part", "i"]


@pytest.mark.parametrize(("cell", "axes"), [("j, i", "j i"), ("i, j", "i j"), ("at[j], at[i]", "i j")])
def test_the_last_axis_is_the_one_that_memory_follows(cell, axes):
    (kernel,) = programs(f"{HEAD} for i in 0..n, j in 0..n {{ z[{cell}] += m[{cell}]; }}")["forward"].kernels
    assert [axis.name for axis in kernel.grid] == axes.split()


@pytest.mark.parametrize("update", ["y[i] += x[j];", "y[i] = y[i] * 2 + x[j];", "atomic_max(y[at[i]], x[j]);"])
def test_a_cell_stays_in_a_register_while_a_loop_updates_it(update):
    body = f"for i in 0..n {{ for j in 0..n {{ if x[j] > 0 {{ {update} }} }} }}"
    (kernel,) = programs(f"{HEAD} {body}")["forward"].kernels
    (loop,) = (op for op in kernel.body.walk() if op.code == "for")
    assert "y" not in [op.buffer.name for op in accesses(loop.body)]


def test_like_terms_of_a_derivative_are_collected():
    body = "for i in 0..n { let s = x[i]; y[i] = m[i, 0] * s * s * s * s; }"
    assert counts(programs(f"{HEAD} {body}")["adjoint"])["add"] == 2


def test_a_loop_of_derivatives_tries_plain_products():
    body = "for i in 0..n { var s = 0.0; for j in 0..n { s += sqrt(x[i] * f32(j)) * x[i]; } y[i] = s; }"
    (kernel,) = programs(f"{HEAD} {body}")["adjoint"].kernels
    hopeful, careful = (op for op in kernel.body.walk() if op.code == "for")
    assert [any(op.code == "scale" for op in loop.body.ops) for loop in (hopeful, careful)] == [False, True]


def test_sine_and_cosine_share_their_work():
    head = f"{HEAD} for i in 0..n"
    (_, alone), (_, both) = (
        legalised_counts(f"{head} {{ y[i] = {each}; }}") for each in ("sin(x[i])", "sin(x[i]) * cos(x[i])")
    )
    assert both["mad"] == alone["mad"] > 0


def test_a_loop_only_notes_a_bad_index_in_a_kernel_that_updates_in_place():
    body = "var s = 0.0; for j in 0..n { s += sin(x[i32(y[i]) + j]); } y[i] = s;"
    legal, _ = legalised_counts(f"{HEAD} for i in 0..n {{ {body} }}")
    loops = [{inner.code for inner in op.body.walk()} for op in legal.kernel.body.walk() if op.code == "for"]
    assert ["store" in codes for codes in loops] == [False, True]


@pytest.mark.parametrize(
    ("program", "body", "order"),
    [
        ("adjoint", "y[i].x = dot(x[i], x[i]);", "load0 load1 load2 store0 store1 store2"),
        ("adjoint", "y[i].x = sum(x[at[i]]);", "atomic_add0 atomic_add1 atomic_add2"),
        ("forward", "y[i].z *= 2; y[i].x *= 3;", "load0 load2 store0 store2"),
        ("forward", "y[i].z *= 2; y[i][at[i]] = 1; y[i].x *= 3;", "load2 store2 store load0 store0"),
        ("forward", 'y[i].z = x[i].x; assert(at[i] > 0, "stops"); y[i].x = 2;', "store2 store0"),
    ],
)
def test_an_elements_components_are_accessed_in_order(program, body, order):
    (kernel,) = programs(f"kernel k(at: i32[n], x: vec3[n], y: mut vec3[n]) for i in 0..n {{ {body} }}")[
        program
    ].kernels
    ops = [op for op in accesses(kernel.body) if op.buffer.name == ("y" if program == "forward" else "d_x")]
    assert " ".join(f"{op.code}{getattr(op.indices[-1], 'value', '')}" for op in ops) == order


def test_hope_is_not_tried_where_it_would_spill():
    """The adjoint needs every load again after its first write."""
    terms = "@unroll for j in 0..20 { a += x[at[i] + j] * x[at[i] - j]; }"
    body = f"var a = vec3(0); {terms} y[i] = length(a);"
    text = f"kernel k(at: i32[n], x: vec3[n], y: mut f32[n]) for i in 0..n {{ {body} }}"
    assert [program.kernels[0].has_rare_path for program in programs(text).values()] == [True, False]


def test_what_the_workloads_keep():
    """For each: checks and atomics in the forward program, then in the adjoint."""
    found = {
        kernel.signature.name: [
            counts(program)[code] for program in kernel.programs.values() for code in ("check", "atomic_add")
        ]
        for kernel in pipeline.translate(ROOT / "bench" / "workloads.k", Options(grad=True)).kernels
    }
    assert found == {
        "saxpy": [0, 0, 0, 0],
        "fit": [0, 0, 0, 0],
        "wave": [0, 0, 0, 0],
        "nbody": [0, 0, 0, 7],
        "rollout": [0, 0, 0, 0],
        "springs": [2, 6, 2, 6],
        "p2g": [27, 108, 27, 0],
    }


@pytest.mark.parametrize("use", ["if a > 0 { y[i] = a * a; }", "if a <= 0 { return; } y[i] = a * a;"])
def test_adds_that_are_zero_without_a_branch_go_under_it(use):
    (kernel,) = programs(f"{HEAD} for i in 0..n {{ let a = sin(x[at[i]]) * m[at[i], 0]; {use} }}")["adjoint"].kernels

    def adds(block, is_guarded):
        for op in block.ops:
            yield from [is_guarded] * (op.code == "atomic_add")
            tests_a = op.code == "if" and op.args[0].op and op.args[0].op.code in ("lt", "le", "not")
            for inner in op.blocks:
                yield from adds(inner, is_guarded or bool(tests_a))

    assert set(adds(kernel.body, False)) == {True}
