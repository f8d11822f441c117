"""The problems of autodiff.k: for each, its seeded inputs, its form in PyTorch, and the launches that solve it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

import kcc


class Arrays:
    """Makes one problem's arrays, for kcc and for PyTorch."""

    def __init__(self, device, real, small):
        self.device, self.real, self.small, self.rng = device, real, small, np.random.default_rng(0)

    def typed(self, array):
        return array.astype(self.real if array.dtype.kind == "f" else np.int32, order="C")

    def array(self, array, grad=False):
        return kcc.array(self.typed(array), device=self.device, requires_grad=grad)

    def zeros(self, *shape):
        return kcc.zeros(shape, self.real, device=self.device)

    def tensor(self, array, grad=False):
        tensor = torch.from_numpy(self.typed(array)).to(self.device.target)
        return tensor.requires_grad_(grad) if tensor.is_floating_point() else tensor.long()


@dataclass(frozen=True)
class Reference:
    forward: Callable
    gradient: Callable
    """Returns the tensors that a case's results are compared with."""


@dataclass
class Case:
    """One way to solve a problem. `forward` and `gradient` take the module."""

    name: str
    forward: Callable
    gradient: Callable
    results: Callable
    reference: Reference


def autograd(function, leaves, seeds=None):
    """`function` returns a list of tensors."""

    def gradient():
        outputs = function()
        return [*outputs, *torch.autograd.grad(outputs, leaves, seeds)]

    return Reference(torch.no_grad()(function), gradient)


def taped(name, forward, outputs, leaves, reference, seeds=None, arrange=np.asarray):
    def gradient(module):
        with kcc.Tape() as tape:
            forward(module)
        tape.zero()
        if seeds is None:
            tape.backward(outputs[0])
        else:
            tape.backward(grads=dict(zip(outputs, seeds, strict=True)))

    def results():
        return [arrange(array.numpy()) for array in (*outputs, *(leaf.grad for leaf in leaves))]

    return Case(name, forward, gradient, results, reference)


def lse(make):
    given = make.rng.uniform(size=1000 if make.small else 32_000_000)
    tensor = make.tensor(given, True)
    reference = autograd(lambda: [tensor.logsumexp(0)], [tensor])
    x, top, total, out = make.array(given, True), make.zeros(), make.zeros(), make.zeros()

    def forward(maximum, module):
        top.fill(-math.inf)
        total.fill(0)
        module[maximum](x, top)
        module.lse_sum(x, top, total)
        module.lse_end(top, total, out)

    yield taped("lse", partial(forward, "lse_max"), [out], [x], reference)
    yield taped("lse_detached_max", partial(forward, "lse_max_nograd"), [out], [x], reference)


def llsq(make):
    n, m = (300, 16) if make.small else (2_000_000, 128)
    given = make.rng.uniform(size=m)
    tensor, x, out = make.tensor(given, True), make.array(given, True), make.zeros()

    def in_torch():
        t = torch.linspace(-1, 1, n, dtype=tensor.dtype, device=tensor.device)
        powers = t.expand(m - 1, n).cumprod(0)
        return [0.5 * (t.sign() - tensor[0] - tensor[1:] @ powers).square().sum()]

    def forward(module):
        out.fill(0)
        module.llsq(n, x, out)

    yield taped("llsq", forward, [out], [x], autograd(in_torch, [tensor]))


def torch_kmeans(points, centres):
    with torch.no_grad():
        winner = torch.addmm(centres.square().sum(1), points, centres.T, alpha=-2).argmin(1)
    return [(points - centres.index_select(0, winner)).square().sum()]


def kmeans(make):
    n, d, k = (500, 16, 7) if make.small else (1_000_000, 16, 100)
    given = make.rng.uniform(size=(n, d)), make.rng.uniform(size=(k, d))
    leaf = make.tensor(given[1], True)
    reference = autograd(partial(torch_kmeans, make.tensor(given[0]), leaf), [leaf])
    points, centres, cost = make.array(given[0]), make.array(given[1], True), make.zeros()

    def forward(name, module):
        cost.fill(0)
        module[name](points, centres, cost)

    for name in ("kmeans", "kmeans_argmin"):
        yield taped(name, partial(forward, name), [cost], [centres], reference)


def torch_residual(cams, points, w, feats):
    angle = cams[:, :3].norm(dim=1, keepdim=True)
    u, v, cos = cams[:, :3] / angle, points - cams[:, 3:6], angle.cos()
    seen = v * cos + torch.linalg.cross(u, v) * angle.sin() + u * ((u * v).sum(1, keepdim=True) * (1 - cos))
    flat = seen[:, :2] / seen[:, 2:]
    r2 = flat.square().sum(1, keepdim=True)
    scale = (1 + r2 * (cams[:, 9:10] + cams[:, 10:] * r2)) * cams[:, 6:7]
    return w[:, None] * (flat * scale + cams[:, 7:9] - feats)


def torch_ba(make, given, obs, feats, seeds):
    """The references of the vector-Jacobian product and of the Jacobian."""
    cams, points, w = leaves = [make.tensor(array, True) for array in given]
    feats, cam_of, point_of = make.tensor(feats), make.tensor(obs[:, 0]), make.tensor(obs[:, 1])

    def residuals():
        return [torch_residual(cams.index_select(0, cam_of), points.index_select(0, point_of), w, feats), 1 - w * w]

    def jacobian():
        own = cams.detach()[cam_of].requires_grad_(), points.detach()[point_of].requires_grad_(), w
        err = torch_residual(*own, feats)
        rows = [block for r in range(2) for block in torch.autograd.grad(err[:, r].sum(), own, retain_graph=r == 0)]
        return [*rows, *torch.autograd.grad((1 - w * w).sum(), [w])]

    product = autograd(residuals, leaves, [make.tensor(seed) for seed in seeds])
    return product, Reference(product.forward, jacobian)


def ba_jacobian(make, cams, points, w, obs, feats, err, werr):
    """The launches that find the Jacobian's blocks, and a function that reads them."""
    p = len(w)
    own_cam, own_point = make.zeros(p, 11), make.zeros(p, 3)
    seed, w_seed, w_block = make.zeros(p, 2), make.zeros(p), make.zeros(p)
    rows = [{"cam": make.zeros(p, 11), "point": make.zeros(p, 3), "w": make.zeros(p)} for _ in range(2)]
    units = [make.array(np.tile(row, (p, 1))) for row in np.eye(2)]

    def jacobian(module):
        module.ba_gather(cams, points, obs, own_cam, own_point)
        for row, unit in zip(rows, units, strict=True):
            seed.assign(unit)
            for block in row.values():
                block.fill(0)
            module.ba_each.grad(own_cam, own_point, w, feats, err, grads={**row, "err": seed})
        w_seed.fill(1)
        w_block.fill(0)
        module.ba_weight.grad(w, werr, grads={"w": w_block, "werr": w_seed})

    return jacobian, lambda: [block.numpy() for row in rows for block in row.values()] + [w_block.numpy()]


def ba(make):
    (n, m, p), rng = (7, 50, 300) if make.small else (1100, 500_000, 2_000_000), make.rng
    camera = np.array([-0.76, -1.11, -0.85, 34.6, 39.7, 53.9, 419.2, 5.86, -8.52, 0.088, 0.0027])
    given = camera * rng.uniform(0.98, 1.02, (n, 11)), rng.uniform(0, 8, (m, 3)), rng.uniform(size=p)
    obs, feats = np.stack([np.arange(p) % n, np.arange(p) % m], 1), rng.uniform(0, 900, (p, 2))
    seeds = rng.normal(size=(p, 2)), rng.normal(size=p)
    product, jacobian = torch_ba(make, given, obs, feats, seeds)
    leaves, outputs = [make.array(array, True) for array in given], [make.zeros(p, 2), make.zeros(p)]
    arguments = [*leaves, make.array(obs), make.array(feats), *outputs]

    def forward(module):
        module.ba(*arguments)

    yield taped("ba_vjp", forward, outputs, leaves, product, [make.array(seed) for seed in seeds])
    yield Case("ba_jacobian", forward, *ba_jacobian(make, *arguments), jacobian)


def torch_gmm(x, rows, columns, alpha, mu, q, lower):
    (n, d), k = x.shape, len(alpha)
    factor = torch.diag_embed(q.exp())
    factor[:, rows, columns] = lower
    z = torch.addmm(-(factor @ mu[..., None]).reshape(-1), x, factor.reshape(k * d, d).T).view(n, k, d)
    beta = alpha + q.sum(1) - 0.5 * z.square().sum(2)
    return [beta.logsumexp(1).sum() - n * alpha.logsumexp(0) - 0.5 * factor.square().sum() + 2 * q.sum()]


def gmm(make):
    (n, d, k), rng = (200, 20, 3) if make.small else (100_000, 20, 25), make.rng
    points, packed = rng.normal(size=(n, d)), d * (d - 1) // 2
    given = rng.normal(size=k), rng.uniform(size=(k, d)), rng.normal(size=(k, d)), rng.normal(size=(k, packed))
    tensors = [make.tensor(array, True) for array in given]
    columns, rows = torch.triu_indices(d, d, 1, device=make.device.target)
    reference = autograd(partial(torch_gmm, make.tensor(points), rows, columns, *tensors), tensors)
    alpha, mu, q, lower = leaves = [make.array(array, True) for array in given]
    x, diag, base, beta, out = make.array(points), make.zeros(k, d), make.zeros(k), make.zeros(k, n), make.zeros()

    def forward(name, module):
        out.fill(0)
        module.gmm_prep(1.0, 2.0, alpha, q, lower, diag, base, out)
        if name == "gmm_fused":
            module.gmm_fused(x, alpha, mu, diag, lower, base, out)
        else:
            module[name](x, mu, diag, lower, base, beta)
            module.gmm_reduce(alpha, beta, out)

    for name in ("gmm_beta", "gmm_beta_fixed", "gmm_fused"):
        yield taped(name, partial(forward, name), [out], leaves, reference)


def torch_ode(x, one, steps):
    def slope(y):
        return x * torch.cat([one, y[:-1]])

    y, h = torch.zeros_like(x), 2 / steps
    for _ in range(steps):
        k1 = slope(y)
        k2 = slope(y.add(k1, alpha=h / 2))
        k3 = slope(y.add(k2, alpha=h / 2))
        k4 = slope(y.add(k3, alpha=h))
        y = y.add((k1 + k4).add(k2 + k3, alpha=2), alpha=h / 6)
    return [y]


def ode(make):
    batch, n, steps = (40, 16, 20) if make.small else (131_072, 16, 100)
    given, seed = make.rng.uniform(0.5, 3, (n, batch)), make.rng.normal(size=(n, batch))
    tensor = make.tensor(given, True)
    reference = autograd(partial(torch_ode, tensor, torch.ones_like(tensor[:1]), steps), [tensor], [make.tensor(seed)])
    rows, out = make.array(given.T, True), make.zeros(batch, n)
    x, y, work = make.array(given, True), make.zeros(n, batch), make.zeros(4, n, batch)

    def in_variables(module):
        module.ode_batch(steps, rows, out)

    def in_arrays(module):
        y.fill(0)
        module.ode_loop(steps, x, y, work)

    yield taped("ode_batch", in_variables, [out], [rows], reference, [make.array(seed.T)], arrange=np.transpose)
    yield taped("ode_loop", in_arrays, [y], [x], reference, [make.array(seed)])


def torch_lstm(seq, state, weights, extra):
    """Layer by layer, so that the gates which depend only on the input are done for all steps at once."""
    x = seq[:-1] * extra[0]
    for layer in range(len(weights)):
        w = weights[layer].unbind()
        forget, out = torch.addcmul(w[4], x, w[0]).sigmoid().unbind(), torch.addcmul(w[6], x, w[2]).sigmoid().unbind()
        (hidden, cell), history = state[layer], []
        for t in range(len(seq) - 1):
            admit, change = torch.addcmul(w[5], hidden, w[1]).sigmoid(), torch.addcmul(w[7], hidden, w[3]).tanh()
            cell = torch.addcmul(cell * forget[t], admit, change)
            hidden = out[t] * cell.tanh()
            history.append(hidden)
        x = torch.stack(history)
    pred = torch.addcmul(extra[2], x, extra[1])
    return [-(seq[1:] * (pred - (pred.exp().sum(2, keepdim=True) + 2).log())).mean()]


def lstm(make):
    (batch, length, bits, layers), rng = (3, 20, 14, 4) if make.small else (16_384, 64, 14, 4), make.rng
    given = rng.uniform(size=(layers, 8, bits)), rng.uniform(size=(3, bits))
    text, start = rng.integers(0, 2, (batch, length, bits)).astype(float), rng.uniform(size=(batch, layers, 2, bits))
    tensors = [make.tensor(array, True) for array in given]
    constants = make.tensor(text.transpose(1, 0, 2)), make.tensor(start.transpose(1, 2, 0, 3))
    reference = autograd(partial(torch_lstm, *constants, *tensors), tensors)
    leaves, seq, first = [make.array(array, True) for array in given], make.array(text), make.array(start)
    state, pred, loss = make.zeros(*start.shape), make.zeros(batch, length - 1, bits), make.zeros()

    def forward(name, module):
        loss.fill(0)
        state.assign(first)
        module[name](*leaves, seq, state, pred)
        module.lstm_loss(pred, seq, loss)

    for name in ("lstm_fixed", "lstm"):
        yield taped(name, partial(forward, name), [loss], leaves, reference)


CASES = {
    name: problem
    for problem, names in {
        lse: ("lse", "lse_detached_max"),
        llsq: ("llsq",),
        kmeans: ("kmeans", "kmeans_argmin"),
        ba: ("ba_vjp", "ba_jacobian"),
        gmm: ("gmm_beta", "gmm_beta_fixed", "gmm_fused"),
        ode: ("ode_batch", "ode_loop"),
        lstm: ("lstm_fixed", "lstm"),
    }.items()
    for name in names
}
