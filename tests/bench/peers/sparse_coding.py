"""encode: lasso codes against a fixed dictionary. dictionary: time to come within 1% of the best objective known.

Sparse coding minimises ||x - B a||^2 + beta ||a||_1 with ||b_j|| <= 1. scikit-learn halves the squared error, so its
alpha is beta / 2. Every objective printed here is in the former form. PEERS_PATIENCE is the seconds for which each
peer may learn a dictionary.
"""

from __future__ import annotations

import bisect
import functools
import itertools
import os
from collections.abc import Iterator

import numpy as np
from measurement import CLOCK, Array, Inputs, Measurement, Peer, repeat
from pictures import patches
from sklearn.decomposition import DictionaryLearning, MiniBatchDictionaryLearning, sparse_encode

ROUNDING_RESIDUE = 1e-12  # LARS can leave this much in a coefficient it has dropped.
BEST_KNOWN_DICTIONARY_OBJECTIVE = 0.4404  # After 100 over-relaxed passes of exact alternation.
PATIENCE = float(os.environ.get("PEERS_PATIENCE", "20"))


def encode_inputs() -> Inputs:
    """Return 5,000 patches and 512 atoms learned from other patches."""
    x = patches(20_000, seed=1)
    model = MiniBatchDictionaryLearning(
        512,
        alpha=0.1,
        fit_algorithm="cd",
        dict_init=x[-512:],
        transform_max_iter=20,
        random_state=0,
    )
    for batch in np.split(x, 40):
        model.partial_fit(batch)
    return {"x": patches(5000, seed=2), "atoms": model.components_, "betas": np.array([0.35, 0.07])}


def code_quality(x: Array, atoms: Array, codes: Array, beta: float) -> dict[str, float]:
    """Return the mean objective, the largest KKT violation and the mean number of non-zeros."""
    residual = codes @ atoms - x
    gradient = 2 * residual @ atoms.T
    active = np.abs(codes) > ROUNDING_RESIDUE
    kkt = np.where(active, np.abs(gradient + beta * np.sign(codes)), np.abs(gradient) - beta)
    return {
        "beta": beta,
        "objective": float(np.sum(residual**2) + beta * np.abs(codes).sum()) / len(x),
        "kkt": max(float(kkt.max()), 0.0),
        "nonzeros": float(active.sum()) / len(x),
    }


def encode_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield both lasso solvers at each beta; the time includes the Gram matrix.

    LARS is slow, so it encodes only the first `rows` patches and its time is scaled up. Its
    objective is then that of those patches: compare its KKT violation instead.
    """
    atoms, total = inputs["atoms"], len(inputs["x"])

    def measure(algorithm: str, beta: float, rows: int) -> Measurement:
        x = inputs["x"][:rows]
        encode = functools.partial(sparse_encode, x, atoms, algorithm=algorithm, alpha=beta / 2)
        seconds, codes = repeat(encode, 3, 4)
        quality = code_quality(x, atoms, codes, beta) | {"rows": len(x)}
        return [s * total / len(x) for s in seconds], quality

    for beta in inputs["betas"].tolist():
        for algorithm, rows in (("lasso_lars", 1000), ("lasso_cd", total)):
            name = f"sklearn/{algorithm}/beta={beta}"
            yield Peer(name, "sklearn", functools.partial(measure, algorithm, beta, rows))


def dictionary_inputs() -> Inputs:
    """Return 10,000 patches, 256 of them as starting atoms, and the objective to reach."""
    x = patches(10_000, seed=3)
    target = 1.01 * BEST_KNOWN_DICTIONARY_OBJECTIVE
    return {"x": x, "atoms": x[-256:].copy(), "beta": np.array([0.2]), "target": np.array([target])}


def batch_learning(inputs: Inputs, sweeps: int) -> Iterator[Array]:
    """Yield the atoms after each iteration of DictionaryLearning, warm-starting the codes."""
    x, atoms = inputs["x"], inputs["atoms"].copy()
    codes = np.zeros((len(x), len(atoms)))
    while True:
        model = DictionaryLearning(
            len(atoms),
            alpha=inputs["beta"].item() / 2,
            max_iter=1,
            fit_algorithm="cd",
            transform_max_iter=sweeps,
            code_init=codes,
            dict_init=atoms,
            random_state=0,
        )
        codes, atoms = model.fit_transform(x), model.components_
        yield atoms.copy()


def online_learning(inputs: Inputs, sweeps: int, batch: int) -> Iterator[Array]:
    """Yield the atoms after each mini-batch of MiniBatchDictionaryLearning."""
    x = inputs["x"]
    model = MiniBatchDictionaryLearning(
        len(inputs["atoms"]),
        alpha=inputs["beta"].item() / 2,
        fit_algorithm="cd",
        transform_max_iter=sweeps,
        dict_init=inputs["atoms"].copy(),
        random_state=0,
    )
    for start in itertools.cycle(range(0, len(x), batch)):
        yield model.partial_fit(x[start : start + batch]).components_.copy()


def dictionary_objective(inputs: Inputs, atoms: Array) -> float:
    """Return the mean objective of all the patches, encoded afresh against `atoms`."""
    x, beta = inputs["x"], inputs["beta"].item()
    codes = sparse_encode(x, atoms, algorithm="lasso_cd", alpha=beta / 2, max_iter=30)
    return code_quality(x, atoms, codes, beta)["objective"]


def time_to_target(inputs: Inputs, learner: Iterator[Array], budget: float = PATIENCE) -> Measurement:
    """Learn for `budget` seconds, then bisect the snapshots for the first that meets the target.

    If none does, `reached` is false and the time is only a lower bound.
    """
    snapshots: list[tuple[float, Array]] = []
    start = CLOCK()
    for atoms in learner:
        elapsed = CLOCK() - start
        if not snapshots or elapsed > min(budget, 1.08 * snapshots[-1][0]):
            snapshots.append((elapsed, atoms))
        if elapsed > budget:
            break
    objective = functools.cache(lambda i: dictionary_objective(inputs, snapshots[i][1]))
    target, last = inputs["target"].item(), len(snapshots) - 1
    reached, first = objective(last) <= target, last
    if reached:
        first = bisect.bisect_left(range(last), True, key=lambda i: objective(i) <= target)
    return [snapshots[first][0]], {
        "reached": reached,
        "target": target,
        "objective": objective(first),
        "final_objective": objective(last),
    }


def dictionary_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield each learner with a few sweeps of coordinate descent; the default, LARS, is slower."""
    learners = {
        "DictionaryLearning/cd": batch_learning(inputs, sweeps=5),
        "MiniBatchDictionaryLearning/cd": online_learning(inputs, sweeps=10, batch=500),
    }
    for name, learner in learners.items():
        yield Peer(f"sklearn/{name}", "sklearn", functools.partial(time_to_target, inputs, learner))
