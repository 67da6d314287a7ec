"""gemm: the three matrix products of a CD step."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from measurement import Array, Inputs, Measurement, Peer, Tensor, library, repeat


def gemm_inputs() -> Inputs:
    """Return a visible batch, a hidden batch and the weights between them."""
    rng = np.random.default_rng(0)
    shapes = {"v": (128, 2048), "h": (128, 1000), "w": (2048, 1000)}
    return {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}


def gemm_product(name: str, form: str, a: Array, b: Array) -> Callable[[], Any]:
    """Prepare one product; `form` says which operands are transposed, as in BLAS."""

    def orient(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        return a.T if form[0] == "T" else a, b.T if form[1] == "T" else b

    module = library(name)
    if name == "jax":
        product = module.jit(lambda a, b: module.numpy.matmul(*orient(a, b)))
        operands = module.device_put((a, b))
        return lambda: product(*operands).block_until_ready()
    left, right = orient(module.asarray(a), module.asarray(b))
    return functools.partial(module.matmul, left, right, out=left @ right)


def gemm_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield each library on V W, H W' and V' H."""
    v, h, w = inputs["v"], inputs["h"], inputs["w"]

    def measure(name: str, form: str, a: Array, b: Array) -> Measurement:
        product = gemm_product(name, form, a, b)
        product()
        seconds, result = repeat(product, 40, 1)
        exact = gemm_product("numpy", form, a.astype(float), b.astype(float))()
        return seconds, {
            "best_gflops": round(2e-9 * len(v) * w.size / min(seconds), 1),
            "max_error": float(np.abs(np.asarray(result) - exact).max()),
        }

    for name in ("numpy", "torch", "jax"):
        for form, a, b in (("NN", v, w), ("NT", h, w), ("TN", v, h)):
            yield Peer(f"{name}/{form}", name, functools.partial(measure, name, form, a, b))
