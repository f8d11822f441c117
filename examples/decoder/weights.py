"""Puts a model's weights on a device, in the form that the kernels read."""

from dataclasses import dataclass
from typing import NamedTuple

import ml_dtypes
import numpy as np
from checkpoint import ModelError

import kcc

DTYPES = {"f32": np.float32, "bf16": ml_dtypes.bfloat16, "i8": np.int8}
_QUANTISED_AT_ONCE = 1 << 23


def packs(array):
    """The same memory, as the kernels' vectors of eight."""
    return array.reshape(*array.shape[:-1], array.shape[-1] // 8, 8)


class Matrix(NamedTuple):
    rows: kcc.Array
    scales: kcc.Array
    """One for each row. They are all 1 unless it is quantised."""

    @property
    def packed(self):
        return packs(self.rows), self.scales


@dataclass(frozen=True)
class Layer:
    attention_gain: kcc.Array
    to_heads: Matrix
    """Queries, keys and values."""
    head_gains: kcc.Array
    from_heads: Matrix
    gate_gain: kcc.Array
    to_inner: Matrix
    """Gate and up."""
    from_inner: Matrix


class Weights:
    def __init__(self, kernels, shape, tensors, precision, progress):
        self._kernels, self._shape, self._tensors, self._precision = kernels, shape, tensors, precision
        self.embedding = self._matrix(shape.hidden, {"model.embed_tokens": shape.vocabulary})
        self.layers = [self._layer(f"model.layers.{number}") for number in progress(range(shape.layers))]
        self.last_gain = self._gain(self._read("model.norm", shape.hidden))
        self.to_logits = (
            self.embedding if shape.ties_embedding else self._matrix(shape.hidden, {"lm_head": shape.vocabulary})
        )

    def _layer(self, name):
        shape, attention, mlp = self._shape, f"{name}.self_attn", f"{name}.mlp"
        queries, keys = shape.heads * shape.head, shape.kv_heads * shape.head
        heads = {f"{attention}.q_proj": queries, f"{attention}.k_proj": keys, f"{attention}.v_proj": keys}
        head_gains = [
            self._read(f"{attention}.{kind}_norm", shape.head) if shape.norms_heads else np.ones(shape.head)
            for kind in "qk"
        ]
        return Layer(
            attention_gain=self._gain(self._read(f"{name}.input_layernorm", shape.hidden)),
            to_heads=self._matrix(shape.hidden, heads),
            head_gains=self._gain(np.stack(head_gains)),
            from_heads=self._matrix(queries, {f"{attention}.o_proj": shape.hidden}),
            gate_gain=self._gain(self._read(f"{name}.post_attention_layernorm", shape.hidden)),
            to_inner=self._matrix(shape.hidden, {f"{mlp}.gate_proj": shape.inner, f"{mlp}.up_proj": shape.inner}),
            from_inner=self._matrix(shape.inner, {f"{mlp}.down_proj": shape.hidden}),
        )

    def _read(self, name, *shape):
        tensor = self._tensors.get(f"{name}.weight")
        if tensor is None or tensor.shape != shape:
            found = "it is missing" if tensor is None else f"it is {tensor.shape}"
            raise ModelError(f"the config needs {name}.weight to have shape {shape}, but {found}")
        return tensor

    def _gain(self, data):
        return kcc.array(data.astype(np.float32), device=self._kernels.device)

    def _matrix(self, width, heights):
        """The named matrices, one above the other."""
        device, height, start = self._kernels.device, sum(heights.values()), 0
        rows = kcc.empty((height, width), DTYPES[self._precision], device)
        scales = kcc.ones(height, np.float32, device)
        for name, count in heights.items():
            data, place = self._read(name, count, width), slice(start, start + count)
            if self._precision == "i8":
                self._quantise(data, rows[place], scales[place])
            else:
                rows[place] = data.astype(rows.dtype, copy=False)
            start += count
        return Matrix(rows, scales)

    def _quantise(self, data, rows, scales):
        """A few rows at a time, so that the device never holds a whole matrix at full precision."""
        step = max(1, _QUANTISED_AT_ONCE // data.shape[1])
        for start in range(0, len(data), step):
            place = slice(start, start + step)
            part = data[place] if data.dtype == DTYPES["bf16"] else data[place].astype(np.float32)
            self._kernels.quantise(part, rows[place], scales[place])
