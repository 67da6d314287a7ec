"""The tests need the command: name it in HARMONIUM_BINARY, or put it on the path."""

import tempfile

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """Fail any test that leaves a file behind, in the temporary folder or the current one."""
    folder = tmp_path_factory.mktemp("it's a $folder, é")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.chdir(folder)
    yield folder
    assert [path.name for path in folder.iterdir() if not path.name.startswith("sklearn_testing_")] == []


@pytest.fixture(scope="session")
def factor():
    return np.random.default_rng(1).choice([-1.0, 1.0], size=200)


@pytest.fixture(scope="session")
def frames(factor):
    """Two views that share the factor, with names that a CSV file would spoil."""
    rng, cells = np.random.default_rng(2), [f"cell{i}" for i in range(len(factor))]
    names = {"rna": ["NA", "=1+1", 'a,"b"', "é猫", "007"], "protein": ["CD4", "CD8", "-x"]}
    return {
        view: pd.DataFrame(factor[:, None] + 0.5 * rng.normal(size=(len(cells), len(columns))), cells, columns)
        for view, columns in names.items()
    }
