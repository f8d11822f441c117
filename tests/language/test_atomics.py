"""Every atomic on every scalar type, in arguments and in shared memory, with neighbouring cells in use too."""

import functools

import numpy as np
import pytest

from language.programs import DTYPES, FLOATS, INTEGERS, built, f32, i32, on, same, zeros

NUMBERS = [*INTEGERS, *FLOATS]
COMBINES = {
    "add": (NUMBERS, np.add),
    "sub": (NUMBERS, np.subtract),
    "min": (NUMBERS, np.minimum),
    "max": (NUMBERS, np.maximum),
    "and": (["bool", *INTEGERS], np.bitwise_and),
    "or": (["bool", *INTEGERS], np.bitwise_or),
    "xor": (["bool", *INTEGERS], np.bitwise_xor),
}
THREADS, CELLS = 48, 3


def program(name):
    """Column `k` of `cells` is contended, in place or by way of shared memory. Each thread has a row of `own`."""
    calls = [f"atomic_{op}(@, v)" for op, (types, _) in COMBINES.items() if name in types]
    calls += ["atomic_exchange(@, v)", "atomic_cas(@, first, v)"]

    def each(cell, keep=""):
        return "".join(f"{keep.format(k)}{call.replace('@', cell.format(k))};" for k, call in enumerate(calls))

    size = len(calls)
    return f"""
    kernel direct_{name}(x: {name}[n], first: {name}, cells: mut {name}[{CELLS}, {size}], old: mut {name}[n, {size}])
    for i in 0..n {{
        let v = x[i];
        {each(f"cells[i % {CELLS}, {{}}]", "old[i, {}] = ")}
    }}
    kernel grouped_{name}(x: {name}[n], first: {name}, cells: mut {name}[{CELLS}, {size}], old: mut {name}[n, {size}])
    for i in threads({THREADS}) {{
        shared tile: {name}[{CELLS}, {size}];
        if i == 0 {{ tile = cells; }}
        barrier();
        let v = x[i];
        {each(f"tile[i % {CELLS}, {{}}]", "old[i, {}] = ")}
        barrier();
        if i == 0 {{ cells = tile; }}
    }}"""


@pytest.mark.parametrize("where", ["direct", "grouped"])
@pytest.mark.sampled(2)
def test_all_atomics_on_all_types(device, where):
    names = on(device, DTYPES, atomic=True)
    module = built("".join(program(name) for name in names), device)
    for name in names:
        dtype, ops = DTYPES[name], [function for types, function in COMBINES.values() if name in types]
        # Small whole numbers, so that a float's sum is exact in any order.
        x = np.random.default_rng(1).choice([-3, -1, 0, 1, 2, 6] if name != "bool" else [0, 1], THREADS).astype(dtype)
        first = np.array(5).astype(dtype)[()]
        cells, old = np.full((CELLS, len(ops) + 2), first), zeros(THREADS, len(ops) + 2, dtype=dtype)
        module[f"{where}_{name}"](x, first.item(), cells, old)
        for cell in range(CELLS):
            given, seen, last = x[cell::CELLS], old[cell::CELLS], cells[cell]
            with np.errstate(over="ignore"):
                same(last[:-2], [functools.reduce(function, given, first) for function in ops], name)
            assert (seen == first).any(0).all(), name
            # Exchanges hand each value on exactly once.
            assert sorted([*seen[:, -2].tolist(), last[-2].item()]) == sorted([*given.tolist(), first.item()]), name
            if name != "bool":
                (winner,) = np.flatnonzero(seen[:, -1] == first)
                assert last[-1] == given[winner], name


UPDATES = """
fn bump(cell: mut i32, by: i32) -> i32 { return atomic_add(cell, by); }

kernel tickets(count: mut i32[], order: mut i32[n]) for i in 0..n { order[bump(count[], 1)] = i; }
kernel own(out: mut i32[2]) { var mine = 4; out[0] = bump(mine, 3); out[1] = mine; }
kernel sums(x: vec3[n], total: mut vec3[], less: mut u32[]) for i in 0..n {
    total[] += x[i]; total[].y -= 1; less[] -= 2;
}
kernel compound(a: mut i32[8], f: mut vec2[]) {
    a[0] *= 3; a[1] /= -2; a[2] %= 4; a[3] &= 6; a[4] |= 8; a[5] ^= 1; a[6] <<= 2; a[7] >>= 1;
    f[] *= 2; f[] /= vec2(1, 4);
}
"""


def test_an_atomic_returns_the_old_value(device):
    count, order = zeros(dtype=np.int32), zeros(1000, dtype=np.int32)
    built(UPDATES, device).tickets(count, order)
    assert count == 1000 and sorted(order) == list(range(1000))


def test_an_atomic_through_a_reference_to_a_variable(device):
    out = i32([0, 0])
    built(UPDATES, device).own(out)
    same(out, [4, 7])


def test_adding_to_an_argument_is_atomic(device):
    total, less = zeros(3), np.array(5, np.uint32)
    built(UPDATES, device).sums(np.ones((5000, 3), np.float32), total, less)
    same(total, [5000, 0, 5000])
    assert less == 2**32 - 9995


def test_compound_assignments(device):
    a, f = np.full(8, 7, np.int32), f32([1, 3])
    built(UPDATES, device).compound(a, f)
    same(a, [21, -4, 3, 6, 15, 6, 28, 3])
    same(f, [2, 1.5])
