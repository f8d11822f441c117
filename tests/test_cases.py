"""Small programs of the kinds that kernel compilers get wrong, in the interpreter and on every device."""

import numpy as np
import pytest

import kcc
from case_files import CASES, assert_close, read_case
from kcc import pipeline
from kcc.ir import interpret
from kcc.ir.verify import verify_program
from kcc.options import Options
from kcc_runtime.package.dtypes import scalar_dtype

each_case = pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)


def fresh_arguments(case, bases):
    return {
        name: np.array(case.args[name], scalar_dtype(base)) if is_array else case.args[name]
        for name, base, is_array in bases
    }


def check_case(case, bases, forward, adjoint, tangent):
    """Each of the last three runs a program in place, on arguments by their dotted names."""
    args = fresh_arguments(case, bases)
    forward(args)
    for name, expected in case.after.items():
        assert_close(args[name], expected, name)
    if not case.grads:
        return

    before = fresh_arguments(case, bases)
    args = fresh_arguments(case, bases)
    grads = {name: np.zeros_like(args[name]) for name in case.grads | case.seeds}
    for name, seed in case.seeds.items():
        grads[name][...] = seed
    adjoint(args, grads)
    for name, expected in case.grads.items():
        assert_close(grads[name], expected, f"gradient of {name}")
    for name, value in before.items():
        np.testing.assert_array_equal(args[name], value, f"the adjoint changed {name}")

    random = np.random.default_rng(0)
    directions = {name: np.array(random.uniform(0.5, 1, args[name].shape), args[name].dtype) for name in case.grads}
    tangents = {name: directions.get(name, np.zeros_like(args[name])).copy() for name in grads}
    tangent(args, tangents)
    for name, expected in case.after.items():
        assert_close(args[name], expected, f"{name} after the tangent")
    pushed = sum(np.sum(tangents[name] * seed, dtype=float) for name, seed in case.seeds.items())
    pulled = sum(np.sum(directions[name] * np.reshape(case.grads[name], args[name].shape)) for name in case.grads)
    assert pushed == pytest.approx(pulled, rel=2e-3, abs=1e-3)


@each_case
@pytest.mark.parametrize("optimise", [True, False], ids=["optimised", "plain"])
def test_in_the_interpreter(path, optimise):
    case = read_case(path)
    options = Options(optimise=optimise, grad=bool(case.grads), forward=bool(case.grads))
    (kernel,) = pipeline.translate(path, options).kernels
    for program in kernel.programs.values():
        verify_program(program)

    def run(kind, args, **derivatives):
        interpret.run(kernel.programs[kind], kernel.signature, args, indices=case.indices, **derivatives)

    bases = [(each.name, each.type.base.name, each.shape is not None) for each in kernel.signature.arguments]
    check_case(
        case,
        bases,
        lambda args: run("forward", args),
        lambda args, grads: run("adjoint", args, grads=grads),
        lambda args, tangents: run("tangent", args, tangents=tangents),
    )


@each_case
@pytest.mark.sampled(3)
def test_on_a_device(path, device):
    case = read_case(path)
    module = kcc.compile(path, grad=bool(case.grads), forward=bool(case.grads), device=device)

    def launch(run, args, **keywords):
        views = {name: kcc.array(args[name], device=device) for name in case.indices}
        given = {}
        for name, value in (args | {name: view.indexed(*case.indices[name]) for name, view in views.items()}).items():
            *bundles, member = name.split(".")
            holder = given
            for bundle in bundles:
                holder = holder.setdefault(bundle, {})
            holder[member] = value
        run(**given, **keywords)
        for name, view in views.items():
            args[name][...] = view.numpy()

    (described,) = module.manifest["kernels"]
    bases = [(each["name"], each["type"]["base"], each["shape"] is not None) for each in described["arguments"]]
    check_case(
        case,
        bases,
        lambda args: launch(module.main, args),
        lambda args, grads: launch(module.main.grad, args, grads=grads),
        lambda args, tangents: launch(module.main.jvp, args, tangents=tangents),
    )
