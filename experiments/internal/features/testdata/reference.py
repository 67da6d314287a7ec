"""Write reference.json: what other libraries make of a few small inputs.

Run from this folder, with NumPy, SciPy, Pillow, scikit-learn and scikit-image installed.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import linalg, ndimage
from skimage import color, data, feature
from sklearn import decomposition, preprocessing

Array = NDArray[np.float64]


def resize(image: Array, height: int, width: int) -> Array:
    """Resize each channel with Pillow's antialiased bilinear filter."""
    planes = [
        Image.fromarray(plane.astype(np.float32)).resize((width, height), Image.Resampling.BILINEAR)
        for plane in np.moveaxis(image, 2, 0)
    ]
    return np.stack([np.asarray(plane, dtype=np.float64) for plane in planes], axis=2)


def gist(grey: Array, scales: int, orientations: int, grid: int) -> Array:
    """Compute GIST plainly: full FFTs, and every pixel of every response."""
    size = len(grey)
    sigma = size * np.sqrt(np.log(2) / 2) / (4 * np.pi)
    x = np.log1p(255 * (grey - grey.min()) / np.ptp(grey))
    x -= ndimage.gaussian_filter(x, sigma)
    x /= 0.2 + np.sqrt(ndimage.gaussian_filter(x * x, sigma))
    border = size // 8
    spectrum = np.fft.fft2(np.pad(x, border, mode="symmetric"))
    fx, fy = np.meshgrid(*2 * [np.fft.fftfreq(len(spectrum))])
    cells = []
    for scale in range(scales):
        for orientation in range(orientations):
            radial = np.hypot(fx, fy) / (0.3 / 1.85**scale) - 1
            angular = np.angle(np.exp(1j * (np.arctan2(fy, fx) + np.pi * orientation / orientations)))
            gain = np.exp(-3.5 * radial**2 - np.pi * orientations**2 / 32 * angular**2)
            response = np.abs(np.fft.ifft2(spectrum * gain))[border:-border, border:-border]
            cells.append(response.reshape(grid, size // grid, grid, -1).mean(axis=(1, 3)))
    return np.array(cells)


def flat(values: Array) -> list[float]:
    """Round to seven digits, which keeps the file small."""
    return [float(f"{value:.7g}") for value in values.ravel()]


def main() -> None:
    """Write the inputs, and the cases that use them."""
    rng = np.random.default_rng(1)
    table = np.round(rng.normal(size=(12, 4)) @ rng.normal(size=(4, 4)) + [0, 5, -3, 100], 3)
    table[:, 1] = 5
    # The astronaut is a public-domain photograph by NASA. Noise keeps its pixels off the bins' edges.
    astronaut = data.astronaut()  # type: ignore[no-untyped-call]
    photo = resize(astronaut[:400, 50:450] / 255.0, 32, 32)
    photo = np.round(0.02 + 0.96 * photo + rng.uniform(-0.01, 0.01, photo.shape), 4)
    grey = photo @ [0.299, 0.587, 0.114]
    covariance = np.cov(table.T)
    floor = 0.1 * np.trace(covariance) / 4
    histogram, _ = np.histogramdd(color.rgb2hsv(photo).reshape(-1, 3), bins=(8, 4, 2), range=3 * [(0, 1)])
    zca = (table - table.mean(0)) @ linalg.inv(linalg.sqrtm(covariance + floor * np.eye(4)))
    white = decomposition.PCA(2, whiten=True).fit_transform(table)
    hog = feature.hog(photo, orientations=6, pixels_per_cell=(8, 8), cells_per_block=(2, 2), channel_axis=2)
    cases: list[tuple[str, str, dict[str, Any], Array, float]] = [
        ("table", "standardize", {}, preprocessing.scale(table), 1e-6),
        ("table", "standardize", {"per": "view"}, (table - table.mean()) / table.std(), 1e-6),
        ("table", "min-max", {}, preprocessing.minmax_scale(table), 1e-6),
        ("table", "binarize", {"threshold": 5}, preprocessing.binarize(table, threshold=5), 0),
        ("table", "normalize", {}, preprocessing.normalize(table), 1e-6),
        ("table", "normalize", {"norm": "l1"}, preprocessing.normalize(table, "l1"), 1e-6),
        ("table", "normalize", {"norm": "max"}, preprocessing.normalize(table, "max"), 1e-6),
        ("table", "pca", {"components": 2}, decomposition.PCA(2).fit_transform(table), 1e-6),
        ("table", "pca", {"components": 2, "whiten": True, "epsilon": 0}, white, 1e-6),
        ("table", "zca", {}, zca, 1e-6),
        ("photo", "resize", {"size": [7, 11]}, resize(photo, 7, 11), 1e-6),
        ("photo", "resize", {"size": [45, 3]}, resize(photo, 45, 3), 1e-6),
        ("photo", "resize", {"factor": 0.3333}, resize(photo, 11, 11), 1e-6),
        ("photo", "hsv-histogram", {"soft": False, "root": False}, histogram / 1024, 1e-6),
        ("photo", "hog", {"cells": 4, "soft": False}, hog, 1e-5),
        # Ours drops the frequencies where a filter's gain is below 0.001.
        ("photo", "gist", {"size": 32, "root": False}, gist(grey, 4, 8, 4), 5e-4),
    ]
    reference = {
        "table": flat(table),
        "photo": flat(photo),
        "cases": [{"input": i, "step": s, "options": o, "want": flat(w), "tolerance": t} for i, s, o, w, t in cases],
    }
    Path("reference.json").write_text(json.dumps(reference, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
