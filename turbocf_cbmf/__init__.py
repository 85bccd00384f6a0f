"""Fast recommenders: graph filters with no training, and factorization by communities."""

__version__ = "0.1.0"

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .checks import DataWarning, NotFittedError
from .communities.cbmf import CBMF
from .communities.louvain import louvain
from .communities.partition import Partition
from .data import datasets
from .data.interactions import Interactions
from .data.splits import folds, split
from .evaluation.community_sweep import sweep_communities
from .evaluation.comparison import compare
from .evaluation.cross_validation import cross_validate
from .evaluation.ranking import evaluate_ranking
from .evaluation.ratings import evaluate_ratings
from .factorization.bayesian import BayesianMF
from .factorization.fanmf import FANMF
from .factorization.mf import MF
from .factorization.svdpp import SVDpp
from .files.reading import read_interactions
from .files.saving import load
from .filtering.bank import FilterBank
from .filtering.filters import Filter, fit_polynomial, ideal_low_pass
from .filtering.gfcf import GFCF
from .filtering.turbocf import TurboCF
from .models.popularity import Popularity
from .tuning.search import tune

__all__ = [
    "BayesianMF",
    "CBMF",
    "DataWarning",
    "FANMF",
    "Filter",
    "FilterBank",
    "GFCF",
    "Interactions",
    "MF",
    "NotFittedError",
    "Partition",
    "Popularity",
    "SVDpp",
    "TurboCF",
    "compare",
    "cross_validate",
    "datasets",
    "evaluate_ranking",
    "evaluate_ratings",
    "fit_polynomial",
    "folds",
    "ideal_low_pass",
    "load",
    "louvain",
    "read_interactions",
    "split",
    "sweep_communities",
    "tune",
]

if TYPE_CHECKING:
    from . import plots as plots
else:

    def __getattr__(name: str) -> Any:
        if name == "plots":  # Matplotlib would double the time to import
            return import_module(".plots", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
