"""Fast recommenders: graph filters with no training, and factorization by communities."""

__version__ = "0.1.0"

from .checks import DataWarning, NotFittedError
from .data import datasets
from .data.interactions import Interactions
from .data.splits import folds, split
from .evaluation.ranking import evaluate_ranking
from .filtering.filters import Filter, fit_polynomial, ideal_low_pass
from .filtering.turbocf import TurboCF

__all__ = [
    "DataWarning",
    "Filter",
    "Interactions",
    "NotFittedError",
    "TurboCF",
    "datasets",
    "evaluate_ranking",
    "fit_polynomial",
    "folds",
    "ideal_low_pass",
    "split",
]
