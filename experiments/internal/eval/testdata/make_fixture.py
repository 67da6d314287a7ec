"""Write scikit-learn.json: synthetic rows, and what scikit-learn makes of them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

TRAIN, TEST, COLUMNS, FEW = 160, 400, 12, 10


def rows() -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return four overlapping classes of unequal size, with correlated columns."""
    rng = np.random.default_rng(0)
    labels = rng.choice(4, TRAIN + TEST, p=[0.4, 0.3, 0.2, 0.1])
    means = 0.5 * rng.normal(size=(4, COLUMNS))
    mixing = np.eye(COLUMNS) + 0.3 * rng.normal(size=(COLUMNS, COLUMNS))
    x = (means[labels] + rng.normal(size=(len(labels), COLUMNS))) @ mixing + 1
    return x.round(2), labels


def main() -> None:
    """Fit each reference, and record its predictions as a string of digits."""
    x, labels = rows()

    def predict(classifier: Any, n: int = TRAIN) -> str:
        return "".join(map(str, classifier.fit(x[:n], labels[:n]).predict(x[TRAIN:])))

    def gda(shrinkage: float) -> Any:
        return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)

    def ledoit_wolf(n: int) -> float:
        residuals = x[:n] - [x[:n][labels[:n] == label].mean(0) for label in labels[:n]]
        return float(ledoit_wolf_shrinkage(residuals, assume_centered=True))

    def clustering(k: int) -> dict[str, float]:
        kmeans = KMeans(k, n_init=3000, tol=0, random_state=0).fit(x[:TRAIN])
        found, truth = kmeans.predict(x[TRAIN:]), labels[TRAIN:]
        counts = contingency_matrix(truth, found)
        matched = counts[linear_sum_assignment(counts, maximize=True)].sum()
        return {
            f"k{k}.accuracy": float(matched / TEST),
            f"k{k}.nmi": float(normalized_mutual_info_score(truth, found)),
            f"k{k}.trivial": float(np.bincount(truth).max() / TEST),
        }

    pca = PCA(5, svd_solver="full").fit(x[:TRAIN])
    fixture = {
        "version": sklearn.__version__,
        "train": TRAIN,
        "columns": COLUMNS,
        "x": x.ravel().tolist(),
        "labels": labels.tolist(),
        "predictions": {
            "knn": predict(KNeighborsClassifier(4)),
            "linear": predict(SVC(kernel="linear", C=0.5)),
            "polynomial": predict(SVC(kernel="poly", C=2, gamma=0.05, degree=3, coef0=1)),
            "gaussian": predict(SVC(kernel="rbf", C=3, gamma=0.04)),
            "gda": predict(gda(0.2)),
            "gda-unshrunk": predict(gda(0)),
            "gda-ledoit-wolf": predict(gda(ledoit_wolf(TRAIN))),
            "gda-few": predict(gda(0.2), FEW),
            "gda-few-ledoit-wolf": predict(gda(ledoit_wolf(FEW)), FEW),
        },
        "clustering": clustering(2) | clustering(4),
        "components": pca.components_.round(10).ravel().tolist(),
        "projected": pca.transform(x[TRAIN : TRAIN + 4]).round(10).ravel().tolist(),
    }
    text = json.dumps(fixture, separators=(",", ":"))
    Path(__file__).with_name("scikit-learn.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
