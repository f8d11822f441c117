"""One case, translated and interpreted: the reference that other ways of running it are compared with.

Two ways of computing a result may round differently, and a branch or chaos can blow that up. So before a disagreement
counts, the reference is run again with noise in its last bits, and the cells that the noise moves as far are excused.
"""

import math
import re
import traceback
import zlib
from contextlib import contextmanager
from functools import cache

import numpy as np

from kcc import pipeline
from kcc.diagnostics import CompileError, Source
from kcc.gradcheck.launch import member
from kcc.ir.interpret import Interpreter
from kcc.ir.ops import OPS
from kcc.ir.types import F64
from kcc.ir.verify import verify_program
from kcc.options import Options
from kcc.schedule.tiles.memory import lower_in_memory

ROLES = {
    "forward": (),
    "adjoint": ("grads",),
    "tangent": ("tangents",),
    "second": ("grads", "tangents", "grad_tangents"),
}
INEXACT = (
    {"add", "sub", "mul", "div", "mad", "fma", "scale", "sqrt", "rsqrt", "lerp"}
    | {*("length", "normalize", "direction_cosine")}
    | {name for name in OPS if OPS[name].library}
)
FAULT = ("fault", "", ())
NOISY_RUNS = 16


class Failure(Exception):
    def __init__(self, check, detail):
        super().__init__(check, detail)
        self.check, self.detail = check, detail


@contextmanager
def checking(name):
    """Names a failure well enough that a reducer can tell it from the others it will cause."""
    try:
        yield
    except Failure:
        raise
    except CompileError as error:
        raise Failure(f"{name}: {re.sub(r'[0-9]+', '', error.diagnostics[0].message)}", str(error)) from error
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1].name
        raise Failure(f"{name}: {type(error).__name__} in {where}", traceback.format_exc(-6)) from error


def noise(salt):
    """Moves each inexact result by a few ulps. Equal results move alike, so a replay still follows the first run."""

    def watch(op):
        type = op.result.type
        if op.code not in INEXACT or not type.is_float:
            return None
        size = 2.0 ** ((-51 if type is F64 else -22) + salt % 3)
        return lambda x: type.coerce(x * (1 + size * (zlib.crc32(f"{salt} {x}".encode()) % 201 / 100 - 1)))

    return watch


class Subject:
    """A case, translated one way and run once, with its arguments."""

    def __init__(self, case, tally, **options):
        self.case, self.tally = case, tally
        self.options = Options(**options)
        with checking("translate"):
            self.translation = pipeline.translate(Source("fuzz.k", "fuzz.k", case.source), self.options)
        (kernel,) = self.translation.kernels
        self.signature = kernel.signature
        self.programs = {kind: program.map_kernels(lower_in_memory) for kind, program in kernel.programs.items()}
        self.is_precise = self.options.widen or not re.search(r"\b(f32|b?f16)\b", case.source)
        self.tolerance = 1e-10 if self.is_precise else 1e-4
        self.mut = {argument.name for argument in self.signature.arguments if argument.mut}
        values, self.indices = case.arguments(self.signature)
        wanted = {
            name for name in kernel.differentiates if name in self.mut or case.random("want", name).random() < 0.85
        }
        self.inputs = {role: case.derivatives(role, self.signature, values, wanted) for role in ROLES["second"]}
        self.inputs["values"] = values
        self.interpreter = cache(
            lambda kind: Interpreter(self.programs[kind], self.signature, races=True, most_trips=100_000)
        )
        self.expected = cache(self.interpret)
        _check_programs(self)

    def interpret(self, kind, interpreter=None, order="forward", **changed):
        """Every array after the launch, by role, name and member, and whether the launch faulted."""
        given = {role: (self.inputs | changed)[role] for role in ("values", *ROLES[kind])}
        arrays = {role: {name: array.copy() for name, array in named.items()} for role, named in given.items()}
        companions = {role: arrays[role] for role in ROLES[kind]}
        faulted = False
        try:
            (interpreter or self.interpreter(kind)).run(
                arrays["values"], indices=self.indices, order=order, **companions
            )
        except IndexError as fault:
            if not str(fault).startswith("kernel "):
                raise
            faulted = True
        return self.leaves(arrays) | {FAULT: np.array([faulted])}

    def leaves(self, arrays):
        return {
            (role, argument.name, leaf.path): np.ravel(member(named[argument.name], leaf.path))
            for role, named in arrays.items()
            for argument in self.signature.arguments
            for leaf in argument.type.leaves()
            if argument.name in named and argument.shape is not None
        }

    def floats(self, leaves, role, only_mut=False):
        """One role's float cells, in one vector, for the arrays that have derivatives."""
        keys = [key for key, cells in self.leaves({role: self.inputs["grads"]}).items() if cells.dtype.kind == "f"]
        return np.concatenate([[], *(leaves[key].astype(float) for key in keys if key[1] in self.mut or not only_mut)])

    def noisy(self, kind, salt):
        return self.interpret(kind, Interpreter(self.programs[kind], self.signature, watch=noise(salt)), order=salt)

    def compare(self, check, kind, actual):
        """Compares the arrays that `actual` has with the interpreter's."""
        expected, gaps = self.expected(kind), {}
        for key, cells in actual.items():
            gap = _distance(cells, expected[key])
            size = np.abs(np.nan_to_num(expected[key].astype(float), posinf=0, neginf=0))
            allowed = 0 if cells.dtype.kind in "biu" else self.tolerance * (size + 0.1 * size.max(initial=1))
            if (gap > allowed).any():
                gaps[key] = np.where(gap > allowed, gap, 0)
        self.tally[f"{check}: {'excused by rounding' if gaps else 'agrees'}"] += 1
        for salt in range(NOISY_RUNS if gaps else 0):
            noisy = self.noisy(kind, salt)
            gaps = {key: np.where(gap > 30 * _distance(noisy[key], expected[key]), gap, 0) for key, gap in gaps.items()}
            if not any(gap.any() for gap in gaps.values()):
                return
        for key, gap in gaps.items():
            if gap.any():
                cell = gap.argmax()
                detail = f"cell {cell} of {key} is {actual[key][cell]}, and in the interpreter {expected[key][cell]}"
                raise Failure(f"{check}: {kind} differs", detail)


def _check_programs(subject):
    before = subject.leaves({"values": subject.inputs["values"]})
    for kind, program in subject.programs.items():
        with checking(f"{kind}{' at -O0' * (not subject.options.optimise)}"):
            verify_program(program)
            after = subject.expected(kind)
        if kind in ("adjoint", "second") and any(_distance(after[key], cells).any() for key, cells in before.items()):
            raise Failure(f"{kind} changes its arguments", "")
    if "tangent" in subject.programs:
        subject.compare("values from the tangent", "forward", {key: subject.expected("tangent")[key] for key in before})
    if "second" in subject.programs:
        grads = {key: cells for key, cells in subject.expected("second").items() if key[0] == "grads"}
        subject.compare("gradients from second", "adjoint", grads)


def _distance(first, second):
    same = (first == second) | ((first != first) & (second != second))
    if first.dtype.kind in "biu":
        return (~same).astype(float)
    with np.errstate(all="ignore"):
        return np.where(
            same, 0, np.nan_to_num(np.abs(first.astype(float) - second.astype(float)), nan=math.inf, posinf=math.inf)
        )
