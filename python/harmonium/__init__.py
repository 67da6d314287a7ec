"""Multi-view harmoniums, RBMs and sparse coding as scikit-learn estimators.

The package holds no model: it hands arrays to the ``harmonium`` command, and reads what that writes.
"""

from harmonium._command import HarmoniumWarning
from harmonium._estimators import RBM, SAMVH, SparseCoding
from harmonium._result import Result
from harmonium._run import check, run

__all__ = ["RBM", "SAMVH", "HarmoniumWarning", "Result", "SparseCoding", "check", "run"]
