"""Write scipy.json: synthetic features and covariates, and SciPy's test of each pair."""

import json
from pathlib import Path

import numpy as np
import scipy
from scipy import stats

ROWS, UNITS = 30, 3


def main() -> None:
    """Record r² and the uncorrected p, by covariate and then by unit."""
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 80, ROWS).round()
    site = rng.choice([0, 1, 3], ROWS, p=[0.5, 0.3, 0.2]).astype(float)
    signal = np.column_stack([age / 10, site, np.zeros(ROWS)])
    features = (signal + rng.laplace(size=(ROWS, UNITS))).round(2)
    age[::7], site[3::9] = np.nan, np.nan
    r2, p = [], []
    for y in features.T:
        known = ~np.isnan(age)
        r = stats.pearsonr(age[known], y[known])
        r2.append(r.statistic**2)
        p.append(r.pvalue)
    for y in features.T:
        groups = [y[site == s] for s in (0, 1, 3)]
        f = stats.f_oneway(*groups)
        between, within = len(groups) - 1, sum(map(len, groups)) - len(groups)
        r2.append(f.statistic * between / (f.statistic * between + within))
        p.append(f.pvalue)
    fixture = {
        "version": scipy.__version__,
        "features": features.ravel().tolist(),
        "covariates": np.nan_to_num([age, site], nan=-1).tolist(),
        "r2": r2,
        "p": p,
    }
    text = json.dumps(fixture, separators=(",", ":"))
    Path(__file__).with_name("scipy.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
