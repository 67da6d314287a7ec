"""scikit-learn's own checks, and its tools."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator, check_fit2d_1sample

from harmonium import RBM, SAMVH, SparseCoding

pytestmark = pytest.mark.filterwarnings("ignore::harmonium.HarmoniumWarning")

# The checks' data are tiny and random, so a long training would show nothing more.
QUICK = {"train.epochs": 3, "model.penalties": []}

KINDS = [SAMVH, RBM, SparseCoding]


@pytest.mark.parametrize("kind", KINDS)
def test_check_estimator(kind):
    checks = check_estimator(kind(3, config=QUICK), on_fail=None, on_skip=None)
    exceptions = {check["check_name"]: check["exception"] for check in checks if check["status"] != "passed"}
    # scikit-learn skips this check unless SciPy is set to take other libraries' arrays.
    assert exceptions.keys() <= {"check_array_api_input"}, exceptions
    assert len(checks) > 40


def test_a_default_rbm_refuses_one_row_as_scikit_learn_expects():
    check_fit2d_1sample("RBM", RBM())  # Unlike those above, it sets rows aside to choose when to stop.


@pytest.mark.parametrize("kind", KINDS)
def test_a_clone_and_a_pickle_give_the_same_bits(kind, frames):
    model = kind(3, config=QUICK, random_state=5).fit(frames)
    features = model.transform(frames)
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(frames), features)
    assert_array_equal(clone(model).fit_transform(frames), features)
    assert not np.array_equal(clone(model).set_params(random_state=6).fit_transform(frames), features)


def test_a_search_over_a_pipeline_of_two_views(frames, factor):
    X = frames["rna"].join(frames["protein"])
    model = SAMVH(2, views={"rna": slice(0, 5), "protein": ["CD4", "CD8", "-x"]}, random_state=1)
    grid = {
        "samvh__config": [{"train": {"epochs": 0}, "model.start_sd": 1e-12}, {"train.epochs": 30, "train.batch": 5}]
    }
    search = GridSearchCV(make_pipeline(model, LogisticRegression()), grid, cv=2).fit(X, factor)
    untrained, trained = search.cv_results_["mean_test_score"]
    assert untrained < 0.6 and trained > 0.95
    features = search.best_estimator_[:1].set_output(transform="pandas").transform(X)
    assert list(features.columns) == ["samvh0", "samvh1"] and features.index.equals(X.index)


def test_a_search_by_likelihood(frames):
    grid = {"config": [QUICK | {"train.epochs": epochs} for epochs in (0, 200)]}
    search = GridSearchCV(RBM(2, random_state=1), grid, cv=2).fit((frames["rna"] > 0).to_numpy())
    independent, trained = search.cv_results_["mean_test_score"]
    assert independent == pytest.approx(-5 * np.log(2), abs=0.15) and trained > independent + 0.2
