"""What every workload shares: the clock, the contenders and the line that each prints."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import json
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import threadpoolctl
from numpy.typing import NDArray

Array = NDArray[Any]
Inputs = dict[str, Array]
Tensor = Any  # A PyTorch or JAX array: both libraries are optional.

CLOCK_NAME = "cpu" if os.environ.get("PEERS_CLOCK") == "cpu" else "wall"
CLOCK = time.process_time if CLOCK_NAME == "cpu" else time.perf_counter


@dataclass(frozen=True)
class Peer:
    """One contender: `measure` returns its timings in seconds and its quality figures."""

    name: str
    library: str
    measure: Callable[[], Measurement]


Measurement = tuple[list[float], dict[str, Any]]


def repeat(work: Callable[[], Any], most: int, budget: float) -> tuple[list[float], Any]:
    """Time `work` up to `most` times, or until `budget` seconds are spent; keep its last result."""
    seconds: list[float] = []
    result = None
    while len(seconds) < most and sum(seconds) < budget:
        start = CLOCK()
        result = work()
        seconds.append(CLOCK() - start)
    return seconds, result


@functools.cache
def library(name: str) -> Any:
    """Import a library on first use, so that no workload pays for another's."""
    return importlib.import_module(name)


def blas_version() -> str:
    """Name the BLAS behind NumPy, with the kernel family it chose."""
    pools = (p for p in threadpoolctl.threadpool_info() if p["user_api"] == "blas")
    pool: dict[str, Any] = next(pools, {})
    return " ".join(str(pool[k]) for k in ("internal_api", "version", "architecture") if k in pool)


def report(workload: str, peer: str, version: str, threads: int, result: Measurement) -> None:
    """Print one JSON line."""
    seconds, quality = result
    line = {
        "workload": workload,
        "peer": peer,
        "version": version,
        "blas": blas_version(),
        "threads": threads,
        "clock": CLOCK_NAME,
        "runs": len(seconds),
        "median_seconds": round(statistics.median(seconds), 6),
        "best_seconds": round(min(seconds), 6),
        "quality": quality,
    }
    print(json.dumps(line), flush=True)


def sigmoid_in_place(x: Array) -> Array:
    """Overwrite x with its sigmoid; NumPy vectorises tanh, while scipy's expit is scalar."""
    x *= 0.5
    np.tanh(x, out=x)
    x *= 0.5
    x += 0.5
    return x
