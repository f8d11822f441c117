"""Random expressions that stay finite, in range, and clear of other threads' cells.

`real`, `vector` and `matrix` stand for the program's float types, and a name that ends in `_S` gets its seed there.
"""

from dataclasses import dataclass, field, replace

from fuzz.tree import node

INTEGERS = ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64")
SIMPLEST = {"real": "0.5", "int": "1", "bool": "true", "vector": "vector(0.5)", "matrix": "matrix(0.5)"}
SIMPLEST |= {type: f"{type}(1)" for type in INTEGERS} | {"Body_S": "body_S(0.5)"}

# A form's operands follow it. A form that is listed twice is twice as likely.
FORMS = {
    "real": [
        *["($ + $) real real", "($ - $) real real", "($ * $) real real"] * 3,
        "($ * $ + $) real real real", "(-$) real", "($ / (1.5 + abs($))) real real", "soft_S($) real", "abs($) real",
        "min($, $) real real", "max($, $) real real", "clamp($, -0.7, 0.8) real", "clamp($, $, 3) real real",
        "sqrt(0.5 + abs($)) real", "rsqrt(1 + $ ** 2) real", "($ ? $ : $) bool real real", "(0.25 * real($ % 5)) int",
        "select($, $, $) bool real real", "lerp($, $, 0.3) real real", "fract($ + 0.123) real", "cube_S($) real",
        "floor($ + 0.321) real", "copysign($, $ + 0.01) real real", "fma($, $, $) real real real",
    ],
    "int": [
        "($ + $) int int", "($ - $) int int", "($ * $ % 11) int int", "($ / 2) int", "($ % 3) int", "min($, $) int int",
        "($ ? $ : $) bool int int", "i32(real(3.1) * soft_S($)) real", "($ & 5) int", "i32($) bool", "(-$) int",
    ],
    "bool": [
        *["(real($) < $ + 0.013) real real", "(real($) > 0.107) real", "($ % 2 == 0) int"] * 2,
        "($ <= $) int int", "($ != $) int int", "($ && $) bool bool", "($ || $) bool bool", "(!$) bool",
    ],
    "vector": [
        "($ + $) vector vector", "($ * $) vector real", "($ - $ * $) vector vector vector", "($ @ $) matrix vector",
        "normalize($ + 0.01) vector", "max($, $) vector vector", "($ ? $ : $) bool vector vector", "vector($) real",
    ],
    "matrix": [
        "($ + $) matrix matrix", "($ @ $) matrix matrix", "outer($, $) vector vector", "transpose($) matrix",
        "($ * $) matrix real", "diag($) vector",
    ],
    "Body_S": ["Body_S(i8($ % 9), $, $, $, [0.5, $]) int real vector bool real", "body_S($) real"],
}  # fmt: skip
LIBRARY_FORMS = [
    *(f"{name}(real($)) real" for name in ("sin", "cos", "tanh", "atan", "erf", "erfc", "sigmoid", "softplus")),
    *(f"{name}(real(1.1) + abs($)) real" for name in ("log10", "cbrt", "lgamma", "acosh")),
    "asinh(real($)) real", "atanh(0.9 * soft_S($)) real", "hypot(real($), 0.3 + abs($)) real real",
    "smoothstep(-1, 1.3, real($)) real",
    *(f"{name}(soft_S($)) real" for name in ("exp", "exp2", "expm1", "sinh", "cosh", "tan")),
    *(f"{name}(real(1.1) + abs($)) real" for name in ("log", "log2", "log1p")),
    *(f"{name}(0.9 * soft_S($)) real" for name in ("asin", "acos")),
    "pow(0.5 + abs($), soft_S($)) real real", "atan2(real($), 0.3 + abs($)) real real", "(($ + 0.017) % 0.7) real",
]  # fmt: skip
VECTOR_FORMS = ["dot($, $) vector vector", "length($) vector", "$.x vector", "$.y vector", "sum($) vector"] * 2
VECTOR_FORMS += ["determinant($) matrix", "trace($) matrix", "$[1, 0] matrix"]
INTEGER_FORMS = [
    *(f"($ {symbol} $) T T" for symbol in ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")),
    "($ << ($ & 15)) T T", "($ >> ($ & 7)) T T", "($ / 7) T", "($ % 4) T", "($ / 8) T", "($ % 10) T", "(~$) T",
    "min($, $) T T", "max($, $) T T", "popcount($) T", "clz($) T", "T($) other", "T($) other", "T($) bool",
    "T(real(99.7) * $) real", "($ < $ ? $ : $) T T T T", "clamp($, 3, 90) T",
]  # fmt: skip


@dataclass(frozen=True)
class Scope:
    """What the code at one place may use and do."""

    variables: list = field(default_factory=list)
    """Each is a name, a kind, and whether it can be assigned."""
    arrays: list = field(default_factory=list)
    """The local or shared arrays, and views: a name, an extent, and whether it can be written."""
    in_kernel: bool = True
    exits: tuple = ()
    uniform: bool = False
    """Every thread of the group gets here, so barriers may stand here."""
    depth: int = 0
    trips: int = 1

    def nested(self, **changes):
        return replace(self, variables=[*self.variables], arrays=[*self.arrays], depth=self.depth + 1, **changes)


class Expressions:
    def __init__(self, random):
        self.random = random
        self.real = random.choice(["f64", "f64", "f32"])
        shares = {"vectors": 0.35, "library": 0.15, "types": 0.2, "structs": 0.12, "indexed": 0.25, "calls": 0.3}
        shares |= {"groups": 0.18, "faults": 0.04, "sweeps": 0.25, "closures": 0.2, "iterators": 0.2, "slices": 0.2}
        self.features = {name for name, share in shares.items() if random.random() < share}
        self.width = random.choice([2, 2, 3])
        self.integers = random.sample(INTEGERS, 2)
        self.half = random.choice(["f16", "bf16", "f32"])
        self.grid = "group" if "groups" in self.features else random.choice(["line"] * 5 + ["inner", "plane", "once"])
        self.group = random.choice([1, 2, 2, 3, 3, 4, 5, 8, 33, 64])
        # One thread's cells: any one-to-one function of its indices will do.
        row = random.choice(["i", "i", "i", "n - 1 - i", "-1 - i", "i - n"])
        self.own = {"group": f"{row}, t", "plane": f"{row}, j"}.get(self.grid, row)
        self.calls = []
        self.cost = 0
        """Roughly, the ops that one thread runs."""

    def chance(self, share):
        return self.random.random() < share

    def make(self, kind, template, *children):
        return node(kind, template, *children, simplest=SIMPLEST[kind])

    def expression(self, kind, scope, depth=2):
        self.cost += scope.trips * {"vector": 3, "matrix": 9}.get(kind, 1)
        if (depth <= 0 or self.chance(0.2)) and (kind != "bool" or self.chance(0.2) or depth < 0):
            return self.leaf(kind, scope)
        if kind == "real" and "closures" in self.features and self.chance(0.15):
            return self.closure(scope, depth)
        template, *kinds = self.split(self.random.choice(self.forms(kind)), kind)
        return self.make(kind, template, *(self.expression(each, scope, depth - 1) for each in kinds))

    def closure(self, scope, depth):
        """A function with no name, which sees all that is around it."""
        inner, name = scope.nested(), f"h{scope.depth}"
        inner.variables.extend([(name, "real", False)] * 3)
        function = f"fn({name}: real) -> real {{ return soft_S({name} * $); }}"
        forms = ["twice_S(F, $)", "twice_S(x = $, f = soft_S) * twice_S(F)", "grad(F)($)", "grad(F)($)"]
        forms += ["jacobian(fn(d: vector) -> vector { return d * twice_S(F, d.y); })(vector($))[0, 1]"]
        form = self.random.choice(forms)
        operands = [self.expression("real", inner, depth), self.expression("real", scope, depth - 1)]
        self.cost += 20 * scope.trips
        return self.make("real", f"({form.replace('F', function)})", *operands[:: 1 - 2 * ("x =" in form)])

    def forms(self, kind):
        if kind in INTEGERS:
            return INTEGER_FORMS
        integer, forms = self.random.choice(self.integers), FORMS[kind]
        extras = {
            ("real", "vectors"): VECTOR_FORMS,
            ("real", "library"): self.random.sample(LIBRARY_FORMS, 5),
            ("real", "structs"): ["$.mass Body_S", "$.pos.y Body_S"],
            ("real", "slices"): ["Two_S<real>([0, 1, $], $).parts[1..][1] real real"],
            ("vector", "slices"): ["$[.., 1] matrix", "(identity<real, WIDTH>() @ $) vector"],
            ("real", "calls"): self.calls * 4,
            ("real", "types"): [f"(0.125 * real($ % 13)) {integer}", "real(half($) * half($)) real real"] * 3,
            ("bool", "types"): [f"($ {symbol} $) {integer} {integer}" for symbol in ("<", ">=", "==")],
            ("int", "types"): [f"i32($ % 7) {integer}"] * 2,
            ("vector", "vectors"): ["cross($, $) vector vector", "$.zxy vector"] * (self.width == 3),
        }
        return forms + [form for feature in sorted(self.features) for form in extras.get((kind, feature), ())]

    def split(self, form, kind):
        """A form's template, and then the kinds of its operands."""
        template, *kinds = form.rsplit(" ", form.count("$"))
        names = {"T": kind, "other": self.random.choice(self.integers)}
        return template.replace("T(", f"{kind}("), *(names.get(each, each) for each in kinds)

    def leaf(self, kind, scope):
        random = self.random
        variables = [name for name, own_kind, _ in scope.variables if own_kind == kind]
        if kind == "real" and scope.arrays and self.chance(0.35):
            name, extent, _ = random.choice(scope.arrays)
            return self.make(kind, f"{name}[$]", self.index(extent, scope))
        if variables and self.chance(0.55 if scope.in_kernel else 0.9):
            return self.make(kind, random.choice(variables[-5:]))
        if scope.in_kernel and self.chance(0.85):
            return self.cell(kind, random.choice(self.loads(kind)), scope)
        if kind in INTEGERS:
            top = 1 << int(kind[1:]) - (kind[0] == "i")
            return self.make(
                kind, f"{kind}({random.choice([1, 2, 3, 7, 100, top - 1, -top if kind[0] == 'i' else 5])})"
            )
        literals = {"real": f"{random.uniform(0.1, 1.4):.3f}", "int": str(random.randrange(1, 4))}
        return self.make(kind, literals.get(kind, SIMPLEST[kind]))

    def loads(self, kind):
        """`?m` is any index for an axis of that extent, and `OWN` this thread's own."""
        if kind in INTEGERS:
            return [f"in_{kind}[?n]", f"by_{kind}", f"out_{kind}[OWN]"]
        loads = {
            "real": ["x[i]", "x[i]", "x[?n]", "w[?m]", "w[?m]", "table[?n, ?m]", "a", "y[OWN]", "row[OWN, ?4]"],
            "int": ["at[?m]", "count[i]", "i", "m"],
            "bool": ["flags[?n]"],
            "vector": ["p[i]", "p[?n]", "v[OWN]", "pull"],
            "matrix": ["frames[?m]"],
            "Body_S": ["bodies[?m]", "moved[OWN]", "given"],
        }[kind]
        extras = {
            ("real", "sweeps"): ["line[?m, OWN]", "sheet[OWN, ?m, ?m]"] * 2,
            ("real", "slices"): ["mean_S(table[?n, 1..])", "mean_S(w[?m..])", "mean_S(row[OWN, ..?4])", "x[i..][0]"]
            * 2,
            ("real", "indexed"): ["picked[?q]", "picked[?q]", "block[?q, ?m]", "placed[OWN]"],
            ("real", "types"): ["real(halves[?n])"],
            ("real", "structs"): ["bodies[?m].pair[?2]", "kit.u[?n]", "kit.scale"],
            ("real", "vectors"): [f"p[?n][?{self.width}]"],
            ("real", "inner"): ["x[i - 1]", "x[i + 1]", "table[i + 1, ?m]"] * 2,
            ("real", "plane"): ["table[i, j]", "table[i - 1, j]", "table[i, j - 1]", "w[j]"] * 2,
            ("real", "group"): [
                "w[t % m]",
                "x[(i + t) % n]",
                "lanes[i, t]",
                "lanes[i, t]",
                "mine[t, ?2]",
                "mine[t, ?2]",
            ],
            ("int", "plane"): ["j"],
            ("int", "group"): ["t", "t"],
        }
        return loads + [load for key in (*sorted(self.features), self.grid) for load in extras.get((kind, key), ())]

    def cell(self, kind, pattern, scope):
        own = "?n" if self.grid == "once" else self.own
        first, *rest = pattern.replace("OWN", own).split("?")
        indices = [self.index(piece[0], scope) for piece in rest]
        return node(kind, "$".join([first, *(piece[1:] for piece in rest)]), *indices, simplest=SIMPLEST.get(kind))

    def index(self, extent, scope):
        """An index for an axis of at least one cell. It may count from the end."""
        self.cost += 3 * scope.trips
        known = [name for name, kind, _ in scope.variables if kind == f"below {extent}"]
        if known and self.chance(0.7):
            return node("index", self.random.choice(known), simplest="0")
        forms = [f"$ % {extent}", f"$ % {extent}", f"$ % {extent} - {extent}", f"-1 - $ % {extent}", "0", "-1"]
        forms += ["at[$ % m]"] * 2 * (extent == "m" and scope.in_kernel)
        forms += [f"$ % {extent} + count[i]", f"$ % {extent} - 3 * count[i]"] * (
            "faults" in self.features and scope.in_kernel
        )
        form = self.random.choice(forms)
        return node(
            "index",
            form,
            *[self.expression("int", scope, self.random.choice([0, 0, 0, 1])) for _ in range("$" in form)],
            simplest="0",
        )
