"""The ops for which PTX has an instruction that LLVM would not choose, written as inline PTX."""

from __future__ import annotations

import math
from dataclasses import dataclass

from kcc.back.cuda.assembly import assembly
from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.text import Term, blank, literal
from kcc.ir.nodes import Kernel, Op
from kcc.ir.types import F32, Type

# For `f32` in a fast kernel. Flushing subnormals is what makes each of these a single instruction.
_APPROXIMATE = {
    "sin": "sin.approx.ftz",
    "cos": "cos.approx.ftz",
    "exp2": "ex2.approx.ftz",
    "log2": "lg2.approx.ftz",
    "sqrt": "sqrt.approx.ftz",
    "rsqrt": "rsqrt.approx.ftz",
    "div": "div.full",
}


def is_native(op: Op, kernel: Kernel) -> bool:
    """Whether a pure op that is not primitive has an instruction."""
    is_single = op.args[0].type is F32
    if op.code == "saturate":  # the wider conversions do not give 0 for NaN
        return is_single and op.result.type.bits == 32
    if op.code in ("pack_f16", "round_f16"):
        return is_single
    if op.code in (*_APPROXIMATE, "exp", "log"):
        return is_single and kernel.fast
    return op.code in ("fma", "copysign", "unpack_f16")


def is_native_on_ampere(op: Op) -> bool:
    return op.code in ("pair_f16", "pair_bf16", "pack_bf16") and op.args[0].type is F32


@dataclass(frozen=True)
class PtxArithmetic(Arithmetic):
    def compute(self, code: str, type: Type, result: Type, *args: Term) -> Term:
        if code == "saturate":
            return self._instruction(f"cvt.rzi.{'s' if result.is_signed else 'u'}32.f32", result, *args)
        if code.startswith("pair_"):
            return self._instruction(f"cvt.rn.{code[5:]}x2.f32", result, *args[::-1])
        if code == "pack_bf16":
            return self._instruction("cvt.rn.bf16.f32", result, *args)
        if code in ("min", "max") and type.is_float:
            return self.f.call(args[0], f"llvm.{code}num", *args)
        if code == "exp":
            return self.combine("exp2", type, self.combine("mul", type, args[0], _single(1 / math.log(2))))
        if code == "log":
            return self.combine("mul", type, self.combine("log2", type, args[0]), _single(math.log(2)))
        if type is F32 and self.fast and code in _APPROXIMATE:
            return self._instruction(f"{_APPROXIMATE[code]}.f32", type, *args)
        if type is F32 and code == "rsqrt":  # within 2 ulp, of subnormals too
            return self._instruction("rsqrt.approx.f32", type, *args)
        return super().compute(code, type, result, *args)

    def _instruction(self, name: str, result: Type, *args: Term) -> Term:
        text = f"{name} {', '.join(f'${number}' for number in range(1 + len(args)))};"
        return assembly(self.f, text, [blank(result)], args, is_pure=True)[0]


def _single(number: float) -> Term:
    return literal(F32, F32.coerce(number))
