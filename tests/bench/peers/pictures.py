"""The public pictures that some workloads are made from."""

from __future__ import annotations

import gzip
import os
import sys
from pathlib import Path

import numpy as np
import skimage.color
import skimage.data
import skimage.util
from measurement import Array

FASHION_MNIST = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
PHOTOS = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel")
PATCH_SIDE = 14


def fashion_mnist() -> Array:
    """Return the 60,000 training images as float32 rows in [0, 1]."""
    images = FASHION_MNIST / "train-images-idx3-ubyte.gz"
    if not images.exists():
        sys.exit(
            f"This workload needs Fashion-MNIST, and there is no {images}. Install Debian's dataset-fashion-mnist, "
            "or set FASHION_MNIST to the folder that holds that file."
        )
    raw = gzip.decompress(images.read_bytes())
    return np.frombuffer(raw, np.uint8, offset=16).reshape(-1, 784).astype(np.float32) / 255


def patches(count: int, seed: int) -> Array:
    """Draw grey patches that are not flat, with the mean removed and scaled to unit length."""
    rng = np.random.default_rng(seed)
    photos = [skimage.util.img_as_float64(getattr(skimage.data, name)()) for name in PHOTOS]
    photos = [skimage.color.rgb2gray(p) if p.shape[2:] else p for p in photos]
    rows: list[Array] = []
    least_contrast = 0.02
    while len(rows) < count:
        photo = photos[rng.integers(len(photos))]
        top, left = (rng.integers(side - PATCH_SIDE + 1) for side in photo.shape)
        patch = photo[top : top + PATCH_SIDE, left : left + PATCH_SIDE].ravel()
        if patch.std() >= least_contrast:
            patch = patch - patch.mean()
            rows.append(patch / np.linalg.norm(patch))
    return np.array(rows)
