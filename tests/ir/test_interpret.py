"""The interpreter against answers worked out by hand."""

import ml_dtypes
import numpy as np
import pytest

from kcc.ir.interpret import Interpreter, InterpreterError, RaceError, call, run
from kcc.ir.program import Argument, DataType, Signature, Struct
from kcc.ir.text import parse_kernel, parse_program
from kcc.ir.types import BF16, F16, F32, I8, I32
from kcc.ir.verify import verify_program


def array(name, base=F32, shape=("n",), **qualifiers):
    return Argument(name, DataType(base), str(base), shape, **qualifiers)


def build(text, *arguments, races=False):
    program = parse_program(text)
    verify_program(program)
    return Interpreter(program, Signature("k", (), arguments, ("n",)), races)


def floats(*values):
    return np.array(values, np.float32)


X, Y = array("x"), array("y", mut=True)
XY = "global x: f32[n] = value x wraps guarded\nglobal y: f32[n] = value y\n"
EACH = "kernel k grid(i = 0 to n)"


def test_loops_swap_carried_values_and_leave_early():
    text = """global y: i32[n] = value y
    kernel k grid(i = 0 to n) {
      %a: i32, %b: i32 = for %j: i32 = 9 to 0 step -2, %p: i32 = 1, %q: i32 = 0 {
        %sum: i32 = add %p, %q
        %go: bool = lt grid.0, %j
        yield %go, %sum, %p
      }
      store y[grid.0], %a
    }"""
    y = np.zeros(10, np.int32)
    build(text, array("y", I32, mut=True)).run({"y": y})
    assert y.tolist() == [8, 8, 8, 5, 5, 3, 3, 2, 2, 1]


def test_a_fault_touches_nothing_and_is_raised_after_the_run():
    body = """{
      %j: i32 = sub -2, grid.0
      check index["x"](%j, $n) wraps @ a.k:7:1
      %v: f32 = load x[%j]
      store y[grid.0], %v
    }"""
    y = floats(9, 9, 9)
    with pytest.raises(IndexError, match=r"\[-4\] is out of range for x, of shape \(3,\) at a.k:7"):
        build(XY + EACH + body, X, Y).run({"x": floats(1, 2, 3), "y": y})
    assert y.tolist() == [2, 1, 0]


def test_an_unguarded_access_out_of_range_is_an_internal_error():
    with pytest.raises(InterpreterError, match="unguarded y"):
        build(XY + "kernel k { store y[-1], 1.0 }", Y).run({"y": floats(0)})


def test_an_overlapping_argument_is_read_as_it_was():
    y = floats(1, 2, 3)
    build(XY + EACH + "{ %v: f32 = load x[grid.0]\n store y[grid.0], %v }", X, Y).run({"x": y[::-1], "y": y})
    assert y.tolist() == [3, 2, 1]


def test_scratch_and_declared_cells_hold_garbage_until_written():
    text = """global a: f32[n] = scratch a
    global b: f32[n] = scratch b
    global c: f32[n] = scratch c
    clear b
    copy y to c
    kernel k {
      declare local d: f32[]
      %a: f32 = load a[0]
      %b: f32 = load b[0]
      %c: f32 = load c[0]
      %d: f32 = load d[]
      store y[0], %a
      store y[1], %b
      store y[2], %c
      store y[3], %d
    }"""
    y = floats(5, 6, 7, 8)
    build(XY + text, Y).run({"y": y})
    np.testing.assert_array_equal(y, [np.nan, 0, 5, np.nan])


def test_absent_gradients():
    text = """global dx: f32[n] = grad x
    global dy: f32[n] = grad y
    kernel k grid(i = 0 to n) {
      %g: f32 = load dy[grid.0]
      if CONDITION { %0: f32 = atomic_add dx[grid.0], %g }
    }"""
    arguments, dx = {"x": floats(0), "y": floats(0)}, floats(1)
    careful = build(text.replace("CONDITION", "$wanted(x):bool"), X, Y)
    careful.run(arguments, grads={"y": floats(2)})
    careful.run(arguments, grads={"x": dx})
    careful.run(arguments, grads={"x": dx, "y": floats(2)})
    assert dx.tolist() == [3]
    with pytest.raises(InterpreterError, match="absent"):
        build(text.replace("CONDITION", "true"), X, Y).run(arguments)


def test_an_index_array_gives_the_dimension():
    text = """global x: f32[base(x, 0)] = value x wraps
    global rows: i32[n] = index x
    global y: f32[n] = value y
    kernel k grid(i = 0 to n) {
      %j: i32 = if $indexed(x, 0):bool { %r: i32 = load rows[grid.0]\n yield %r } else { yield grid.0 }
      %v: f32 = load x[%j]
      store y[grid.0], %v
    }"""
    gather, y = build(text, array("x", indexed=True), Y), floats(0, 0)
    gather.run({"x": floats(1, 2, 3), "y": y}, indices={"x": [np.array([-1, 0])]})
    assert y.tolist() == [3, 1]
    gather.run({"x": floats(4, 5), "y": y})
    assert y.tolist() == [4, 5]
    with pytest.raises(ValueError, match="y has an extent of 2 where 3"):
        gather.run({"x": floats(1, 2, 3), "y": y})


def test_structs_by_value_and_in_arrays():
    body = Struct("Body", (("tag", DataType(I8)), ("pos", DataType(F32, (2,)))))
    text = "global pos: f32[n, 2] = value b field(pos) packed 1\nkernel k { store pos[1, 0], $part(v, 2):f32 }"
    bodies = np.ones(2, np.dtype([("tag", np.int8), ("pos", np.float32, 2)], align=True))
    build(text, array("b", body, mut=True), Argument("v", DataType(body), "Body")).run({"b": bodies, "v": (1, [2, 3])})
    assert bodies["pos"].tolist() == [[1, 1], [3, 1]]
    assert bodies["tag"].tolist() == [1, 1]


@pytest.mark.parametrize(("type", "dtype", "top"), [(F16, np.float16, 2048), (BF16, ml_dtypes.bfloat16, 256)])
def test_half_cells_round_after_each_add(type, dtype, top):
    text = f"global y: {type}[n] = value y\nkernel k grid(i = 0 to 5) {{ %0: f32 = atomic_add y[0], 1.0 }}"
    y = np.array([top - 2], dtype)
    build(text, array("y", type, mut=True)).run({"y": y})
    assert y[0] == top


ROTATE = """global y: f32[n] = value y
kernel k threads(t = 0 to 4) {
  declare shared tile: f32[4] wraps
  %v: f32 = load y[thread.0]
  %scan: f32 = group_scan %v
  for %round: i32 = 0 to 1 {
    store tile[thread.0], %scan
    barrier
    yield true
  }
  %left: i32 = sub thread.0, 1
  %w: f32 = load tile[%left]
  %top: f32 = group_max %v
  %sum: f32 = add %w, %top
  store y[thread.0], %sum
}"""


@pytest.mark.parametrize("order", ["forward", "reverse", 1])
def test_groups(order):
    y = floats(1, 20, 3, 4)
    build(ROTATE, Y, races=True).run({"y": y}, order=order)
    assert y.tolist() == [48, 21, 41, 44]


def test_a_missing_barrier_is_a_race_and_a_partial_one_an_error():
    with pytest.raises(RaceError, match="tile"):
        build(ROTATE.replace("barrier", ""), Y, races=True).run({"y": floats(1, 2, 3, 4)})
    with pytest.raises(InterpreterError, match="together"):
        build(ROTATE.replace("barrier", "%c: bool = eq thread.0, 2\n if %c { barrier }"), Y).run(
            {"y": floats(1, 2, 3, 4)}
        )


def test_a_barrier_does_not_order_accesses_to_an_argument():
    through_the_argument = ROTATE.replace("tile[thread.0]", "y[thread.0]").replace("tile[%left]", "y[0]")
    with pytest.raises(RaceError, match="load of cell 0 of y"):
        build(through_the_argument.replace("store y[thread.0], %sum", ""), Y, races=True).run({"y": floats(1, 2, 3, 4)})


def test_the_order_of_threads_can_be_chosen():
    program = parse_program(XY + "kernel k grid(i = 0 to 9) { %v: f32 = convert grid.0\n store y[0], %v }")
    signature, last = Signature("k", (), (Y,), ("n",)), []
    for order in ("forward", "reverse", 0):
        run(program, signature, {"y": (y := floats(-1))}, order=order)
        last.append(y[0])
    assert last[:2] == [8, 0]
    assert 0 < last[2] < 8
    with pytest.raises(RaceError):
        Interpreter(program, signature, races=True).run({"y": y})


def test_calls_prints_and_asserts():
    text = """fn half(%x: f32) { %y: f32 = div %x, 2.0\n yield %y }
    kernel k { %a: f32 = call half(0.2)\n print print["a = ", " ", "!"](%a, true) }"""
    assert build(text).run({}) == ["a = 0.1 true!"]
    assert call(parse_kernel(text).body.ops[0].callee, [[1], [-3]]) == [(0.5,), (-1.5,)]
    with pytest.raises(IndexError, match="too heavy"):
        build('kernel k { fault assert["too heavy"]() }').run({})
