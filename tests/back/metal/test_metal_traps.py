"""Each fault of SPIRV-Cross or Metal that kcc steers round: right with the remedy, and wrong without it.

The second half of each pair uses the double. It is skipped where the installed SPIRV-Cross has mended the fault.
"""

import re
import subprocess

import numpy as np
import pytest

from kcc.back.metal import cross
from kcc.back.metal.emitter import MetalEmitter
from kcc.back.spirv.emitter import Emitter
from kcc.back.spirv.grammar import Opcode
from kcc.ir.types import U32
from kcc_runtime.errors import Error
from metal_double import compiler
from needs import need


def run(load, source, *arrays, **options):
    """The arrays after the source's kernel `k` has run on copies of them."""
    copies = [array.copy() for array in arrays]
    load(source, **options).k(*copies)
    return [array.tolist() for array in copies]


def floats(*values):
    return np.array(values, np.float32)


def integers(*values, dtype=np.int32):
    return np.array(values, dtype)


SHIFT = """kernel k(a: mut f32[n], order: i32[2]) {
    let key = a[order[0]];
    a[order[1]] = 0;
    a[0] = key;
}"""


def test_a_load_is_not_repeated_after_a_store(load):
    assert run(load, SHIFT, floats(1, 2), integers(1, 1), unchecked=True)[0] == [2, 0]


def test_without_temporaries_a_load_is_repeated(load, double, monkeypatch):
    monkeypatch.setattr(cross, "ARGUMENTS", tuple(word for word in cross.ARGUMENTS if word != "--force-temporary"))
    assert run(load, SHIFT, floats(1, 2), integers(1, 1), unchecked=True)[0] == [0, 0]


COUNT = "kernel k(bins: mut {0}[2], x: i32[n]) for i in 0..n {{ atomic_add(bins[x[i]], 1); }}"


@pytest.mark.parametrize(("type", "dtype"), [("f32", np.float32), ("i32", np.int32)])
def test_an_atomic_whose_result_is_unused_still_happens(load, type, dtype):
    assert run(load, COUNT.format(type), np.zeros(2, dtype), integers(0, 1, 1))[0] == [1, 2]


@pytest.fixture
def miscast_atomic():
    """What an old SPIRV-Cross prints. The versions that cast an atomic's pointer rightly translate all atomics."""
    need("spirv-cross")
    command = [need("spirv-as"), "--target-env", "vulkan1.2", "-o", "-", "-"]
    spirv = subprocess.run(command, input=ATOMIC_THROUGH_A_POINTER_MEMBER.encode(), capture_output=True, check=True)
    source = cross.translate(spirv.stdout)
    if "(device atomic_uint*)" in source:
        pytest.skip("this SPIRV-Cross has mended its atomics")
    return source


@pytest.mark.parametrize(("type", "fault"), [("f32", "atomicAdd"), ("i32", "No backing variable")])
def test_without_helpers_atomics_do_not_translate(msl, double, miscast_atomic, monkeypatch, type, fault):
    monkeypatch.setattr(MetalEmitter, "cell", Emitter.cell)
    monkeypatch.setattr(MetalEmitter, "atomic", Emitter.atomic)
    with pytest.raises((Error, compiler.Rejected), match=fault):
        compiler.check(*msl(COUNT.format(type), checked=False).values())


@pytest.mark.parametrize("place", ["shared0[", "&shared0["])
def test_a_helper_takes_a_shared_cell_as_any_version_passes_it(msl, double, place):
    source = """kernel k(x: i32[n], y: mut i32[n]) for i in 0..n, t in threads(32) {
        shared counts: i32[32];
        atomic_add(counts[x[i] & 31], 1);
        atomic_cas(counts[0], 0, 1);
        barrier();
        y[i] += counts[t];
    }"""
    for text in msl(source).values():
        passed, calls = re.subn(r"(kcc_threadgroup_\w+\()&?shared0\[", rf"\1{place}", text)
        assert calls >= 2
        compiler.check(passed)


ATOMIC_THROUGH_A_POINTER_MEMBER = """
    OpCapability Shader
    OpCapability PhysicalStorageBufferAddresses
    OpMemoryModel PhysicalStorageBuffer64 GLSL450
    OpEntryPoint GLCompute %main "count" %arguments
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Cell Block
    OpMemberDecorate %Cell 0 Offset 0
    OpDecorate %Arguments Block
    OpMemberDecorate %Arguments 0 Offset 0
    %void = OpTypeVoid
    %Main = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %Cell = OpTypeStruct %uint
    %ToCell = OpTypePointer PhysicalStorageBuffer %Cell
    %ToUint = OpTypePointer PhysicalStorageBuffer %uint
    %Arguments = OpTypeStruct %ToCell
    %ToArguments = OpTypePointer PushConstant %Arguments
    %ToMember = OpTypePointer PushConstant %ToCell
    %arguments = OpVariable %ToArguments PushConstant
    %main = OpFunction %void None %Main
    %start = OpLabel
    %member = OpAccessChain %ToMember %arguments %zero
    %cell = OpLoad %ToCell %member
    %place = OpAccessChain %ToUint %cell %zero
    %old = OpAtomicIAdd %uint %place %one %zero %one
    OpReturn
    OpFunctionEnd
"""


def test_the_check_rejects_spirv_cross_s_cast_of_an_atomic(double, miscast_atomic):
    source = miscast_atomic
    with pytest.raises(compiler.Rejected, match="mismatching address spaces"):
        compiler.check(source)
    mended, casts = re.subn(r"\(\w+ atomic_uint\*\)", "(device atomic_uint*)", source)
    assert casts == 1
    compiler.check(mended)


def test_without_a_store_in_its_stub_a_call_is_lost_and_the_count_tells(msl, double, monkeypatch):
    monkeypatch.setattr(MetalEmitter, "stub_effect", lambda self, stub: None)
    monkeypatch.setattr(cross, "ARGUMENTS", tuple(word for word in cross.ARGUMENTS if word != "--force-temporary"))
    with pytest.raises(Error, match=r"lost a call of kcc_[a-z]+_add_uint"):
        msl(COUNT.format("i32"))


def test_a_swap_that_fails_spuriously_is_tried_again(load):
    source = "kernel k(a: mut i32[n], to: i32[n]) for i in 0..n { atomic_cas(a[to[i]], 0, 5); }"
    assert run(load, source, integers(0, 0, 0, 1, 0, 0), np.arange(6, dtype=np.int32))[0] == [5, 5, 5, 1, 5, 5]


PRODUCTS = "kernel k(x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = (x[i] + 1) * x[i]; }"


def contracted_operations(source):
    """Those of the kernel that a compiler which fuses all that it may would be free to fuse."""
    need("clang")
    return re.findall(r"f(?:add|mul) contract", compiler.llvm_ir(source, "-ffp-contract=fast"))


def test_arithmetic_is_plain_and_not_contracted(msl):
    for source in msl(PRODUCTS).values():
        assert "optnone" not in source
        assert not contracted_operations(source)
        assert contracted_operations(source.removeprefix(cross.PREAMBLE))


def test_with_no_contraction_each_add_is_an_unoptimised_call(msl, monkeypatch):
    monkeypatch.setattr(MetalEmitter, "exact", Emitter.exact)
    assert all("optnone" in source for source in msl(PRODUCTS).values())


WRAP = "kernel k(x: mut i32[2]) { x[0] = x[0] + x[1]; }"


def test_signed_overflow_wraps(load):
    assert run(load, WRAP, integers(2**31 - 1, 1))[0] == [-(2**31), 1]


def test_with_signed_types_overflow_is_undefined(load, double, monkeypatch):
    def signed_add(self, op, args):
        signed = self.module.type(Opcode.TypeInt, 32, 1)
        if op.code != "add" or op.result.type.bits != 32:
            return Emitter.arithmetic(self, op, args)
        operands = [self.function.compute(Opcode.Bitcast, signed, arg) for arg in args]
        return self.compute(Opcode.Bitcast, U32, self.function.compute(Opcode.IAdd, signed, *operands))

    monkeypatch.setattr(MetalEmitter, "arithmetic", signed_add)
    with pytest.raises(Error, match="undefined behaviour"):
        run(load, WRAP, integers(2**31 - 1, 1))


SQUARE = "kernel k(x: mut u16[1]) { x[0] = x[0] * x[0]; }"


def test_a_16_bit_product_wraps(load):
    assert run(load, SQUARE, integers(65535, dtype=np.uint16)) == [[1]]


def test_without_widening_a_16_bit_product_overflows_an_int(load, double, monkeypatch):
    monkeypatch.setattr(MetalEmitter, "arithmetic", Emitter.arithmetic)
    with pytest.raises(Error, match="undefined behaviour"):
        run(load, SQUARE, integers(65535, dtype=np.uint16))


def gather_from_a_reversed_view(load):
    import kcc

    module = load("kernel k(x: f32[n], y: mut f32[n], sum: mut f32[n]) for i in 0..n { y[i] = x[i]; sum[i / 2] += 1; }")
    x, y, sum = (kcc.array(floats(1, 2, 3), device=module.device) for _ in range(3))
    module.k(x[::-1], y, sum[::-1])
    return y.numpy().tolist(), sum.numpy().tolist()


def test_a_negative_offset_is_64_bits_wide(load):
    assert gather_from_a_reversed_view(load) == ([3, 2, 1], [1, 3, 5])


def test_with_32_bit_indices_a_negative_offset_leaves_its_buffer(load, double, monkeypatch):
    def element(self, address, type, index, read_only):
        pointer = self.module.device_pointer(type)
        base = self.function.compute(Opcode.ConvertUToPtr, pointer, address)
        return self.function.compute(Opcode.PtrAccessChain, pointer, base, self.compute(Opcode.UConvert, U32, index))

    monkeypatch.setattr(MetalEmitter, "element", element)
    with pytest.raises(Error, match="page fault"):
        gather_from_a_reversed_view(load)


def test_without_use_resource_a_buffer_is_out_of_reach(load, double, monkeypatch):
    monkeypatch.setattr("metal_double.commands.ComputeEncoder.useResources_count_usage_", lambda *arguments: None)
    with pytest.raises(Error, match="not declared resident"):
        run(load, WRAP, integers(1, 2))


def test_without_a_flush_the_host_reads_too_early(load, double, monkeypatch):
    monkeypatch.setattr("kcc_runtime.drivers.metal.stream.Stream.wait", lambda self: None)
    with pytest.raises(AssertionError, match="before the work that uses it has completed"):
        run(load, WRAP, integers(1, 2))


def test_a_pointer_is_made_once_from_the_block_s_address_and_then_indexed(msl):
    for source in msl(SHIFT, checked=False).values():
        fields = re.findall(r"ulong (\w+) = arguments\.at\d+;", source)
        bases = re.findall(r"reinterpret_cast<device \w+\*>\((.*)\);", source)
        assert len(bases) == 2
        assert set(bases) <= set(fields)


def test_a_bool_is_one_byte(load, msl):
    source = "kernel k(x: bool[n], y: mut bool[n]) for i in 0..n { y[i] = !x[i]; }"
    assert run(load, source, np.array([True, False, True]), np.zeros(3, bool))[1] == [False, True, False]
    for text in msl(source).values():
        assert set(re.findall(r"reinterpret_cast<device (\w+)\*>", text)) == {"uchar"}


def test_min_max_and_round_follow_the_language(load):
    source = """kernel k(x: f32[n], y: f32[n], out: mut vec3[n]) for i in 0..n {
        out[i] = vec3(min(x[i], y[i]), max(x[i], y[i]), round(x[i] * 0 == 0 ? x[i] : y[i]));
    }"""
    out = run(load, source, floats(np.nan, 2.5, -0.5), floats(1.5, np.nan, 4), np.zeros((3, 3), np.float32))[2]
    assert out == [[1.5, 1.5, 2], [2.5, 2.5, 2], [-0.5, 4, 0]]


LARGE_ARRAYS = """kernel k(at: i32[n], x: f32[n], y: mut f32[n]) for i in 0..n {
    var large: f32[30000];
    var counts: i64[5001];
    var small: f32[64];
    for j in 0..at[i] + 1 {
        large[j * 999] += x[i] * f32(j);
        counts[j * 150] += i64(i);
        small[j] = x[i];
    }
    y[i] = large[at[i] * 999] * small[at[i]] + f32(counts[at[i] * 150]);
}"""


def test_local_arrays_too_large_for_the_stack_lie_in_the_workspace(load, monkeypatch):
    monkeypatch.setattr("kcc_runtime.drivers.metal.driver.WORKSPACE_BYTES", 45 << 20)  # two groups at a time
    at, x = np.arange(300, dtype=np.int32) % 30, np.arange(300, dtype=np.float32) % 7
    assert run(load, LARGE_ARRAYS, at, x, np.zeros_like(x))[2] == (x * x * at + np.arange(300)).tolist()


def test_on_the_stack_large_arrays_are_refused(load, double, monkeypatch):
    monkeypatch.setattr("kcc.back.metal.workspace.STACK_BYTES", 1 << 20)
    with pytest.raises(Error, match="stack space"):
        run(load, LARGE_ARRAYS, integers(1), floats(1), floats(1))


def copy_and_clear_past_the_largest_blit(monkeypatch, largest):
    import kcc

    monkeypatch.setattr("metal_double.commands.LARGEST_BLIT", 1 << 10)
    monkeypatch.setattr("kcc_runtime.drivers.metal.driver.BLIT_BYTES", largest)
    source = kcc.array(np.arange(1000, dtype=np.float32), device="metal")
    target = kcc.array(np.ones(1000, np.float32), device="metal")
    target[3:].assign(source[:-3])
    source[1:].fill(0)
    return target.numpy().tolist() == [1, 1, 1, *range(997)], not source.numpy().any()


def test_a_large_copy_or_clear_is_cut_up(double, monkeypatch):
    assert copy_and_clear_past_the_largest_blit(monkeypatch, 1 << 10) == (True, True)


def test_in_one_blit_a_large_copy_or_clear_is_lost(double, monkeypatch):
    assert copy_and_clear_past_the_largest_blit(monkeypatch, 1 << 30) == (False, False)
