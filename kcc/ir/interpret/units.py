"""The instructions of matrix units, with their operands laid out as the PTX and Vulkan specifications say.

Lane `4 * g + t` of a warp has rows `g` and `g + 8` of a fragment. Of each 8 sums in a row it has `2 * t` and the next.
Of each 8 words in a row of an operand it has `t` and `t + 4`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from kcc.ir.interpret.state import State
from kcc.ir.nodes import TileOp
from kcc.ir.ops import SQUARE_PITCH
from kcc.target import Precision

WARP = 32
_SIDE = 16
_SIZES = {"f16": 2, "bf16": 2, "tf32": 4, "i8": 1}

Array = Any
"""A NumPy array."""
Lanes = Sequence[Sequence[Any]]
"""The operands, or the results, of each lane of a warp."""


def run_unit_op(op: TileOp, state: State, warp: int, args: Lanes) -> Lanes:
    with np.errstate(all="ignore"):
        return _Warp(op, state, warp).run(args)


def _numbers(data: Array, precision: Precision) -> Array:
    """Decodes the bytes along the last axis as numbers of this precision."""
    data = np.ascontiguousarray(data, np.uint8)
    if precision == "bf16":
        return (data.view("<u2").astype("<u4") << 16).view("<f4").astype(np.float64)
    if precision == "tf32":
        return (data.view("<u4") & 0xFFFFE000).view("<f4").astype(np.float64)
    return data.view("<f2").astype(np.float64) if precision == "f16" else data.view(np.int8).astype(np.int64)


def _operand(words: Array, precision: Precision) -> Array:
    """Assembles an operand matrix from the lanes' words. Each lane has four for 16 rows, or two for 8."""
    rows = words.astype("<u4").reshape(8, 4, 2, -1).transpose(3, 0, 2, 1).reshape(-1, 8)
    return _numbers(np.ascontiguousarray(rows).view(np.uint8), precision)


def _dealt(sums: Array) -> Array:
    """Distributes 16 rows of sums among a warp's lanes, giving each lane's cells."""
    return sums.reshape(2, 8, -1, 4, 2).transpose(1, 3, 2, 0, 4).reshape(WARP, -1)


class _Warp:
    def __init__(self, op: TileOp, state: State, warp: int) -> None:
        self._op, self._state, self._warp = op, state, warp

    def run(self, args: Lanes) -> Lanes:
        op, state = self._op, self._state
        match op.code:
            case "mma":
                words = np.array([lane[:6] for lane in args])
                product = _operand(words[:, :4], op.precision) @ _operand(words[:, 4:], op.precision).T
                return self._rounded(np.array([lane[6:] for lane in args]) + _dealt(product))
            case "load_matrices":
                rows = self._read(np.array(args) + np.arange(16)).view("<u2").reshape(4, 8, 8)
                rows = np.ascontiguousarray(rows.transpose(0, 2, 1) if op.sizes[0] else rows)
                return [*rows.view("<u4").reshape(4, WARP).T.tolist()]
            case "wgmma":
                return self._wgmma(args)
            case "pin" | "order_arguments":
                return args
            case "wait_wgmma":
                self._settle([])
                return args
            case "cooperative_product":
                return [self._cooperative(args)] * WARP
            case "fragment_cells":
                self._use_square(args[0][1])
                return self._rounded(_dealt(np.zeros((_SIDE, _SIDE), np.int64) + args[0][0]))
        for state.thread in range(self._warp * WARP, (self._warp + 1) * WARP):
            batches = state.copies[state.thread]
            batches += [[]] * (op.code == "commit_copies")
            while op.code == "wait_copies" and len(batches) - 1 > op.sizes[0]:
                for arrive in batches.pop(0):
                    arrive()
        return [()] * WARP

    def _rounded(self, sums: Array) -> Lanes:
        return [*sums.astype(np.float32 if self._op.result.type.is_float else np.int32).tolist()]

    def _touch(self, words: Array, kind: Any = "read") -> None:
        self._state.thread = self._warp * WARP
        self._state.touch_all(self._op, self._state.memory_at(0), np.unique(words).tolist(), kind)

    def _read(self, addresses: Array) -> Array:
        """Bytes of shared memory."""
        self._touch(addresses // 4)
        low = int(addresses.min()) // 4
        words = np.array(self._state.memory_at(0).cells[low : int(addresses.max()) // 4 + 1], "<u4")
        return np.ascontiguousarray(words.view(np.uint8)[addresses - 4 * low])

    def _settle(self, unfinished: list[Array]) -> None:
        """Records the reads of the warp's previous asynchronous product, which last until now, and tracks the next."""
        for addresses in self._state.unfinished.pop(self._warp, ()):
            self._touch(addresses // 4)
        self._state.unfinished[self._warp] = unfinished

    def _described(self, descriptor: int, rows: Array, is_transposed: int) -> Array:
        """The addresses of the 32 bytes that one instruction takes from each of these rows."""
        assert descriptor >> 62 == 1, "only the 128-byte swizzle is known here"
        start, leading, stride = ((descriptor >> shift & 0x3FFF) << 4 for shift in (0, 16, 32))
        row, byte = rows[:, None], np.arange(32)
        if is_transposed:
            offset = row // 64 * leading + row % 64 * 2 + byte % 2 + byte // 16 * stride + byte // 2 % 8 * 128
        else:
            offset = row // 8 * stride + row % 8 * 128 + byte
        addresses: Array = start + offset
        return addresses ^ (addresses >> 7 & 7) << 4

    def _wgmma(self, args: Lanes) -> Lanes:
        op, count = self._op, len(self._op.results)
        (columns, steps, left_turned, right_turned, lags), read = op.sizes, []
        sums, each = np.array([lane[:count] for lane in args]), (len(op.args) - count) // steps
        for first in range(count, len(op.args), each):
            if each == 2:
                read.append(self._described(args[0][first], np.arange(_SIDE) + self._warp % 4 * _SIDE, left_turned))
                left = _numbers(self._read(read[-1]), op.precision)
            else:
                left = _operand(np.array([lane[first : first + 4] for lane in args]), op.precision)
            read.append(self._described(args[0][first + each - 1], np.arange(columns), right_turned))
            sums = sums + _dealt(left @ _numbers(self._read(read[-1]), op.precision).T)
        self._settle(read if lags else [])
        return self._rounded(sums)

    def _use_square(self, address: int) -> None:
        self._touch(address // 4 + np.arange(_SIDE * SQUARE_PITCH), "write")

    def _cooperative(self, lanes: Lanes) -> list[Array]:
        """After the sums come the right operands' addresses. With no pitch, the left ones are the lanes' own words."""
        (rows, columns, depth, *panels), size = self._op.sizes, _SIZES[self._op.precision]
        row, byte, args, first = np.arange(_SIDE)[:, None], np.arange(depth * size), lanes[0], (rows + 1) * columns

        def load(start: int, pitch: int, is_transposed: int) -> Array:
            assert start % 16 == pitch % 16 == 0, "a cooperative matrix must be aligned"
            offset = byte // size * pitch + row * size + byte % size if is_transposed else row * pitch + byte
            return _numbers(self._read(start + offset), self._op.precision)

        rights = [load(x, *panels[2:]) for x in args[first - columns : first]]
        if panels[0]:
            lefts = [load(x, *panels[:2]) for x in args[first:]]
        else:
            self._use_square(args[first])
            words = np.array([lane[first + 1 :] for lane in lanes])
            lefts = [_operand(each, self._op.precision) for each in np.split(words, rows, axis=1)]
        return [sums + x @ y.T for sums, (x, y) in zip(args, ((x, y) for x in lefts for y in rights), strict=False)]
