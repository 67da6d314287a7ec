"""What the estimators return is what the equations give."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import harmonium
from harmonium import RBM, SAMVH, SparseCoding

pytestmark = pytest.mark.filterwarnings("ignore::harmonium.HarmoniumWarning")

STATES = np.array(list(itertools.product([0, 1], repeat=5)))


@pytest.fixture(scope="module")
def rbm(frames):
    config = {"train": {"epochs": 300, "optimizer": {"rate": 0.05}}, "model.penalties": []}
    return RBM(2, config=config, random_state=1).fit((frames["rna"] > 0).to_numpy())


def test_an_rbm_follows_its_parameters(rbm):
    W, b, c = rbm.components_, rbm.parameters_["b_x"].ravel(), rbm.parameters_["c"].ravel()
    hidden = rbm.transform(STATES)
    assert_allclose(hidden, expit(STATES @ W.T + c), atol=1e-5)
    assert_allclose(rbm.inverse_transform(hidden), expit(hidden @ W + b), atol=1e-5)
    weights = np.exp(STATES @ b) * (1 + np.exp(STATES @ W.T + c)).prod(axis=1)
    assert_allclose(np.exp(rbm.score_samples(STATES)), weights / weights.sum(), rtol=1e-3)
    assert len(rbm.history_) == rbm.metrics_["epochs"] == 300


def test_samples_follow_the_likelihood(rbm):
    samples = rbm.sample(4000, steps=5000)  # A chain takes about 450 sweeps to cross between the two modes.
    shares = np.bincount((samples @ 2 ** np.arange(4, -1, -1)).astype(int), minlength=32) / len(samples)
    assert_allclose(shares, np.exp(rbm.score_samples(STATES)), atol=0.03)
    assert_array_equal(rbm.sample(20), rbm.sample(20))
    assert not np.array_equal(rbm.sample(20), rbm.sample(20, random_state=2))


def test_scoring_takes_its_options_from_config(frames):
    config = {"train.epochs": 5, "loglik": {"method": "ais", "steps": 10, "chains": 4, "rounds": 1}}
    model = SAMVH(2, config=config, random_state=1).fit(frames)
    estimated, exact = model.score(frames), model.set_params(config=None).score(frames)
    assert estimated != exact and estimated == pytest.approx(exact, abs=0.5)


def test_codes_are_optimal_and_decode_with_names(frames):
    frame = frames["rna"]
    model = SparseCoding(4, config={"model.beta": 0.4}, random_state=1).fit(frame)
    codes, atoms = model.transform(frame), model.components_
    slopes = 2 * (frame.to_numpy() - codes @ atoms) @ atoms.T
    assert_allclose(slopes[codes != 0], 0.4 * np.sign(codes[codes != 0]), atol=1e-6)
    decoded = model.inverse_transform(codes)
    assert decoded.columns.equals(frame.columns)
    assert_allclose(decoded, codes @ atoms, atol=1e-9)
    gaps = frame.iloc[:3].assign(NA=np.nan)
    assert_allclose(model.impute(gaps), gaps.assign(NA=model.transform(gaps) @ atoms[:, 0]), atol=1e-9)
    assert not hasattr(model, "sample") and not hasattr(model, "score_samples")


def test_outputs_are_in_the_units_and_the_form_of_the_input(frames):
    X = (100 + 20 * frames["protein"].join(frames["rna"])).assign(unused=0.0)
    model = SAMVH(2, views={"rna": slice(3, 8), "protein": slice(3)}, config={"train.epochs": 200}, random_state=1)
    decoded = model.fit(X).inverse_transform(model.transform(X))
    assert decoded.columns.equals(X.columns) and decoded["unused"].isna().all()
    assert np.nanmean((decoded.to_numpy() - X.to_numpy()) ** 2) < 0.5 * X["CD4"].var()
    predicted = model.predict_view(X, "protein")
    assert list(predicted) == ["CD4", "CD8", "-x"]
    assert ((predicted["CD4"].to_numpy() - X["CD4"]) ** 2).mean() < 0.5 * X["CD4"].var()


def test_imputing_keeps_what_is_known_and_beats_the_mean(frames):
    model = SAMVH(2, config={"model.hidden_unit": "gaussian"}, random_state=1).fit(frames)
    rna, protein = frames.values()
    gaps = np.eye(*rna.shape, dtype=bool)
    filled = model.impute({"rna": rna.mask(gaps)})
    assert_allclose(filled["rna"].mask(gaps), rna.mask(gaps), atol=1e-6)
    assert filled["rna"].notna().all(axis=None) and filled["protein"].index.equals(protein.index)
    assert ((filled["protein"] - protein) ** 2).mean().max() < 0.5 * protein.var().min()
    heaviest = model.loadings_.query("view == 'rna'")
    assert set(heaviest["column"]) == set(rna.columns)


def test_an_estimator_gives_the_bits_of_the_same_config(frames, tmp_path):
    x = frames["rna"].to_numpy()
    np.save(tmp_path / "x.npy", x)
    view = {"name": "x", "unit": "gaussian-variance"}
    config = {"seed": 7, "data": {"views": [view | {"train": tmp_path / "x.npy"}]}, "model": {"hidden": 3}}
    result = harmonium.run(config, {"train.epochs": 4})
    settings = {"data": {"views": [view]}, "train.epochs": np.int64(4), "output.report": True}
    model = SAMVH(3, config=settings, random_state=7).fit(x)
    assert_array_equal(model.transform(x), result.features["train"])
    assert model.parameters_.keys() == {"W_x", "b_x", "z_x", "c", "s"}
    assert model.report_.startswith("<!DOCTYPE html>")
