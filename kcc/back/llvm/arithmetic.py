"""The pure ops and the atomics as LLVM instructions. A pure op takes scalars or vectors alike.

Nothing here makes poison or traps, whatever its operands: an idle lane, or the losing side of a `select`, computes too.
LLVM may fuse floats only in a fast kernel, and may never reassociate them: the inlined math library would break.
"""

from __future__ import annotations

from dataclasses import dataclass

from kcc.back.llvm.text import Function, Term, Terms, element_of, literal
from kcc.ir.types import Number, Type

_FLOAT = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv"}
_FLOAT_TESTS = {"eq": "oeq", "ne": "une", "lt": "olt", "le": "ole"}
_FLOAT_INTRINSICS = {"abs": "fabs", "round": "roundeven"} | {
    name: name for name in ("sqrt", "floor", "ceil", "trunc", "copysign", "fma")
}


def identity(code: str, type: Type) -> Number:
    """The operand that leaves the other one unchanged."""
    if type.is_float:
        return -0.0 if code == "add" else float("nan")
    return {"min": type.highest, "max": type.lowest, "and": type.coerce(-1)}.get(code, 0)


@dataclass(frozen=True)
class Arithmetic:
    f: Function
    fused: bool
    """The machine has a fused multiply-add."""
    fast: bool = False

    def compute(self, code: str, type: Type, result: Type, *args: Term) -> Term:
        """`type` is the operands'. They all have the same lanes, though the condition of `select` may be a scalar."""
        f, x = self.f, args[0]
        match code:
            case "select":
                return f.select(*args)
            case "bitcast":
                return f.cast("bitcast", x, element_of(result))
            case "convert":
                return f.cast(_conversion(type, result), x, element_of(result))
            case "truncate":
                loose = f.cast("fptosi" if result.is_signed else "fptoui", x, element_of(result))
                return f.emit(loose, f"freeze {loose}")
            case "pack_f16":
                return f.cast("bitcast", f.cast("fptrunc", x, "half"), "i16")
            case "unpack_f16":
                return f.cast("fpext", f.cast("bitcast", x, "half"), "float")
            case "round_f16":
                return f.cast("fpext", f.cast("fptrunc", x, "half"), x.element)
        return self._float(code, type, args) if type.is_float else self._integer(code, type, args)

    def combine(self, code: str, type: Type, *args: Term) -> Term:
        """An op whose result has its operands' type."""
        return self.compute(code, type, type, *args)

    def _float(self, code: str, type: Type, args: Terms) -> Term:
        f, x, flags = self.f, args[0], " contract" * self.fast
        if code in _FLOAT:
            return f.binary(_FLOAT[code] + flags, *args)
        if code in _FLOAT_TESTS:
            return f.compare(f"fcmp {_FLOAT_TESTS[code]}", *args)
        match code:
            case "neg":
                return f.emit(x, f"fneg {x}")
            case "isnan":
                return f.compare("fcmp uno", x, x)
            case "min" | "max":
                return self._extreme(code, *args)
            case "mad" if self.fused:
                return f.call(x, "llvm.fma", *args)
            case "mad":
                return self.combine("add", type, self.combine("mul", type, x, args[1]), args[2])
            case "rsqrt":
                return f.binary("fdiv", x.like(literal(type, 1).text), f.call(x, "llvm.sqrt", x))
        return f.call(x, f"llvm.{_FLOAT_INTRINSICS[code]}", *args)

    def _extreme(self, code: str, x: Term, y: Term) -> Term:
        """Spelled out, since `llvm.minnum` leaves signed zeros and signalling NaNs to the machine."""
        f = self.f
        if y.is_constant and "bitcast" not in y.text:
            return f.select(f.compare("fcmp ugt" if code == "min" else "fcmp ult", x, y), y, x)
        better = f.select(f.compare("fcmp olt" if code == "min" else "fcmp ogt", y, x), y, x)
        return f.select(f.compare("fcmp uno", x, x), y, better)

    def _integer(self, code: str, type: Type, args: Terms) -> Term:
        f, x, sign = self.f, args[0], "s" if type.is_signed else "u"
        match code:
            case "neg":
                return f.binary("sub", x.zero, x)
            case "not":
                return f.binary("xor", x, -1)
            case "eq" | "ne":
                return f.compare(f"icmp {code}", *args)
            case "lt" | "le":
                return f.compare(f"icmp {sign}{code}", *args)
            case "min" | "max":
                return f.call(x, f"llvm.{sign}{code}", *args)
            case "popcount":
                return f.call(x, "llvm.ctpop", x)
            case "clz":
                return f.call(x, "llvm.ctlz", x, "i1 false")
            case "udiv" | "urem":
                return self._divide(code, type, *args)
            case "shl_within" | "shr_within":
                instruction = "shl" if code == "shl_within" else "ashr" if type.is_signed else "lshr"
                return f.binary(instruction, x, f.binary("and", args[1], type.bits - 1))
        assert code in ("add", "sub", "mul", "and", "or", "xor"), code
        return f.binary(code, *args)

    def _divide(self, code: str, type: Type, x: Term, y: Term) -> Term:
        f, divisor = self.f, self.f.call(x, "llvm.umax", y, y.like(1))
        if not x.lanes or type.bits > 32 or y.is_constant:
            # Unless it is frozen, strength reduction divides again before each loop that uses the result.
            result = f.binary(code, x, divisor)
            return result if y.is_constant else f.emit(result, f"freeze {result}")
        # SIMD units have no integer division. For operands of up to 32 bits, a truncated `f64` quotient is exact.
        exact = f.binary("fdiv", *(f.cast("uitofp", term, "double") for term in (x, divisor)))
        quotient = f.cast("fptoui", exact, x.element)
        return quotient if code == "udiv" else f.binary("sub", x, f.binary("mul", quotient, divisor))

    def atomic(self, code: str, type: Type, pointer: Term, operands: Terms, scope: str = "") -> Term:
        """A relaxed atomic on one cell, which returns the old value."""
        f, value, name = self.f, operands[-1], code.removeprefix("atomic_")
        if name == "cas":
            return self._swap(type, pointer, operands[0], value, scope)
        if name in ("min", "max"):
            if type.is_float:
                return self._retry(name, type, pointer, value)
            name = name if type.is_signed else f"u{name}"
        name = "xchg" if name == "exchange" else "fadd" if type.is_float else name
        return f.emit(value, f"atomicrmw {name} {pointer}, {value} {scope}monotonic, align {type.size}")

    def _swap(self, type: Type, pointer: Term, expected: Term, new: Term, scope: str) -> Term:
        f, word = self.f, f"i{type.bits}"
        expected, new = (f.cast("bitcast", value, word) for value in (expected, new))
        instruction = f"cmpxchg {pointer}, {expected}, {new} {scope}monotonic monotonic, align {type.size}"
        pair = f.emit(Term(f"{{{word}, i1}}", 0, ""), instruction)
        return f.cast("bitcast", f.emit(new, f"extractvalue {pair}, 0"), element_of(type))

    def _retry(self, code: str, type: Type, pointer: Term, value: Term) -> Term:
        """A compare-and-swap loop. A cell that would not change is only read."""
        f = self.f

        def attempt(carried: list[Term]) -> Terms:
            (old,) = carried
            new = self.combine(code, type, old, value)
            (seen,) = f.choose(
                self.same_bits(type, old, new), lambda: [old], lambda: [self._swap(type, pointer, old, new, "")]
            )
            return f.binary("xor", self.same_bits(type, seen, old), -1), seen

        first = f.emit(value, f"load atomic {value.type}, {pointer} monotonic, align {type.size}")
        return f.repeat([first], attempt)[0]

    def same_bits(self, type: Type, x: Term, y: Term) -> Term:
        return self.f.compare("icmp eq", *(self.f.cast("bitcast", value, f"i{type.bits}") for value in (x, y)))

    def updated(self, code: str, type: Type, old: Term, operands: Terms) -> Term:
        """What an atomic leaves in a cell that held `old`."""
        if code == "atomic_cas":
            return self.f.select(self.same_bits(type, old, operands[0]), operands[1], old)
        if code == "atomic_exchange":
            return operands[0]
        return self.combine(code.removeprefix("atomic_"), type, old, operands[0])


def _conversion(source: Type, target: Type) -> str:
    if source.is_float:
        return "fpext" if target.bits > source.bits else "fptrunc"
    if target.is_float:
        return "sitofp" if source.is_signed else "uitofp"
    return "trunc" if target.bits < source.bits else "sext" if source.is_signed else "zext"
