"""Take views from arrays, sparse matrices, data frames and their collections, and write them for the command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from harmonium._command import Workspace

# What scikit-learn is to check of a matrix. Whether a value will do is for the command to say.
# A type that is not listed becomes the first, and the others are kept because they take less room.
MATRIX: dict[str, Any] = {
    "accept_sparse": ["csr", "csc"],
    "ensure_all_finite": False,
    "dtype": [np.float64, np.float32, np.int32, np.uint8, np.bool_],
}

Source = dict[str, str]  # as a config has it


@dataclass(frozen=True)
class View:
    """A dense or sparse matrix, with any names."""

    values: Any
    alias: str  # what messages call it
    columns: pd.Index | None = None
    rows: pd.Index | None = None

    def take(self, positions: NDArray[np.intp], alias: str) -> "View":
        """Return the view of some columns."""
        return View(self.values[:, positions], alias, None if self.columns is None else self.columns[positions])


def column_names(matrix: Any) -> pd.Index | None:
    """Return the names of a data frame's columns. As in scikit-learn, they count only if they are text."""
    names = list(getattr(matrix, "columns", []))
    return pd.Index(names) if names and all(isinstance(name, str) for name in names) else None


def unmasked(matrix: Any) -> Any:
    """Put NaN in a masked array's hidden cells. scikit-learn would drop the mask, and read what lies under it."""
    return np.ma.filled(matrix.astype(float), np.nan) if np.ma.isMaskedArray(matrix) else matrix


def view_of(matrix: Any, alias: str) -> View:
    """Check one view: an array, a sparse matrix, a data frame or an AnnData."""
    if _is_annotated(matrix):
        values = (matrix.to_memory() if matrix.isbacked else matrix).X
        columns, rows = matrix.var_names, matrix.obs_names
    else:
        values, columns = matrix, column_names(matrix)
        rows = matrix.index if isinstance(matrix, pd.DataFrame) else None
    try:
        return View(check_array(unmasked(values), **MATRIX), alias, columns, rows)
    except ValueError as error:
        raise ValueError(f"{alias}: {error}") from None


def _is_annotated(X: Any) -> bool:
    # By its attributes, so that anndata and mudata need not be installed. A data frame's columns are attributes too.
    return hasattr(type(X), "var_names")


def is_one_matrix(X: Any) -> bool:
    """Tell an input that scikit-learn knows from an AnnData or a collection of views."""
    if isinstance(X, list | tuple):  # It may be a list of rows.
        return not any(len(getattr(item, "shape", ())) == 2 for item in X)
    return sparse.issparse(X) or not isinstance(X, Mapping) and not _is_annotated(X)  # SciPy's DOK is a dict.


def views_in(X: Any, names: Sequence[str] | None) -> dict[str, View]:
    """Return the views of a dict, a list, a MuData or an AnnData. ``names`` are those of a fitted model."""
    if isinstance(X, list | tuple):
        names = names or [f"v{i + 1}" for i in range(len(X))]
        if len(X) != len(names):
            raise ValueError(f"X has {len(X)} views, but the model has {list(names)}; put None for one that is missing")
        return {names[i]: view_of(view, f"X[{i}]") for i, view in enumerate(X) if view is not None}
    if matrices := X if isinstance(X, Mapping) else getattr(X, "mod", None):
        if views := {str(name): view_of(view, f"X[{name!r}]") for name, view in matrices.items() if view is not None}:
            return views
    if isinstance(X, Mapping):
        raise ValueError("X has no views; give a matrix under each view's name")
    if names and len(names) > 1:
        raise ValueError(f"X is one matrix, but the model has the views {list(names)}; give a dict of them by name")
    return {names[0] if names else "x": view_of(X, "X")}


def positions_of(views: Any, matrix: View) -> dict[str, NDArray[np.intp]]:
    """Find the columns of a matrix that an estimator's ``views`` stand for."""
    if not isinstance(views, Mapping) or not views:
        raise ValueError(f"views must give columns by name, such as {{'left': slice(0, 10)}}, and not {views!r}")
    numbers = pd.Series(np.arange(matrix.values.shape[1]), index=matrix.columns)
    positions = {}
    for name, columns in views.items():
        chosen = columns if isinstance(columns, slice) else list(np.atleast_1d(columns))
        parts = [chosen.start, chosen.stop] if isinstance(chosen, slice) else chosen
        try:
            found = numbers.loc[chosen] if any(isinstance(part, str) for part in parts) else numbers.iloc[chosen]
        except (IndexError, KeyError, TypeError) as error:
            raise ValueError(f"views[{name!r}] asks for columns that X lacks: {error}") from None
        if found.empty:
            raise ValueError(f"views[{name!r}] has none of the {len(numbers)} columns of X")
        positions[str(name)] = found.to_numpy()
    return positions


class Rows:
    """Views of the same samples, written into a workspace.

    Rows are paired by position, unless the views name them differently. Then the command joins them by name.
    """

    def __init__(self, workspace: Workspace, views: Mapping[str, View], order: pd.Index | None = None) -> None:
        """``order`` is that in which the caller has the rows, if the views do not say."""
        named = [view.rows for view in views.values() if view.rows is not None]
        differ = any(not rows.equals(named[0]) for rows in named)
        self._workspace = workspace
        self._joined = differ and not all(rows.equals(pd.RangeIndex(len(rows))) for rows in named)
        unnamed = [view.alias for view in views.values() if view.rows is None]
        if self._joined and unnamed:
            raise ValueError(
                f"the views name their rows differently, so they are joined by name, but {unnamed[0]} names none; "
                "give it as a data frame, or give every view as an array with its rows in one order"
            )
        self.sources = {name: self._write(f"view{i}.npz", view) for i, (name, view) in enumerate(views.items())}

        self._read = named[0] if named else None  # in the order in which the command has them
        if self._joined:
            every = named[0].append(named[1:])
            self._read = every[~pd.Index(_texts(every)).duplicated()]
        self._reorder = None
        if order is not None and self._read is not None and not order.equals(self._read):
            self._reorder = self._read.get_indexer(order)
            if (self._reorder < 0).any():
                raise ValueError("X.obs_names has cells that are in none of its modalities; call X.update()")
        self.names = self._read if self._reorder is None else order

    def _write(self, file: str, view: View) -> Source:
        path = self._workspace.path(file, view.alias)
        source = {"path": str(path), "format": "npz"}
        matrix = view.values
        if sparse.issparse(matrix):  # as scipy.sparse.save_npz has it
            arrays = {name: getattr(matrix, name) for name in ("format", "shape", "data", "indices", "indptr")}
        else:
            arrays, source["key"] = {"values": matrix}, "values"
        if view.columns is not None:
            arrays["columns"] = _texts(view.columns)
        if self._joined and view.rows is not None:
            arrays["ids"], source["id"] = _texts(view.rows), "ids"
        np.savez(path, **arrays)
        return source

    def labels(self, y: Any) -> Source:
        """Write a class for each row."""
        rows = y.index if isinstance(y, pd.Series) else self.names
        if not self._joined and self._reorder is not None:
            y = np.asarray(y)[np.argsort(self._reorder)]
        classes = np.asarray(y)
        return self._write("labels.npz", View(_texts(classes) if classes.dtype == object else classes, "y", rows=rows))

    def arrange(self, values: NDArray[Any]) -> NDArray[Any]:
        """Put the command's output in the order of ``names``."""
        return values if self._reorder is None else values[self._reorder]


def _texts(names: Any) -> NDArray[np.str_]:
    return np.array([str(name) for name in names])
