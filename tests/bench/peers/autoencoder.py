"""autoencoder: one step of a denoising autoencoder with tied weights."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from measurement import Inputs, Measurement, Peer, Tensor, library, repeat, sigmoid_in_place

ROWS, COLUMNS, FACTORS, HIDDEN = 2560, 784, 20, 512
SETTINGS = {"batch": 256, "epochs": 10, "rate": 0.003, "noise": 0.3}


def autoencoder_inputs() -> Inputs:
    """Return grey values with no zeros to skip, the starting weights and the settings."""
    rng = np.random.default_rng(1)
    drive = rng.normal(size=(ROWS, FACTORS)) @ rng.normal(size=(FACTORS, COLUMNS)) / 2
    return {
        "x": sigmoid_in_place(drive).astype(np.float32),
        "w": rng.normal(0, 0.03, (COLUMNS, HIDDEN)).astype(np.float32),
    } | {name: np.array([value]) for name, value in SETTINGS.items()}


def autoencoder_peers(inputs: Inputs) -> Iterator[Peer]:
    """Yield PyTorch; quality is the squared error of the trained model."""

    def measure() -> Measurement:
        torch = library("torch")
        x, w = (torch.tensor(inputs[name]) for name in "xw")
        batch, epochs, rate, noise = (inputs[name].item() for name in SETTINGS)
        b, c = torch.zeros(w.shape[0]), torch.zeros(w.shape[1])
        optimizer = torch.optim.Adam([p.requires_grad_() for p in (w, b, c)], lr=rate, fused=True)
        cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits
        batches = list(x.split(batch) * epochs)

        def logits(rows: Tensor) -> Tensor:
            return torch.addmm(b, torch.addmm(c, rows, w).sigmoid(), w.T)

        def step() -> None:
            rows = batches.pop(0)
            optimizer.zero_grad()
            noisy = torch.add(rows, torch.randn_like(rows), alpha=noise)
            (cross_entropy(logits(noisy), rows, reduction="sum") / len(rows)).backward()
            optimizer.step()

        seconds, _ = repeat(step, len(batches), np.inf)
        return seconds, {"reconstruction_mse": (logits(x).sigmoid() - x).square().mean().item()}

    yield Peer("torch/autograd", "torch", measure)
