"""A function means one thing, wherever its arguments are kept."""

import numpy as np
import pytest

from language.programs import built, f32, same

VALUES = """
type Row = f32[2];
fn swap<T>(a: mut T, b: mut T) { let t = a; a = b; b = t; }
fn swap_rows<T>(a: mut T) { let t = a[0]; a[0] = a[1]; a[1] = t; }
fn swap_named(a: mut Row, b: mut Row) { let t = a; a = b; b = t; }
fn shift<T>(old: T, first: mut T, second: mut T) { first = second; second = old; }
"""
CALLS = ["swap(a[0], a[1])", "swap_rows(a)", "swap_named(a[0], a[1])", "shift(a[0], a[0], a[1])"]
PLACES = {
    "argument": "kernel {name}(a: mut f32[2, 2]) {{ {call}; }}",
    "local": "kernel {name}(y: mut f32[2, 2]) {{ var a = y; {call}; y = a; }}",
    "shared": "kernel {name}(y: mut f32[2, 2]) for t in threads(1) {{ shared a: f32[2, 2]; a = y; {call}; y = a; }}",
}


@pytest.mark.parametrize("place", PLACES)
def test_a_parameter_of_a_named_type_is_a_value(device, place):
    kernels = [PLACES[place].format(name=f"k{number}", call=call) for number, call in enumerate(CALLS)]
    m = built(VALUES + "\n".join(kernels), device)
    for number, call in enumerate(CALLS):
        m[f"k{number}"](y := f32([[1, 2], [3, 4]]))
        same(y, [[3, 4], [1, 2]], call)


NOGRAD = {  # from a cell that holds x: the body, and the derivative of the cell plus the result
    "return a * a;": 1,
    "a = a * x; return a;": 0,
    "a += x * x; return 0;": 1,
    "a -= x; return a + x;": 2,
}
CELLS = {
    "cell": "y[0] = x[0]; let r = f(y[0], x[0]); y[0] = y[0] + r;",
    "variable": "var a = x[0]; let r = f(a, x[0]); y[0] = a + r;",
    "component": "var a = vec3(x[0]); let r = f(a[k], x[0]); y[0] = a[k] + r;",
    "short": "var a: f32[16]; a[0] = x[0]; let r = f(a[0], x[0]); y[0] = a[0] + r;",
    "long": "var a: f32[17]; a[0] = x[0]; let r = f(a[0], x[0]); y[0] = a[0] + r;",
}


@pytest.mark.parametrize("body", NOGRAD)
def test_no_gradient_flows_through_a_mut_nograd_parameter(body):
    kernels = [f"kernel {name}(k: i32, x: f32[1], y: mut f32[1]) {{ {code} }}" for name, code in CELLS.items()]
    m = built(f"fn f(a: mut nograd f32, x: f32) -> f32 {{ {body} }}" + "\n".join(kernels), "cpu", grad=True)
    for name in CELLS:
        m[name].grad(1, f32([3]), f32([0]), grads={"x": (dx := np.zeros(1, np.float32)), "y": f32([1])})
        same(dx, [NOGRAD[body]], name)
