"""Plain dense versions of the methods, and small inputs."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd

import turbocf_cbmf as tc

RATING_MODELS = {
    "MF": tc.MF(15),
    "ALS": tc.MF(15, "als"),
    "SVDpp": tc.SVDpp(15),
    "FANMF": tc.FANMF(),
    "FANMF, KL": tc.FANMF(loss="kl"),
    "BayesianMF": tc.BayesianMF(15, sweeps=30),
    "CBMF, blend": tc.CBMF(tc.MF(15)),
    "CBMF, blocks": tc.CBMF(tc.BayesianMF(15, sweeps=10), mode="blocks"),
}
DEVICES = ["cpu"]
if find_spec("torch"):
    DEVICES += ["torch:cpu", *["cuda"] * import_module("torch").cuda.is_available()]


def table(*rows):
    return pd.DataFrame(rows, columns=["user", "item", "rating", "time"][: len(rows[0])])


def random_likes(seed, n_users, n_items, density):
    """A 0/1 matrix with some items far more popular than others."""
    random = np.random.default_rng(seed)
    likes = random.random((n_users, n_items)) < density * random.exponential(size=n_items)
    likes[0, 0] = True
    return likes.astype(float)


def dense_graph(likes, alpha, s):
    user_sums, item_sums = (np.where(sums > 0, sums, 1) for sums in (likes.sum(1), likes.sum(0)))
    scaled = user_sums[:, None] ** -alpha * likes * item_sums ** (alpha - 1)
    return (scaled.T @ scaled) ** s


def dense_scores(likes, alpha, s, coefficients, rescale=False):
    graph = dense_graph(likes, alpha, s)
    if rescale and len(coefficients) > 1:
        graph /= np.linalg.eigvalsh(graph)[-1]
    signal, scores = likes, 0
    for coefficient in coefficients:
        signal = signal @ graph
        scores = scores + coefficient * signal
    return scores


def all_scores(model):
    pairs = pd.MultiIndex.from_product([model.users_, model.items_], names=["user", "item"]).to_frame()
    return model.score(pairs).reshape(len(model.users_), -1)


def assert_close(actual, expected, tolerance=2e-5):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def assert_top_k(lists, scores, open_to_user, k):
    """`lists` holds each user's k best open items, up to rounding. Ids are row and column numbers."""
    users, items = lists["user"].to_numpy(), lists["item"].to_numpy()
    assert open_to_user[users, items].all()
    assert not lists.duplicated(["user", "item"]).any()
    best = -np.sort(np.where(open_to_user, -scores, np.inf), axis=1)[:, :k]
    best_users, best_ranks = np.nonzero(np.isfinite(best))
    assert users.tolist() == best_users.tolist()
    assert lists["rank"].tolist() == (best_ranks + 1).tolist()
    for found in (lists["score"], scores[users, items]):
        np.testing.assert_allclose(
            found, best[best_users, best_ranks], rtol=0, atol=2e-5 * np.abs(scores).max()
        )
