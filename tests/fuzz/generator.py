"""Seeded random programs that are free of races by construction.

An array is read-only, or each thread has its own cells of it, or every thread updates it by one kind of atomic. Shared
memory changes hands only at barriers. Updates in long loops are small steps, so that early trips still matter.
"""

import itertools
import re
from random import Random

from fuzz.cases import Case
from fuzz.expressions import INTEGERS, Expressions, Scope
from fuzz.tree import Node, indented, node

# `OWN` is the grid's axes. A kernel takes the parameters that its body names.
PARAMETERS = {
    "a": "real", "steps": "i32", "many": "i32", "pull": "vector", "given": "Body_S",
    "x": "real[n]", "w": "real[m]", "table": "real[n, m]", "lanes": "real[n, GROUP]", "p": "vector[n]",
    "square": "real[n, n]", "wide": "real[m, n]", "field": "mut real[n, m]",
    "frames": "matrix[m]", "halves": "half[n]", "bodies": "Body_S[m]", "kit": "mut Kit_S", "flags": "bool[n]",
    "at": "i32[m]", "count": "i32[n]", "lengths": "i32[n]", "picked": "indexed real[q]", "block": "indexed real[q, m]",
    "y": "mut real[OWN]", "row": "mut real[OWN, 4]", "v": "mut vector[OWN]", "placed": "mut indexed real[OWN]",
    "moved": "mut Body_S[OWN]", "narrow": "mut half[OWN]", "marks": "mut bool[OWN]", "result": "mut real[OWN]",
    "rows": "mut real[n, m]", "line": "mut real[m, OWN]", "sheet": "mut real[OWN, m, m]",
    "sums": "mut real[m]", "spread": "mut real[n]", "total": "mut real[]", "forces": "mut vector[m]",
    "gathered": "mut indexed real[q]", "highs": "mut real[m]", "lows": "mut real[m]",
}  # fmt: skip
for _type in INTEGERS:
    PARAMETERS |= {f"by_{_type}": _type, f"in_{_type}": f"{_type}[n]", f"out_{_type}": f"mut {_type}[OWN]"}
    PARAMETERS |= {f"{name}_{_type}": f"mut {_type}[m]" for name in ("add", "sub", "min", "max", "and", "or", "xor")}
BINDERS = {"n": "x", "m": "w", "q": "picked"}

DEFINITIONS = {
    "Body_S": "struct Body_S { tag: i8, mass: real, pos: vector, alive: bool, pair: real[2] }",
    "Kit_S": "bundle Kit_S { u: real[size], scale: real, sums: real[3] }",
    "soft_S": "fn soft_S(x: real) -> real { return x * rsqrt(1 + x * x); }",
    "Two_S": "struct Two_S<T> { parts: T[3], other: T }",
    "twice_S": "fn twice_S(f: fn(real) -> real, x: real = 0.4) -> real { return f(0.5 + f(x)); }",
    "mean_S": "fn mean_S(r: real[len]) -> real { var s: real = 0; for k in 0..len { s += r[k] / 4; } return s; }",
    "most_S": "fn most_S(stop: i32) yields i32 { for k in 0..stop { if k % 4 != 2 { yield k; } } }",
    "peeled_S": "fn peeled_S(stop: i32) yields i32 { if stop < 1 { return; } yield 0; for k in most_S(stop - 1) "
    "{ yield k + 1; } }",
    "body_S": "fn body_S(x: real) -> Body_S { return Body_S(1, x, vector(x), true, [x, 1]); }",
    "cube_S": "fn cube_S(x: real) -> real { return x * x * x / 4; }\n"
    "@adjoint(cube_S) fn cube_back_S(x: real, g: real) -> real { return 0.75 * x * x * g; }\n"
    "@tangent(cube_S) fn cube_dot_S(x: real, dx: real) -> real { return 0.75 * x * x * dx; }",
}
GRIDS = {
    "line": " for i in 0..n",
    "inner": " for i in 1..n - 1",
    "plane": " for i in 0..n, j in 0..m",
    "group": " for i in 0..n, t in threads(GROUP)",
    "once": "",
}
WORK, LARGE_WORK = 3_000, 100_000
"""Roughly, the most ops that a launch should run."""


def statement(template, *children):
    return node("statement", template, *children)


class Generator(Expressions):
    def __init__(self, seed, large):
        super().__init__(random := Random(seed))
        self.seed, self.numbers = seed, itertools.count()
        self.sizes = {"m": random.choice([1, 2, 3, 5]), "q": random.choice([1, 3, 4])}
        self.sizes |= {"steps": random.choice([0, 1, 2, 3, 5]), "many": random.choice([16, 17, 33, 40, 17, 140])}
        if self.chance(0.25):
            self.sizes["many"] = random.choice([255, 257, 300, 520, 700])
        self.functions, self.procedures, self.tiles = {}, [], []
        self.left = random.choice([1, 2, 3, 4, 5, 8])
        self.marks, self.header = "", GRIDS[self.grid]
        self.body = self.kernel()
        self.choose_sizes(large)
        self.tree = Node("program", [self.body, *self.functions.values()])

    def choose_sizes(self, large):
        threads = {"plane": self.sizes["m"], "group": self.group}.get(self.grid, 1)
        most = (LARGE_WORK if large else WORK) / threads / (self.cost + 10)
        fitting = [n for n in (1, 2, 3, 5, 7, 9, 17, 33, 65, 130, 257, 300, 1031, 1300, 4200) if n <= most] or [1]
        self.sizes["n"] = self.random.choice(fitting[-2 if large else -3 :]) + 2 * (self.grid == "inner")

    def name(self, stem):
        return f"{stem}{next(self.numbers)}"

    def case(self):
        """The program as the tree now stands, with only the definitions and parameters that it uses."""
        body = "let i = 0;\n" * (self.grid == "once") + str(self.body)
        words = set(re.findall(r"(?<![\w\]]\.)\b\w+", self.header + body))
        own = {"plane": "n, m", "group": "n, GROUP"}.get(self.grid, "n")
        spelled = {name: type.replace("OWN", own) for name, type in PARAMETERS.items()}
        bound = {word for name in words & set(spelled) for word in re.findall(r"\w+", spelled[name])}
        words |= {array for dimension, array in BINDERS.items() if dimension in words - bound}
        parameters = ", ".join(f"{name}: {type}" for name, type in spelled.items() if name in words)
        text = f"{self.marks}kernel fuzz_S({parameters}){self.header} {{\n{body}\n}}"
        for name, definition in reversed((DEFINITIONS | self.functions).items()):
            text = f"{definition}\n{text}" if name in text else text
        types = {"vector": f"vec<real, {self.width}>", "matrix": f"mat<real, {self.width}, {self.width}>"}
        types["WIDTH"] = str(self.width)
        for word, meaning in (types | {"real": self.real, "half": self.half, "GROUP": str(self.group)}).items():
            text = re.sub(rf"\b{word}\b", meaning, text)
        return Case(self.seed, self.sizes, indented(re.sub(r"_S\b", f"_{self.seed}", text)))

    def kernel(self):
        left = self.left
        for _ in range(self.random.choice([1, 1, 2]) * ("calls" in self.features)):
            self.function()
        self.cost, self.left = 0, left
        scope = Scope(uniform=self.grid == "group", exits=() if self.grid == "group" else ("return;",))
        opening = [self.declaration(scope) for _ in range(self.random.choice([1, 2, 3]))]
        if scope.uniform:
            shapes = {"tile": "GROUP", "bins": "3", "peaks": "3", "mine": "GROUP, 2"}
            opening[:0] = [statement(f"shared {name}: real[{shape}];") for name, shape in shapes.items()]
            self.tiles, self.left = ["tile", "bins", "peaks"], self.left + 2
        middle = []
        while self.left > 0:
            middle.append(self.statement(scope))
        ending = statement("$ = $;", self.cell("place", "result[OWN]", scope), self.everything(scope))
        return Node("block", [*opening, *middle, ending])

    def everything(self, scope):
        """A sum that depends on every variable in scope."""
        forms = {"real": "$", "vector": "sum($)", "matrix": "sum($[0] - $[1])", "Body_S": "$.mass * $.pos.x"}
        forms |= dict.fromkeys(("int", *INTEGERS), "real($ % 3)")
        terms = [forms[kind].replace("$", name) for name, kind, _ in scope.variables if kind in forms]
        terms += [f"{name}[0] - 0.5 * {name}[-1] * {name}[{extent} / 2]" for name, extent, _ in scope.arrays]
        total = self.leaf("real", scope)
        for term in terms:
            total = self.make(
                "real", f"($ + {self.random.uniform(0.2, 1):.2f} * $)", total, self.make("real", f"({term})")
            )
        return total

    def function(self):
        random, name = self.random, self.name("f") + "_S"
        variables = [("u", "real", False), ("z", "real", False), ("c", "int", False)]
        self.left = random.choice([1, 2, 3])
        style = random.choice(["value", "value", "reference", "view"])
        scope = Scope(variables, in_kernel=False, exits=("return;",), depth=1)
        if style == "value":
            scope = Scope(variables, in_kernel=False, exits=("return $;",), depth=1)
            body = Node("block", [self.declaration(scope), *self.block(scope).parts])
            head, tail = "(u: real, z: real, c: i32) -> real", statement("return soft_S($);", self.everything(scope))
            self.calls.append(f"{name}($, $, $) real real int")
        else:
            if style == "reference":
                scope.variables.append(("r", "real", True))
            else:
                scope.arrays.append(("r", "len", True))
            body, tail = self.block(scope), self.assignment(scope)
            head = f"(r: mut real{'[len]' * (style == 'view')}, u: real, z: real, c: i32)"
            self.procedures.append((name, style))
        self.functions[name] = statement(f"fn {name}{head} {{\n$\n$\n}}", body, tail)

    def block(self, scope):
        return Node(
            "block", [self.statement(scope) for _ in range(self.random.choice([1, 2, 2, 3] if self.left > 0 else [1]))]
        )

    def statement(self, scope):
        self.left -= 1
        nests = scope.depth < 4 and self.left >= 0
        weights = {
            self.declaration: 1.5 * (self.left >= 0),
            self.assignment: 5,
            self.store: 2 * scope.in_kernel,
            self.atomic: 1.5 * scope.in_kernel,
            self.branch: 2 * nests,
            self.loop: 4 * nests,
            self.sweep: 8 * ("sweeps" in self.features and nests and scope.in_kernel and scope.trips < 100),
            self.exit: (2 if "break;" in scope.exits else 0.3) * bool(scope.exits),
            self.call: 3 * bool(self.procedures),
            self.assertion: 2 * (scope.in_kernel and "faults" in self.features),
            self.cooperation: 10 * scope.uniform,
        }
        return self.random.choices(list(weights), list(weights.values()))[0](scope)

    def kinds(self):
        extras = {"vectors": ["vector", "vector", "matrix"], "types": self.integers * 2, "structs": ["Body_S"] * 2}
        return ["real"] * 4 + ["int"] + [kind for feature in sorted(self.features) for kind in extras.get(feature, ())]

    def declaration(self, scope):
        name, kind = self.name("s"), self.random.choice(self.kinds())
        if self.chance(0.25):
            extent = self.random.choice([2, 3, 5, 9, *["m"] * 4 * ("slices" in self.features and scope.in_kernel)])
            first = self.expression("real", scope, 1)
            scope.arrays.append((name, str(extent), True))
            fill = (
                f"\nfor k in 0..{extent} {{ {name}[k] = $ + 0.3 * real(k); }}"
                if self.chance(0.7)
                else f"\n{name}[-1] = $;"
            )
            return statement(f"var {name}: real[{extent}];{fill}", first)
        first, assignable = self.expression(kind, scope, self.random.choice([0, 1, 2])), self.chance(0.8)
        scope.variables.append((name, kind, assignable))
        return statement(f"{'var' if assignable else 'let'} {name}: {'i32' if kind == 'int' else kind} = $;", first)

    def update(self, place, kind, scope):
        """An assignment whose result stays small however often it is repeated."""
        value, rate = self.expression(kind, scope), f"{min(0.5, 2 / scope.trips):.3g}"
        if kind not in ("real", "vector", "matrix"):
            forms = {"int": ["P = $ % 17;", "P += $ % 3;"], "Body_S": ["P = $;"], "bool": ["P = $;"]}
            forms = forms.get(kind, ["P = $;", "P += $;", "P ^= $;", "P *= $;"])
            forms = ["P.tag += i8($.tag);"] if kind == "Body_S" and scope.trips > 1 else forms
        else:
            bounded = "soft_S($)" if kind == "real" else "clamp($, -1.5, 1.5)"
            forms = [f"P += {rate} * {bounded};", f"P -= {rate} * {bounded};", f"P *= 1 + {rate} * 0.4 * {bounded};"]
            forms += [f"P = {bounded};"] * (2 if scope.trips < 20 else self.chance(0.3))
            forms += ["P = $;", "P += $;", "P *= $;"] * (scope.trips == 1 and scope.in_kernel)
        return statement(self.random.choice(forms).replace("P", "$"), place, value)

    def assignment(self, scope):
        variables = [(name, kind) for name, kind, assignable in scope.variables if assignable]
        places = variables + [(name, extent) for name, extent, writable in scope.arrays if writable] * 2
        if not places:
            return self.store(scope) if scope.in_kernel else self.declaration(scope)
        name, kind = self.random.choice(places)
        if (name, kind) not in variables:
            return self.update(node("place", f"{name}[$]", self.index(kind, scope)), "real", scope)
        parts = {
            "vector": [".x", f"[?{self.width}]"],
            "matrix": [f"[?{self.width}, 1]"],
            "Body_S": [".mass", ".pair[?2]"],
        }
        if kind in parts and self.chance(0.4):
            return self.update(self.cell("place", name + self.random.choice(parts[kind]), scope), "real", scope)
        others = [other for other, other_kind in variables if other_kind == kind and other != name]
        if others and self.chance(0.15):
            return statement(f"{{ let old = {name}; {name} = {others[0]}; {others[0]} = old; }}")
        return self.update(name, kind, scope)

    def store(self, scope):
        places = [("y[OWN]", "real"), ("row[OWN, ?4]", "real"), ("row[OWN, ?4]", "real")]
        extras = {
            "vectors": [("v[OWN]", "vector"), ("v[OWN].y", "real")],
            "slices": [("row[OWN, 1..][?3]", "real"), ("line[.., OWN][?m]", "real")],
            "indexed": [("placed[OWN]", "real")] * 2,
            "groups": [("mine[t, ?2]", "real")] * 3,
            "structs": [("moved[OWN]", "Body_S"), ("moved[OWN].pair[?2]", "real")],
            "types": [
                *((f"out_{type}[OWN]", type) for type in self.integers * 2),
                ("marks[OWN]", "bool"),
                ("narrow[OWN]", "half"),
            ],
        }
        pattern, kind = self.random.choice(
            places + [each for key in sorted(self.features) for each in extras.get(key, ())]
        )
        place = self.cell("place", pattern, scope)
        if kind == "half":
            return statement(
                f"$ {self.random.choice(['=', '+='])} half(soft_S($));", place, self.expression("real", scope)
            )
        if pattern.startswith(("y", "row")) and self.chance(0.2):
            # On a thread's own cell, any mix of atomics has a derivative, and so has the value that one returns.
            call = f"atomic_{self.random.choice(['min', 'max', 'min', 'max', 'add', 'exchange'])}($, soft_S($));"
            value = self.expression(kind, scope)
            if self.chance(0.3):
                scope.variables.append((name := self.name("s"), "real", False))
                call = f"let {name} = {call}"
            return statement(call, place, value)
        return self.update(place, kind, scope)

    def atomic(self, scope):
        forms = ["sums[?m] += $;", "sums[?m] -= $;", "total[] += $;", "spread[?n] += $;", "spread[i / 2] += $;"]
        forms += ["atomic_add(spread[i - 1], $);", "atomic_max(highs[?m], $);", "atomic_min(lows[?m], $);"]
        choices = [(form, "real") for form in forms]
        combine = self.random.choice(["add", "sub", "min", "max", "and", "or", "xor"])
        extras = {
            "vectors": [("forces[?m] += $;", "vector")] * 3,
            "indexed": [("gathered[?q] += $;", "real")] * 3,
            "structs": [("kit.sums[?3] += $;", "real")] * 2,
            "types": [(f"atomic_{combine}({combine}_{type}[?m], $);", type) for type in self.integers * 5],
        }
        form, kind = self.random.choice(
            choices + [each for key in sorted(self.features) for each in extras.get(key, ())]
        )
        place, rest = form.split("$")
        return statement(f"$${rest}", self.cell("place", place, scope), self.expression(kind, scope))

    def branch(self, scope):
        uniform = scope.uniform and self.chance(0.5)
        test = (
            self.random.choice(["x[i] > 0.1", "steps > 1", "i % 2 == 0"]) if uniform else self.expression("bool", scope)
        )
        arms = [self.block(scope.nested(uniform=uniform)) for _ in range(self.random.choice([1, 1, 2]))]
        return statement("if $ {\n$\n}" + " else {\n$\n}" * (len(arms) - 1), test, *arms)

    def exit(self, scope):
        word = self.random.choice(scope.exits)
        leave = statement(word, *[self.expression("real", scope, 1) for _ in range("$" in word)])
        test, inner = self.expression("bool", scope, 1), scope.nested(uniform=False)
        if scope.trips > 10:  # an even chance on each trip would end a long loop at once
            test = self.make(
                "bool", f"($ && $ % {scope.trips // 2} == {scope.trips // 2 - 1})", test, self.counter(scope)
            )
        before = [self.assignment(inner) for _ in range(self.chance(0.3))]
        return statement("if $ {\n$\n}", test, Node("block", [*before, leave]))

    def assertion(self, scope):
        return statement('assert($ || $, "no luck");', *(self.expression("bool", scope, 1) for _ in range(2)))

    def counter(self, scope):
        return next((name for name, *_ in reversed(scope.variables) if name.startswith("k")), "1")

    def loop(self, scope):
        random, index, sizes = self.random, self.name("k"), self.sizes
        bounds = [("2", 2), ("3", 3), ("5", 5), ("c % 4", 3)] if not scope.in_kernel else [
            ("2", 2), ("3", 3), ("steps", max(sizes["steps"], 2)), ("count[i]", 4), ("count[i]", 4), ("m", 5),
            ("n", 7), ("i % 4", 3), ("19", 19), *[("many", sizes["many"]), ("lengths[i]", sizes["many"])] * 2,
        ]  # fmt: skip
        bound, trips = random.choice([each for each in bounds if each[1] * scope.trips <= 1500] or [("1", 1)])
        uniform = scope.uniform and trips * self.group < 200 and self.chance(0.6)
        exits = () if uniform else ("break;", "continue;", *[word for word in scope.exits if "return" in word])
        inner = scope.nested(uniform=uniform, exits=exits, trips=scope.trips * trips)
        inner.variables.append((index, "int", False))
        self.cost += inner.trips * (100 if bound == "n" else 2)
        stop = node("bound", bound, simplest="2")
        if self.chance(0.25):
            test = "true" if uniform else self.expression("bool", scope, 1)
            head = f"while {index} < $ && ({index} % 13 != {random.choice([1, 2, 12])} || $)"
            if not uniform and self.chance(0.3):
                template = f"while true {{\nif {index} >= $ {{ break; }}\n{index} += 1;\n$\n}}"
                return statement(f"var {index} = 0;\n{template}", stop, self.block(inner))
            return statement(f"var {index} = 0;\n{head} {{\n{index} += 1;\n$\n}}", stop, test, self.block(inner))
        if bound in ("m", "n"):
            inner.variables.append((index, f"below {bound}", False))
            stop = bound
        spans = ["0..$"] * 4 + ["1..$", "$ - 1..-1 step -1", "0..$ step 2", "$ - 1..0 step -3"]
        spans += ["count[i] / 2..$"] * scope.in_kernel + ["t..$ step 3"] * (
            self.grid == "group" and scope.in_kernel and not uniform
        )
        mark = random.choice([""] * 12 + ["@nounroll ", "@checkpoints(2) "])
        if "iterators" in self.features and self.chance(0.7):
            mark, spans = "", ["most_S($)", "peeled_S($)"]
        return statement(f"{mark}for {index} in {random.choice(spans)} {{\n$\n}}", stop, self.block(inner))

    def sweep(self, scope):
        """A loop that overwrites a thread's cells one by one from the others, as a solver does."""
        random, index = self.random, self.name("k")
        inner = scope.nested(uniform=False, exits=("break;", "continue;"), trips=scope.trips * 4)
        inner.variables.append((index, "int", False))
        spans = [("0..m", "K")] * 3 + [("m - 1..-1 step -1", "K"), ("0..m - 1", "K + 1"), ("0..m step 2", "m - 1 - K")]
        spans += [("-m..m", "K"), ("0..3", "0")]
        if outer := [name for name, kind, _ in scope.variables if kind == "below m"]:
            spans += [(f"0..{outer[-1]}", "K"), (f"0..{outer[-1]}", outer[-1])] * 2
        span, own = random.choice(spans)
        if own == "K" and span != "-m..m":
            inner.variables.append((index, "below m", False))
        own, other = own.replace("K", index), random.choice(["?m", *outer * 2])
        place = random.choice([f"line[{own}, OWN]", f"sheet[OWN, {own}, ?m]", f"sheet[OWN, {other}, {own}]"])
        source = "line[?m, OWN]" if place.startswith("line") else "sheet[OWN, ?m, ?m]"
        cells = (self.cell(kind, text, inner) for kind, text in (("place", place), ("real", place), ("real", source)))
        write = statement("$ = soft_S(0.7 * $ + $ * $);", *cells, self.expression("real", inner, 1))
        body = [write, self.statement(inner)]
        random.shuffle(body)
        return statement(f"for {index} in {span} {{\n$\n}}", Node("block", body))

    def call(self, scope):
        name, style = self.random.choice(self.procedures)
        if style == "reference":
            places = [variable for variable, kind, assignable in scope.variables if assignable and kind == "real"]
        else:
            places = [array for array, _, writable in scope.arrays if writable] + ["row[OWN]"] * scope.in_kernel
            places += ["row[OWN, ..-1]"] * 2 * (scope.in_kernel and "slices" in self.features)
        if not places:
            return self.declaration(scope)
        self.cost += 40 * scope.trips
        arguments = [self.expression(kind, scope, 0) for kind in ("real", "real", "int")]
        return statement(f"{name}($, $, $, $);", self.cell("place", self.random.choice(places), scope), *arguments)

    def cooperation(self, scope):
        value = self.expression("real", scope, 1)
        if self.chance(0.15):
            name, index = self.name("g"), self.index("GROUP", scope)
            scope.variables.append((name, "real", False))
            return statement(f"barrier();\nlet {name} = mine[$, 0] + mine[0, 1];\nbarrier();", index)
        if not self.tiles or self.chance(0.5):
            name, function = self.name("g"), self.random.choice(["sum", "min", "max", "scan"])
            if "types" in self.features and self.chance(0.5):
                value = self.expression(self.random.choice(self.integers), scope, 1)
            scope.variables.append((name, value.kind, False))
            factor = f" * {1 / self.group:.3g}" * (value.kind == "real" and function in ("sum", "scan"))
            return statement(f"let {name} = group_{function}({value.kind}($)){factor};", value)
        # Between the two barriers, the array is only read.
        tile = self.tiles.pop(self.random.randrange(len(self.tiles)))
        if tile == "tile":
            write = statement(
                f"tile[{self.random.choice(['t', '-1 - t'])}] {self.random.choice(['=', '=', '+='])} soft_S($);", value
            )
        elif tile == "peaks":
            write = statement("atomic_max(peaks[$], soft_S($));", self.index("3", scope), value)
        else:
            write = statement(
                f"atomic_add(bins[$], {1 / self.group / scope.trips:.3g} * soft_S($));", self.index("3", scope), value
            )
        inner = scope.nested()
        inner.arrays.extend([(tile, "GROUP" if tile == "tile" else "3", False)] * 3)
        read = statement(
            "$ += 0.3 * $;",
            self.cell("place", "y[OWN]", scope),
            self.make("real", f"{tile}[$]", self.index(inner.arrays[-1][1], scope)),
        )
        readers = Node("block", [read, *self.block(inner).parts])
        self.tiles.append(tile)
        return statement("$\nbarrier();\n{\n$\n}\nbarrier();", write, readers)
