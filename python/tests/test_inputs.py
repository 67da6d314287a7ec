"""Every form of input gives the same model, and keeps its names."""

import io
import json

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from harmonium import SAMVH, SparseCoding

pytestmark = [
    pytest.mark.filterwarnings("ignore::harmonium.HarmoniumWarning"),
    pytest.mark.filterwarnings("ignore::FutureWarning:mudata"),
]


def samvh(**parameters):
    return SAMVH(3, config={"train.epochs": 20, "model.missing.method": "mean-field"}, random_state=1, **parameters)


def annotated(frames):
    return mudata.MuData({name: anndata.AnnData(frame) for name, frame in frames.items()})


@pytest.fixture(scope="module")
def model(frames):
    return samvh().fit(frames)


def test_one_view_in_any_form(frames):
    frame = frames["rna"].clip(lower=0)
    x = frame.to_numpy()
    want = SparseCoding(3, random_state=1).fit_transform(x)
    assert want.any()
    matrices = [sparse.csr_matrix(x), sparse.csc_array(x), sparse.dok_array(x), np.asfortranarray(x), x.tolist()]
    for X in [*matrices, frame, frame.astype("Float64"), anndata.AnnData(frame), [x], {"mine": x}]:
        assert_array_equal(SparseCoding(3, random_state=1).fit_transform(X), want)


def test_several_views_in_any_form(frames):
    rna, protein = frames.values()
    named = {"v1": rna, "v2": protein}  # as a list's views are called
    model = samvh().fit(named)
    want = model.transform(named)
    assert want.index.equals(rna.index)
    for X in [[rna.to_numpy(), sparse.csr_array(protein)], (rna, protein), annotated(named)]:
        assert_array_equal(samvh().fit_transform(X), want)
        assert_array_equal(model.transform(X), want)
    for views in [{"v1": range(3, 8), "v2": slice(3)}, {"v1": slice("NA", None), "v2": list(protein)}]:
        assert_array_equal(samvh(views=views).fit_transform(protein.join(rna)), want)


def test_names_reach_the_command_and_come_back(frames):
    model = samvh().fit(annotated(frames))
    names = {view: list(frame.columns) for view, frame in frames.items()}
    assert {view: list(columns) for view, columns in model.views_.items()} == names
    assert json.loads(np.load(io.BytesIO(model.model_))["meta.columns"].item()) == list(names.values())
    assert {view: list(frame.columns) for view, frame in model.sample(2, steps=2).items()} == names
    assert list(model.structure_["view"]) == ["rna", "protein"] * 3


def test_views_and_columns_are_matched_by_name(frames, model):
    turned = {view: frame.iloc[:, ::-1] for view, frame in reversed(frames.items())}
    pd.testing.assert_frame_equal(model.transform(turned), model.transform(frames))


def test_rows_are_joined_by_name(frames, model):
    rna, protein = frames.values()
    uneven = {"rna": rna.iloc[:150], "protein": protein.iloc[:49:-1]}
    want = model.transform({view: frame.reindex(rna.index) for view, frame in uneven.items()})
    got = model.transform(uneven)
    assert list(got.index[148:152]) == ["cell148", "cell149", "cell199", "cell198"]
    assert_allclose(got.loc[rna.index], want, atol=1e-5)

    levels = {view: frame.set_index([frame.index, frame.index.str.len()]) for view, frame in uneven.items()}
    assert model.transform(levels).droplevel(1).equals(got)

    cells = annotated(uneven)[::-1].copy()
    got = model.transform(cells)
    assert got.index.equals(cells.obs_names)
    assert_allclose(got.loc[rna.index], want, atol=1e-5)


def test_labels_follow_their_rows(frames, factor):
    y = pd.Series(np.where(factor > 0, "high", "low"), frames["rna"].index)
    uneven = {"rna": frames["rna"].iloc[:150], "protein": frames["protein"].iloc[:49:-1]}
    cells = annotated(uneven)[::-1].copy()
    config = {"train.epochs": 20, "data.split.test": 0.3, "evaluate": ["knn"]}
    for X, labels in [(frames, factor), (uneven, y), (cells, list(y[cells.obs_names]))]:
        assert SAMVH(3, config=config, random_state=1).fit(X, labels).metrics_["knn.10"] > 0.9


def test_a_mudata_can_be_cross_validated(frames, factor):
    pipeline = make_pipeline(samvh(), StandardScaler(), LogisticRegression())
    assert cross_val_score(pipeline, annotated(frames), factor, cv=2).min() > 0.9


def test_a_missing_view_is_inferred(frames, model):
    rna, protein = frames.values()
    want = model.transform({"rna": rna, "protein": protein * np.nan})
    assert_array_equal(model.transform({"rna": rna}), want)
    assert_array_equal(model.transform([rna, None]), want)
    assert_array_equal(model.transform([rna, np.ma.masked_array(protein, mask=True)]), want)


def test_a_masked_cell_is_missing(frames):
    x = np.ma.masked_greater(frames["rna"].to_numpy(), 1.5)
    assert_array_equal(samvh().fit_transform(x), samvh().fit_transform(x.filled(np.nan)))
