"""The scikit-learn estimators."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from harmonium._command import Workspace
from harmonium._config import as_yaml, flatten, overrides
from harmonium._result import read_arrays
from harmonium._run import run_in
from harmonium._views import MATRIX, Rows, View, column_names, is_one_matrix, positions_of, unmasked, view_of, views_in

Self = TypeVar("Self", bound="_Model")

# Keys that would silently undo a parameter, or make a study of what must be one model.
OWN_KEYS = {"model.hidden": "n_components", "seed": "random_state"}
STUDY_KEYS = ("variants", "sweep", "tune", "choose", "summary", "launcher")

SCORING = "loglik."  # starts the keys that are for score_samples, and not for fit


class _Model(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """
    Parameters
    ----------
    n_components : int, optional
        The number of hidden units or atoms; by default the command's.
    views : dict, optional
        Divides one matrix into views, as a Pipeline or a search needs: for each name, a slice or a list of columns, by
        position or by name. It is not needed if X is a dict, a list or a MuData.
    config : dict, optional
        Any other key of a config, nested or with dots: ``{"train.epochs": 10, "data.views.x.unit": "poisson"}``.
    random_state : int or RandomState, optional
        A whole number is the config's ``seed``.
    n_threads : int, optional
        By default ``OMP_NUM_THREADS``, or else every core. Results do not depend on it.
    verbose : bool
        Show progress on standard error.

    Attributes
    ----------
    views_ : dict
        The names of each view's columns, or None.
    parameters_ : dict of ndarray
        By their names in the model's formula, such as ``W_x``. They act on the preprocessed views.
    history_ : DataFrame
        A row for each epoch.
    tables_ : dict of DataFrame
        Every table of the run.
    metrics_ : dict of float
    verdicts_ : list of str
        The reasons, if any, why the model is of no use as it is.
    config_ : str
        The config as YAML, with every default filled in.
    model_ : bytes
        The contents of model.npz, which the command and the Go library can open.
    report_ : str
        The contents of report.html, if ``config`` has ``"output.report": True``.
    """

    _type: ClassVar[str]  # model.type

    def __init__(
        self,
        n_components: int | None = None,
        *,
        views: Mapping[str, Any] | None = None,
        config: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.views = views
        self.config = config
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def loadings_(self) -> pd.DataFrame:
        """The columns behind each unit, the heaviest first: a row for each ``unit``, ``view`` and ``column``."""
        check_is_fitted(self)
        # The command writes none if every unit is dead, or the views hold pictures.
        return self.tables_.get("loadings", pd.DataFrame(columns=["unit", "view", "column", "weight"]))

    def fit(self: Self, X: Any, y: Any = None) -> Self:
        """Learn from a matrix, a data frame or an AnnData, or from a dict, a list or a MuData of such views.

        ``y`` is used only if ``config`` has ``model.label_view`` or ``evaluate``, and it holds classes.
        """
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)  # A fit that fails must not leave parts of two models.
        settings = self._settings()
        views = self._learn_views(X)
        with self._workspace() as workspace:
            rows = Rows(workspace, views, _order_of(X))
            data: dict[str, Any] = {"views": [{"name": name, "train": source} for name, source in rows.sources.items()]}
            takes_labels = any(key.startswith(("model.label_view", "evaluate")) for key in settings)
            if takes_labels and y is not None and type_of_target(y) in ("binary", "multiclass"):
                data["labels"] = {"train": rows.labels(y)}
            config = {"data": data, "model": {"type": self._type}, "output": {"report": False}}
            result = run_in(workspace, config, settings)
        self._n_features_out = result.features["train"].shape[1]
        self.views_ = {name: view.columns for name, view in views.items()}
        self.parameters_ = result.parameters
        self.tables_ = result.tables
        self.history_ = result.tables["history"]
        self.metrics_ = result.metrics
        self.verdicts_ = result.verdicts
        self.config_ = result.config
        self.report_ = result.report
        self.model_ = result.model
        return self

    def transform(self, X: Any) -> Any:
        """Return each row's features: an array or, if X has views that name their rows, a data frame."""
        features, rows = self._apply("encode", X)
        return features if rows is None else pd.DataFrame(features, index=rows, columns=self.get_feature_names_out())

    def inverse_transform(self, X: Any) -> Any:
        """Return the rows that some features stand for, in the units and the form of the training data."""
        check_is_fitted(self)
        features = view_of(X, "X")
        with self._workspace() as workspace:
            source = Rows(workspace, {"features": View(features.values, "X")}).sources["features"]
            views = {
                name: self._call(workspace, "decode", "-features", source["path"], "-target", name)[name]
                for name in self.views_
            }
        return self._like_training(views, features.rows)

    def impute(self, X: Any) -> Any:
        """Return X in the form of the training data, with its missing cells and views filled in."""
        check_is_fitted(self)
        filled = {name: self._apply("impute", X, f"-target={name}") for name in self.views_}
        rows = next(iter(filled.values()))[1]
        if rows is None and isinstance(X, pd.DataFrame):
            rows = X.index
        return self._like_training({name: values for name, (values, _) in filled.items()}, rows)

    def _settings(self) -> dict[str, Any]:
        """Return the overrides for training."""
        settings = flatten(self.config)
        for key in settings:
            if key in OWN_KEYS:
                raise ValueError(f"config has {key}; give {OWN_KEYS[key]} instead")
            if key.partition(".")[0] in STUDY_KEYS:
                raise ValueError(f"config has {key}, but an estimator is one model; use GridSearchCV or harmonium.run")
        # The list as a whole would replace the views that X supplies.
        for view in settings.pop("data.views", None) or []:
            if not isinstance(view, Mapping) or "name" not in view:
                raise ValueError(f"each entry of data.views in config needs the name of a view, and {view!r} has none")
            settings |= flatten(view, f"data.views.{view['name']}.")
        training = {key: value for key, value in settings.items() if not key.startswith(SCORING)}
        return training | {"seed": _seed(self.random_state), "model.hidden": self.n_components}

    def _learn_views(self, X: Any) -> dict[str, View]:
        """Return the training views, and record their form."""
        self._positions = None  # of each view in the one matrix, if there is one
        if not is_one_matrix(X):
            if self.views is not None:
                raise ValueError("views divides one matrix, but X has views of its own; leave views out")
            views = views_in(X, None)
            self.n_features_in_ = sum(view.values.shape[1] for view in views.values())
            return views
        matrix = self._matrix(X, reset=True)
        self._positions = positions_of({"x": slice(None)} if self.views is None else self.views, matrix)
        return self._divide(matrix, self._positions)

    def _matrix(self, X: Any, reset: bool) -> View:
        """Check one matrix as scikit-learn does. With ``reset`` its columns are recorded, and otherwise compared."""
        return View(validate_data(self, unmasked(X), reset=reset, **MATRIX), "X", column_names(X))

    @staticmethod
    def _divide(matrix: View, positions: Mapping[str, NDArray[np.intp]]) -> dict[str, View]:
        whole = np.arange(matrix.values.shape[1])
        return {
            name: matrix if np.array_equal(columns, whole) else matrix.take(columns, f"the view {name} of X")
            for name, columns in positions.items()
        }

    def _apply(self, command: str, X: Any, *flags: str, without: str = "") -> tuple[NDArray[Any], pd.Index | None]:
        """Give new rows to a sub-command. Return its output, with the rows' names if X has views that name them."""
        check_is_fitted(self)
        if is_one_matrix(X) and self._positions is not None:
            views = self._divide(self._matrix(X, reset=False), self._positions)
        else:
            views = views_in(X, list(self.views_))
        with self._workspace() as workspace:
            rows = Rows(workspace, {name: view for name, view in views.items() if name != without}, _order_of(X))
            given = [f"-view={name}={as_yaml(source)}" for name, source in rows.sources.items()]
            values = next(iter(self._call(workspace, command, *given, *flags).values()))  # Any ids follow it.
        return rows.arrange(values), rows.names

    def _call(self, workspace: Workspace, command: str, *flags: str) -> dict[str, NDArray[Any]]:
        model, out = workspace.path("model.npz"), workspace.path("out.npz")
        model.write_bytes(self.model_)
        workspace.call(command, "-model", model, "-o", out, "-force", *flags)
        return read_arrays(out)

    def _workspace(self) -> Workspace:
        return Workspace(self.n_threads, self.verbose)

    def _named(self, view: str, values: NDArray[Any], rows: pd.Index | None) -> Any:
        """Return a data frame if a view's columns have names, which they lose under a step that has no inverse."""
        columns = self.views_.get(view)
        if columns is None or len(columns) != values.shape[1]:
            return values if rows is None else pd.DataFrame(values, index=rows)
        return pd.DataFrame(values, index=rows, columns=columns)

    def _like_training(self, views: Mapping[str, NDArray[Any]], rows: pd.Index | None = None) -> Any:
        """Return one matrix if the model was fitted on one, and otherwise a dict of views."""
        if self._positions is None:
            return {name: self._named(name, values, rows) for name, values in views.items()}
        first = next(iter(views.values()))
        matrix = np.full((len(first), self.n_features_in_), np.nan, first.dtype)  # A column may be in no view.
        for name, columns in self._positions.items():
            if views[name].shape[1] != len(columns):
                raise ValueError(
                    f"the preprocessing of {name} has no inverse; fit on a dict to get its values as they are"
                )
            matrix[:, columns] = views[name]
        names = getattr(self, "feature_names_in_", None)
        return matrix if names is None else pd.DataFrame(matrix, index=rows, columns=names)


class _Harmonium(_Model):
    """What a model can do because it is a distribution."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @property
    def structure_(self) -> pd.DataFrame:
        """A row for each hidden unit and view, which says whether the two are connected."""
        return self.tables_["structure"].astype({"connected": bool})

    def score_samples(self, X: Any) -> Any:
        """Return each row's log-likelihood in nats, after any preprocessing.

        Where log Z is estimated, the keys of ``config`` under ``loglik`` say how, as in ``{"loglik.steps": 1000}``.
        """
        options = {key: value for key, value in flatten(self.config).items() if key.startswith(SCORING)}
        scores, rows = self._apply("score", X, *overrides(options))
        return scores[:, 0] if rows is None else pd.Series(scores[:, 0], index=rows, name="loglik")

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean of ``score_samples``, which is NaN if any row could not be scored."""
        return float(np.asarray(self.score_samples(X)).mean())

    def sample(self, n_samples: int = 1, *, steps: int | None = None, random_state: Any = None) -> Any:
        """Draw rows in the form of the training data, each from its own chain of so many ``steps``."""
        check_is_fitted(self)
        seed = _seed(self.random_state if random_state is None else random_state)
        flags = [f"-n={n_samples}", f"-seed={seed}", *([] if steps is None else [f"-steps={steps}"])]
        with self._workspace() as workspace:
            return self._like_training(self._call(workspace, "sample", *flags))

    def predict_view(self, X: Any, target: str) -> Any:
        """Return the expected value of one view, given the others. Whatever X holds of that view is left out."""
        check_is_fitted(self)
        if list(self.views_) == [target]:
            raise ValueError(f"{target} is the model's only view, so there is none to predict it from")
        return self._named(target, *self._apply("predict", X, f"-target={target}", without=target))


class SAMVH(_Harmonium):
    __doc__ = f"""The structure-adapting multi-view harmonium, whose hidden units learn which views to connect to.

    NaN marks a missing cell, and a view that new rows lack is inferred.
    {_Model.__doc__}structure_ : DataFrame
        Which views each hidden unit is connected to.
    """
    _type = "sa-mvh"


class RBM(_Harmonium):
    __doc__ = f"""The restricted Boltzmann machine, whose penalty and length of training are chosen on held-out rows.

    Its units are Bernoulli if all values lie from 0 to 1, and otherwise Gaussian. NaN marks a missing cell.
    {_Model.__doc__}components_ : ndarray
        The weights, with a row for each hidden unit.
    """
    _type = "rbm"

    @property
    def components_(self) -> NDArray[Any]:
        """The weights, with a row for each hidden unit and the views side by side."""
        return np.vstack([self.parameters_[f"W_{name}"] for name in self.views_]).T


class SparseCoding(_Model):
    __doc__ = f"""Sparse coding, which minimises ‖x − aB‖² + β‖a‖₁ over the codes a and the atoms B.

    β is ``config={{"model.beta": ...}}``, and is twice scikit-learn's ``alpha``. NaN marks a missing cell.
    {_Model.__doc__}components_ : ndarray
        The atoms, one in each row.
    """
    _type = "sparse-coding"

    @property
    def components_(self) -> NDArray[Any]:
        """The atoms, one in each row."""
        return self.parameters_["B"]


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))


def _order_of(X: Any) -> pd.Index | None:
    """Return the order in which a MuData has its cells."""
    return X.obs_names if hasattr(type(X), "obs_names") else None
