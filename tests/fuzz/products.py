"""Random matrix products: as plain loops, and as tiles. Each function gives a kernel's statements."""

from fuzz.generator import statement
from fuzz.nests import block
from fuzz.tree import node

OPERANDS = ["$", "$", "$", "max($, 0)", "(2 * $)", "abs($)", "($ * $)"]
TILE_TYPES = [("f32", "f32"), ("f32", "f32"), ("f64", "f64"), ("f32", "bf16"), ("f32", "bf16"), ("f32", "f16")]
EDGES = [1, 3, 8, 16, 16, 20, 32, 32, 48, 64]


def plain_product(g):
    """Its operands may be transposed, worked on, masked, or read through a window, and so may its results."""
    g.real, g.stored = g.random.choice(TILE_TYPES)
    g.marks, g.constants = g.random.choice(["", "@reorder ", "@reorder "]), {}
    g.grid("nm")
    slides = g.chance(0.3)

    def operand(use, own, term):
        cell = g.value(g.cell(use, [own, term][:: g.random.choice([1, -1])]))
        return (
            g.fill(OPERANDS, lambda: cell)
            if g.chance(0.7)
            else node("real", "($ - $)", cell, g.value(g.cell("y", [own])))
        )

    def terms(name):
        (row, column), term = g.own, g.counters[-1]
        left, right = operand("x", ("i + u - 1", "n") if slides else row, term), operand("y", column, term)
        line = statement(f"{name} {g.random.choice('++-')}= $ * $;", left, right)
        if g.chance(0.25):
            mask = g.random.choice(["T <= i", "T % 3 != 1", "j > 2", "T + 5 < j"]).replace("T", term[0])
            line = statement(f"if {mask} {{\n$\n}}", block(line))
        if slides:
            line = statement("for u in 0..3 {\nif 0 <= i + u - 1 && i + u - 1 < n {\n$\n}\n}", block(line))
        return line

    names = [g.name("v") for _ in range(g.random.choice([1, 1, 2]))]
    sums = [statement(f"var {name}: real = $;", g.load() if g.chance(0.3) else "0") for name in names]
    g.guards, guards = 0, g.guards
    loop = g.loop("q", lambda _: [terms(name) for name in names])
    g.guards, g.variables = guards, names
    return [*g.guarded([]), *sums, loop, *g.guarded([g.result(), *g.some(g.add) * g.chance(0.4)])]


def tiles(g):
    """A group has one tile of `n` by `m`."""
    g.real, g.stored = g.random.choice(TILE_TYPES)
    g.marks, g.flat, g.constants = "", False, {}
    g.nests.add("nmq")
    return _Tiles(g).statements()


class _Tiles:
    """A tile's shape is the extents that it lies along, with `1` for none."""

    def __init__(self, generator):
        self._g, self._random = generator, generator.random
        self._edges = {name: self._random.choice(EDGES) for name in "nmq"} | {"1": 1}
        self._starts = {"n": f"i * {self._edges['n']}", "m": f"j * {self._edges['m']}", "q": "0"}
        self._held = []

    def statements(self):
        g, (rows, columns) = self._g, (self._edges[name] for name in "nm")
        g.header = f"i in 0..(n + {rows - 1}) / {rows}, j in 0..(m + {columns - 1}) / {columns}"
        lines = [
            line for kind in g.some(lambda: self._random.choice([self._loop, self._let]), most=3) for line in kind()
        ]
        total = " + ".join(["$", *(name for name, shape in self._held if "q" not in shape)])
        lines.append(statement(f"let last = {total};", self._expression("nm", 1)))
        corner = self._corner
        lines.append(statement(self._random.choice([
            f"store(own_nm, {corner('nm')}, stored(last));",
            f"store(own_mn, {corner('mn')}, stored(transpose(last)));",
            f"accumulate(sum_nm, {corner('nm')}, stored(last));",
        ])))  # fmt: skip
        if g.real == g.stored and g.chance(0.4):
            lines.append(statement(f"accumulate(sum_n, {self._starts['n']}, row_sum(tanh(last)));"))
        return lines

    def _sizes(self, shape):
        return ", ".join(str(self._edges[name]) for name in shape)

    def _corner(self, shape):
        return ", ".join(self._starts[name] for name in shape if name != "1")

    def _let(self):
        name, shape = self._g.name("t"), self._random.choice(["nm", "nm", "nq", "n1", "1m"])
        line = statement(f"let {name} = $;", self._expression(shape, 2))
        self._held.append((name, shape))
        return [line]

    def _loop(self):
        name, shape, counter = self._g.name("v"), self._random.choice(["nm", "nm", "nm", "n1"]), self._g.name("p")
        self._starts["q"] = counter
        update = statement(
            self._random.choice(["V += $;", "V += $;", "V = 0.5 * V + $;", "V = 0.5 * sin(V) + $;"]).replace("V", name),
            self._product(shape, 1) if self._g.chance(0.7) else self._expression(shape, 2),
        )
        if self._g.chance(0.2):
            update = statement(f"if {counter} / {self._edges['q']} % 3 != 1 {{\n$\n}}", block(update))
        self._starts["q"] = "0"
        self._held.append((name, shape))
        loop = statement(f"for {counter} in 0..q step {self._edges['q']} {{\n$\n}}", block(update))
        return [statement(f"var {name}: tile<real, {self._sizes(shape)}>;"), loop]

    def _stored(self, shape):
        if shape == "11":
            return "tile<stored, 1, 1>(0.5)"
        if "1" not in shape and self._g.chance(0.3):
            return f"transpose({self._stored(shape[::-1])})"
        corner = self._corner(shape) + self._random.choice(["", "", "", " + 1", " - 2"])
        return f"load<{self._sizes(shape)}>({self._random.choice('xy')}_{shape.replace('1', '')}, {corner})"

    def _node(self, shape, template, *children):
        return node(f"tile {shape}", template, *children, simplest=f"tile<real, {self._sizes(shape)}>(0.5)")

    def _product(self, shape, depth):
        def operand(own):
            if not depth or self._g.chance(0.6):
                return self._stored(own)
            return node("operand", "stored(tanh($))", self._expression(own, depth - 1))

        return self._node(shape, "(0.25 * ($ @ $))", operand(shape[0] + "q"), operand("q" + shape[1]))

    def _expression(self, shape, depth):
        if not depth:
            held = [name for name, own in self._held if own == shape]
            return self._node(shape, self._random.choice([*held, f"real({self._stored(shape)})"]))

        def inner(own=shape):
            return self._expression(own, depth - 1)

        rows, columns = (self._edges[name] for name in shape)
        mask = f"row_index<{rows}>() + 2 >= column_index<{columns}>()"
        forms = [
            lambda: self._node(shape, self._random.choice(["tanh($)", "sin($)", "(0.5 * $)"]), inner()),
            lambda: self._node(shape, self._random.choice(["($ * $)", "($ - $)"]), inner(), inner()),
            lambda: self._node(shape, "($ * $)", inner(), inner(self._random.choice([shape[0] + "1", "1" + shape[1]]))),
            lambda: self._node(shape, f"select({mask}, $, $)", inner(), inner()),
            lambda: self._node(shape, "transpose($)", inner(shape[::-1])),
        ]
        if "q" not in shape:
            forms += [lambda: self._product(shape, depth - 1)] * 2
        if shape.count("1") == 1 and "q" not in shape:
            by, whole = ("row", "column")[shape.index("1") == 0], shape.replace("1", "q")
            forms += [
                lambda: self._node(shape, f"(0.25 * {by}_sum($))", inner(whole)),
                lambda: self._node(shape, f"{by}_{self._random.choice(['min', 'max'])}(real({self._stored(whole)}))"),
            ] * 2
        return self._random.choice(forms)()
