"""Rating models beside their peers: seconds to fit, and held-out RMSE.

Name the parts to run, or none for all, which takes about a quarter of an hour.
"""

import copy
import sys
from functools import partial

import numpy as np
import rating_peers as peers
from harness import describe_machine, fresh, show, timed

import turbocf_cbmf as tc

DATA = ["ml-100k", "filmtrust", "wikilens", "goodbooks-10k", "ml-1m", "jester", "cellphones"]


def ours(train, model):
    model = copy.copy(model).set_params(progress=False)
    return lambda: model.fit(fresh(train)).predict


def measure(fit, train, test, repeats=1):
    seconds, predict = timed(fit, repeats)
    predictions = np.clip(predict(test), train.ratings.min(), train.ratings.max())
    return seconds, float(np.sqrt(np.mean((predictions - test.ratings) ** 2)))


def side_by_side(name, model, peer, repeats=3):
    train, test = tc.datasets.load_split(name)
    ours(tc.datasets.load("generated"), model)()  # compile
    seconds, error = measure(ours(train, model), train, test, repeats)
    peer_seconds, peer_error = measure(peer(train), train, test, repeats if peer_is_quick(peer) else 1)
    return {
        "data": name,
        "RMSE": error,
        "peer RMSE": peer_error,
        "s": seconds,
        "peer s": peer_seconds,
        "ratio": peer_seconds / seconds,
    }


def peer_is_quick(peer):
    return getattr(peer, "func", None) is peers.cornac_model


def best_on_validation(name, peer, choices):
    train, validation = tc.split(tc.datasets.load_split(name)[0], test=0.1, by="random")
    return min(choices, key=lambda settings: measure(peer(train, **settings), train, validation)[1])


def cbmf():
    show("CBMF() beside myFM", [side_by_side(name, tc.CBMF(), peers.myfm_model, 1) for name in DATA])
    rows = []
    for name, kinds in [("jester", ["SVD"]), ("cellphones", ["SVD", "SVDpp", "NMF"])]:
        train, test = tc.datasets.load_split(name)
        for kind in kinds:
            seconds, error = measure(peers.surprise_model(train, kind), train, test)
            rows.append({"data": name, "model": kind, "RMSE": error, "s": seconds})
    show("Surprise", rows)


def blend():
    rows = []
    for name in DATA:
        train, test = tc.datasets.load_split(name)
        rows.append({"data": name})
        for base in [tc.MF(), tc.SVDpp(), tc.FANMF(), tc.BayesianMF()]:
            whole, blended = (measure(ours(train, model), train, test)[1] for model in (base, tc.CBMF(base)))
            rows[-1][type(base).__name__] = f"{whole:.4f} to {blended:.4f} ({blended / whole - 1:+.2%})"
    show("RMSE of the base on the whole matrix, and of the blend", rows)


def mf():
    choices = [
        {"learning_rate": rate, "lambda_reg": penalty}
        for rate in (0.005, 0.01, 0.02)
        for penalty in (0.02, 0.05, 0.08)
    ]
    cornac = partial(peers.cornac_model, k=100, max_iter=20)
    best = best_on_validation("ml-1m", cornac, choices)
    model = tc.MF(rank=100, epochs=20)
    rows = [
        side_by_side(name, model, partial(cornac, **best), 5)
        for name in ("ml-1m", "ml-100k", "goodbooks-10k", "jester")
    ]
    show(f"MF, SGD, rank 100, 20 epochs, beside Cornac with {best}", rows)


def svdpp():
    peer = partial(peers.surprise_model, name="SVDpp", cache_ratings=True)
    show(
        "SVDpp, rank 20, 20 epochs, beside Surprise",
        [side_by_side(name, tc.SVDpp(20, 20), peer) for name in DATA[:4]],
    )


def fanmf():
    peer = partial(peers.surprise_model, name="NMF")
    show("FANMF() beside Surprise's NMF", [side_by_side(name, tc.FANMF(), peer) for name in DATA[:6]])


def blocks():
    train, test = tc.datasets.load_split("ml-1m")
    rows = []
    for label, model in {
        "whole matrix": tc.BayesianMF(),
        "blocks, Louvain included": tc.CBMF(mode="blocks"),
    }.items():
        ours(tc.datasets.load("generated"), model)()
        (one, error), (two, _) = (
            measure(ours(train, model.set_params(n_jobs=n)), train, test) for n in (1, 2)
        )
        rows.append(
            {"BayesianMF on": label, "RMSE": error, "one core s": one, "two cores s": two, "gain": one / two}
        )
    show("Blocks on ML-1M", rows)


if __name__ == "__main__":
    describe_machine()
    parts = {part.__name__: part for part in (cbmf, blend, mf, svdpp, fanmf, blocks)}
    for name in sys.argv[1:] or parts:
        parts[name]()
