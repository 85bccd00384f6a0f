"""Each call beside the fastest peer that has it, on inputs of many shapes. About five minutes.

A cell is the peer's time over ours, so above 1 we are faster. Name shapes to time only those.
LensKit joins if it is installed; it cannot share an environment with myFM.
"""

import copy
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import call_peers as peers
import rating_peers
from harness import describe_machine, fresh, show, typical
from shapes import SHAPES
from threadpoolctl import threadpool_limits

import turbocf_cbmf as tc


def data_jobs(frame, data, _):
    yield "from_frame", partial(tc.Interactions.from_frame, frame), {"pandas": partial(peers.Coded, frame)}
    yield "split", partial(tc.split, frame, by="random"), {"implicit": lambda: peers.Coded(frame).split()}
    yield "louvain", partial(tc.louvain, frame), {"NetworKit": lambda: peers.Coded(frame).louvain()}


def graph_jobs(frame, data, _):
    model, (user, item) = tc.TurboCF(device="cpu", progress=False), frame[["user", "item"]].iloc[0]
    rivals = {
        "implicit": lambda: peers.Neighbours(frame).recommend(),
        "similaripy": partial(peers.by_similaripy, frame),
    }
    yield "TurboCF: frame to all lists", lambda: model.fit(frame).recommend(), rivals
    peer, history = peers.Neighbours(frame), data.items[:10].tolist()
    pruned = tc.TurboCF(neighbours=peers.NEIGHBOURS, device="cpu", progress=False).fit(data)
    for name, each in {"one list": model, "one list, pruned as the peer is": pruned}.items():
        yield (
            f"TurboCF: {name}",
            partial(each.recommend, user),
            {"implicit": partial(peer.recommend_one, user)},
        )
    yield (
        "TurboCF: recommend_for",
        partial(model.recommend_for, history),
        {"implicit": partial(peer.recommend_for, history)},
    )
    yield (
        "TurboCF: similar_items",
        partial(model.similar_items, item),
        {"implicit": partial(peer.similar_items, item)},
    )


def fitting_jobs(frame, data, _):
    def ours(model):
        return lambda: model.set_params(progress=False).fit(fresh(data))

    yield (
        "MF: fit by SGD",
        ours(tc.MF(30, epochs=20)),
        {"Cornac": rating_peers.cornac_model(data, k=30, max_iter=20, learning_rate=1e-4)},
    )
    yield (
        "FANMF: fit",
        ours(tc.FANMF(15, epochs=50)),
        {"Cornac": rating_peers.cornac_model(data, "NMF", k=15, max_iter=50)},
    )
    if len(data) < 600_000:  # beyond that Surprise takes many minutes
        peer = rating_peers.surprise_model(data, "SVDpp", n_epochs=2, cache_ratings=True)
        yield "SVDpp: fit", ours(tc.SVDpp(20, 2)), {"Surprise": peer}
    if peers.HAS_LENSKIT:
        yield "MF: fit by ALS", ours(tc.MF(30, "als", 10)), {"LensKit": peers.lenskit_als(frame, 30, 10)}


def factor_jobs(frame, data, folder):
    model, peer = tc.MF(30, epochs=3, progress=False).fit(data), peers.Factored(frame, 32)
    (user, item), history, more = (
        frame[["user", "item"]].iloc[0],
        data.items[:10].tolist(),
        frame[:100].assign(item=frame["item"][-100:].array),
    )
    (train, test), ours, theirs = tc.split(data, by="random"), folder / "ours.npz", folder / "theirs.npz"
    tested = tc.MF(30, epochs=3, progress=False).fit(train)
    calls = {
        "all lists": (model.recommend, peer.recommend),
        "one list": (partial(model.recommend, user), partial(peer.recommend_one, user)),
        "predict": (partial(model.predict, frame), partial(peer.predict, frame)),
        "recommend_for": (partial(model.recommend_for, history), partial(peer.recommend_for, history)),
        "similar_items": (partial(model.similar_items, item), partial(peer.similar_items, item)),
        "explain": (partial(model.explain, user, item), partial(peer.explain, user, item)),
        "update": (lambda: copy.copy(model).update(more), partial(peer.update, more)),
        "save": (partial(model.save, ours), partial(peer.save, theirs)),
        "load": (partial(tc.load, ours), partial(peer.load, theirs)),
        "evaluate_ranking": (partial(tc.evaluate_ranking, tested, test), peer.evaluation(train, test)),
    }
    for name, (call, rival) in calls.items():
        yield f"MF: {name}", call, {"implicit": rival}


def new_process_jobs(frame, _, folder):
    """Python starts, imports, reads a file, fits and lists. Our kernels are in their cache."""
    frame.to_csv(file := folder / "rows.csv", index=False)

    def python(code):
        return partial(subprocess.run, [sys.executable, "-W", "ignore", "-c", code, file], check=True)

    ours = """
import sys, turbocf_cbmf as tc
tc.TurboCF(device="cpu", progress=False).fit(tc.read_interactions(sys.argv[1])).recommend()
"""
    yield "TurboCF: a new process", python(ours), {"similaripy": python(peers.SIMILARIPY_SCRIPT)}


def at_best(call):
    """Some peers are faster when BLAS keeps to one thread."""
    with threadpool_limits(1, "blas"):
        seconds = typical(call)
    return seconds if seconds > 1 else min(seconds, typical(call))


def measure(shape, folder):
    data = tc.Interactions.from_frame(frame := SHAPES[shape]())
    for jobs in (data_jobs, graph_jobs, fitting_jobs, factor_jobs, new_process_jobs):
        for job, ours, rivals in jobs(frame, data, folder):
            ours()  # compile
            time.sleep(0.2)  # the peers' threads spin for a while after their work
            seconds = typical(ours)
            best, who = min((at_best(call), name) for name, call in rivals.items())
            yield job, who, f"{best / seconds:.2f} ({1e3 * seconds:.3g} ms)"


if __name__ == "__main__":
    describe_machine()
    warnings.simplefilter("ignore")
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for shape in sys.argv[1:] or SHAPES:
            for job, who, cell in measure(shape, Path(folder)):
                row = rows.setdefault(job, {"call": job, "fastest peer": who})
                row |= {
                    shape: cell,
                    "fastest peer": ", ".join(sorted({who, *row["fastest peer"].split(", ")})),
                }
    show("The peer's time over ours, and our time", list(rows.values()))
