"""gibbs, ais and pcd-10: Markov chains of a binary RBM of 784 x 500 units, in float32.

A sweep draws the hidden units and then the visible ones. Each library has one class, which keeps its buffers and a
contiguous copy of the weights' transpose. The times are of one sweep, one temperature and one step of training.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator

import numpy as np
from measurement import Array, Inputs, Measurement, Peer, Tensor, library, repeat, sigmoid_in_place
from pictures import fashion_mnist
from scipy.linalg.blas import sgemm

VISIBLE, HIDDEN = 784, 500
# A peer is timed on so many calls in a row, which spares JAX its dispatch.
CALLS = 10


def half_ones() -> Inputs:
    """Return an RBM whose biases make each unit as often 1 as 0."""
    w = 0.05 * np.random.default_rng(0).standard_normal((VISIBLE, HIDDEN), np.float32)
    return {"w": w, "b": -w.sum(1)[None] / 2, "c": -w.sum(0)[None] / 2}


def gibbs_inputs() -> Inputs:
    """Return the model, and the size of the job."""
    return half_ones() | {"chains": np.array([1000]), "steps": np.array([200])}


def ais_inputs() -> Inputs:
    """Return the model, and the size of the job. AIS starts from fair coins."""
    return half_ones() | {"chains": np.array([100]), "steps": np.array([1000])}


def pcd_inputs() -> Inputs:
    """Return binarised images, the starting values and the settings of plain gradient descent."""
    start = {name: x / 5 if name == "w" else 0 * x for name, x in half_ones().items()}
    settings = {"chains": 100, "steps": 120, "k": 10, "rate": 0.01}
    return start | {"x": fashion_mnist()[:4000].round()} | {name: np.array([x]) for name, x in settings.items()}


def coins(inputs: Inputs) -> Array:
    """Return the visible units of fresh chains."""
    return np.random.default_rng(1).integers(0, 2, (inputs["chains"].item(), len(inputs["w"]))).astype(np.float32)


class NumPyChains:
    """Everything in place."""

    def __init__(self, inputs: Inputs) -> None:
        self.w, self.b, self.c = (inputs[name].copy() for name in "wbc")
        self.wt, self.v = self.w.T.copy(), coins(inputs)
        self.h, self.drive, self.spare, self.h_noise = np.zeros((4, len(self.v), self.c.size), np.float32)
        self.v_noise, self.log_weights = np.empty_like(self.v), np.zeros(len(self.v))
        self.rng = np.random.Generator(np.random.SFC64(0))

    def draw(self, x: Array, noise: Array) -> None:
        np.less(self.rng.random(dtype=np.float32, out=noise), sigmoid_in_place(x), out=x)

    def up(self, v: Array, out: Array) -> Array:
        np.matmul(v, self.w, out=out)
        out += self.c
        return out

    def down(self) -> Array:
        np.matmul(self.h, self.wt, out=self.v)
        self.v += self.b
        return self.v

    def sweeps(self, count: int) -> None:
        for _ in range(count):
            self.draw(self.up(self.v, self.h), self.h_noise)
            self.draw(self.down(), self.v_noise)

    def anneal(self, betas: Array) -> None:
        for before, beta in itertools.pairwise(betas.tolist()):
            # One logarithm serves both softpluses, and the sigmoid needs no exponential of its own.
            self.up(self.v, self.drive)
            for factor, out in ((beta, self.h), (before, self.spare)):
                np.exp(np.multiply(self.drive, factor, out=out), out=out)
                out += 1
            self.log_weights += np.log(np.divide(self.h, self.spare, out=self.spare), out=self.spare).sum(1)
            self.log_weights += (beta - before) * (self.v @ self.b[0])
            self.h *= self.rng.random(dtype=np.float32, out=self.h_noise)
            np.greater(self.h, 1, out=self.h)
            self.draw(np.multiply(self.down(), beta, out=self.v), self.v_noise)

    def train(self, x: Array, k: int, rate: float) -> None:
        self.sweeps(k)
        v, scale = np.concatenate((x, self.v)), rate / len(x)
        h = sigmoid_in_place(self.up(v, np.empty((len(v), self.c.size), np.float32)))
        h[len(x) :] *= -1
        sgemm(scale, h.T, v.T, 1, self.w.T, trans_b=1, overwrite_c=1)
        self.wt = self.w.T  # A copy would not pay for so few sweeps.
        self.b += scale * (x - self.v).sum(0)
        self.c += scale * h.sum(0)


class TorchChains:
    """In-place operations, with the biases added by the product."""

    def __init__(self, inputs: Inputs) -> None:
        self.torch = torch = library("torch")
        torch.manual_seed(0)
        self.w, self.b, self.c = (torch.tensor(inputs[name]) for name in "wbc")
        self.wt, self.v = self.w.T.contiguous(), torch.tensor(coins(inputs))
        self.h, self.h_mean = torch.zeros((2, len(self.v), self.c.numel()))
        self.v_mean, self.log_weights = torch.empty_like(self.v), torch.zeros(len(self.v), dtype=torch.float64)

    def sweeps(self, count: int) -> None:
        for _ in range(count):
            self.h.uniform_().lt_(self.torch.addmm(self.c, self.v, self.w, out=self.h_mean).sigmoid_())
            self.v.uniform_().lt_(self.torch.addmm(self.b, self.h, self.wt, out=self.v_mean).sigmoid_())

    def anneal(self, betas: Array) -> None:
        addmm = self.torch.addmm
        for before, beta in itertools.pairwise(betas.tolist()):
            drive = addmm(self.c, self.v, self.w, out=self.h_mean)
            partition, earlier = (drive * beta).exp_().add_(1), drive.mul_(before).exp_().add_(1)
            self.log_weights += (partition / earlier).log_().sum(1) + (beta - before) * (self.v @ self.b[0])
            self.h.uniform_().mul_(partition).gt_(1)
            self.v.uniform_().lt_(addmm(self.b, self.h, self.wt, beta=beta, alpha=beta, out=self.v_mean).sigmoid_())

    def train(self, rows: Array, k: int, rate: float) -> None:
        self.sweeps(k)
        x, scale = self.torch.from_numpy(rows), rate / len(rows)
        v = self.torch.cat((x, self.v))
        h = self.c.addmm(v, self.w).sigmoid_()
        h[len(x) :].neg_()
        self.w.addmm_(v.T, h, alpha=scale)
        self.wt = self.w.T
        self.b.add_((x - self.v).sum(0), alpha=scale)
        self.c.add_(h.sum(0), alpha=scale)


class JaxChains:
    """Each method is one compiled loop."""

    def __init__(self, inputs: Inputs) -> None:
        self.jax = jax = library("jax")
        jnp, sigmoid, softplus = jax.numpy, jax.nn.sigmoid, jax.nn.softplus
        self.w, self.b, self.c = (jnp.array(inputs[name]) for name in "wbc")
        self.v, self.key = jnp.array(coins(inputs)), jax.random.key(0)
        self.log_weights = np.zeros(len(self.v))

        def draw(key: Tensor, x: Tensor) -> Tensor:
            return (jax.random.uniform(key, x.shape) < sigmoid(x)).astype(x.dtype)

        def walk(key: Tensor, w: Tensor, b: Tensor, c: Tensor, v: Tensor, betas: Tensor, weighs: bool) -> Tensor:
            def sweep(v: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
                keys, before, beta = step
                drive, gain = v @ w + c, None
                if weighs:
                    gain = (softplus(beta * drive) - softplus(before * drive)).sum(1) + (beta - before) * (v @ b[0])
                return draw(keys[1], beta * (draw(keys[0], beta * drive) @ w.T + b)), gain

            key, fresh = jax.random.split(key)
            return key, *jax.lax.scan(sweep, v, (jax.random.split(fresh, (len(betas) - 1, 2)), betas[:-1], betas[1:]))

        def step(key: Tensor, w: Tensor, b: Tensor, c: Tensor, v: Tensor, x: Tensor, k: int, scale: float) -> Tensor:
            key, v, _ = walk(key, w, b, c, v, jnp.ones(k + 1), False)
            both = jnp.concatenate((x, v))
            h = sigmoid(both @ w + c) * jnp.repeat(jnp.array([scale, -scale]), len(x))[:, None]
            return key, w + both.T @ h, b + scale * (x - v).sum(0), c + h.sum(0), v

        self.walk = jax.jit(walk, static_argnums=6)
        self.step = jax.jit(step, static_argnums=(6, 7), donate_argnums=(1, 4))

    def sweeps(self, count: int) -> None:
        self.key, v, _ = self.walk(self.key, self.w, self.b, self.c, self.v, np.ones(count + 1, np.float32), False)
        self.v = v.block_until_ready()

    def anneal(self, betas: Array) -> None:
        self.key, self.v, gains = self.walk(self.key, self.w, self.b, self.c, self.v, betas, True)
        self.log_weights += np.asarray(gains).sum(0, dtype=float)

    def train(self, x: Array, k: int, rate: float) -> None:
        state = self.step(self.key, self.w, self.b, self.c, self.v, x, k, rate / len(x))
        self.key, self.w, self.b, self.c, self.v = self.jax.block_until_ready(state)


Chains = NumPyChains | TorchChains | JaxChains


def each_library(inputs: Inputs, measure: Callable[[Chains], Measurement]) -> Iterator[Peer]:
    """Yield a peer for each class of chains."""
    yield Peer("numpy/by-hand", "numpy", lambda: measure(NumPyChains(inputs)))
    yield Peer("torch/by-hand", "torch", lambda: measure(TorchChains(inputs)))
    yield Peer("jax/jit", "jax", lambda: measure(JaxChains(inputs)))


def gibbs_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield samplers; quality is the share of ones, and the mean free energy, at the chains' ends."""

    def measure(chains: Chains) -> Measurement:
        seconds, _ = repeat(lambda: chains.sweeps(CALLS), 6, np.inf)
        v = np.asarray(chains.v, float)
        free_energy = -v @ inputs["b"][0] - np.logaddexp(0, v @ inputs["w"] + inputs["c"]).sum(1)
        return [s / CALLS for s in seconds[1:]], {"ones": v.mean(), "free_energy": free_energy.mean()}

    return each_library(inputs, measure)


def ais_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield annealers with evenly spaced temperatures; quality is the estimate of log Z."""
    steps = inputs["steps"].item()
    betas = np.linspace(0, 1, steps + 1, dtype=np.float32)

    def measure(chains: Chains) -> Measurement:
        stretches = (betas[first : first + CALLS + 1] for first in range(0, steps, CALLS))
        seconds, _ = repeat(lambda: chains.anneal(next(stretches)), steps // CALLS, np.inf)
        log_weights = np.asarray(chains.log_weights)
        log_z = np.logaddexp.reduce(log_weights) - np.log(len(log_weights)) + sum(inputs["w"].shape) * np.log(2)
        return [s / CALLS for s in seconds[1:]], {"log_partition": float(log_z)}

    return each_library(inputs, measure)


def pcd_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield trainers; quality is the mean-field reconstruction error after all the steps."""
    x, (rows, steps, k, rate) = inputs["x"], (inputs[name].item() for name in ("chains", "steps", "k", "rate"))

    def measure(chains: Chains) -> Measurement:
        batches = itertools.cycle(np.split(x, len(x) // rows))
        seconds, _ = repeat(lambda: chains.train(next(batches), k, rate), steps, np.inf)
        w, b, c = (np.asarray(p) for p in (chains.w, chains.b, chains.c))
        mean = sigmoid_in_place(sigmoid_in_place(x @ w + c) @ w.T + b)
        return seconds[1:], {"steps": steps, "reconstruction_mse": float(np.mean((x - mean) ** 2))}

    return each_library(inputs, measure)
