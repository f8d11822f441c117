"""Random loop nests over the dimensions `n`, `m` and `q`, with guards and exits.

An array's name gives its use and its extents: `x_nm` and `y_nm` are read, `own_n` has a cell for each thread, `sum_q`,
`high_m` and `low_` take atomics, and `kind_n`, `link_m` and `start_n` hold indices. Whatever meets a branch or a kink
is exact on the inputs that sweeps.py makes: it is an input, a product of two, or a sum of those.
"""

import itertools
import re
from contextlib import contextmanager

from fuzz.generator import statement
from fuzz.tree import Node, indented, node

ARRAY = re.compile(r"\b((x|y|own|sum|high|low|kind|link|start)_([nmq]*))(\[.*?\]|,)")
TYPES = (
    [("f32", "f32")] * 4 + [("f64", "f64")] * 2 + [("f16", "f16"), ("bf16", "bf16"), ("f32", "f16"), ("f32", "bf16")]
)
"""What is computed in, and what is stored."""

EXACT = ["$", "($ * $)", "($ * $)", "($ - $)", "($ * $ + $)", "($ - $) ** 2", "abs($ - $)", "max($, $)"]
SMOOTH = ["$", "($ * $)", "($ * $)", "($ * $ - $)", "tanh($ + $)", "($ * rsqrt(1 + $ ** 2))", "exp(0.25 * $ * $)"]
STEPS = ["V = 0.5 * V + $;", "V = 0.5 * V * X + $;", "V += 0.125 * ($ - V);", "V = 0.5 * sin(V) + $;"]


def block(*statements):
    return Node("block", list(statements))


class Nests:
    def __init__(self, random):
        self.random, self.numbers = random, itertools.count()
        self.real, self.stored = random.choice(TYPES)
        self.marks, self.flat = "@reorder " * self.chance(0.35), self.chance(0.2)
        self.guards = random.choice([0, 0.25, 0.4, 0.5])
        self.constants = {name: random.choice([1, 3, 8, 31, 33]) for name in "mq" if self.chance(0.2)}
        self.header, self.own, self.variables, self.exits, self.loaded = "", [], [], ["return;"], ""
        self.counters = []
        """Each is an index that is in range, with its extent."""
        self.nest, self.nests = "", set()
        """The extents of the grid and the loops around this place; and those around every place."""

    def source(self, kernel, body):
        """It takes the arrays and the dimensions that it names."""
        arrays = {name: (use, extents) for name, use, extents, _ in ARRAY.findall(body)}
        shapes = {name: self.extents(use, extents) for name, (use, extents) in sorted(arrays.items())}
        bound = {extent for shape in shapes.values() for extent in shape.split(", ")}
        named = set(re.findall(r"\b[nmq]\b", " ".join([self.header, body, *shapes.values()])))
        parameters = [f"{name}: i32" for name in sorted(named - bound - set(self.constants))]
        for name, shape in shapes.items():
            use = arrays[name][0]
            element = "i32" if use in ("kind", "link", "start") else "stored" if use in "xy" else "mut stored"
            parameters.append(f"{name}: {element}[{shape}]")
        text = "".join(f"const {name} = {size};\n" for name, size in self.constants.items())
        text += f"{self.marks}kernel {kernel}({', '.join(parameters)}) for {self.header} {{\n{body}\n}}"
        text = re.sub(r"\bstored\b", self.stored, re.sub(r"\breal\b", self.real, text))
        return indented(text)

    def extents(self, use, extents):
        return f"{extents} + 1" if use == "start" else (" * " if self.flat else ", ").join(extents)

    def chance(self, share):
        return self.random.random() < share

    def name(self, stem):
        return f"{stem}{next(self.numbers)}"

    def some(self, *kinds, most=2):
        return [self.random.choice(kinds)() for _ in range(self.random.randint(1, most))]

    # Expressions

    def cell(self, use, counters):
        indices, extents = [index for index, _ in counters], "".join(extent for _, extent in counters)
        if self.flat and len(indices) > 1:
            place = indices[0]
            for index, extent in counters[1:]:
                place = f"({place}) * {extent} + {index}"
            indices = [re.sub(r"\((\w+)\)", r"\1", place)]
        return f"{use}_{extents}[{', '.join(indices)}]"

    def any_cell(self, use, ranks):
        """More often than not, it follows the latest counter."""
        chosen = self.random.sample(self.counters, min(self.random.choice(ranks), len(self.counters)))
        if chosen and self.counters[-1] not in chosen and self.chance(0.5):
            chosen[-1] = self.counters[-1]
        return self.cell(use, chosen)

    def value(self, text):
        return node("real", text if self.real == self.stored else f"real({text})", simplest="real(0.5)")

    def load(self):
        before = self.loaded
        while self.loaded == before:
            self.loaded = self.any_cell(self.random.choice("xy"), [1, 1, 1, 1, 2, 2, 2, 0])
        return self.value(self.loaded)

    def fill(self, forms, operand):
        form = self.random.choice(forms)
        return node("real", form, *(operand() for _ in range(form.count("$"))), simplest="real(0.5)")

    def exact(self):
        return self.fill(EXACT, self.load)

    def operand(self):
        if self.variables and self.chance(0.5):
            return node("real", f"tanh(0.25 * {self.random.choice(self.variables)})", simplest="real(0.5)")
        return self.load()

    def term(self):
        return self.exact() if self.chance(0.4) else self.fill(SMOOTH, self.operand)

    def condition(self):
        (first, _), (last, extent) = self.counters[0], self.random.choice(self.counters[-2:])
        forms = [f"{last} % 3 == 1", f"{last} == 32", f"{last} > {extent} - 3", f"{last} >= {extent} / 2"]
        forms += [f"{last} == {first}", f"{last} > {first}"] * 2 * (last != first) + [f"{extent} > 32"]
        return self.random.choice([*forms, *(f"{self.load()} {test}" for test in ("> 0.9", "< -0.3", "> 0.1"))])

    # Statements

    def write(self, template, value):
        return statement(template.replace("$", "$" if self.real == self.stored else "stored($)"), value)

    def add(self):
        return self.write(f"{self.any_cell('sum', [0, 1, 1, 1, 2])} {self.random.choice('++-')}= $;", self.term())

    def extreme(self):
        use, atomic = self.random.choice([("high", "atomic_max"), ("low", "atomic_min")])
        return self.write(f"{atomic}({self.any_cell(use, [0, 1, 1])}, $);", self.exact())

    def store(self, counters, value=None):
        return self.write(
            f"{self.cell('own', counters)} {self.random.choice(['=', '=', '+='])} $;", value or self.term()
        )

    def result(self):
        """Stores every variable in the thread's own cell."""
        terms = [self.random.choice(["V", "tanh(0.25 * V)"]).replace("V", each) for each in self.variables]
        return self.store(self.own, node("real", " + ".join([*terms, "$"]), self.term()))

    def guarded(self, statements):
        """They must declare nothing."""
        while self.chance(self.guards):
            at = self.random.randrange(len(statements) + 1)
            if self.chance(0.6):
                statements.insert(at, statement(f"if {self.condition()} {{ {self.random.choice(self.exits)} }}"))
            elif at:
                statements[:at] = [statement(f"if !({self.condition()}) {{\n$\n}}", block(*statements[:at]))]
        return statements

    def grid(self, extents, margin=0):
        self.own = list(zip("ijk", extents, strict=False))
        axes = [f"{name} in {margin}..{extent}{f' - {margin}' * bool(margin)}" for name, extent in self.own]
        self.header, self.counters = ", ".join(self.random.sample(axes, len(axes))), [*self.own]
        self.nests.add(extents)
        self.nest = extents

    @contextmanager
    def inside(self, counters, exits, extent=""):
        before = self.counters, self.exits, self.nest
        self.counters, self.exits, self.nest = self.counters + counters, exits, self.nest + extent
        self.nests.add(self.nest)
        yield
        self.counters, self.exits, self.nest = before

    def loop(self, extent, body, span=None):
        """`body` takes the loop's counter, and makes its statements."""
        name, (start, stop) = self.name("j"), span or self.random.choice([("0", extent)] * 5 + [("1", f"{extent} - 1")])
        forms = [f"for {name} in {start}..{stop} {{\n$\n}}"] * 8 + [
            f"for {name} in {start}..{stop} step 2 {{\n$\n}}",
            f"for {name} in {stop} - 1..{start} - 1 step -1 {{\n$\n}}",
            f"var {name} = {start};\nwhile {name} < {stop} {{\n$\n{name} += 1;\n}}",
        ]
        form = self.random.choice(forms)
        with self.inside([(name, extent)], ["return;", "break;", *["continue;"] * 3 * ("while" not in form)], extent):
            return statement(form, block(*body((name, extent))))

    def carrying(self, updates, extent, *others, span=None):
        """A new variable, and a loop that updates it beside one or none of the `others`, which take the counter."""
        name, update = self.name("v"), self.random.choice(updates)

        def body(counter):
            rest = [self.random.choice(others)(counter)] if others and self.chance(0.6) else []
            return self.guarded([update(name), *rest])

        made = [statement(f"var {name}: real = $;", self.load() if self.chance(0.4) else "0")]
        made.append(self.loop(extent, body, span))
        self.variables.append(name)
        return made

    def summing(self, name):
        return statement(f"{name} {self.random.choice('++-')}= $;", self.term())

    def stepping(self, name):
        return statement(self.random.choice(STEPS).replace("V", name).replace("X", str(self.load())), self.term())

    def selecting(self, name):
        best = self.name("b")
        forms = ["V = max(V, $);", "V = min($, V);", f"let {best} = $;\nif {best} < V {{ V = {best}; }}"]
        return statement(self.random.choice(forms).replace("V", name), self.exact())

    def look_up(self, use):
        """Makes a counter of an index that is loaded."""
        name = self.name("t")
        line = statement(
            f"let {name} = {self.cell(use, self.random.choice([self.counters[-1:], self.counters[-2:]]))};"
        )
        self.counters = [*self.counters, (name, {"kind": "q", "link": "n"}[use])]
        return line
