"""Prints, as JSON, what anndata, mudata, h5py and SciPy read from HDF5 files and 10x Genomics folders.

python single_cell.py write FOLDER    first writes files of every layout there
python single_cell.py public FOLDER   takes the files of the public data in that folder
"""

import gzip
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

Case = dict[str, Any]
rng = np.random.default_rng(1)
CELLS = [f"cell-{i}" for i in range(6)]
GENES = ["CD4", "Ω", "MT-CO1", "CD8A"]


def counts(rows: int, columns: int) -> Any:
    return rng.poisson(1, (rows, columns)).astype("f4")


def write_anndata() -> None:
    obs = pd.DataFrame(index=CELLS)
    obs["kind"] = pd.Categorical(list("TBTNBT"), categories=list("TNB"))
    obs["dose"] = pd.Categorical([10, 5, 10, 5, 5, 10])
    obs["age"] = pd.array([30, None, 41, 52, None, 8], dtype="Int64")
    obs["alive"] = [True, False, True, True, False, True]
    obs["note"] = list("uvwxyz")
    a = anndata.AnnData(sparse.csr_matrix(counts(6, 4)), obs=obs, var=pd.DataFrame(index=GENES))
    a.layers["columns"] = sparse.csc_matrix(counts(6, 4))
    a.layers["dense"] = counts(6, 4)
    a.layers["zeros"] = sparse.csr_matrix((6, 4))
    a.obsm["X_pca"] = rng.normal(size=(6, 2))
    gaps = pd.Categorical([1.5, None, 2, 2, 1.5, None])
    a.obsm["frame"] = pd.DataFrame({"z": counts(6, 1)[:, 0], "age": obs["age"], "gaps": gaps}, index=CELLS)
    a.raw = anndata.AnnData(counts(6, 5), var=pd.DataFrame(index=[*GENES, "XIST"]))
    a.write_h5ad("cells.h5ad", compression="gzip")

    # The proteins were measured in another order, and one cell lacks them.
    protein = anndata.AnnData(np.arange(10.0).reshape(5, 2), obs=pd.DataFrame(index=CELLS[:0:-1]))
    both = mudata.MuData({"rna": a, "adt": protein})
    both.obs["batch"] = pd.Categorical(list("aabbab"))
    both.write("cells.h5mu")
    anndata.AnnData(counts(3, 2), obs=pd.DataFrame(index=list("aba"))).write_h5ad("twice.h5ad")


def write_old_anndata() -> None:
    """Writes the layout of anndata 0.6, which later releases still read."""
    x = sparse.csc_matrix(counts(6, 4))
    with h5py.File("old.h5ad", "w") as f:
        f.create_group("X").attrs.update({"h5sparse_format": "csc", "h5sparse_shape": x.shape})
        f["X/data"], f["X/indices"], f["X/indptr"] = x.data, x.indices, x.indptr
        f["obs"] = np.array([(c, i % 2) for i, c in enumerate(CELLS)], dtype=[("index", "S6"), ("kind", "i1")])
        f["var"] = np.array([(g,) for g in "abcd"], dtype=[("index", "S1")])
        f["obsm"] = np.array([(row,) for row in counts(6, 3)], dtype=[("X_pca", "f4", (3,))])
        f["uns/kind_categories"] = np.array([b"T", b"B"])


def write_10x() -> None:
    x = sparse.csc_matrix(counts(4, 6).astype("i4"))
    types = ["Gene Expression", "Antibody Capture", "Gene Expression", "Gene Expression"]

    def add(group: Any, x: Any, lists: dict[str, list[str]]) -> None:
        group["data"], group["indices"], group["indptr"], group["shape"] = x.data, x.indices, x.indptr, x.shape
        for name, words in {"barcodes": CELLS, **lists}.items():
            group[name] = np.array([word.encode() for word in words])

    with h5py.File("v3.h5", "w") as f:
        add(f.create_group("matrix"), x, {"features/name": GENES, "features/feature_type": types})
    with h5py.File("v2.h5", "w") as f:
        add(f.create_group("hg19"), x, {"gene_names": GENES})
        add(f.create_group("mm10"), x[:2], {"gene_names": ["Cd4", "Xist"]})
    os.mkdir("v3")
    with gzip.open("v3/GSM1_matrix.mtx.gz", "wb") as packed:
        scipy.io.mmwrite(packed, x)
    Path("v3/GSM1_barcodes.tsv").write_text("\n".join(CELLS) + "\n")
    lines = [f"ENSG{j}\t{gene}\t{kind}\n" for j, (gene, kind) in enumerate(zip(GENES, types, strict=True))]
    Path("v3/GSM1_features.tsv").write_text("".join(lines), encoding="utf-8")


def write_plain() -> None:
    with h5py.File("plain.h5", "w", userblock_size=1024) as f:
        f["train/x"] = [[1, 2], [3, 4], [5, 6]]
        f["train/y"] = np.array([1, 0, 1], dtype=h5py.enum_dtype({"cat": 0, "dog": 1}))
    with open("plain.h5", "r+b") as raw:
        raw.write(b"a,b\n1,2\n")
    with h5py.File("several.h5", "w") as f:
        f["images"] = np.arange(12).reshape(2, 2, 3)
        f["ids"] = ["p", "q"]
        f.create_dataset("fast", data=counts(50, 50), compression="lzf")


def view(path: str, key: str, x: Any, names: Any = None, ids: Any = None) -> Case:
    if isinstance(x, pd.DataFrame):
        x, names = x.astype(float), x.columns
    x = np.asarray(x.toarray() if sparse.issparse(x) else x, dtype=float).reshape(x.shape[0], -1)
    i, j = np.indices(x.shape)
    # The weighted sum changes if any value moves.
    sums = [np.nansum(x), np.nansum(x * (1 + (31 * i + 17 * j) % 101)), np.isnan(x).sum()]
    names, ids = (None if words is None else list(words) for words in (names, ids))
    return {"path": path, "key": key, "shape": x.shape, "sums": list(map(float, sums)), "names": names, "ids": ids}


def read_anndata(path: str, a: Any, prefix: str = "") -> Iterator[Case]:
    yield view(path, prefix, a.X, a.var_names, a.obs_names)
    if a.raw is not None:
        yield view(path, prefix + "raw/X", a.raw.X, a.raw.var_names, a.obs_names)
    for name, x in a.layers.items():
        if name is not None:
            yield view(path, f"{prefix}layers/{name}", x, a.var_names, a.obs_names)
    for name, x in a.obsm.items():
        yield view(path, f"{prefix}obsm/{name}", x, None, a.obs_names)
    yield from read_labels(path, a, prefix, prefix)


def read_labels(path: str, a: Any, prefix: str, beside: str) -> Iterator[Case]:
    for name, column in a.obs.items():
        if ":" not in name and column.notna().all() and column.dtype.kind != "f":
            labels = [str(int(x) if isinstance(x, bool) else x).removesuffix(".0") for x in column]
            yield {"path": path, "key": f"{prefix}obs/{name}", "beside": beside, "labels": labels}


def by_type(path: str, x: Any, names: Any, types: Any, barcodes: Any) -> Iterator[Case]:
    for kind in dict.fromkeys(types):
        kept = np.array(types) == kind
        yield view(path, kind, sparse.csr_matrix(x)[kept].T, np.array(names)[kept].tolist(), barcodes)


def read_10x(path: str) -> Iterator[Case]:
    with h5py.File(path) as f:
        for genome, g in f.items():
            x = sparse.csc_matrix((g["data"], g["indices"], g["indptr"]), shape=g["shape"][:])
            names = g["features/name" if "features" in g else "gene_names"].asstr("utf-8")[:]
            types = g["features/feature_type"].asstr()[:] if "features" in g else [genome * (len(f) > 1)] * len(names)
            yield from by_type(path, x, names, types, g["barcodes"].asstr()[:])


def read_10x_folder(folder: Path) -> Iterator[Case]:
    features = pd.read_table(next(folder.glob("*[nr]es.tsv*")), header=None, keep_default_na=False)
    barcodes = pd.read_table(next(folder.glob("*barcodes.tsv*")), header=None)[0]
    x = scipy.io.mmread(next(folder.glob("*matrix.mtx*")))
    yield from by_type(str(folder), x, features[1], features.get(2, [""] * len(features)), barcodes)


def read(path: Path) -> Iterator[Case]:
    name = str(path)
    if path.suffix == ".h5ad":
        yield from read_anndata(name, anndata.read_h5ad(path))
    elif path.suffix == ".h5mu":
        both = mudata.read_h5mu(path)
        for modality, a in both.mod.items():
            yield from read_anndata(name, a, f"mod/{modality}/")
        yield from read_labels(name, both, "", f"mod/{next(iter(both.mod))}")
    elif path.suffix == ".h5":
        yield from read_10x(name)
    elif path.suffix == ".mat":
        with h5py.File(path) as f:
            for k, reference in enumerate(f["X"][0]):
                yield view(name, f"X{{{k + 1}}}", f[reference][:].T)
    elif any(path.glob("*matrix.mtx*")):
        yield from read_10x_folder(path)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    anndata.settings.allow_write_nullable_strings = True
    os.chdir(sys.argv[2])
    if sys.argv[1] == "write":
        for write in [write_anndata, write_old_anndata, write_10x, write_plain]:
            write()
        paths = [Path(name) for name in ["cells.h5ad", "cells.h5mu", "old.h5ad", "v2.h5", "v3.h5", "v3"]]
    else:
        paths = [*Path("formats/hdf5").rglob("*"), *Path("cite-seq").glob("*")]
        paths.append(Path("multiview-mat/Handwritten_fea.mat"))
    json.dump([case for path in sorted(paths) for case in read(path)], sys.stdout)
