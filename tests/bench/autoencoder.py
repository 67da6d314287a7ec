"""PyTorch's side of the workload autoencoder, with the arguments and the output of peers.py."""

import argparse
import importlib
import json
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np

ROWS, COLUMNS, FACTORS, HIDDEN = 2560, 784, 20, 512
SETTINGS = {"batch": 256, "epochs": 10, "rate": 0.003, "noise": 0.3}
RUNS = 3


def dump(folder: Path) -> None:
    """Write grey values with no zeros to skip, the starting weights and the settings."""
    rng = np.random.default_rng(1)
    drive = rng.normal(size=(ROWS, FACTORS)) @ rng.normal(size=(FACTORS, COLUMNS)) / 2
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "x.npy", (1 / (1 + np.exp(-drive))).astype(np.float32))
    np.save(folder / "w.npy", rng.normal(0, 0.03, (COLUMNS, HIDDEN)).astype(np.float32))
    for name, value in SETTINGS.items():
        np.save(folder / f"{name}.npy", np.array([value]))


def train(torch: Any, folder: Path) -> tuple[float, float]:
    """Return the mean time of a step, and the squared error of the trained model."""
    x, w = (torch.from_numpy(np.load(folder / f"{name}.npy")) for name in "xw")
    batch, epochs, rate, noise = (np.load(folder / f"{name}.npy").item() for name in SETTINGS)
    b, c = torch.zeros(w.shape[0]), torch.zeros(w.shape[1])
    optimizer = torch.optim.Adam([p.requires_grad_() for p in (w, b, c)], lr=rate, fused=True)
    cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits

    def logits(rows: Any) -> Any:
        return torch.addmm(b, torch.addmm(c, rows, w).sigmoid(), w.T)

    batches = x.split(batch) * epochs
    start = time.perf_counter()
    for rows in batches:
        optimizer.zero_grad()
        noisy = torch.add(rows, torch.randn_like(rows), alpha=noise)
        (cross_entropy(logits(noisy), rows, reduction="sum") / len(rows)).backward()
        optimizer.step()
    seconds = (time.perf_counter() - start) / len(batches)
    return seconds, (logits(x).sigmoid() - x).square().mean().item()


def main() -> None:
    """Dump the inputs, or time PyTorch on them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--dump", type=Path)
    parser.add_argument("--load", type=Path)
    parser.add_argument("--only", default="")
    args = parser.parse_args()
    if args.dump:
        dump(args.dump / args.workload)
    name = "torch/autograd"
    if args.load and args.only in name:
        torch = importlib.import_module("torch")
        torch.set_num_threads(args.threads)
        runs = [train(torch, args.load / args.workload) for _ in range(RUNS)]
        seconds = [run[0] for run in runs]
        line = {
            "peer": name,
            "median_seconds": statistics.median(seconds),
            "best_seconds": min(seconds),
            "quality": {"reconstruction_mse": runs[-1][1], "version": torch.__version__},
        }
        print(json.dumps(line))


if __name__ == "__main__":
    main()
