"""Functions as values, iterators, and derivatives inside a kernel."""

import numpy as np
import pytest

import kcc
from language.programs import built, close, f32, i32, randoms, same, zeros

SOURCE = """
fn newton(f: fn(f32) -> f32, start: f32) -> f32 {
    var x = start;
    for _ in 0..8 { x -= f(x) / grad(f)(x); }
    return x;
}

fn row(start: i32[_], column: i32[_], r: i32) yields i32 {
    for k in start[r]..start[r + 1] { yield column[k]; }
}

kernel roots(start: i32[n + 1], column: i32[m], c: f32[_], y: mut f32[n]) for i in 0..n {
    for j in row(start, column, i) { y[i] += newton(fn(x: f32) -> f32 { return x * x - c[j]; }, 1); }
}

fn twice<T>(f: fn(T) -> T, x: T) -> T { return f(f(x)); }
fn double(x: f32) -> f32 { return 2 * x; }
fn each(n: i32, visit: fn(i32)) { for k in 0..n { visit(k); } }

kernel calls(out: mut f32[5]) {
    var (count, scale) = (0, 3.0);
    let scaled = fn(x: f32) -> f32 { return scale * x; };
    scale = 4;
    each(4, fn(k: i32) { count += k; out[4] += 1; });
    out[..4] = [twice(double, 1.0), twice(sqrt, 16.0), twice(scaled, 1.0), f32(count)];
}

fn evens(n: i32) yields i32 {
    yield -2;
    for k in 0..n {
        if k == 9 { return; }
        if k % 2 == 0 { yield k; }
    }
    yield 100;
}

fn pairs(n: i32) yields (i32, i32) { for a in evens(n) { for b in 0..2 { yield (a, b); } } }
fn first_over(n: i32, least: i32) -> i32 { for k in evens(n) { if k > least { return k; } } return -1; }
fn total(items: fn(i32) yields i32, n: i32) -> i32 { var sum = 0; for k in items(n) { sum += k; } return sum; }

kernel walks(n: i32, out: mut i32[6]) {
    for k in evens(n) { out[0] += k; }
    for k in evens(n) { if k == 2 { continue; } if k == 6 { break; } out[1] += k; }
    for (a, b) in pairs(n) { if a == 4 && b == 1 { break; } out[2] += 10 * a + b; }
    out[3..] = [first_over(n, 3), first_over(n, 1000), total(evens, n)];
}

struct Spring { rest: f32, ends: i32 }
fn energy(d: vec2, s: Spring, k: f32) -> f32 { return k * (length(d) - s.rest) ** 2 * f32(s.ends); }
fn polar(p: vec2) -> vec3 { return vec3(p.x * cos(p.y), p.x * sin(p.y), p.y); }
fn power(x: f32, n: i32) -> f32 { var y = 1.0; for _ in 0..n { y *= x; } return y; }

kernel slopes(x: f32[2], n: i32, out: mut f32[8], j: mut mat<f32, 3, 2>[]) {
    let (d, s, k) = grad(energy)(vec2(3, 4), Spring(1, 2), x[0]);
    let cube = fn(t: f32) -> f32 { return x[1] * power(t, n); };
    out = [d.x, d.y, s.rest, k, grad(sin)(x[0]), grad(cube)(x[0]), grad(grad(cube))(x[0]),
           grad(fn(a: f32) -> f32 { return a * grad(fn(b: f32) -> f32 { return a + b; })(1); })(1)];
    j[] = jacobian(polar)(vec2(x[0], x[1]));
}
"""
CSR = i32([0, 2, 2, 3]), i32([0, 2, 1])


@pytest.fixture
def m(device):
    return built(SOURCE, device, grad=True, forward=True)


def test_gradients_flow_to_what_a_function_sees(m, device):
    c, y = f32([2, 3, 5]), zeros(3)
    m.roots(*CSR, c, y)
    close(y, [2**0.5 + 5**0.5, 0, 3**0.5])
    m.roots.grad(*CSR, c, y, grads={"c": (dc := zeros(3)), "y": f32([1, 1, 2])})
    close(dc, [0.5, 1, 0.5] / np.sqrt(c))
    m.roots.jvp(*CSR, c, y, tangents={"c": f32([1, 0, 0]), "y": (ty := zeros(3))})
    close(ty, [0.5 / 2**0.5, 0, 0])


def test_a_function_sees_variables_as_they_are_when_it_is_called(m):
    m.calls(out := zeros(5))
    close(out, [4, 2, 16, 6, 4])


@pytest.mark.parametrize(("n", "expected"), [(0, [98, 98, 1962, 100, -1, 98]), (20, [18, 2, 43, 4, -1, 18])])
def test_exits_leave_every_loop_of_an_iterator(m, n, expected):
    m.walks(n, out := zeros(6, dtype=np.int32))
    same(out, expected)


def slopes(a, b):
    out = [4.8 * 2 * a, 6.4 * 2 * a, -16 * a, 32, np.cos(a), 3 * b * a**2, 6 * b * a, 1]
    return np.array(out), np.array([[np.cos(b), -a * np.sin(b)], [np.sin(b), a * np.cos(b)], [0, 1]])


def test_grad_and_jacobian_can_be_differentiated_again(m):
    x, out, j = f32([0.7, 1.3]), zeros(8), zeros(3, 2)
    m.slopes(x, 3, out, j)
    close(out, slopes(*x)[0])
    close(j, slopes(*x)[1])
    seeds = randoms(8), randoms(3, 2)
    m.slopes.grad(x, 3, out, j, grads={"x": (dx := zeros(2)), "out": seeds[0].copy(), "j": seeds[1].copy()})

    def weighted(at):
        return sum(np.vdot(value, seed) for value, seed in zip(slopes(*at), seeds, strict=True))

    close(dx, [(weighted(x + step) - weighted(x - step)) / 2e-6 for step in 1e-6 * np.eye(2)])


def test_second_derivatives_through_grad():
    source = """kernel k(x: f32[], y: mut f32[]) { y[] = grad(fn(t: f32) -> f32 { return t ** 5; })(x[]); }"""
    m = kcc.compile(source, second=True, device="cpu")
    x, y = kcc.array(2.0, device="cpu", requires_grad=True), kcc.zeros((), device="cpu")
    with kcc.Tape() as tape:
        m.k(x, y)
    assert tape.hvp(y, {x: f32(1)})[x].item() == 60 * 2**2


def test_a_gradient_that_is_zero_still_has_a_derivative():
    """At the least loss, the Hessian is twice the square of the residual's slope."""
    source = """kernel k(x: f32[], y: mut f32[]) {
        let slope = grad(fn(t: f32) -> f32 { return exp(x[] * t); })(1);
        y[] = (slope - detach(slope)) ** 2;
    }"""
    m = kcc.compile(source, second=True, device="cpu")
    x, y = kcc.array(1.0, device="cpu", requires_grad=True), kcc.zeros((), device="cpu")
    with kcc.Tape() as tape:
        m.k(x, y)
    close(tape.hvp(y, {x: f32(1)})[x].item(), 2 * (2 * np.e) ** 2)
