"""Runs a decoder: a prompt as matrix products, and then each new token as one replay of a graph."""

from functools import cache
from pathlib import Path

import numpy as np
from weights import DTYPES, Weights, packs

import kcc

SOURCE = Path(__file__).with_name("decoder.k")


def cached_type(precision):
    return "f32" if precision == "f32" else "bf16"


@cache
def build(shape, precision, device):
    """The kernels, for one model's sizes."""
    defines = {
        "HIDDEN": shape.hidden,
        "INNER": shape.inner,
        "HEADS": shape.heads,
        "KV_HEADS": shape.kv_heads,
        "HEAD": shape.head,
        "NORMS_HEADS": shape.norms_heads,
        "EPSILON": shape.epsilon,
        "weight": precision,
        "cached": cached_type(precision),
        "left": cached_type(precision),
        "right": precision,
    }
    return kcc.compile(SOURCE, device=device, defines=defines)


class LanguageModel:
    """One text of up to `capacity` tokens. `read` adds to it, and `generate` continues it with the likeliest tokens.

    `precision` is that of the weights: "f32", "bf16" or "i8". A `penalty` above 1 discourages repeating a token.
    `progress` wraps the loops over layers, as `tqdm` does.
    """

    def __init__(
        self, shape, tensors, capacity, precision="bf16", device="auto", penalty=1.0, chunk=4096, progress=iter
    ):
        self.shape, self.capacity, self.device = shape, capacity, kcc.get_device(device)
        self.kernels = k = build(shape, precision, self.device)
        self.weights = Weights(k, shape, tensors, precision, progress)
        self._is_quantised, self._penalty, self._chunk = precision == "i8", penalty, min(chunk, capacity)

        room = capacity + -capacity % k.constants.SPAN
        cached = DTYPES[cached_type(precision)]
        self.cache = kcc.zeros((shape.layers, 2, shape.kv_heads, room, shape.head), cached, self.device)
        self._turns = self._tabulate_turns(room)
        self._position = kcc.zeros((), np.int32, self.device)
        self._token = kcc.zeros(1, np.int32, self.device)
        self._text = kcc.zeros(capacity + 1, np.int32, self.device)
        self._seen, self.logits = self._empty(shape.vocabulary), self._empty(shape.vocabulary)
        self._shortlist = self._empty(k.constants.SHORTLIST), kcc.empty(k.constants.SHORTLIST, np.int32, self.device)
        self.reset()
        with kcc.capture(self.device) as self.graph:
            self.launch_step()

    def reset(self):
        """Forgets the text."""
        self.length = self._computed = 0

    def read(self, tokens, progress=iter):
        """Adds tokens to the text. Afterwards `logits` are those of the next."""
        tokens = np.asarray(tokens)
        if tokens.ndim != 1 or tokens.dtype.kind not in "iu" or not tokens.size:
            raise ValueError("a prompt is a list of one or more token numbers")
        if tokens.min() < 0 or tokens.max() >= self.shape.vocabulary:
            raise ValueError(f"this model's tokens are 0 to {self.shape.vocabulary - 1}")
        self._require_room(len(tokens))
        start, stop = min(self.length, self._computed), self.length + len(tokens)
        self._text[self.length : stop] = tokens.astype(np.int32)
        for first in range(start, stop, self._chunk):
            self._position.fill(first)
            x = self._launch_chunk(self._text[first : min(first + self._chunk, stop)], progress)
        self._position.fill(stop - 1)
        self._seen.fill(0)
        self._launch_choice(x[-1], self._text[:stop])
        self.length = self._computed = stop

    def generate(self, count, ahead=1):
        """Yields the next `count` tokens. The device runs up to `ahead` of them before the host looks."""
        if not self.length:
            raise ValueError("read a prompt before generating")
        self._require_room(count)
        stop = self.length + count
        while self.length < stop:
            # The token at `_computed` has been chosen, and has not yet been through the layers.
            while self._computed < min(self.length + ahead, stop) - 1:
                self.graph.replay()
                self._computed += 1
            for token in self._text[self.length : min(self._computed + 1, stop)].numpy():
                self.length += 1
                yield int(token)

    def launch_step(self):
        """What the graph holds: the chosen token goes through the layers, and the next is chosen."""
        k, shape, position = self.kernels, self.shape, self._position
        spans = self.cache.shape[3] // k.constants.SPAN
        x, inner = self._embed(self._token)[0], self._empty(shape.inner)
        heads, keys_now = self._empty(k.constants.ALL_HEADS, shape.head), self._empty(shape.kv_heads, shape.head)
        parts, stats = self._empty(shape.heads, spans + 1, shape.head), self._empty(shape.heads, spans + 1, 2)
        mixed = self._empty(shape.heads, shape.head)
        for layer, (keys, values) in zip(self.weights.layers, self.cache, strict=True):
            in_spans = (packs(each.reshape(shape.kv_heads, spans, -1, shape.head)) for each in (keys, values))
            k.normed_product(*layer.to_heads.packed, packs(layer.attention_gain), packs(x), heads.reshape(-1))
            k.attend_spans(heads, layer.head_gains, self._turns, position, *in_spans, parts, stats, keys_now)
            k.merge_spans(packs(parts), stats, keys_now, heads, position, keys, values, mixed)
            k.add_heads_product(*layer.from_heads.packed, packs(mixed.reshape(-1)), x)
            k.gated_product(*layer.to_inner.packed, packs(layer.gate_gain), packs(x), inner)
            k.add_inner_product(*layer.from_inner.packed, packs(inner), x)
        self._launch_choice(x, self._token)

    def _launch_chunk(self, tokens, progress):
        k, shape, position, count = self.kernels, self.shape, self._position, len(tokens)
        x, heads = self._embed(tokens), self._empty(count, k.constants.ALL_HEADS, shape.head)
        rotated = self._empty(shape.heads + shape.kv_heads, count, shape.head)
        widths = shape.hidden, shape.heads * shape.head, shape.inner
        normed, mixed, inner = (kcc.empty((count, width), self.cache.dtype, self.device) for width in widths)
        by_head = mixed.reshape(count, shape.heads, shape.head).transpose(1, 0, 2)
        for layer, (keys, values) in progress(list(zip(self.weights.layers, self.cache, strict=True))):
            k.rms_norm(x, layer.attention_gain, normed)
            k.matmul(normed, *layer.to_heads, False, heads.reshape(count, -1))
            k.rotate(heads, layer.head_gains, self._turns, position, rotated)
            k.copy_at(rotated[shape.heads :], position, keys)
            k.copy_at(heads[:, -shape.kv_heads :].transpose(1, 0, 2), position, values)
            k.attend_prompt(rotated[: shape.heads], position, keys, values, by_head)
            k.matmul(mixed, *layer.from_heads, True, x)
            k.rms_norm(x, layer.gate_gain, normed)
            k.gate(normed, *layer.to_inner, inner)
            k.matmul(inner, *layer.from_inner, True, x)
        return x

    def _launch_choice(self, x, unseen):
        k, weights = self.kernels, self.weights
        k.normed_product(*weights.to_logits.packed, packs(weights.last_gain), packs(x), self.logits)
        if self._penalty != 1:
            k.scatter_add(kcc.ones((len(unseen), 1), np.float32, self.device), unseen, self._seen[:, None])
            k.penalise(self._seen, self._penalty, self.logits)
        k.shortlist(self.logits, *self._shortlist)
        k.choose(*self._shortlist, self._position, self._token, self._text)

    def _embed(self, tokens):
        table, x = self.weights.embedding, self._empty(len(tokens), self.shape.hidden)
        self.kernels.gather(table.rows, tokens, x)
        if self._is_quantised:
            self.kernels.scale_rows(table.scales, tokens, x)
        return x

    def _tabulate_turns(self, room):
        pairs = self.shape.head // 2
        base, exponents = np.full(pairs, self.shape.rope_base, np.float32), np.arange(pairs, dtype=np.float32) / -pairs
        frequencies, turns = self._empty(pairs), self._empty(room, pairs, 2)
        self.kernels.power(base, exponents, frequencies)
        self.kernels.tabulate_turns(frequencies, turns)
        return turns

    def _require_room(self, count):
        if self.length + count > self.capacity:
            raise ValueError(f"{count} more tokens after {self.length} would pass the capacity of {self.capacity}")

    def _empty(self, *shape):
        return kcc.empty(shape, np.float32, self.device)
