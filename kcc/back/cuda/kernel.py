"""One dispatch as an NVPTX kernel. Its only parameter is the argument block, whose fields are read where they lie."""

from __future__ import annotations

from dataclasses import replace

from kcc.analysis.magnitude import is_never_subnormal
from kcc.back.cuda import units, words
from kcc.back.cuda.arithmetic import PtxArithmetic, is_native, is_native_on_ampere
from kcc.back.cuda.assembly import assembly, listed, register
from kcc.back.cuda.groups import MOST_WARP_TOTALS, WARP, Group, barrier, shared_variable, shuffle, vote
from kcc.back.cuda.reloads import find_reloads
from kcc.back.interface import AnySchedule
from kcc.back.llvm.emitter import Emitter
from kcc.back.llvm.text import Function, Module, Term, blank, element_of, i32
from kcc.ir.fold import made_by, split_constant
from kcc.ir.nodes import Block, Const, Input, Kernel, LoopOp, MemoryOp, Op, TileOp, Value, input_value
from kcc.ir.ops import ATOMIC_COMBINES, OPS, WORD_OPS
from kcc.ir.types import F32, I32, U32
from kcc.legalise.machine import Legalised, Machine, WideLoad
from kcc.schedule.tiles.plan import TiledSchedule
from kcc.target import CUDA

INLINE_LIMIT = 4096
"""The most bytes of parameters that every driver takes."""

_MANY_VALUES, _SMALL_KERNEL = 16, 300
_GLOBAL = "ptr addrspace(1)"
_SPECIAL_REGISTERS = {"group_id": "ctaid.x", "local_id": "tid.x"}


def _keeps(op: Op, kernel: Kernel) -> bool:
    effect = OPS[op.code].effect
    if isinstance(op, MemoryOp) and effect == "atomic":
        is_extremum = op.code in ("atomic_min", "atomic_max")
        return not (is_extremum and op.buffer.element.is_float)
    return op.code == "for" or effect == "group" or (effect == "pure" and is_native(op, kernel))


MACHINE = Machine("cuda", True, _keeps, subgroup_size=WARP)
AMPERE = replace(MACHINE, keeps=lambda op, kernel: _keeps(op, kernel) or is_native_on_ampere(op))


def write_kernel(entry: str, legal: Legalised, schedule: AnySchedule) -> tuple[str, int]:
    """The LLVM IR of a module that holds just this kernel, and how much dynamic shared memory it needs."""
    f, size = Function(Module()), legal.block.size
    block = Term("ptr" if size <= INLINE_LIMIT else _GLOBAL, 0, "%block")
    is_tiled = isinstance(schedule, TiledSchedule)
    emitter = _KernelEmitter(f, legal, block, is_tiled, not is_tiled and _is_scheduled_by_hand(legal, schedule))
    emitter.block(legal.kernel.body)
    parameter = f"ptr byval([{size} x i8]) align 8 {block.text}" if size <= INLINE_LIMIT else block
    attributes = f'convergent nounwind "no-builtins" "nvvm.maxntid"="{legal.group_size}"'
    if registers := _register_budget(legal, schedule):
        attributes += f' "nvvm.minctasm"="{max(1, CUDA.registers // (registers * legal.group_size))}"'
    f.module.definitions[entry] = f.define(f"ptx_kernel void @{entry}({parameter}) {attributes}")
    return str(f.module), emitter.dynamic_shared


def _register_budget(legal: Legalised, schedule: AnySchedule) -> int | None:
    """Registers per thread, or None. By default ptxas gives a rare path too many, and a long loop too few."""
    if isinstance(schedule, TiledSchedule):
        return None if not schedule.contraction else 128 if _most_carried(legal) <= 96 else 256
    if legal.kernel.has_rare_path:
        return 128
    if _is_scheduled_by_hand(legal, schedule):
        is_narrow = any(buffer.element.size < 4 for buffer in schedule.kernel.body.buffers())
        carried = _most_carried(legal)
        if is_narrow and schedule.most_groups and carried <= 24:
            return 80  # narrow loads need more groups in flight
        return 128 if carried <= 96 else 256
    if not schedule.staged or sum(1 for _ in schedule.kernel.body.walk()) > _SMALL_KERNEL:
        return None
    return 64 if _most_carried(legal) <= _MANY_VALUES // 2 else 96


def _most_carried(legal: Legalised) -> int:
    return max((len(op.carried) for op in legal.kernel.body.walk() if isinstance(op, LoopOp)), default=0)


def _is_scheduled_by_hand(legal: Legalised, schedule: AnySchedule) -> bool:
    """Whether the kernel's `threads` are the whole hardware group, and it has many carried values or wide loads."""
    is_a_group = bool(schedule.kernel.threads) and schedule.group_size == schedule.kernel.group_size
    return is_a_group and max(_most_carried(legal), len(legal.wide_loads)) >= _MANY_VALUES


def _butterfly_distance(source: Value) -> Value | None:
    """The constant `k` if `source` is `local_id ^ k`, as in a butterfly shuffle."""
    own, distance = made_by(source, "xor") or (source, source)
    is_own = made_by(own, "convert") == (input_value(U32, "local_id", 0),)
    return distance if is_own and isinstance(distance, Const) else None


class _KernelEmitter(Emitter):
    def __init__(self, f: Function, legal: Legalised, block: Term, is_tiled: bool, keeps_order: bool) -> None:
        super().__init__(PtxArithmetic(f, True, legal.kernel.fast), legal, block)
        self.dynamic_shared = 0
        self.unrolls, self._alignment = is_tiled, 1024 if is_tiled else 16
        self._reloads = {} if is_tiled else find_reloads(legal.kernel.body, self.read_only, legal.wide_loads)
        if keeps_order:
            self.read_only.clear()  # or ptxas would move a load that was started early past the barriers, to its use
        self._words: dict[Op, list[Term]] = {}
        self._static_shared = MOST_WARP_TOTALS

    def value(self, value: Value) -> Term:
        if isinstance(value, Input) and value.kind in _SPECIAL_REGISTERS:
            return self._special(value.kind)
        return super().value(value)

    def _special(self, kind: str) -> Term:
        return self.f.call(i32(0), f"llvm.nvvm.read.ptx.sreg.{_SPECIAL_REGISTERS[kind]}")

    def block(self, block: Block) -> None:
        super().block(block)
        for op in block.ops:
            if isinstance(op, MemoryOp) and op.code == "declare" and op.buffer.space == "local":
                self.f.invoke("llvm.lifetime.end", self.bases[op.buffer])

    def op(self, op: Op) -> None:
        for load in self._reloads.get(op, ()):
            # Inline PTX without `.nc`, so that neither LLVM nor ptxas merges the reload with the original load.
            like = blank(load.buffer.element)
            text = f'"ld.global.b{load.buffer.element.bits} $0, [$1];", "={register(like)},l"'
            self.values[load.result] = self.f.emit(
                like, f"call {like.type} asm sideeffect {text}({self._pointer(load)}) nounwind"
            )
        super().op(op)

    def compute(self, op: Op) -> Term:
        if op.code == "rsqrt" and op.result.type is F32 and is_never_subnormal(op.args[0]):
            return replace(self.arithmetic, fast=True).compute(op.code, F32, F32, self.value(op.args[0]))
        return super().compute(op)

    def effect(self, op: Op) -> None:
        if op.code == "barrier":
            barrier(self.f)
        elif isinstance(op, TileOp):
            self.receive(op.results, units.instruction(self.f, op, [self.value(arg) for arg in op.args]))
        elif op.code == "any":
            self.values[op.result] = vote(self.f, self.value(op.args[0]))
        elif op.code == "shuffle":
            distance = _butterfly_distance(op.args[1])
            mode, source = ("bfly", distance) if distance else ("idx", op.args[1])
            self.values[op.result] = shuffle(self.f, mode, self.value(op.args[0]), self.value(source))
        else:
            group = Group(self.arithmetic, self.legal.group_size, self._special("local_id"))
            self.values[op.result] = group.function(op.code, op.result.type, self.value(op.args[0]))

    def access(self, op: MemoryOp) -> None:
        f, buffer, type = self.f, op.buffer, op.buffer.element
        if op.code == "bind":
            self.bases[buffer] = f.cast("inttoptr", self.value(op.args[0]), _GLOBAL)
        elif op.code == "declare":
            self._declare(op)
        elif op.code in WORD_OPS:
            self.receive(op.results, words.access(f, op, self._pointer(op), [*map(self.value, op.operands)]))
        elif wide := self.legal.wide_loads.get(op):
            self.values[op.result] = self._load_wide(op, wide)
        elif op.code == "load":
            self.values[op.result] = f.load(blank(type), self._pointer(op), type.size, buffer in self.read_only)
        elif op.code == "store":
            f.store(self.value(op.operands[0]), self._pointer(op), type.size)
        else:
            self._atomic(op)

    def _load_wide(self, op: MemoryOp, wide: WideLoad) -> Term:
        """As inline PTX, since LLVM's optimiser would split it, and lose `.nc` in joining it again."""
        f, like = self.f, blank(op.buffer.element)
        if op is wide.first:
            start, may_move = f.offset(self._pointer(op), "i32", -wide.word), op.buffer in self.read_only
            text = f"ld.global{'.nc' * may_move}.v{wide.words}.b32 {listed(0, wide.words)}, [${wide.words}];"
            self._words[op] = assembly(f, text, [like] * wide.words, [start], is_pure=may_move)
        return self._words[wide.first][wide.word]

    def _declare(self, op: MemoryOp) -> None:
        f, buffer = self.f, op.buffer
        if buffer.space == "local":
            self.bases[buffer] = f.alloca(Term(f"[{buffer.cells} x {element_of(buffer.element)}]", 0, ""))
            f.invoke("llvm.lifetime.start", self.bases[buffer])
            return
        size = -(-buffer.cells * buffer.element.size // 16) * 16
        if self._static_shared + size <= CUDA.shared_bytes:
            self._static_shared += size
            self.bases[buffer] = shared_variable(f, f"shared_{len(self.bases)}", size, self._alignment)
        else:
            self.bases[buffer] = f.offset(shared_variable(f, "dynamic", 0, self._alignment), "i8", self.dynamic_shared)
            self.dynamic_shared += size

    def _pointer(self, op: MemoryOp) -> Term:
        """An index's constant term becomes an immediate offset, unless it is negative and the `i32` rest may wrap."""
        root, constant = split_constant(op.args[0])
        if constant < 0 and root.type is I32:
            root, constant = op.args[0], 0
        element = element_of(op.buffer.element)
        return self.f.offset(self.f.offset(self.bases[op.buffer], element, self.value(root)), element, constant)

    def _atomic(self, op: MemoryOp) -> None:
        f, space, type = self.f, op.buffer.space, op.buffer.element
        pointer, operands = self._pointer(op), [self.value(operand) for operand in op.operands]
        if space == "local":
            old = self.values[op.result] = f.load(blank(type), pointer, type.size)
            f.store(self.arithmetic.updated(op.code, type, old, operands), pointer, type.size)
        elif space == "global" and op.code in ATOMIC_COMBINES and op.result not in self.used:
            by = ATOMIC_COMBINES[op.code]
            kind = "f" if type.is_float else "b" if by in ("and", "or", "xor") else "us"[type.is_signed and by != "add"]
            text = f"red.relaxed.gpu.global.{by}.{kind}{type.bits} [$0], $1;"
            constraints = f"l,{register(operands[0])},~{{memory}}"
            f.do(f'call void asm sideeffect "{text}", "{constraints}"({pointer}, {operands[0]}) nounwind')
        else:
            scope = f'syncscope("{"device" if space == "global" else "block"}") '
            self.values[op.result] = self.arithmetic.atomic(op.code, type, pointer, operands, scope)
