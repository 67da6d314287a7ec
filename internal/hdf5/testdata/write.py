"""Writes HDF5 files with h5py into a folder, and beside each, as JSON, what h5py reads from it.

Usage: python write.py FOLDER
"""

import json
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

rng = np.random.default_rng(1)


def numbers(*shape: int, dtype: str = "f4") -> Any:
    return rng.integers(-100, 100, shape).astype(dtype)


def types(f: Any) -> None:
    for code in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]:
        for name, order in [("little", "<"), ("big", ">")]:
            f[f"{name}/{code}"] = rng.uniform(0 if code[0] == "u" else -120, 120, (2, 3)).astype(order + code)
    f["scalar"] = 2.5
    f["empty"] = np.zeros((0, 3))
    f["bool"] = np.array([True, False, True])
    f["enum"] = np.array([7, -2, 7], dtype=h5py.enum_dtype({"wild type": 7, "mutant": -2}, basetype=">i2"))
    f["fixed"] = np.array([b"a", b"", b"three"])
    f["variable"] = np.array([["Zoë", ""], ["細胞", "x" * 5000]], dtype=h5py.string_dtype())
    f["references"] = np.array([f["scalar"].ref, f["bool"].ref], dtype=h5py.ref_dtype)
    fields = [("index", "S4"), ("n", ">i4"), ("pca", "f4", (2, 3)), ("name", h5py.string_dtype()), ("ok", "?")]
    rows = [(b"c%d" % i, i, numbers(2, 3), f"cell {i}", i % 2) for i in range(5)]
    f.create_dataset("records", data=np.array(rows, dtype=fields), chunks=(2,), compression="gzip")
    f.create_dataset("vectors", (4,), dtype=np.dtype(("i2", (3,))))[...] = numbers(4, 3)
    f["soft"] = h5py.SoftLink("/little/f4")
    f["big/relative"] = h5py.SoftLink("i2")
    f.attrs.update({"text": "é", "list": ["a", "bc"], "fixed": np.bytes_("abc"), "shape": [3, 4], "to": f["bool"].ref})


def creation(layout: int, chunks: tuple[int, ...] | None = None) -> Any:
    """Returns the properties of a data set whose space is allocated at once."""
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_layout(layout)
    properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    if chunks:
        properties.set_chunk(chunks)
    return properties


def storage(f: Any) -> None:
    x = numbers(7, 5, 3)
    f.create_dataset("compact", data=x, dcpl=creation(h5py.h5d.COMPACT))
    f["contiguous"] = x
    f.create_dataset("implicit", data=x, dcpl=creation(h5py.h5d.CHUNKED, (2, 2, 2)))
    f.create_dataset("unwritten", (3, 2), "f8", fillvalue=1.5)
    limits = {"fixed": None, "roomy": (9, 11, 4), "rows": (None, 8, 3), "middle": (9, None, 5), "all": (None,) * 3}
    filters: dict[str, dict[str, Any]] = {
        "plain": {},
        "packed": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    }
    for packing, options in filters.items():
        f.create_dataset(f"{packing}/single", data=x, chunks=x.shape, **options)
        for name, limit in limits.items():
            f.create_dataset(f"{packing}/{name}", data=x, chunks=(3, 2, 2), maxshape=limit, **options)
    for name, limit in limits.items():
        f.create_dataset(f"never/{name}", x.shape, "i2", chunks=(3, 2, 2), maxshape=limit)
        f.create_dataset(f"gaps/{name}", x.shape, "i2", chunks=(3, 2, 2), maxshape=limit, fillvalue=-3)[4, 1:3] = 9
    f.create_dataset("shrunk", data=x, chunks=(2, 2, 2), maxshape=(None, 5, 3)).resize((3, 3, 3))
    f.create_dataset("odd", data=np.frombuffer(b"Fletcher", "u1"), chunks=(3,), fletcher32=True)
    f.create_dataset("ones", data=np.full(4, 255, "u1"), fletcher32=True)
    skipping = f.create_dataset("skipping", (4,), "<i4", chunks=(2,), compression="gzip")
    skipping.id.write_direct_chunk((0,), np.array([1, 2], "<i4").tobytes(), filter_mask=1)
    skipping.id.write_direct_chunk((2,), zlib.compress(np.array([3, 4], "<i4").tobytes()))


def members(f: Any) -> None:
    for ordered in [False, True]:
        group = f.create_group(f"ordered {ordered}", track_order=ordered)
        for i in range(12):
            group[f"é{i}"] = i
            group.attrs[f"a{i}"] = i
        del group["é3"], group.attrs["a3"]
        group.attrs["columns"] = [f"column {i}" for i in range(300)]  # too long for a block of the heap
    f.create_dataset("timed", data=[1], track_times=True)


def large(f: Any) -> None:
    """Has enough of everything to need deep trees, tables within tables, and pages."""
    f["one"] = 1
    group = f.create_group("many")
    for i in range(2500):
        group[f"{i:0250}"] = f["one"]
    f["names"] = np.array([f"gene {i}" for i in range(5000)], dtype=h5py.string_dtype())
    f.create_dataset("paged", data=numbers(2500), chunks=(1,))
    f.create_dataset("growing", data=numbers(1500), chunks=(1,), maxshape=(None,), compression="gzip")
    f.create_dataset("deep", data=numbers(90, 90), chunks=(1, 1), maxshape=(None, None))
    for name, limit in [("fixed gaps", 300_000), ("growing gaps", None)]:
        sparse = f.create_dataset(name, (300_000,), "i1", chunks=(1,), maxshape=(limit,))
        for i in [0, 5000, 140_000, 143_500, 299_999]:
            sparse[i] = 1 + i % 100


def refused(f: Any) -> None:
    x = numbers(40, 40)
    f["fine"] = x[0]
    f.create_dataset("lzf", data=x, compression="lzf")
    f.create_dataset("scaled", data=x, scaleoffset=2)
    f.create_dataset("unknown", (4,), "f4", compression=40000, allow_unknown_filter=True)
    f.create_dataset("outside", (4,), "f4", external=[("raw.bin", 0, 16)])
    f["link"] = h5py.ExternalLink("other.h5", "/x")
    f["loop"] = h5py.SoftLink("/loop")
    f["dangling"] = h5py.SoftLink("/gone")
    layout = h5py.VirtualLayout((40,), "f4")
    layout[:] = h5py.VirtualSource(f["fine"])
    f.create_virtual_dataset("virtual", layout)
    f.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))
    f["opaque"] = np.void(b"abc")
    f["regions"] = np.array([f["fine"].regionref[:2]], dtype=h5py.regionref_dtype)
    f["type"] = np.dtype("f4")
    f.create_dataset("committed", (2,), f["type"])
    f.create_dataset("vast", (10**6, 10**6), "f4", chunks=(10, 10))


def describe(f: Any, values: Any, name: str, out: dict[str, str]) -> None:
    """Writes an array as its shape and its elements, in the form that the Go test does."""
    values = np.asarray(values)
    if values.dtype.names:
        for field in values.dtype.names:
            describe(f, values[field], f"{name}/{field}", out)
        return
    labels = {n: label for label, n in (h5py.check_enum_dtype(values.dtype) or {}).items()}

    def text(x: Any) -> str:
        if isinstance(x, h5py.Reference):
            return f"->{list(f[x].shape)}".replace(",", "")
        if isinstance(x, bytes | str):
            return x.decode() if isinstance(x, bytes) else x
        return str(labels[x]) if labels else f"{x:.17g}"

    out[name] = str(list(values.shape)).replace(",", "") + " " + "|".join(map(text, values.ravel().tolist()))


def read(f: Any, node: Any, path: str, out: dict[str, str]) -> None:
    for name, value in node.attrs.items():
        describe(f, value, f"{path}@{name}", out)
    if isinstance(node, h5py.Dataset):
        describe(f, node[()], path, out)
        return
    for name in node:
        read(f, node[name], f"{path}/{name}", out)


def write(path: Path, fill: Callable[[Any], None], **options: Any) -> None:
    with h5py.File(path, "w", **options) as f:
        fill(f)
    if fill is not refused:
        contents: dict[str, str] = {}
        with h5py.File(path) as f:
            read(f, f, "", contents)
        path.with_suffix(".json").write_text(json.dumps(contents))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for libver in ["earliest", "latest"]:
        for contents in [types, storage, members, large, refused]:
            write(folder / f"{contents.__name__}-{libver}.h5", contents, libver=libver)
        write(folder / f"userblock-{libver}.h5", types, libver=libver, userblock_size=2048)
    write(folder / "storage-v110.h5", storage, libver=("v110", "v110"))
    write(folder / "types-v108.h5", types, libver=("v108", "v108"))
