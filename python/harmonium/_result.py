"""Read the folder of a run or a study into memory."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Columns of names, which stay text even if every name looks like a number.
NAME_COLUMNS = ("view", "column", "covariate", "variant", "metric", "run")


@dataclass(frozen=True, repr=False)
class Result:
    """What a run or a study wrote. What it did not write is empty.

    Attributes
    ----------
    summary : str
        What the command printed, which is also how the result shows itself.
    config : str
        The config as YAML, with every default filled in for a single run.
    metrics : dict of float
    verdicts : list of str
        The reasons why the model is of no use as it is.
    tables : dict of DataFrame
        Each CSV file by its name: ``history``, ``structure`` and so on, or a study's ``summary`` and ``runs``.
    parameters : dict of ndarray
        The model's parameters, by their names in its formula.
    features : dict of ndarray
        ``train``, ``test`` and ``validation``, each with any ``_labels`` and ``_ids``.
    model : bytes
        The contents of model.npz.
    report : str
        The contents of report.html, which needs no other file.
    """

    summary: str
    config: str
    metrics: dict[str, float] = field(default_factory=dict)
    verdicts: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    parameters: dict[str, NDArray[Any]] = field(default_factory=dict)
    features: dict[str, NDArray[Any]] = field(default_factory=dict)
    model: bytes = b""
    report: str = ""

    def __repr__(self) -> str:
        return self.summary.strip()


def read_result(folder: Path, summary: str) -> Result:
    """Read a finished run or study."""
    outcome = json.loads(_contents(folder / "result.json") or "{}")
    tables = [*folder.glob("*.csv"), *folder.glob("tables/*.csv")]
    return Result(
        summary=summary,
        config=_contents(folder / "config.yaml").decode(),
        metrics=outcome.get("metrics", {}),
        verdicts=outcome.get("verdicts", []),
        tables={path.stem: _read_table(path) for path in sorted(tables)},
        # Only a parameter's name has no dot.
        parameters={name: array for name, array in read_arrays(folder / "model.npz").items() if "." not in name},
        features=read_arrays(folder / "features.npz"),
        model=_contents(folder / "model.npz"),
        report=_contents(folder / "report.html").decode(errors="replace"),
    )


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Read an .npz file, if it is there."""
    if not path.exists():
        return {}
    with np.load(path) as arrays:
        return dict(arrays)


def _contents(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _read_table(path: Path) -> pd.DataFrame:
    # Only an empty cell is missing: NA may be a gene.
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(NAME_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )
    # The command puts an apostrophe before text that a spreadsheet would run as a formula.
    return table.replace(r"^'(?=[-=+@\t\r])", "", regex=True)
