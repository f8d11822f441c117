"""Random programs. Each is written twice: as `.k` source, and as Python that makes the same launches."""

import re
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

ROWS, LENGTH = 6, 6
PARAMETERS = (
    f"steps: i32, a: real[n], w: real[{ROWS}, n], x: mut real[n], y: mut real[n], path: mut real[{ROWS}, n], "
    "loss: mut real[], spare: mut nograd real[n], clock: mut i32[]"
)
NAMES = re.findall(r"(\w+):", PARAMETERS)
_INLINE = {
    "mix": "{2}[i] = sin({0}[i]) * {1}[(i + 1) % n] + 0.3;",
    "gather": "{2}[i] += {0} * cos({1}[i - 1]);",
    "squash": "{0}[i] = 0.7 * {0}[i] + 0.5 * sin({0}[i]);",
}


class Text(NamedTuple):
    k: str
    python: str
    root: str = ""


def same(text, root=""):
    return Text(text, text, root)


@dataclass(frozen=True)
class Scope:
    readable: tuple[str, ...]
    writable: tuple[str, ...]
    tables: tuple[tuple[str, bool], ...]
    rows: tuple[str, ...] = ()
    """Integers that are always the number of a row."""
    counters: tuple[str, ...] = ()
    depth: int = 0
    loops: int = 0


@dataclass
class Generated:
    name: str
    k: list[str] = field(default_factory=list)
    python: list[str] = field(default_factory=list)
    features: set[str] = field(default_factory=set)


def generate(seed):
    return _Generator(seed).made


class _Generator:
    def __init__(self, seed):
        self.random, self.made, self.count = Random(seed), Generated(f"p{seed}"), 0
        self.inline_kernels = self.random.choice([0, 0, 1, 2])
        self.helpers = []
        for _ in range(self.random.choice([0, 0, 1, 2])):
            name = self.name(f"p{seed}_")
            scope = Scope(("a",), ("x",), (), depth=1)
            self.routine(name, "steps: i32, a: real[n], x: mut real[n], loss: mut real[], clock: mut i32[]", scope)
            self.helpers.append(name)
        self.routine(self.made.name, PARAMETERS, Scope(("a",), ("x", "y", "spare"), (("w", False), ("path", True))))

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def routine(self, name, parameters, scope):
        listed = ", ".join(re.findall(r"(\w+):", parameters))
        self.nest(scope, f"program {name}({parameters})", f"def {name}({listed}):", 0, self.random.randint(3, 7))

    def line(self, indent, k, python):
        self.made.k += ["    " * indent + k] * bool(k)
        self.made.python += ["    " * indent + python] * bool(python)

    def nest(self, scope, k, python, indent, count, first=None):
        self.line(indent, k + " {", python)
        if first:
            self.line(indent + 1, *first[:2])
        for _ in range(count):
            scope = self.statement(scope, indent + 1) or scope
        self.line(indent, "}", "")

    def row(self, scope):
        choices = [*scope.rows * 3, *(f"{each} % {ROWS}" for each in scope.counters), "0", "2", "-1"]
        return self.random.choice(choices + [f"{each} + 1" for each in scope.rows] * 2)

    def array(self, scope, written=False, half=False):
        random = self.random
        tables = [name for name, is_mut in scope.tables if is_mut or not written]
        name = random.choice([*scope.writable, *tables, *(() if written else scope.readable)])
        view = same(f"{name}[{self.row(scope)}]" if name in tables else name, name)
        if not half:
            return view
        start = random.randrange(LENGTH // 2 + 1)
        self.made.features.add("slice")
        return Text(f"{view.k}[{start}..{start} + 3]", f"{view.python}[{start}:{start + 3}]", name)

    def number(self, scope):
        counter = self.random.choice([*scope.counters, *scope.rows, "", ""])
        if self.random.random() < 0.02:
            self.made.features.add("detach")
            return Text("sin(detach(loss[]))", "sin(loss.item())")
        return Text(f"0.1 * sin(real({counter}))", f"0.1 * sin({counter})") if counter else same("0.25")

    def condition(self, scope):
        kind, counter = self.random.random(), self.random.choice([*scope.counters, *scope.rows, "steps"])
        if kind < 0.5:
            return same(f"{counter} % {self.random.choice([2, 3])} == {self.random.randrange(2)}")
        self.made.features.add("read")
        if kind < 0.7:
            return Text("clock[] % 2 == 0", "clock.item() % 2 == 0")
        array = self.array(scope)
        return Text(f"{array.k}[1] > 0.41", f"{array.python}[1].item() > 0.41")

    def statement(self, scope, indent):
        weights = {self.launch: 10, self.copy: 3, self.fill: 1, self.declare: 2, self.cells: 2, self.ordered: 0.15}
        weights |= {self.loop: 3.5 - scope.loops, self.branch: 1.5} if scope.depth < 3 else {}
        weights |= {self.leave: 0.8 if scope.loops else 0.15, self.call: 1.5 * bool(self.helpers)}
        (kind,) = self.random.choices(list(weights), list(weights.values()))
        self.made.features.add(kind.__name__)
        return kind(scope, indent)

    def emit(self, indent, name, *arguments):
        k, python = (", ".join(each[side] for each in arguments) for side in (0, 1))
        roots = [each.root for each in arguments if each.root]
        is_whole = all(".." not in each.k for each in arguments)
        if name in _INLINE and self.inline_kernels and is_whole and len(set(roots)) == len(roots):
            self.inline_kernels -= 1
            self.made.features.add("inline")
            body = _INLINE[name].format(*(each.k for each in arguments))
            self.line(indent, f"kernel for i in 0..n {{ {body} }}", f"m.{name}({python})")
        else:
            self.line(indent, f"{name}({k});", f"m.{name}({python})")

    def launch(self, scope, indent):
        half = self.random.random() < 0.15
        first, second, out = self.array(scope, half=half), self.array(scope, half=half), self.array(scope, True, half)
        other, loss = self.array(scope, True, half), same("loss", "loss")
        choices = [("mix", first, second, out), ("gather", self.number(scope), first, out), ("squash", out)] * 3
        choices += [("odds", first, out), ("ramp", same("0.2"), out), ("total", first, loss), ("weigh", loss, out)] * 2
        choices += [
            ("ruled", first, out),
            ("fixed", first, out),
            *[("both", other, out)] * 2 * (other.root != out.root),
        ]
        self.emit(indent, *self.random.choice(choices))

    def copy(self, scope, indent):
        half = self.random.random() < 0.25
        target, other, source = (
            self.array(scope, True, half),
            self.array(scope, True, half),
            self.array(scope, half=half),
        )
        if self.random.random() < 0.8:
            self.line(indent, f"{target.k} = {source.k};", f"{target.python}.assign({source.python})")
        else:
            self.line(
                indent, f"({target.k}, {other.k}) = ({other.k}, {target.k});", f"swap({target.python}, {other.python})"
            )

    def fill(self, scope, indent):
        target = self.array(scope, True, self.random.random() < 0.3)
        self.line(indent, f"{target.k} = 0;", f"{target.python}.fill(0)")

    def declare(self, scope, indent):
        name, kind, source = self.name("t"), self.random.random(), self.array(scope)
        if kind < 0.15:
            self.line(indent, f"var {name}: real[{ROWS}, n];", f"{name} = zeros({ROWS}, {LENGTH})")
            return replace(scope, tables=(*scope.tables, (name, True)))
        if kind < 0.5:
            self.line(indent, f"var {name} = {source.k};", f"{name} = {source.python}.copy()")
        else:
            self.line(indent, f"var {name}: real[n];", f"{name} = zeros({LENGTH})")
        return replace(scope, writable=(*scope.writable, name, name))

    def cells(self, scope, indent):
        first, second = self.array(scope), self.array(scope)
        if self.random.random() < 0.5:
            self.emit(indent, "tick", same("clock"))
        elif self.inline_kernels:
            self.inline_kernels -= 1
            python = f"m.product({first.python}, {second.python}, loss)"
            self.line(indent, f"loss[] += sin({first.k}[1]) * cos({second.k}[2]);", python)
        else:
            self.emit(indent, "product", first, second, same("loss"))

    def ordered(self, scope, indent):
        next, order = self.name("next"), self.name("order")
        self.line(indent, f"var {next}: i32[];", f"{next} = integers()")
        self.line(indent, f"var {order}: i32[n];", f"{order} = integers({LENGTH})")
        self.emit(indent, "queue", same(next), same(order))
        self.emit(indent, "placed", same(order), self.array(scope), self.array(scope, True))

    def loop(self, scope, indent):
        random, name, first = self.random, self.name("i"), None
        inner = replace(scope, depth=scope.depth + 1, loops=scope.loops + 1)
        mark = f"@checkpoints({random.randint(1, 3)}) " * (random.random() < 0.15)
        self.made.features.update(["checkpoints"] * bool(mark))
        kind = random.random()
        if kind < 0.35:
            stop = random.randint(0, ROWS - 1)
            forwards = f"for {name} in 0..{stop}", f"for {name} in range({stop}):"
            backwards = f"for {name} in {stop} - 1..-1 step -1", f"for {name} in reversed(range({stop})):"
            (k, python), inner = (
                random.choice([forwards, forwards, backwards]),
                replace(inner, rows=(*scope.rows, name)),
            )
        elif kind < 0.7:
            stop = (
                "steps"
                if not scope.loops
                else random.choice(["2", "3", "steps / 4", "23" if scope.loops == 1 else "1"])
            )
            k, python = f"for {name} in 0..{stop}", f"for {name} in range({stop.replace('/', '//')}):"
            inner = replace(inner, counters=(*scope.counters, name))
        elif kind < 0.85:
            self.line(indent, f"var {name} = -1;", f"{name} = -1")
            k, python, first = f"while {name} < 3", f"while {name} < 3:", Text(f"{name} += 1;", f"{name} += 1")
            inner = replace(inner, rows=(*scope.rows, name))
        else:
            self.made.features.add("read")
            self.line(indent, f"let {name} = clock[] + 4;", f"{name} = clock.item() + 4")
            k, python, first = (
                f"while clock[] < {name}",
                f"while clock.item() < {name}:",
                Text("tick(clock);", "m.tick(clock)"),
            )
        self.nest(inner, mark + k, python, indent, random.randint(1, 4), first)

    def branch(self, scope, indent):
        test, inner = self.condition(scope), replace(scope, depth=scope.depth + 1)
        self.nest(inner, f"if {test.k}", f"if {test.python}:", indent, self.random.randint(1, 3))
        if self.random.random() < 0.5:
            self.nest(inner, "else", "else:", indent, self.random.randint(1, 2))

    def leave(self, scope, indent):
        word, test = (
            self.random.choice(["return", *["break", "continue"] * 3 * bool(scope.loops)]),
            self.condition(scope),
        )
        self.line(indent, f"if {test.k} {{ {word}; }}", f"if {test.python}: {word}")

    def call(self, scope, indent):
        name, source, target = self.random.choice(self.helpers), self.array(scope), self.array(scope, True)
        steps = 3 if scope.loops else 7
        python = f"{name}({steps}, {source.python}.copy(), {target.python}, loss, clock)"
        self.line(indent, f"{name}({steps}, {source.k}, {target.k}, loss, clock);", python)
