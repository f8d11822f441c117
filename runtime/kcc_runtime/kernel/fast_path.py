"""A generated `Overload.bind` and launch for calls whose arrays are all `Array`s.

It returns False for any other call, or an invalid one, and the general path then takes over.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from kcc_runtime.device.threads import current
from kcc_runtime.kernel.overload import ROLES, Launch, Overload
from kcc_runtime.launch.plan import Plan
from kcc_runtime.launch.signature import Binding
from kcc_runtime.launch.source import Source, listed
from kcc_runtime.launch.values import LARGEST_F32, Value, integer_range
from kcc_runtime.memory.view import ArrayView
from kcc_runtime.package.dtypes import is_float

_MANY_ARRAYS = 8
_MOST_REMEMBERED = 1024

Found = tuple[Binding, Plan, Callable[..., None]]


def fast_path(overload: Overload, kind: str, derivatives: Sequence[int]) -> Callable[[Sequence[Any]], bool]:
    """It takes the kernel's flat arguments, and then a derivative for each of these places."""
    signature, program, source = overload.signature, overload.program(kind), Source()
    count, total = len(signature.arrays), len(signature.kernel.arguments) + len(derivatives)
    positions = [*signature.positions, *range(len(signature.kernel.arguments), total)]
    keys = tuple((ROLES[kind], place) for place in derivatives)

    @lru_cache(maxsize=_MOST_REMEMBERED)
    def prepare(*given: Any) -> Found:
        """From the layouts, and the numbers that a plan depends on."""
        numbers = dict(zip(program.facts, given[len(positions) :], strict=True))
        lengths, facts = (-1,) * len(signature.index_axes), tuple(numbers[fact] for fact in signature.facts)
        binding = overload.binding(given[:count], lengths, facts, ())
        for place, layout in zip(derivatives, given[count:], strict=False):
            overload.check_derivative(kind, binding, place, layout)
        plan = program.plan(binding, binding.keys + keys, *given)
        return binding, plan, plan.run

    views, arrays = listed(f"v{number}" for number in range(len(positions))), listed(f"a{at}" for at in positions)
    numbers = listed(f"n{number}" for number in signature.numbers.values())
    facts = listed(f"n{number}" for number in program.facts.values())
    source.add("try:", f"    [{listed(f'a{at}' for at in range(total))}] = arguments")
    source.add(*(f"    v{number} = a{at}._view" for number, at in enumerate(positions)))
    for at, value in signature.values.items():
        source.add(f"    {_conversion(source, f'a{at}', value, [signature.numbers[fact] for fact in value.facts])}")
    found = f"{source.name(prepare)}({listed(f'v{number}.layout' for number in range(len(positions)))}{facts})"
    if len(positions) > _MANY_ARRAYS:
        recent, key = _Recent(), f"({listed(f'a{at}._serial' for at in positions)}{facts})"
        found = f"{source.name(recent)}.get(key := {key}) or {source.name(recent.note)}(key, {found}, ({views}))"
    source.add(f"    binding, _, run = {found}", "except (AttributeError, TypeError, ValueError):", "    return False")

    written = [place for place in signature.written if kind != "adjoint"] + list(range(count, len(positions)))
    is_watched = " or ".join([f"{source.name(current)}.recording", *(f"v{at}.storage.watchers" for at in written)])
    refusal = [f"{source.name(overload.refuse_shared_cells)}(({views}), {{}})"] * (len(signature.written) > 1)
    if kind == "forward":
        launch = f"{source.name(Launch)}({source.name(overload)}, binding, ({views}), ({arrays}), ({numbers}))"
        source.add(
            f"if {is_watched}:", *(f"    {line}" for line in (*refusal, f"{launch}.perform(run)", "return True"))
        )
    else:
        source.add(f"if {is_watched}:", "    return False", *refusal)
    source.add(f"run({views}{numbers})", "return True")
    return source.function("arguments")


def _conversion(source: Source, given: str, value: Value, numbers: Sequence[int]) -> str:
    if value.nesting != []:
        return f"[{listed(f'n{number}' for number in numbers)}] = {source.name(value.numbers)}({given})"
    dtype, converted = value.dtypes[0], f"{source.name(value.converters[0])}({given})"
    if not is_float(dtype):
        kind, (least, most) = "int", map(str, integer_range(dtype))
    elif dtype.itemsize >= 4:
        kind, least, most = "float", str(-LARGEST_F32), str(LARGEST_F32)
    else:
        return f"n{numbers[0]} = {converted}"
    return f"n{numbers[0]} = {given} if type({given}) is {kind} and {least} <= {given} <= {most} else {converted}"


class _Recent(dict[tuple[int, ...], Found | None]):
    """Plans with the addresses already packed, by their arrays' serial numbers. It keeps no array alive."""

    def note(self, key: tuple[int, ...], found: Found, views: Sequence[ArrayView]) -> Found:
        """Pack the addresses on the second launch with the same arrays, since one-off views do not repay the cost."""
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        binding, plan, _ = found
        self[key] = (binding, plan, plan.fixed_to(views)) if key in self else None
        return found
