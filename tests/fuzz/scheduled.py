"""Random kernels in the shapes that a schedule rewrites, each with a sweep of awkward sizes."""

from math import prod
from random import Random

from fuzz.cases import Case
from fuzz.generator import statement
from fuzz.nests import ARRAY, Nests, block
from fuzz.products import plain_product, tiles

KINKS = ["max($, 0)", "abs($)", "clamp($, -1, 2)", "tanh(0.25 * $)", "tanh(0.25 * $)"]
AWKWARD = (0, 1, 1, 2, 3, 8, 31, 32, 33, 64, 255, 256, 257, 1000, 1025, 4099)
MATRIX = (0, 1, 7, 8, 16, 17, 24, 33, 40, 64, 65, 130, 264, 520, 2100)
SHORT = (1, 2, 3, 31, 33)
LONG = (*AWKWARD, 20_000, 70_001, 300_001)
SWEEP, LARGE_SWEEP = [(0, 600), (200, 10_000), (4_000, 70_000), (4_000, 70_000)], [(200_000, 1_200_000)] * 2
"""For each launch, bounds on the iterations in all."""


class Scheduled(Nests):
    def __init__(self, seed, large):
        super().__init__(Random(f"scheduled {seed}"))
        self.seed, self.shape = seed, SHAPES[seed % len(SHAPES)]
        self.tree = block(*self.shape(self))
        self.nests |= {extents for *_, extents, _ in ARRAY.findall(str(self.tree))}
        self.sizes = {"n": 5, "m": 4, "q": 3} | self.constants
        chosen = [self.choose_sizes(*bounds) for bounds in SWEEP + LARGE_SWEEP * large]
        self.sweep = [sizes | {"work": self.work(sizes)} for sizes in chosen]

    def case(self):
        return Case(self.seed, self.sizes, self.source(f"fuzz_{self.seed}", str(self.tree)), self.sweep)

    def choose_sizes(self, least, most):
        """The first draw whose work is within the bounds, or else the nearest below them."""
        extents, fitting = AWKWARD if "16" in self.stored else LONG, [self.sizes]
        extents = MATRIX if self.shape in (plain_product, tiles) else extents
        choices = {"n": SHORT if self.shape is Scheduled.short_grid else extents, "m": extents, "q": extents[1:]}
        for _ in range(200):
            sizes = {name: self.random.choice(each) for name, each in choices.items()} | self.constants
            if self.work(sizes) <= most and (not least or all(sizes.values())):
                if self.work(sizes) >= least:
                    return sizes
                fitting.append(sizes)
        return max(fitting, key=self.work)

    def work(self, sizes):
        return max(prod(sizes[extent] for extent in nest) for nest in self.nests)

    def shared_weights(self):
        """Loads and adds whose index is uniform inside a loop."""
        self.grid(self.random.choice(["n", "n", "nq"]))

        def add(counter):
            return self.write(f"{self.cell('sum', [counter])} += $;", self.term())

        loop = self.carrying([self.stepping, self.stepping, self.summing], "m", add)
        return [*self.guarded([]), *loop, *self.guarded([self.result(), *self.some(self.add) * self.chance(0.3)])]

    def table(self):
        self.grid(self.random.choice(["n", "n", "nm"]))

        def body(_=None):
            return [self.look_up("kind"), *self.guarded(self.some(self.add, self.add, self.extreme, most=3))]

        return [self.loop("m", body)] if self.nest == "n" and self.chance(0.3) else [*body(), self.result()]

    def margins(self):
        """Sums over rows, columns or planes."""
        self.grid(self.random.choice(["nm", "nm", "nmq", "nn"]))
        return self.guarded(self.some(self.add, most=3))

    def extremes(self):
        self.grid(self.random.choice(["n", "nm", "nm"]))
        if self.nest == "n" and self.chance(0.5):
            return [self.loop("m", lambda _: self.guarded(self.some(self.extreme)))]
        return self.guarded(self.some(self.extreme, self.extreme, self.add))

    def lists(self):
        """A row's list is walked by its one thread, by all its points, or in turns by a group."""
        self.grid(self.random.choice(["n", "nq", "nq"]))
        if self.nest == "nq" and self.chance(0.5):
            self.constants["q"] = self.random.choice([1, 8, 31, 32, 33, 64, 256])
            self.header = "i in 0..n, j in threads(q)"
        total, span = self.name("v"), self.random.choice([None, ("start_n[i]", "start_n[i + 1]")])

        def body(counter):
            self.counters = [self.own[0], counter]
            line = self.look_up("link")
            self.counters = [*self.own, *self.counters[1:]]
            return [line, *self.guarded([self.summing(total), *self.some(self.add) * self.chance(0.5)])]

        loop = self.loop("m", body, span)
        self.variables.append(total)
        return [statement(f"var {total}: real = 0;"), loop, self.result()]

    def stencil(self):
        """Its axes come in any order."""
        self.grid(self.random.choice(["nm", "nm", "nmq"]), margin=1)

        def near():
            moved = [(name + self.random.choice(["", " - 1", " + 1"]), extent) for name, extent in self.own]
            return moved[:: -1 if self.chance(0.1) else 1]

        def scatter():
            return self.write(f"{self.cell('sum', near())} += $;", self.term())

        value = self.fill(["$ + $ - $ * $", "$ * $ + $"], lambda: self.value(self.cell("x", near())))
        return self.guarded([self.store(self.own, value), *self.some(scatter, self.add) * self.chance(0.4)])

    def rows(self):
        """A thread walks its row up to three times."""
        self.grid("n")
        order = self.random.choice([1, 1, 1, -1])

        def store(counter):
            return self.store([*self.own, counter][::order])

        def independent():
            return [self.loop("m", lambda counter: self.guarded([store(counter)]))]

        def reduction():
            return self.carrying([self.summing, self.summing, self.selecting], "m", store)

        loops = self.some(independent, reduction, reduction, self.online_softmax, most=3)
        return [*(line for loop in loops for line in loop), *(independent() if self.chance(0.6) else [self.result()])]

    def online_softmax(self):
        top, total, new = self.name("v"), self.name("v"), self.name("b")
        update = f"""let {new} = $;
            {total} = {total} * exp({top} - max({top}, {new})) + exp({new} - max({top}, {new}));
            {top} = max({top}, {new});"""
        loop = self.loop("m", lambda _: self.guarded([statement(update, self.exact())]))
        self.variables.append(f"({top} + log({total}))")
        return [statement(f"var {top}: real = -2;\nvar {total}: real = 1;"), loop]

    def short_grid(self):
        self.grid("n")
        self.marks = "@reorder " * self.chance(0.7)
        if self.chance(0.3):
            return [self.loop("m", lambda counter: self.guarded([self.store([*self.own, counter]), self.add()]))]
        return [*self.carrying([self.summing, self.summing, self.selecting], "m"), self.result()]

    def triangle(self):
        return self.random.choice([("0", "i"), ("0", "i + 1"), ("i + 1", "n"), ("i", "n"), None])

    def all_pairs(self):
        """Every thread makes the same loads."""
        self.grid(self.random.choice(["n", "n", "nq"]))
        extent = self.random.choice("nm")
        loop = self.carrying([self.summing] * 3 + [self.selecting], extent, span=extent == "n" and self.triangle())
        return [*self.guarded([]), *loop, self.result()]

    def pair_scatters(self):
        self.grid("n")

        def body(counter):
            force = self.name("f")
            ends = [f"sum_n[i] += stored({force});", f"sum_n[{counter[0]}] -= stored({force} * $);"]
            both = [statement(ends[0]), statement(ends[1], self.load())]
            return [statement(f"let {force} = $;", self.term()), *self.guarded(both)]

        return [self.loop("n", body, self.triangle())]

    def contraction(self):
        """With a nonlinearity after it; the outputs of a row are points, or a loop."""
        self.grid(self.random.choice(["nm", "nm", "n"]))

        def product(name):
            left, right = ([each, self.counters[-1]][:: self.random.choice([1, 1, -1])] for each in self.counters[:2])
            form = self.random.choice(["$ * $", "$ * $", "($ - $) ** 2"])
            return statement(f"{name} += {form};", self.value(self.cell("x", left)), self.value(self.cell("y", right)))

        def layer(_=None):
            loop = self.carrying([product], "q")
            value = self.fill(KINKS, self.variables.pop)
            return [*loop, self.store(self.counters, value)]

        return [*self.guarded([]), *(layer() if self.nest == "nm" else [self.loop("m", layer)])]


SHAPES = (
    Scheduled.shared_weights, Scheduled.table, Scheduled.margins, Scheduled.extremes, Scheduled.lists,
    Scheduled.stencil, Scheduled.rows, Scheduled.short_grid, Scheduled.all_pairs, Scheduled.pair_scatters,
    Scheduled.contraction, plain_product, tiles,
)  # fmt: skip
