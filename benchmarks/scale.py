"""Data larger than the paper's, and awkward shapes. All of it is generated. About eight minutes."""

import sys
from functools import partial

import filter_peers as peers
import numpy as np
from harness import alone, describe_machine, fresh, show, timed
from scipy import sparse

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate

SIZES = {
    "Amazon-book's size": (52_643, 91_599, 47, 20),
    "Gowalla's size": (30_000, 40_000, 28, 20),
    "three times Gowalla": (90_000, 120_000, 28, 60),
    "ten times Gowalla": (300_000, 400_000, 28, 200),
}


def likes_of(name):
    if name in SIZES:
        return generate(*SIZES[name]).to_sparse().sign().astype(np.float32)
    likes = generate(30_000, 60_000, 28, 20).to_sparse().sign()
    if name == "one user with 50,000 items":
        return sparse.vstack([likes, sparse.csr_array([np.arange(60_000) < 50_000])], "csr")
    return sparse.hstack([likes, sparse.csr_array(np.ones((30_000, 1)))], "csr")


def adds_for_lists(likes):
    """Each like adds its item's row of the graph to a user's scores. Estimated from 500 likes."""
    items = np.random.default_rng(0).choice(likes.indices, 500)
    return (likes[:, items].T @ likes).nnz / 500 * likes.nnz


def ours(name, settings, n_users=None):
    likes, model = likes_of(name), tc.TurboCF(0.5, **settings, device="cpu", progress=False)
    model.fit(generate(3000, 3000)).recommend()  # compile
    data = tc.Interactions.from_sparse(likes)
    seconds, _ = timed(lambda: model.fit(fresh(data)).recommend(n_users and range(n_users)), 1)
    products = float((np.diff(likes.indptr) ** 2.0).sum())
    return {
        "data": name,
        "rows": len(data),
        "products M": products / 1e6,
        "adds G": adds_for_lists(likes) / 1e9,
        "who": settings,
        "users": n_users or "all",
        "s": seconds,
    }


def peer(name, s):
    likes = likes_of(name)
    build, graph = timed(partial(peers.item_graph, likes, 0.5, s), 1)
    size = min(
        [0, None, 8192], key=lambda size: timed(partial(peers.similaripy_top, likes[::20], graph, size), 1)[0]
    )
    seconds, _ = timed(partial(peers.similaripy_top, likes, graph, size), 1)
    return {"data": name, "who": "sparse_dot_topn, similaripy", "users": "all", "s": build + seconds}


def filters():
    amazon, limit = "Amazon-book's size", {"max_memory": "4GB"}
    rows = [alone(ours, amazon, {"s": 1.4}), alone(peer, amazon, 1.4)]
    rows += [alone(ours, amazon, {"s": 1, "filter": "second-order", **limit})]
    rows += [
        alone(ours, amazon, {"s": 1.4, "filter": name, **limit}, 1024) for name in ("second-order", "ideal")
    ]
    rows += [alone(ours, name, {"s": 0.7}) for name in list(SIZES)[1:]]
    rows += [
        alone(ours, name, {"s": 0.7, **limit})
        for name in ("one user with 50,000 items", "one item that every user has")
    ]
    show("Fit plus top-20", rows)


def one_cbmf(n_users, n_items):
    data, model = generate(n_users, n_items, 160, 20), tc.CBMF(tc.BayesianMF(sweeps=30), progress=False)
    model.fit(generate())  # compile
    return {"ratings": len(data), "s": timed(partial(model.fit, data), 1)[0]}


def cbmf():
    show(
        "CBMF(BayesianMF(sweeps=30)).fit", [alone(one_cbmf, 14_000, 27_000), alone(one_cbmf, 140_000, 27_000)]
    )


def pruning():
    train, test = tc.datasets.load_split("gowalla")
    rows = []
    for filter in ("linear", "ideal"):
        for neighbours in (None, 200, 50):
            model = tc.TurboCF(0.6, 0.7, filter, neighbours=neighbours, device="cpu", progress=False)
            seconds, lists = timed(lambda model=model: model.fit(fresh(train)).recommend(), 1)
            metrics = tc.evaluate_ranking(lists, test)[["recall", "ndcg"]]
            rows.append({"filter": filter, "neighbours": str(neighbours), **metrics, "s": seconds})
    show("Pruning, on the real Gowalla (0.6, 0.7)", rows)


if __name__ == "__main__":
    describe_machine()
    parts = {part.__name__: part for part in (filters, cbmf, pruning)}
    for name in sys.argv[1:] or parts:
        parts[name]()
