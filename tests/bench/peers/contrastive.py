"""cd-large and cd-digits: one CD-1 step of a structure-adapting multi-view harmonium.

View k reaches the Bernoulli hidden units through W_k * sigmoid(s_k), column by column. A step
samples the hidden units, samples the views (Gaussian ones have unit variance), uses hidden means
in both phases of the gradient, subtracts the gradient of penalty * sum_j(|s_j|_1 - |s_j|_2), and
moves every parameter by velocity = momentum * velocity + rate * gradient. Biases start at zero.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from measurement import Array, Inputs, Measurement, Peer, Tensor, library, repeat, sigmoid_in_place
from pictures import fashion_mnist
from scipy.linalg.blas import saxpy, sgemm

CD_STEPS = 60
CD_WARM_UP = 5


@dataclass(frozen=True)
class Harmonium:
    """The batches, starting point and settings of a CD workload."""

    batches: list[list[Array]]
    w: list[Array]
    s: Array
    gaussian: bool
    rate: float
    momentum: float
    penalty: float

    def parameters(self) -> list[Array]:
        """Return fresh copies of W_0, W_1, the visible biases, the hidden bias and s."""
        biases = [np.zeros(n, np.float32) for n in (*map(len, self.w), self.s.shape[1])]
        return [*(w.copy() for w in self.w), *biases, self.s.copy()]


@dataclass(frozen=True)
class Trainer:
    """`step(i)` trains on batch i; `parameters()` is ordered as in Harmonium.parameters."""

    step: Callable[[int], None]
    parameters: Callable[[], Sequence[Tensor]]


def cd_inputs(views: list[Array], hidden: int, batch: int, rate: float, gaussian: bool) -> Inputs:
    """Add starting parameters and settings to a pair of views."""
    rng = np.random.default_rng(1)
    inputs = {
        "s": 0.1 * rng.standard_normal((len(views), hidden), np.float32),
        "batch": np.array([batch]),
        "gaussian": np.array([int(gaussian)]),
        "rate": np.array([rate]),
        "momentum": np.array([0.9]),
        "penalty": np.array([0.01]),
    }
    for k, view in enumerate(views):
        inputs[f"x{k}"] = view
        inputs[f"w{k}"] = 0.01 * rng.standard_normal((view.shape[1], hidden), np.float32)
    return inputs


def cd_large_inputs() -> Inputs:
    """Return two unit-variance Gaussian views of 64 shared factors."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1280, 64)) @ rng.standard_normal((64, 2048))
    x += 4 * rng.standard_normal(x.shape)
    x = ((x - x.mean(0)) / x.std(0)).astype(np.float32)
    return cd_inputs([x[:, :512], x[:, 512:]], 1000, 128, 0.002, gaussian=True)


def cd_digits_inputs() -> Inputs:
    """Return binarised images, and the same with a tenth of the pixels flipped."""
    x = fashion_mnist()[:2000].round()
    flips = np.random.default_rng(0).binomial(1, 0.1, x.shape).astype(np.float32)
    return cd_inputs([x, np.abs(x - flips)], 200, 100, 0.05, gaussian=False)


def numpy_by_hand(m: Harmonium) -> Trainer:
    """Gate activations instead of weights, and let one sgemm per view update the velocity."""
    rng = np.random.Generator(np.random.SFC64(0))
    params = m.parameters()
    velocities = [np.zeros_like(p) for p in params]
    w, b, c, s = params[:2], params[2:4], params[4], params[5]
    n, hidden = len(m.batches[0][0]), len(c)
    v = [np.empty((2 * n, len(wk)), np.float32) for wk in w]  # Data above reconstructions.
    drive = np.empty((2, 2 * n, hidden), np.float32)
    h = np.empty((2 * n, hidden), np.float32)
    sign = np.repeat(np.array([1 / n, -1 / n], np.float32), n)

    def infer(rows: slice, gate: Array) -> None:
        for k in range(2):
            np.matmul(v[k][rows], w[k], out=drive[k, rows])
        np.einsum("knj,kj->nj", drive[:, rows], gate, out=h[rows])
        h[rows] += c
        sigmoid_in_place(h[rows])

    def step(i: int) -> None:
        gate = sigmoid_in_place(s.copy())
        v[0][:n], v[1][:n] = m.batches[i]
        infer(slice(n), gate)
        sample = rng.random((n, hidden), np.float32) < h[:n]
        for k in range(2):
            mean = np.matmul(sample * gate[k], w[k].T, out=v[k][n:])
            mean += b[k]
            if m.gaussian:
                mean += rng.standard_normal(mean.shape, np.float32)
            else:
                np.less(rng.random(mean.shape, np.float32), sigmoid_in_place(mean), out=mean)
        infer(slice(n, None), gate)
        np.multiply(h, sign[:, None], out=h)
        ds = np.einsum("knj,nj->kj", drive, h) * gate * (1 - gate)
        ds -= m.penalty * (np.sign(s) - s / np.maximum(np.linalg.norm(s, axis=0), 1e-12))
        for k in range(2):
            gated = (h * gate[k]).T
            sgemm(m.rate, gated, v[k].T, m.momentum, velocities[k].T, trans_b=1, overwrite_c=1)
        gradients = (sign @ v[0], sign @ v[1], h.sum(0), ds)
        for velocity, gradient in zip(velocities[2:], gradients, strict=True):
            velocity *= m.momentum
            velocity += m.rate * gradient
        for param, velocity in zip(params, velocities, strict=True):
            saxpy(velocity.ravel(), param.ravel())

    return Trainer(step, lambda: params)


def torch_autograd(m: Harmonium) -> Trainer:
    """Differentiate the free-energy difference, as a model is usually written in PyTorch."""
    torch = library("torch")
    torch.manual_seed(0)
    batches = [[torch.from_numpy(x) for x in batch] for batch in m.batches]
    params = [torch.from_numpy(p).requires_grad_() for p in m.parameters()]
    w, b, c, s = params[:2], params[2:4], params[4], params[5]
    optimiser = torch.optim.SGD(params, lr=m.rate, momentum=m.momentum, fused=True)

    def drive(v: list[Tensor], gated: list[Tensor]) -> Tensor:
        return c.addmm(v[0], gated[0]).addmm(v[1], gated[1])

    def free_energy(v: list[Tensor], hidden_drive: Tensor) -> Tensor:
        # Terms without parameters are left out, which makes both kinds of view alike.
        softplus = torch.nn.functional.softplus(hidden_drive)
        return -(v[0] @ b[0] + v[1] @ b[1] + softplus.sum(1)).mean()

    def draw(x: Tensor) -> Tensor:
        return torch.rand_like(x).lt_(x.sigmoid())

    def step(i: int) -> None:
        gated = [wk * gk for wk, gk in zip(w, s.sigmoid(), strict=True)]
        positive = drive(batches[i], gated)
        with torch.no_grad():
            sample = draw(positive)
            means = [bk.addmm(sample, wk.T) for bk, wk in zip(b, gated, strict=True)]
            v = [x + torch.randn_like(x) if m.gaussian else draw(x) for x in means]
        loss = free_energy(batches[i], positive) - free_energy(v, drive(v, gated))
        optimiser.zero_grad()
        (loss + m.penalty * (s.abs().sum() - s.norm(dim=0).sum())).backward()
        optimiser.step()

    return Trainer(step, lambda: [p.detach() for p in params])


def torch_by_hand(m: Harmonium, compiled: bool = False) -> Trainer:
    """Follow numpy_by_hand with in-place PyTorch operations, optionally under torch.compile."""
    torch = library("torch")
    torch.manual_seed(0)
    batches = [[torch.from_numpy(x) for x in batch] for batch in m.batches]
    params = [torch.from_numpy(p) for p in m.parameters()]
    velocities = [torch.zeros_like(p) for p in params]
    w, b, c, s = params[:2], params[2:4], params[4], params[5]
    n = len(batches[0][0])

    def infer(v: list[Tensor], gate: Tensor) -> tuple[list[Tensor], Tensor]:
        drive = [v[0] @ w[0], v[1] @ w[1]]
        return drive, c.addcmul(drive[0], gate[0]).addcmul_(drive[1], gate[1]).sigmoid_()

    def draw(p: Tensor) -> Tensor:
        return torch.rand_like(p).lt_(p)

    def update(v0: list[Tensor]) -> None:
        gate = s.sigmoid()
        drive0, h0 = infer(v0, gate)
        sample = draw(h0)
        means = [b[k].addmm(sample * gate[k], w[k].T) for k in range(2)]
        v1 = [x.add_(torch.randn_like(x)) if m.gaussian else draw(x.sigmoid_()) for x in means]
        drive1, h1 = infer(v1, gate)
        h = torch.cat((h0, h1.neg_()))
        ds = torch.stack([drive0[k].mul_(h0).addcmul_(drive1[k], h1).sum(0) for k in range(2)])
        ds *= gate * (1 - gate)
        ds -= n * m.penalty * (s.sign() - s / s.square().sum(0).sqrt().clamp_min(1e-12))
        for k in range(2):
            v = torch.cat((v0[k], v1[k]))
            velocities[k].addmm_(v.T, h * gate[k], beta=m.momentum, alpha=m.rate / n)
        gradients = ((v0[0] - v1[0]).sum(0), (v0[1] - v1[1]).sum(0), h.sum(0), ds)
        for velocity, gradient in zip(velocities[2:], gradients, strict=True):
            velocity.mul_(m.momentum).add_(gradient, alpha=m.rate / n)
        for param, velocity in zip(params, velocities, strict=True):
            param.add_(velocity)

    run = torch.compile(update) if compiled else update
    return Trainer(lambda i: run(batches[i]), lambda: params)


def jax_by_hand(m: Harmonium) -> Trainer:
    """Follow numpy_by_hand in one jitted function that donates its buffers."""
    jax = library("jax")
    jnp, sigmoid = jax.numpy, jax.nn.sigmoid
    batches = jax.device_put(m.batches)
    start = [jnp.array(p) for p in m.parameters()]
    state = [start, [jnp.zeros_like(p) for p in start], jax.random.key(0)]
    n = len(m.batches[0][0])

    def draw(key: Tensor, p: Tensor) -> Tensor:
        return (jax.random.uniform(key, p.shape) < p).astype(p.dtype)

    def update(state: list[Tensor], v0: list[Tensor]) -> list[Tensor]:
        params, velocities, key = state
        w, b, c, s = params[:2], params[2:4], params[4], params[5]
        gate, keys = sigmoid(s), jax.random.split(key, 4)

        def infer(v: list[Tensor]) -> tuple[Tensor, Tensor]:
            drive = [v[0] @ w[0], v[1] @ w[1]]
            h = sigmoid(c + drive[0] * gate[0] + drive[1] * gate[1])
            return h, jnp.stack([(d * h).mean(0) for d in drive])

        def reconstruct(k: int, sample: Tensor) -> Tensor:
            x = (sample * gate[k]) @ w[k].T + b[k]
            if m.gaussian:
                return x + jax.random.normal(keys[k], x.shape)
            return draw(keys[k], sigmoid(x))

        h0, ds0 = infer(v0)
        sample = draw(keys[2], h0)
        v1 = [reconstruct(k, sample) for k in range(2)]
        h1, ds1 = infer(v1)
        h = jnp.concatenate((h0, -h1)) / n
        shrink = jnp.sign(s) - s / jnp.maximum(jnp.linalg.norm(s, axis=0), 1e-12)
        gradients = [
            *(jnp.concatenate((v0[k], v1[k])).T @ (h * gate[k]) for k in range(2)),
            *((v0[k] - v1[k]).mean(0) for k in range(2)),
            h.sum(0),
            (ds0 - ds1) * gate * (1 - gate) - m.penalty * shrink,
        ]
        velocities = jax.tree.map(lambda u, g: m.momentum * u + m.rate * g, velocities, gradients)
        return [jax.tree.map(jnp.add, params, velocities), velocities, keys[3]]

    jitted = jax.jit(update, donate_argnums=0)

    def step(i: int) -> None:
        state[:] = jax.block_until_ready(jitted(state, batches[i]))

    return Trainer(step, lambda: state[0])


def harmonium(inputs: Inputs) -> Harmonium:
    """Cut a CD workload's inputs into batches."""
    n = inputs["batch"].item()
    views = inputs["x0"], inputs["x1"]
    batches = [[x[i : i + n] for x in views] for i in range(0, len(views[0]), n)]
    settings = {name: inputs[name].item() for name in ("gaussian", "rate", "momentum", "penalty")}
    return Harmonium(batches, [inputs["w0"], inputs["w1"]], inputs["s"], **settings)


def cd_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield trainers; quality is the mean-field reconstruction error after CD_STEPS steps."""
    m = harmonium(inputs)

    def measure(make: Callable[[Harmonium], Trainer]) -> Measurement:
        trainer = make(m)
        order = itertools.cycle(range(len(m.batches)))
        seconds, _ = repeat(lambda: trainer.step(next(order)), CD_STEPS, np.inf)
        w0, w1, b0, b1, c, s = (np.asarray(p).copy() for p in trainer.parameters())
        gate = sigmoid_in_place(s)
        x, w = np.hstack((inputs["x0"], inputs["x1"])), np.vstack((w0 * gate[0], w1 * gate[1]))
        mean = sigmoid_in_place(x @ w + c) @ w.T + np.hstack((b0, b1))
        error = x - (mean if m.gaussian else sigmoid_in_place(mean))
        quality = {"steps": CD_STEPS, "reconstruction_mse": float(np.mean(error**2))}
        return seconds[CD_WARM_UP:], quality

    yield Peer("numpy/by-hand", "numpy", lambda: measure(numpy_by_hand))
    yield Peer("torch/autograd", "torch", lambda: measure(torch_autograd))
    yield Peer("torch/by-hand", "torch", lambda: measure(torch_by_hand))
    yield Peer("torch/compile", "torch", lambda: measure(lambda m: torch_by_hand(m, True)))
    yield Peer("jax/jit", "jax", lambda: measure(jax_by_hand))
