"""Write the fixtures of this folder with NumPy, SciPy and Pillow: python make.py."""

from pathlib import Path

import numpy as np
import numpy.typing as npt
import scipy.io
import scipy.sparse
from PIL import Image, ImageOps

HERE = Path(__file__).parent
A = np.array([[1, 0, 3], [0, 5, 6]])


def cell(*items: object) -> npt.NDArray[np.object_]:
    out = np.empty((1, len(items)), dtype=object)
    for i, item in enumerate(items):
        out[0, i] = item
    return out


def numpy_files() -> None:
    arrays = {}
    for kind in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "f16"]:
        for name, order in [("le", "<"), ("be", ">")]:
            typed = (A if kind[0] == "u" else -A).astype(order + kind)
            arrays[f"{kind}_{name}_c"] = typed
            arrays[f"{kind}_{name}_f"] = np.asfortranarray(typed)
    images = np.arange(24).reshape(2, 2, 2, 3)
    arrays |= {
        "bool": A > 0,
        "halves": np.array([6e-8, 65504, np.nan], dtype="f2"),
        "nhwc": np.asfortranarray(images),
        "nchw": images.transpose(0, 3, 1, 2).copy(),
        "hwcn": images.transpose(1, 2, 3, 0).copy(),
        "unicode": np.array(["café", "猫"], dtype=">U5"),
        "bytes": np.array([b"dog", b"ox"]),
        "ids": np.array([2**53 + 1, 2**63 + 1], dtype="u8"),
        "one_hot": np.array([[0, 0, 1], [1, 0, 0]]),
        "complex": A * 1j,
        "objects": np.array([None, 1]),
        "records": np.zeros(2, dtype=[("a", "f4")]),
        "empty": np.zeros((0, 3)),
    }
    np.savez_compressed(HERE / "kinds.npz", allow_pickle=True, **arrays)
    np.savez(HERE / "xy.npz", x=A, y=[7, 4])
    with (HERE / "v3.npy").open("wb") as f:
        np.lib.format.write_array(f, A.astype("f4"), version=(3, 0))
    scipy.sparse.save_npz(HERE / "csr.npz", scipy.sparse.csr_matrix(A))
    scipy.sparse.save_npz(HERE / "csc.npz", scipy.sparse.csc_matrix(A))


def matlab_files() -> None:
    sparse = scipy.sparse.csc_matrix(A.astype(float))
    other = np.arange(8.0).reshape(2, 4)
    save = scipy.io.savemat
    save(HERE / "v4.mat", {"A": A.astype("i2"), "S": sparse, "names": ["cat", "ox "]}, format="4")
    save(HERE / "rows.mat", {"X": cell(sparse, other), "gt": [[2, 1]], "weight": [[5, 5]]})
    save(
        HERE / "columns.mat",
        {"data": cell(A.T, np.array([[1, 2], [3, 4]])), "names": cell("猫", "dog")},
        do_compression=True,
    )
    save(HERE / "unsure.mat", {"X": cell(A, A)})
    rows = np.array([[1, 2], [3, 4], [5, 6], [7, 8], [9, np.nan], [11, 12]])
    save(
        HERE / "sequences.mat",
        {"S": cell(rows[:2], rows[2:3], rows[3:]), "T": cell(rows[:2].T, rows[2:4].T)},
    )
    save(HERE / "nested.mat", {"s": {"a": A > 0, "b": cell("text", sparse > 0, A * 1j)}})
    stored_false = scipy.sparse.csc_matrix(([True, False, True], [0, 1, 1], [0, 2, 3]))
    save(HERE / "logical.mat", {"S": stored_false})
    views, one_hot = cell(np.arange(8).reshape(4, 2), np.eye(4, 3)), np.eye(3)[[2, 0, 2, 1]]
    save(HERE / "one-hot.mat", {"X": views, "Y": one_hot.T, "order": [[3, 1, 4, 2]]})
    save(HERE / "order.mat", {"X": views, "order": [[3, 1, 4, 2]]})
    save(HERE / "folds.mat", {"X": views, "fold": [[1, 1, 2, 2]]})


def picture_files() -> None:
    """Store A, times 40, in each format, and turned in each of the ways that EXIF can undo."""
    upright = Image.fromarray((40 * A).astype("u1"))
    (HERE / "pictures").mkdir(exist_ok=True)
    for extension in ["bmp", "tif", "pgm"]:
        upright.save(HERE / f"pictures/plain.{extension}")
    upright.convert("RGB").save(HERE / "pictures/plain.ppm")
    upright.save(HERE / "pages.tif", save_all=True, append_images=[upright])
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        extension = ["png", "tif", "webp"][orientation % 3]
        path = HERE / f"pictures/turned{orientation}.{extension}"
        for method in [None, *Image.Transpose]:
            stored = upright.copy() if method is None else upright.transpose(method)
            stored.info["exif"] = exif.tobytes()
            if np.array_equal(np.asarray(ImageOps.exif_transpose(stored)), 40 * A):
                stored.save(path, exif=exif, lossless=True)
    exif[274] = 6
    halves = np.kron([[0], [255]], np.ones((8, 8))).astype("u1")
    Image.fromarray(halves).save(HERE / "phone.jpg", exif=exif, quality=100)


if __name__ == "__main__":
    numpy_files()
    matlab_files()
    picture_files()
