"""Saves the same variables in a folder twice: as v5.mat with SciPy, and as v73.mat in MATLAB's layout with h5py."""

import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io
from scipy import sparse

CLASSES = {"float64": "double", "float32": "single", "complex128": "double", "bool": "logical", "object": "cell"}


def stored(x: Any) -> Any:
    if x.dtype.kind == "c":
        return np.ascontiguousarray(x).view([("real", "f8"), ("imag", "f8")])
    return x.astype("u1") if x.dtype == bool else x


def refer(group: Any, items: Any) -> Any:
    pool = group.file.require_group("#refs#")
    references = [save(pool, f"r{len(pool)}", item).ref for item in items.T.flat]
    return np.array(references, dtype=h5py.ref_dtype).reshape(items.T.shape)


def save(group: Any, name: str, x: Any) -> Any:
    kind = "struct" if x.dtype.names else CLASSES.get(x.dtype.name, x.dtype.name)
    if x.dtype.kind == "U":
        kind, x = "char", np.array([np.frombuffer(row.encode("utf-16-le"), "u2") for row in x])
        x = x if x.size else np.zeros((0, 0))
    if sparse.issparse(x):
        node = group.create_group(name)
        node.attrs["MATLAB_sparse"] = np.uint64(x.shape[0])
        node["jc"] = x.indptr.astype("u8")
        if x.nnz:
            node["ir"], node["data"] = x.indices.astype("u8"), stored(x.data)
    elif x.size == 0:
        node = group.create_dataset(name, data=np.array(x.shape, "u8"))
        node.attrs["MATLAB_empty"] = np.uint8(1)
    elif kind == "struct":
        node = group.create_group(name)
        fields = np.empty(len(x.dtype.names), h5py.vlen_dtype("S1"))
        for i, field in enumerate(x.dtype.names):
            fields[i] = np.frombuffer(field.encode(), "S1")
            if x.size == 1:
                save(node, field, x[field].item())
            else:
                node[field] = refer(node, x[field])
        node.attrs["MATLAB_fields"] = fields
    elif kind == "cell":
        node = group.create_dataset(name, x.T.shape, h5py.ref_dtype)
        node[...] = refer(group, x)
    else:
        node = group.create_dataset(name, data=stored(x.T), compression="gzip")
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


def cell(shape: tuple[int, int], *items: Any) -> Any:
    out = np.empty(len(items), object)
    for i, item in enumerate(items):
        out[i] = item
    return out.reshape(shape)


matrix = np.arange(6.0).reshape(2, 3)
word = np.array(["née"])
variables = {
    "block": np.arange(24, dtype="i2").reshape(2, 3, 4),
    "cells": cell((2, 3), matrix, word, np.zeros((0, 0)), cell((1, 1), matrix.T), np.array([""]), matrix > 2),
    "complex": matrix * 1j,
    "empty": np.zeros((0, 3)),
    "many": np.array([[(matrix, word), (matrix + 1, word)]] * 3, dtype=[("z", object), ("a", object)]),
    "one": np.array([[(matrix.astype("f4"), cell((1, 2), word, word))]], dtype=[("z", object), ("a", object)]),
    "rows": np.array(["one  ", "three"]),
    "sparse": sparse.csc_matrix(matrix % 2 * matrix),
    "sparse_complex": sparse.csc_matrix(matrix * 1j),
    "sparse_logical": sparse.csc_matrix(matrix > 3),
    "sparse_zeros": sparse.csc_matrix((2, 3)),
}

folder = Path(sys.argv[1])
scipy.io.savemat(folder / "v5.mat", variables)
for target in ["v73.mat", "odd.mat", "loop.mat"]:
    with h5py.File(folder / target, "w", userblock_size=512) as f:
        if target == "v73.mat":
            for variable, value in variables.items():
                save(f, variable, value)
        elif target == "odd.mat":
            save(f, "table", np.ones((6, 1), "u4")).attrs["MATLAB_object_decode"] = 3
        else:
            loop = save(f, "loop", cell((1, 1), matrix))
            loop[0, 0] = loop.ref
    with open(folder / target, "r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
