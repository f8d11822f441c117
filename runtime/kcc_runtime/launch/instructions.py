"""Turns a script's instructions into functions of its registers, which are a list.

An array is a view, or None where it is absent. A table is a dict. The last register counts the launches.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, cast

from kcc_runtime.device import Device
from kcc_runtime.device.status import fault, filled
from kcc_runtime.device.threads import current
from kcc_runtime.drivers.abilities import Graphs, Streams
from kcc_runtime.errors import Error
from kcc_runtime.launch import arithmetic, transfer
from kcc_runtime.launch.plan import observers
from kcc_runtime.launch.recording import Call, Recording
from kcc_runtime.launch.signature import Key, Outline, shape_of
from kcc_runtime.memory.pool import Pool
from kcc_runtime.memory.view import Layout, allocate, fresh_layout, stand_in
from kcc_runtime.package import manifest as records
from kcc_runtime.package.dtypes import scalar_dtype
from kcc_runtime.package.scripts import ARITHMETIC

if TYPE_CHECKING:
    from kcc_runtime.launch.launcher import Launcher

Registers = list[Any]
Action = Callable[[Registers], None]
Callee = Callable[[int, str, records.Position | None], "Launcher"]


def zero(register: records.Register) -> Any:
    return None if register.rank is not None or register.type == "table" else arithmetic.from_bits(register.type, 0)


def records_loops(device: Device) -> bool:
    """Whether the device can record graphs, and so can take the first (on-device) block of an `either`."""
    return isinstance(device.driver, Graphs)


def is_visiting(device: Device) -> bool:
    """Whether its work is going to another library's stream."""
    return device.target == "cuda" and cast(Streams, device.driver).is_visiting


class Interpreter:
    def __init__(self, name: str, device: Device, registers: Sequence[records.Register], callee: Callee) -> None:
        self._owner, self._device, self._registers, self._callee = f"program '{name}'", device, registers, callee

    def block(self, instructions: Sequence[records.Instruction]) -> Action:
        actions = [self._arithmetic(x) if x.op in ARITHMETIC else getattr(self, f"_{x.op}")(x) for x in instructions]

        def run(r: Registers) -> None:
            for action in actions:
                action(r)

        return actions[0] if len(actions) == 1 else run

    def _damaged(self, what: str) -> Error:
        return Error(f"the package is damaged, so build it again: {self._owner} {what}")

    # Scalars and tables

    def _arithmetic(self, instruction: records.Instruction) -> Action:
        args, (result,) = instruction.args, instruction.results
        function = arithmetic.operation(instruction.op, self._registers[args[-1]].type, self._registers[result].type)
        first, last = args[0], args[-1]

        def binary(r: Registers) -> None:
            r[result] = function(r[first], r[last])

        def general(r: Registers) -> None:
            r[result] = function(*map(r.__getitem__, args))

        return binary if len(args) == 2 else general

    def _move(self, instruction: records.Instruction) -> Action:
        def run(r: Registers) -> None:
            for target, value in zip(instruction.results, [r[source] for source in instruction.args], strict=True):
                r[target] = value

        return run

    def _free(self, instruction: records.Instruction) -> Action:
        def run(r: Registers) -> None:
            for number in instruction.args:
                r[number] = None

        return run

    def _table(self, instruction: records.Instruction) -> Action:
        return lambda r: r.__setitem__(instruction.results[0], {})

    def _put(self, instruction: records.Instruction) -> Action:
        table, key, value = instruction.args
        register = self._registers[value]
        kind = register.type, register.rank

        def run(r: Registers) -> None:
            if r[table] is not None:
                r[table][r[key]] = kind, r[value]

        return run

    def _get(self, instruction: records.Instruction) -> Action:
        (table, key), (result,) = instruction.args, instruction.results
        register = self._registers[result]
        missing = (register.type, register.rank), zero(register)

        def run(r: Registers) -> None:
            kind, r[result] = (r[table] or {}).get(r[key], missing)
            if kind != missing[0]:
                raise self._damaged("finds the wrong type in a table")

        return run

    # Control

    def _if(self, instruction: records.Instruction) -> Action:
        (condition,) = instruction.args
        if target := self._registers[condition].target:  # the other block's kernels have no code for this device
            return self.block(instruction.blocks[target != self._device.target])
        then, otherwise = map(self.block, instruction.blocks)
        return lambda r: then(r) if r[condition] else otherwise(r)

    def _for(self, instruction: records.Instruction) -> Action:
        (start, stop, go), (index,), body = instruction.args, instruction.results, self.block(instruction.blocks[0])

        def run(r: Registers) -> None:
            for number in range(r[start], r[stop], instruction.step):
                r[index] = number
                body(r)
                if not r[go]:
                    break

        return run

    def _loop(self, instruction: records.Instruction) -> Action:
        (go,), body = instruction.args, self.block(instruction.blocks[0])

        def run(r: Registers) -> None:
            body(r)
            while r[go]:
                body(r)

        return run

    def _either(self, instruction: records.Instruction) -> Action:
        on_host = self.block(instruction.blocks[1])
        if not records_loops(device := self._device):
            return on_host
        on_device = self.block(instruction.blocks[0])
        return lambda r: on_host(r) if (observers or is_visiting(device)) and not current.graph else on_device(r)

    def _device_if(self, instruction: records.Instruction) -> Action:
        (flag,), body, device = instruction.args, self.block(instruction.blocks[0]), self._device

        def run(r: Registers) -> None:
            if not (cell := r[flag]):
                raise self._damaged("branches on an absent array")
            if not (graph := current.graph):
                with current.replaced((), alone := Recording(device, current.pool or Pool(device))):
                    run(r)
                alone.replayer()()
                return
            outer, graph.calls = graph.calls, list[Call]()
            try:
                body(r)
            finally:
                graph.calls, inner = outer, graph.calls
            graph.append_conditional(cell, inner, repeats=instruction.op == "device_loop")

        return run

    _device_loop = _device_if

    # Reports

    def _values(self, instruction: records.Instruction, r: Registers) -> list[Any]:
        return [scalar_dtype(self._registers[number].type).type(r[number]) for number in instruction.args]

    def _fault(self, instruction: records.Instruction) -> Action:
        def run(r: Registers) -> None:
            assert instruction.site is not None
            raise fault(self._owner, instruction.site, self._values(instruction, r))

        return run

    def _check(self, instruction: records.Instruction) -> Action:
        args, fail, wraps = instruction.args, self._fault(instruction), instruction.wraps
        pairs = list(zip(args, args[len(args) // 2 :], strict=False))

        def run(r: Registers) -> None:
            for index, extent in pairs:
                if not -r[extent] * wraps <= r[index] < r[extent]:
                    fail(r)

        return run

    def _print(self, instruction: records.Instruction) -> Action:
        def run(r: Registers) -> None:
            assert instruction.site is not None
            self._device.synchronize()  # for what kernels have printed
            print(filled(instruction.site, self._values(instruction, r)))

        return run

    # Arrays

    def _new(self, instruction: records.Instruction) -> Action:
        (result,), device = instruction.results, self._device
        dtype = scalar_dtype(self._registers[result].type)
        return lambda r: r.__setitem__(result, allocate(device, dtype, [max(r[size], 0) for size in instruction.args]))

    def _index(self, instruction: records.Instruction) -> Action:
        (array, start, *length), (result,), axis = instruction.args, instruction.results, instruction.axis

        def run(r: Registers) -> None:
            if (view := r[array]) is None:
                r[result] = None
                return
            shape, strides = view.layout.shape, view.layout.strides
            first, size = r[start], r[length[0]] if length else 1
            first = first + shape[axis] if first < 0 else first
            if size < 0 or (size and not 0 <= first <= shape[axis] - size):
                raise IndexError(f"{self._owner}: a view is out of range: build without --unchecked to find it")
            kept = (*shape[:axis], *[size][: len(length)], *shape[axis + 1 :])
            steps = strides if length else strides[:axis] + strides[axis + 1 :]
            r[result] = view.restrided(kept, steps, first * strides[axis] if size else 0)

        return run

    _slice = _index

    def _unsqueeze(self, instruction: records.Instruction) -> Action:
        (array,), (result,) = instruction.args, instruction.results

        def run(r: Registers) -> None:
            view = r[array]
            r[result] = view and view.restrided((1, *view.layout.shape), (0, *view.layout.strides), 0)

        return run

    def _extent(self, instruction: records.Instruction) -> Action:
        (array,), (result,) = instruction.args, instruction.results
        return lambda r: r.__setitem__(result, r[array].layout.shape[instruction.axis] if r[array] else 0)

    def _read(self, instruction: records.Instruction) -> Action:
        (array,), (result,) = instruction.args, instruction.results
        nothing = zero(self._registers[result])

        def run(r: Registers) -> None:
            self._device.synchronize()
            r[result] = transfer.read(r[array]).item() if r[array] else nothing

        return run

    def _clear(self, instruction: records.Instruction) -> Action:
        (target,) = instruction.args
        return lambda r: transfer.clear(r[target]) if r[target] else None

    def _copy(self, instruction: records.Instruction) -> Action:
        adds = instruction.op == "add_to"

        def run(r: Registers) -> None:
            target, source = map(r.__getitem__, instruction.args)
            if target and source:
                if target.layout.shape != source.layout.shape:
                    raise self._damaged("copies between two shapes")
                (transfer.add if adds else transfer.copy)(target, source)
            elif target and not adds:
                transfer.clear(target)

        return run

    _add_to = _copy

    def _duplicate(self, instruction: records.Instruction) -> Action:
        def run(r: Registers) -> None:
            sources = [r[number] for number in instruction.args]
            copies = iter(transfer.duplicates(list(filter(None, sources))))
            for result, source in zip(instruction.results, sources, strict=True):
                r[result] = source and next(copies)

        return run

    def _launch(self, instruction: records.Instruction) -> Action:
        launch, args = instruction.launch, instruction.args
        assert launch is not None
        program = self._callee(launch.kernel, launch.program, launch.position)
        arrays, first_number = args[: len(launch.operands)], len(args) - len(program.signature.numbers)
        numbers = args[first_number:]
        deciding = (*args[len(arrays) : first_number], *(numbers[number] for number in program.facts.values()))
        prepare = lru_cache(maxsize=256)(partial(self._plan, program, launch.operands))

        def run(r: Registers) -> None:
            views = [r[number] for number in arrays]
            plan = prepare(tuple([view and view.layout for view in views]), *[r[number] for number in deciding])
            plan(*filter(None, views), *[r[number] for number in numbers])
            r[-1] += 1

        return run

    def _plan(
        self, program: Launcher, operands: Sequence[records.Operand], layouts: Sequence[Layout | None], *sizes: Any
    ) -> Callable[..., None]:
        """An adjoint is not given every array, so the shapes come from the launch's scalars."""
        signature, rest = program.signature, iter(sizes)
        scope: dict[Any, Any] = dict(zip(signature.kernel.dimensions, rest, strict=False))
        indexing = {axis: (next(rest), next(rest)) for axis in signature.index_axes}
        scope |= (facts := dict(zip(program.facts, rest, strict=True)))
        shapes, lengths = [list(shape_of(argument, scope)) for argument in signature.arrays], []
        for (place, axis), (is_present, base) in indexing.items():
            lengths.append(shapes[place][axis] if is_present else -1)
            shapes[place][axis] = base
        outlines = [Outline(dtype, tuple(shape)) for dtype, shape in zip(signature.dtypes, shapes, strict=True)]
        binding = signature.bind(outlines, lengths, {fact: facts[fact] for fact in signature.facts})
        given: dict[Key, Layout] = {
            (*signature.key(x), *x.field): layout for x, layout in zip(operands, layouts, strict=True) if layout
        }
        for (role, at, *path), layout in given.items():
            whole = None if role == "index" else stand_in(fresh_layout(self._device, *outlines[at]))
            if layout.shape != (whole.member(tuple(path)).layout.shape if whole else (lengths[at],)):
                raise ValueError(
                    f"{self._owner}: an array for kernel '{signature.name}' has the wrong shape, {layout.shape}"
                )
        if len(given) != sum(map(bool, layouts)):
            raise self._damaged("gives a kernel one operand twice")
        return program.plan(binding, tuple(given), *given.values(), *facts.values()).run
