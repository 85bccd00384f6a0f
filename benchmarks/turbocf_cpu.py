"""TurboCF on the CPU beside its fastest peers: fit plus every user's top 20. About five minutes."""

import os
import statistics
import subprocess
import sys
import tempfile
import warnings
from functools import partial

import filter_peers as peers
import numpy as np
from harness import alone, describe_machine, fresh, show, timed

import turbocf_cbmf as tc

JOBS = [
    ("gowalla", 0.7, 0.6, [1]),
    ("yelp2018", 0.6, 1, [1]),
    ("yelp2018", 0.6, 1, [2, -1]),
    ("gowalla", 0.6, 0.7, [0.71, 0.1, -0.01]),
]


def accuracy(lists, test):
    return tc.evaluate_ranking(lists, test)[["recall", "ndcg"]].to_dict()


def ours(name, alpha, s, coefficients):
    train, test = tc.datasets.load_split(name)
    model = tc.TurboCF(alpha, s, coefficients, rescale=False, device="cpu", progress=False)
    model.fit(train).recommend(None if len(coefficients) == 1 else range(64))  # compile
    seconds, lists = timed(lambda: model.fit(fresh(train)).recommend(), 3 if len(coefficients) < 3 else 1)
    return {"seconds": seconds, **accuracy(lists, test)}


def fastest(run, settings):
    run(settings[0])
    return min(settings, key=lambda setting: timed(partial(run, setting), 1)[0])


def by_similaripy(likes, test, alpha, s):
    graph = peers.item_graph(likes, alpha, s)
    size = fastest(partial(peers.similaripy_top, likes[::4], graph), [0, None, 8192])
    del graph
    seconds, top = timed(lambda: peers.similaripy_top(likes, peers.item_graph(likes, alpha, s), size))
    who = f"sparse_dot_topn, similaripy (block_size={size})"
    return {"who": who, "seconds": seconds, **accuracy(peers.frame_of_scores(top), test)}


def by_torch(likes, test, alpha, s, coefficients):
    warnings.simplefilter("ignore", UserWarning)
    build, factors = timed(lambda: peers.torch_factors(likes, alpha, s))
    top = partial(peers.torch_top, factors=factors, coefficients=coefficients)
    trial = likes[: 2048 if s == 1 else 512]
    width = fastest(lambda width: top(trial, width=width), [16, 32, 64, 128, 256, 512])
    who = f"PyTorch CSR (blocks of {width})"
    if s == 1:
        seconds, items = timed(lambda: top(likes, width=width), 1)
        return {"who": who, "seconds": build + seconds, **accuracy(peers.frame_of_array(items), test)}
    seconds, _ = timed(lambda: top(likes[:2048], width=width), 1)  # dense blocks cost the same for any users
    return {"who": f"{who}, scaled from 2,048 users", "seconds": build + seconds * likes.shape[0] / 2048}


def peer(name, alpha, s, coefficients):
    train, test = tc.datasets.load_split(name)
    likes = train.to_sparse().astype(np.float32)
    if coefficients == [1]:
        return by_similaripy(likes, test, alpha, s)
    return by_torch(likes, test, alpha, s, coefficients)


def one_user():
    train, _ = tc.datasets.load_split("gowalla")
    model = tc.TurboCF(0.7, 0.6, device="cpu", progress=False).fit(train)
    model.recommend(0)
    first, _ = timed(partial(model.fit(train).recommend, 0), 1)
    users = np.random.default_rng(0).choice(train.users, 2000).tolist()
    seconds = [timed(partial(model.recommend, user), 1)[0] for user in users]
    return {
        "first call s": first,
        "median ms": 1e3 * statistics.median(seconds),
        "p99 ms": 1e3 * np.quantile(seconds, 0.99),
    }


def start_up():
    every_kernel = """
import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate
data = generate(3000, 3000)
for filter in ("linear", "ideal"):
    model = tc.TurboCF(filter=filter, device="cpu", progress=False).fit(data)
    model.score(model.recommend()), model.recommend(0), model.recommend(0, allow={0: [1]})
"""
    with tempfile.TemporaryDirectory() as cache:

        def python(code):
            subprocess.run(
                [sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
            )

        return {
            "python and import s": timed(partial(python, "import turbocf_cbmf"), 5)[0],
            "every kernel, first ever s": timed(partial(python, every_kernel), 1)[0],
            "every kernel, cached s": timed(partial(python, every_kernel))[0],
        }


if __name__ == "__main__":
    describe_machine()
    rows = []
    for job in JOBS:
        us, them = alone(ours, *job), alone(peer, *job)
        work = "{} ({}, {}) {}".format(*job)
        rows += [
            {"work": work, "who": "TurboCF", **us},
            {"work": work, **them, "ratio": them["seconds"] / us["seconds"]},
        ]
    show("Fit plus top-20 for all users", rows)
    show("One user's top 20, Gowalla, linear", [alone(one_user)])
    show("A new process", [start_up()])
