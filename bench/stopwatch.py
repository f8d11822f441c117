"""Times each workload, forward and adjoint, in kcc and in its peers, and checks every result against a reference."""

import statistics
from dataclasses import dataclass
from functools import cache

import inputs
import numpy as np
from peers import Kcc

import kcc
from kcc_runtime.device import survey

RUNS = 5
TOLERANCE = 1e-3
EVICTED_BYTES = 1 << 30
PIECE = 1 << 15


@dataclass
class Timing:
    milliseconds: float
    error: float
    """The largest relative distance of an output, or of a gradient, from the reference's."""

    @property
    def right(self):
        return self.error < TOLERANCE


def adapter(name):
    """The device's description, or None. It opens nothing."""
    return next((each.adapter for each in survey([target_of(name)]).devices if each.name == name), None)


def target_of(name):
    return name.partition(":")[0]


def present(name):
    return (found := adapter(name)) is not None and found.kind != "software"


@cache
def filler(device):
    return kcc.zeros(EVICTED_BYTES // 4, np.float32, device=device)


def evict(device):
    """A large fill before a launch evicts a GPU's cache, and hides the host's latency."""
    if device.adapter.kind not in ("cpu", "software"):
        filler(device).fill(0)


def milliseconds(peer, launch):
    """The device's own time for one launch."""
    if launch == peer.backward:
        peer.seed()
    for _ in range(2):
        evict(peer.device)
    return 1e3 * peer.seconds(launch)


def results(peer):
    """The outputs and gradients of one launch each way, which also warms up."""
    peer.forward()
    outputs = {key: peer.download(peer.args[key]) for key in peer.work.outputs}
    if not peer.differentiates:
        return (outputs,)
    peer.seed()
    peer.backward()
    return outputs, {key: peer.download(peer.grads[key]) for key in peer.work.wrt}


def relative_distance(found, expected):
    """It works in pieces that stay in the cache, since the arrays may hold hundreds of megabytes."""
    found, expected, squares = found.ravel(), expected.ravel(), np.zeros(2)
    for start in range(0, len(expected), PIECE):
        piece = expected[start : start + PIECE].astype(float, copy=False)
        squares += [np.einsum("i,i", each, each) for each in (found[start : start + PIECE] - piece, piece)]
    return np.sqrt(squares[0] / squares[1])


def distance(found, expected):
    return float(np.max([relative_distance(found[key], expected[key]) for key in expected]))


def plain_reference(module, name, work):
    """The unoptimised kernel in f64."""
    wide = {
        key: value.astype(float) if getattr(value, "dtype", None) == np.float32 else value
        for key, value in work.args.items()
    }
    seeds = {key: value.astype(float) for key, value in inputs.cotangents(work).items()}
    grads = {key: np.zeros_like(wide[key]) for key in work.wrt} | seeds
    module[name].grad(*wide.values(), grads=grads)
    module[name](*wide.values())
    return {key: wide[key] for key in work.outputs}, {key: grads[key] for key in work.wrt}


@cache
def plain_kernels(device, packages):
    return Kcc(device, packages, optimise=False, widen=True).kernels


def measure(peers, name, small, report, references=()):
    """For each peer, the forward and adjoint timings. The hand-tuned baseline is the reference where it can be."""
    table, work, reference = {}, inputs.make(name, small), None
    if "hand-tuned" not in peers or not peers["hand-tuned"].has(name):
        reference = plain_reference(plain_kernels(next(iter(peers.values())).device, references), name, work)
    for label, peer in peers.items():
        if not peer.has(name):
            continue
        peer.prepare(name, work)
        found = results(peer)
        reference = reference or found
        table[name, label] = [
            Timing(statistics.median(milliseconds(peer, launch) for _ in range(RUNS)), distance(result, expected))
            for launch, result, expected in zip((peer.forward, peer.backward), found, reference, strict=False)
        ]
        report(name, label, peer, table[name, label])
        peer.release()
    return table
