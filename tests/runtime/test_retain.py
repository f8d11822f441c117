"""The gradients of arrays in the middle of a tape."""

import numpy as np
import pytest

import kcc

X = np.array([[1, 2]], np.float32)


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("when", range(4))
def test_it_does_not_matter_when_an_array_that_is_written_once_is_retained(on_cpu, when, requires_grad):
    x, y, z = (
        kcc.array(X, None, "cpu", True),
        kcc.zeros((1, 2), "f32", "cpu", requires_grad),
        kcc.zeros((1, 2), "f32", "cpu"),
    )
    with kcc.Tape() as tape:
        for time, arguments in enumerate([(x, x, y), (y, y, z), None]):
            if time == when:
                tape.retain(y)
            if arguments:
                on_cpu.product(*arguments)
    if when == 3:
        tape.retain(y)
    for times in (1, 2):
        tape.backward(grads={z: 1})
        assert (y.grad == times * 2 * X**2).all() and (x.grad == times * 4 * X**3).all()
    tape.zero()
    assert not y.grad.numpy().any()


@pytest.mark.parametrize("memory", [None, 200])
def test_an_array_that_is_reused_gives_the_gradient_for_what_it_held_then(m, array, zeros, memory):
    x, states = array(X, requires_grad=True), zeros((2, 1, 2))
    with kcc.Tape(memory) as tape:
        m.product(x, x, first := states[0])
        m.product(first, x, states[1])
        tape.retain(first)
        m.product(states[1], x, first)
    tape.backward(grads={first: 1})
    assert states.grad.numpy().tolist() == [(X**2).tolist(), [[0, 0]]]
    assert (x.grad == 4 * X**3).all()


def test_an_array_that_depends_on_nothing_must_be_retained_before_its_use(on_cpu):
    x, y, z = kcc.array(X, device="cpu"), kcc.zeros((1, 2), device="cpu"), kcc.zeros((1, 2), device="cpu")
    with kcc.Tape() as tape:
        y.assign(x)
        tape.retain(y)
        on_cpu.product(y, y, z)
    tape.backward(grads={z: 1})
    assert (y.grad == 2 * X).all()
    with kcc.Tape() as tape:
        on_cpu.product(x, x, z)
    tape.retain(x)
    with pytest.raises(kcc.Error, match="retain it, before"):
        tape.backward(grads={z: 1})
