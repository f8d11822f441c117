"""Where Vulkan drivers are known to give wrong answers in silence."""

import re
import subprocess

import numpy as np
import pytest

import kcc
from kcc import pipeline
from kcc.back.vulkan import tools
from kcc.direct import source_of
from kcc.options import Options
from kcc_runtime.device import survey
from needs import need


def modules(text):
    need("spirv-dis")
    files = pipeline.build(source_of(text), Options(targets=("vulkan",))).files
    return [tools.disassemble(spirv) for spirv in files.values()]


LOOPS = """
kernel flat(steps: i32, out: mut u32[n]) for i in 0..n {
    var x = out[i];
    for _ in 0..steps { x = x * 3 + 1; }
    out[i] = x;
}
kernel nested(steps: i32, out: mut u32[n]) for i in 0..n {
    var x = out[i];
    for _ in 0..steps / 100 { for _ in 0..100 { x = x * 3 + 1; } }
    out[i] = x;
}
kernel one_after_another(steps: i32, out: mut u32[n]) for i in 0..n {
    var x = out[i];
    for _ in 0..steps / 2 { x = x * 3 + 1; }
    for _ in 0..steps / 2 { x = x * 3 + 1; }
    out[i] = x;
}
kernel breaking(steps: i32, out: mut u32[n]) for i in 0..n {
    var done = 0;
    while true {
        if done == steps { break; }
        out[i] = out[i] * 3 + 1;
        done += 1;
    }
}
kernel with_barriers(steps: i32, out: mut u32[n]) for t in threads(3) {
    for _ in 0..steps { out[t] = out[t] * 3 + 1; barrier(); }
}
kernel swapping(steps: i32, out: mut u32[n], count: mut u16[1]) for i in 0..n {
    var x = out[i];
    for _ in 0..steps { x = x * 3 + 1; }
    out[i] = x;
    atomic_add(count[i / n], 1);
}
"""


@pytest.fixture(scope="module")
def loops(vulkan):
    return kcc.compile(LOOPS, device=vulkan)


def after(steps):
    return (pow(3, steps, 1 << 33) - 1) // 2


@pytest.mark.parametrize("name", ["flat", "nested", "one_after_another", "breaking", "with_barriers"])
def test_a_long_loop_is_right_or_raises(loops, hardware, name):
    for steps in (100_000, 60_000):
        out = np.zeros(3, np.uint32)
        try:
            loops[name](steps, out)
        except kcc.Error as error:
            assert hardware.kind == "software" and steps > 65_535 and re.search(r"<source>:\d+", str(error))
        else:
            assert out.tolist() == [after(steps)] * 3


def test_a_compare_and_swap_that_is_cut_short_raises(loops, hardware):
    raised = []
    for steps in range(65_520, 65_540):
        out, count = np.zeros(8, np.uint32), np.zeros(1, np.uint16)
        try:
            loops.swapping(steps, out, count)
        except kcc.Error:
            raised.append(steps)
        else:
            assert out.tolist() == [after(steps)] * 8 and count[0] == 8
    assert 65_520 not in raised and (hardware.kind == "software" or not raised)


@pytest.mark.parametrize("depth", [75, 85])
def test_deep_nesting_is_right_or_refused(vulkan, depth):
    body = "".join(f"if x[i, {k}] > 0 {{ y[i] += 1;" for k in range(depth)) + "}" * depth
    module = kcc.compile(f"kernel count(x: i32[n, {depth}], y: mut i32[n]) for i in 0..n {{ {body} }}", device=vulkan)
    y = np.zeros(depth + 1, np.int32)
    try:
        module.count(np.tri(depth + 1, depth, -1, np.int32), y)
    except kcc.Error as error:
        assert depth > 75 and "deep_nesting" in str(error)
    else:
        assert y.tolist() == list(range(depth + 1))


def test_a_gpu_is_not_asked_to_watch_its_loops():
    """With the constant that a GPU's driver sets, even a simple optimiser leaves the loop's own condition alone."""
    spirv = next(iter(pipeline.build(source_of(LOOPS), Options(targets=("vulkan",))).files.values()))
    passes = ["--set-spec-const-default-value", "0:false", "--freeze-spec-const", "-O"]
    command = [need("spirv-opt"), "--target-env=vulkan1.2", *passes, "-", "-o", "-"]
    folded = subprocess.run(command, input=spirv, capture_output=True, check=True).stdout
    assert "OpLogicalAnd" in tools.disassemble(spirv)
    assert "OpLogicalAnd" not in tools.disassemble(folded)


def test_software_ranks_below_the_cpu(hardware):
    kinds = [candidate.adapter.kind for candidate in survey(("vulkan", "cpu")).devices]
    assert "software" not in kinds[: kinds.index("cpu")]
    assert (hardware.kind == "software") == hardware.name.startswith("llvmpipe")


def test_a_large_block_is_each_launchs_own(vulkan):
    arrays = 1000
    members = ", ".join(f"x{k}: f32[1]" for k in range(arrays))
    total = "".join(f"sum += b.x{k}[0];" for k in range(arrays))
    source = (
        f"bundle B {{ {members} }} kernel add(b: B, at: i32, y: mut f32[n]) {{ var sum = 0.0; {total} y[at] = sum; }}"
    )
    module, cells = (
        kcc.compile(source, device=vulkan),
        kcc.array(np.arange(arrays + 3, dtype=np.float32), device=vulkan),
    )
    y = kcc.zeros(3, np.float32, device=vulkan)
    for at in range(3):
        module.add({f"x{k}": cells[k + at : k + at + 1] for k in range(arrays)}, at, y)
    assert y.numpy().tolist() == [sum(range(at, at + arrays)) for at in range(3)]


def test_a_huge_grid_is_cut_to_the_devices_limits(vulkan):
    module = kcc.compile(
        "kernel mark(n: i32, y: mut i32[m]) for i in 0..n { if i % 0x100000 == 0xfffff { y[i / 0x100000] = i; } }",
        device=vulkan,
    )
    y = np.zeros(70, np.int32)
    module.mark(70 << 20, y)
    assert y.tolist() == [(k + 1 << 20) - 1 for k in range(70)]


def test_no_signed_division_reaches_the_driver():
    source = (
        "kernel f(x: i32[64], y: mut i32[64]) for t in threads(64) { y[t] = group_sum(x[t] % y[t] + x[t] / y[t]); }"
    )
    for text in modules(source):
        assert "OpUDiv" in text and not re.search("OpSDiv|OpSRem|OpSMod", text)


def test_only_a_module_that_asks_for_full_subgroups_uses_them():
    *direct, portable = modules("kernel f(x: i32[64], y: mut i32[64]) for t in threads(64) { y[t] = group_sum(x[t]); }")
    assert all("BuiltIn SubgroupSize" in text and "LocalInvocationIndex" not in text for text in direct)
    assert direct and "Subgroup" not in portable


def test_only_the_portable_module_indexes_a_pointer():
    *direct, portable = modules("kernel f(x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = x[i] * x[0] + x[1]; }")
    assert direct and not any("OpPtrAccessChain" in text for text in direct)
    assert all("SignedZeroInfNanPreserve 32" in text for text in direct)
    addresses = re.findall(r"OpConvertUToPtr \S+ (\S+)", portable)
    assert addresses and all(re.search(rf"{address} = OpLoad", portable) for address in addresses)
    for text in (*direct, portable):
        assert "DescriptorSet" not in text and not re.search("OpTypeStruct.*_ptr_", text)


ARITHMETIC = """
kernel arithmetic<T: f32 | f64>(x: T[n], y: T[n], out: mut T[9, n]) for i in 0..n {
    out[0, i] = x[i] / y[i];
    out[1, i] = sqrt(x[i]);
    out[2, i] = x[i] / 0;
    out[3, i] = x[i] * 0;
    out[4, i] = trunc(x[i]);
    out[5, i] = round(x[i]);
    out[6, i] = min(x[i], y[i]);
    out[7, i] = max(x[i], y[i]);
    out[8, i] = (x[i] + y[i]) - y[i];
}
"""


def run_arithmetic(device, dtype):
    special = np.array([0, -0.0, 1, -0.25, np.inf, -np.inf, np.nan, 1e30], dtype)
    ordinary = np.exp(np.random.default_rng(0).uniform(-20, 20, (2, 5000))).astype(dtype)
    x, y = np.concatenate([np.reshape(np.meshgrid(special, special), (2, -1)), ordinary], axis=1)
    out = np.zeros((9, len(x)), dtype)
    kcc.compile(ARITHMETIC, device=device).arithmetic(x, y, out)
    with np.errstate(all="ignore"):
        signed = [x / y, np.sqrt(x), x / 0, x * 0, np.trunc(x), np.rint(x)]
        expected = np.array([*signed, np.fmin(x, y), np.fmax(x, y), (x + y) - y])
    zeros = np.nonzero(np.equal(signed, 0))
    assert np.array_equal(np.signbit(out[zeros]), np.signbit(expected[zeros]))
    np.testing.assert_array_equal(out[2:], expected[2:])
    np.testing.assert_allclose(out[:2], expected[:2], rtol=2 * np.finfo(dtype).eps)
    return np.count_nonzero((out != expected) & ~np.isnan(expected))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arithmetic_is_ieee(vulkan, dtype):
    assert run_arithmetic(vulkan, dtype) <= 1


def test_the_correction_of_quotients_and_roots_spares_special_values(without):
    device = without("nothing, but open it afresh")
    device.driver.pipelines.count_on_fusing()
    run_arithmetic(device, np.float32)


def test_fast_kernels_use_the_hardwares_functions(vulkan):
    source = """@fast kernel f(x: f32[n], y: mut f32[6, n]) for i in 0..n {
        y[0, i] = sin(x[i]); y[1, i] = cos(x[i]); y[2, i] = exp(x[i]);
        y[3, i] = exp2(x[i]); y[4, i] = log(x[i]); y[5, i] = log2(x[i]);
    }"""
    x = np.float32([*np.linspace(-30, 30, 301), 0, np.inf, -np.inf, np.nan])
    y = np.zeros((6, len(x)), np.float32)
    kcc.compile(source, device=vulkan).f(x, y)
    with np.errstate(all="ignore"):
        expected = [function(x) for function in (np.sin, np.cos, np.exp, np.exp2, np.log, np.log2)]
    np.testing.assert_allclose(y, expected, rtol=1e-4, atol=1e-4)
    assert " Sin " in modules(source)[0] and " Sin " not in modules(source.removeprefix("@fast"))[0]


def test_a_thread_that_leaves_a_loop_early_keeps_what_it_last_loaded(vulkan):
    source = """kernel find(x: i32[n, 16], found: mut i32[n]) for i in 0..n {
        var at = 0;
        var value = 0;
        while true {
            value = x[i, at & 15];
            at += 1;
            if value != 0 { break; }
        }
        found[i] = value;
    }"""
    found = np.zeros(16, np.int32)
    kcc.compile(source, device=vulkan).find(np.diag(np.arange(1, 17, dtype=np.int32)), found)
    assert found.tolist() == list(range(1, 17))


def test_a_large_block_can_still_be_read_after_a_loop(vulkan):
    source = """kernel halve(weights: f32[n], wide: mat<f32, 6, 6>, left: mut i32[n], out: mut f32[n]) for i in 0..n {
        var rest = left[i];
        while true { rest /= 2; if rest == 0 { break; } }
        left[i] = rest;
        out[i] = max(sum(wide) * weights[i], 0);
    }"""
    left, out = np.int32(2) ** np.arange(16, dtype=np.int32), np.ones(16, np.float32)
    kcc.compile(source, device=vulkan).halve(-np.ones(16, np.float32), np.ones((6, 6)), left, out)
    assert not left.any() and not out.any()


@pytest.mark.parametrize(("grid", "count"), [("", 1), ("for t in threads(1)", 1), ("for t in threads(11)", 11)])
def test_the_idle_lanes_of_a_small_group_use_up_no_iterations(vulkan, grid, count):
    source = f"""kernel walk(next: i32[n], out: mut i32[m]) {grid} {{
        var at = {"t % 2" if grid else "0"};
        var steps = 0;
        while at != n - 1 {{ at = next[at]; steps += 1; }}
        while at != 0 {{ at = next[at - 1] - 1; steps += 1; }}
        out[{"t" if grid else "0"}] = steps;
    }}"""
    out = np.zeros(count, np.int32)
    kcc.compile(source, device=vulkan).walk(np.arange(1, 11, dtype=np.int32), out)
    assert out.tolist() == [18 - t % 2 for t in range(count)]
