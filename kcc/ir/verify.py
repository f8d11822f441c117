"""Checks the invariants that every pass may assume, and must keep.

1. Scope. A value is defined once, knows its op, and is used only later in its block or in blocks nested there.
2. Types. No value is `f16` or `bf16`. Each op has its row's class, arity, operand kinds and result type.
3. Control. `if` has a `bool` and two arms that yield its results' types. A loop's initial values, parameters, yields
   and results agree, after a `for`'s integer bounds and index and the `bool` that says whether to go on.
4. Buffers. A global buffer has a view. Any other has a constant shape, and one `declare`, before its uses and in scope.
   An access has an `i32` or `i64` index for each axis.
5. Placement. A shared `declare`, `bind` and `accumulate` stand in a kernel's outermost block.
6. Kernels take and yield nothing. Their `threads` run from 0 to a constant, and their inputs name axes that exist.
7. Functions use no input, no group op and only local buffers, and do not recurse. Calls and rules match their types.
8. Programs copy and clear only into scratch, and all the buffers of one view agree on its element and shape.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from kcc.ir.nodes import (
    Block,
    Buffer,
    CallOp,
    Const,
    Function,
    Input,
    Kernel,
    LoopOp,
    MemoryOp,
    Op,
    ReportOp,
    TileOp,
    Value,
    View,
)
from kcc.ir.ops import OPS, UNIT_OPS, WORD_OPS, OpInfo
from kcc.ir.program import Clear, Copy, Program
from kcc.ir.types import BOOL, F32, I32, I64, U16, U32, U64, Type

_CLASSES = {"for": LoopOp, "loop": LoopOp, "call": CallOp, "report": ReportOp}
_CLASSES |= {code: TileOp for code in OPS if code.startswith("tile_") or code in UNIT_OPS}
_CLASSES |= dict.fromkeys(("read", "write", "atomic", "declare"), MemoryOp)


class InvalidIR(AssertionError):
    """A broken invariant: a fault in the compiler, never in a user's program."""


def verify(kernel: Kernel) -> None:
    """Checks a kernel and every function that it reaches."""
    checker = _Checker(f"kernel {kernel.name}", kernel, {})
    checker.require(kernel.index in (I32, I64), "the index type is i32 or i64")
    checker.require(not kernel.body.params and not kernel.body.yields, "a kernel takes and yields nothing")
    for axis in kernel.threads:
        checker.require(
            axis.start == 0 and isinstance(axis.stop, int) and axis.stop > 0, "threads run from 0 to a constant"
        )
    checker.block(kernel.body)
    _verify_rules(checker.functions)


def verify_program(program: Program) -> None:
    checker = _Checker("program", None, {})
    seen: dict[View | None, Buffer] = {}
    for buffer in program.buffers():
        first = seen.setdefault(buffer.view, buffer)
        checker.require(_same_cells(first, buffer), f"the buffers of view {buffer.name} agree on element and shape")
    for step in program.steps:
        if isinstance(step, Copy | Clear):
            checker.require(bool(step.target.view and step.target.view.role == "scratch"), "a step's target is scratch")
            checker.require(isinstance(step, Clear) or _same_cells(step.source, step.target), "a copy's views agree")
        else:
            verify(step.kernel)


def _same_cells(first: Buffer, second: Buffer) -> bool:
    return (first.element, first.shape) == (second.element, second.shape)


def _types(values: Iterable[Value]) -> list[Type]:
    return [value.type for value in values]


def _verify_body(function: Function, functions: dict[Function, bool]) -> None:
    """`functions` says of each function met so far whether its check has finished."""
    checker = _Checker(f"fn {function.name}", None, functions)
    checker.require(functions.get(function, True), "a function does not recurse")
    if function not in functions:
        functions[function] = False
        checker.block(function.body)
        functions[function] = True


def _verify_rules(functions: dict[Function, bool]) -> None:
    done: set[Function] = set()
    while pending := [function for function in functions if function not in done]:
        for function in pending:
            done.add(function)
            params = _types(function.body.params)
            into, out = ([type for type in types if type.is_float] for types in (params, _types(function.body.yields)))
            for rule, given, returned in ((function.adjoint, out, into), (function.tangent, into, out)):
                if rule:
                    _verify_body(rule, functions)
                    checker = _Checker(f"fn {rule.name}", None, functions)
                    checker.match(rule.body.params, params + given, "a rule's parameters")
                    checker.match(rule.body.yields, returned, "a rule's results")


class _Checker:
    def __init__(self, label: str, kernel: Kernel | None, functions: dict[Function, bool]) -> None:
        self.label, self.kernel, self.functions = label, kernel, functions
        self.defined: set[Value | Buffer] = set()
        self.scopes: list[list[Value | Buffer]] = []
        self.visible: set[Value | Buffer] = set()
        self.at: Op | None = None

    def require(self, holds: bool, invariant: str) -> None:
        if not holds:
            op = self.at
            place = f" at {op.code} {list(op.args)} -> {list(op.results)}" if op else ""
            line = f" ({op.position.source.name}:{op.position.line})" if op and op.position else ""
            raise InvalidIR(f"{self.label} breaks the rule that {invariant}{place}{line}")

    def match(self, values: Sequence[Value], types: Sequence[Type], what: str) -> None:
        if _types(values) != list(types):
            self.require(False, f"{what} have types {list(types)}, not {_types(values)}")

    def define(self, item: Value | Buffer) -> None:
        self.require(item not in self.defined and not isinstance(item, Const | Input), "each thing is defined once")
        self.require(isinstance(item, Buffer) or item.type.computed is item.type, "no value is f16 or bf16")
        self.defined.add(item)
        self.visible.add(item)
        self.scopes[-1].append(item)

    def use(self, value: Value) -> None:
        if value in self.visible:
            return
        if not isinstance(value, Const | Input):
            self.require(False, f"a value is in scope where it is used: {value} is not")
        self.require(value.type.computed is value.type, "no value is f16 or bf16")
        if isinstance(value, Input):
            self.require(self.kernel is not None, "a function uses no input")
            if self.kernel and value.kind in ("grid", "thread"):
                self.require(value.kind != "grid" or not self.kernel.group_points, "scheduling leaves no grid index")
                axes = self.kernel.grid if value.kind == "grid" else self.kernel.threads
                self.require(value.number < len(axes), "an index's axis exists")
                self.match([value], [self.kernel.index], "grid and thread indices")
            elif value.kind in ("row", "column"):
                self.require(bool(self.kernel and self.kernel.has_tiles), "only a kernel with tiles has their indices")
            elif value.kind in ("count", "group_id", "local_id"):
                self.match([value], [U32], "hardware numbers")

    def block(self, block: Block) -> None:
        owner = self.at
        self.scopes.append([])
        for param in block.params:
            self.require(param.op is None, "a parameter is no op's result")
            self.define(param)
        for op in block.ops:
            self.op(op)
        self.at = owner
        for value in block.yields:
            self.use(value)
        self.visible.difference_update(self.scopes.pop())

    def op(self, op: Op) -> None:
        self.at = op
        self.require(op.code in OPS, "each op is in the table")
        info = OPS[op.code]
        self.require(type(op) is _CLASSES.get(op.code, _CLASSES.get(info.effect, Op)), "an op has its code's class")
        self.require(len(op.blocks) == {"if": 2, "for": 1, "loop": 1}.get(op.code, 0), "an op has its code's blocks")
        if info.effect != "control" and op.code not in UNIT_OPS and op.code != "load_words":
            self.require(len(op.results) == (info.result != "none"), "an op has its row's number of results")
        for arg in op.args:
            self.use(arg)
        if isinstance(op, MemoryOp):
            self.memory(op, info)
        elif isinstance(op, ReportOp):
            if op.code == "check":
                self.require(len(op.args) % 2 == 0, "a check has an extent for each index")
                self.require(all(arg.type.is_integer for arg in op.args), "a check's values are integers")
        elif info.effect == "control":
            self.control(op)
        elif op.code not in UNIT_OPS:
            self.require(info.effect == "pure" or self.kernel is not None, "a function has no group op")
            self.compute(op, info)
        for result in op.results:
            # Pruning copies an op that has blocks, and the results go on naming the original.
            is_copy = bool(op.blocks and result.op and result.op.code == op.code)
            self.require(result.op is op or is_copy, "a result knows its op")
            self.define(result)

    def compute(self, op: Op, info: OpInfo) -> None:
        self.require(len(op.args) == info.arity or (info.arity is None and bool(op.args)), "an op has its row's arity")
        if not op.args:
            return
        source, target = op.args[0 if op.code == "shuffle" else -1].type, op.result.type
        mixed = {"select": [BOOL, source, source], "shuffle": [source, I32]}
        self.match(op.args, mixed.get(op.code, [source] * len(op.args)), "the operands")
        self.require(source.kind in info.domain, "operands are of a kind in the op's domain")
        if info.result != "given":
            self.match(op.results, [info.result if isinstance(info.result, Type) else source], "the results")
        if op.code == "convert":
            self.require(not (source.is_float and target.is_integer), "convert takes no float to an integer")
        elif op.code in ("saturate", "truncate"):
            self.require(target.is_integer, "saturate and truncate give integers")
        elif op.code == "bitcast":
            self.require(source.bits == target.bits and target is not BOOL, "bitcast gives a number of the same size")
        elif op.code.startswith(("pack_", "unpack_")):
            self.match(op.args, [F32 if source.is_float else U16], "the operands")

    def memory(self, op: MemoryOp, info: OpInfo) -> None:
        buffer = op.buffer
        self.require(self.kernel is not None or buffer.space == "local", "a function uses only local buffers")
        self.require((buffer.space == "global") == (buffer.view is not None), "only a global buffer has a view")
        if op.code in ("bind", "accumulate") or (op.code == "declare" and buffer.space == "shared"):
            self.require(len(self.scopes) == 1, f"{op.code} of {buffer.name} stands in the outermost block")
        if op.code == "declare":
            self.require(buffer.space != "global" and not op.args, "declare takes only a shared or local buffer")
            self.require(all(isinstance(extent, int) for extent in buffer.shape), "a declared shape is constant")
            self.define(buffer)
        elif op.code == "bind":
            self.require(buffer.space == "global", "bind takes a global buffer")
            self.match(op.args, [U64], "the operands")
            self.define(buffer)
        else:
            self.require(buffer.space == "global" or buffer in self.visible, "a buffer is declared before its use")
            is_whole = op.code in WORD_OPS or len(op.args) == len(buffer.shape) + (info.arity or 0)
            self.require(is_whole, "an access has an index for each axis")
            self.require(all(index.type in (I32, I64) for index in op.indices), "an index is i32 or i64")
            if op.code in WORD_OPS:
                return
            self.require(buffer.element.kind in info.domain, "elements are of a kind in the op's domain")
            values = (*op.operands, *op.results)
            self.match(values, [buffer.element.computed] * len(values), "an access's operands and result")

    def control(self, op: Op) -> None:
        results = _types(op.results)
        if isinstance(op, CallOp):
            self.match(op.args, _types(op.callee.body.params), "a call's arguments")
            self.match(op.callee.body.yields, results, "the callee's results")
            _verify_body(op.callee, self.functions)
        elif isinstance(op, LoopOp):
            index = _types(op.args[: op.counted])
            self.require(not op.counted or (bool(index) and index[0].is_integer), "a for loop has integer bounds")
            self.require(not op.counted or op.step != 0, "a for loop has a step")
            self.match(op.args, index * 2 + results, "a loop's bounds and initial values")
            self.match(op.body.params, index + results, "a loop's parameters")
            self.match(op.body.yields, [BOOL, *results], "a loop's yields")
        else:
            self.match(op.args, [BOOL], "the operands")
            for arm in op.blocks:
                self.require(not arm.params, "an arm has no parameters")
                self.match(arm.yields, results, "an arm's yields")
        for block in op.blocks:
            self.block(block)
