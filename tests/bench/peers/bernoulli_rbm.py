"""rbm: one epoch of persistent CD, by scikit-learn."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from measurement import Inputs, Measurement, Peer, repeat, sigmoid_in_place
from pictures import fashion_mnist
from sklearn.neural_network import BernoulliRBM


def rbm_inputs() -> Inputs:
    """Return Fashion-MNIST and the settings; weights start as N(0, 0.01^2), biases at zero."""
    settings = {"hidden": 256, "batch": 100, "rate": 0.05}
    return {"x": fashion_mnist()} | {name: np.array([x]) for name, x in settings.items()}


def rbm_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield BernoulliRBM; quality is the mean-field reconstruction error of rows 0 to 4,999."""
    model = BernoulliRBM(
        inputs["hidden"].item(),
        learning_rate=inputs["rate"].item(),
        batch_size=inputs["batch"].item(),
        n_iter=1,
        random_state=0,
    )

    def measure() -> Measurement:
        seconds, _ = repeat(lambda: model.fit(inputs["x"]), 3, 10)
        x = inputs["x"][:5000]
        mean = sigmoid_in_place(model.transform(x) @ model.components_ + model.intercept_visible_)
        return seconds, {"reconstruction_mse": float(np.mean((x - mean) ** 2))}

    yield Peer("sklearn/BernoulliRBM", "sklearn", measure)
