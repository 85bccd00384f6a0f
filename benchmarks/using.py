"""Reading a file, and using a fitted model. About two minutes."""

import copy
import statistics
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import describe_machine, fresh, show, timed

import turbocf_cbmf as tc


def by_pandas(path):
    frame = pd.read_csv(path)
    return pd.factorize(frame["user"]), pd.factorize(frame["item"])


def reading(folder):
    random, rows = np.random.default_rng(0), []
    users, items = np.divmod(random.choice(200_000 * 50_000, 10_000_000, replace=False), 50_000)
    frame = pd.DataFrame({"user": users, "item": items, "rating": random.integers(1, 6, len(users))})
    as_text = frame.assign(user="u" + frame["user"].astype(str), item="B00" + frame["item"].astype(str))
    for ids, table in {"numbers": frame, "text": as_text}.items():
        table.to_csv(path := folder / "rows.csv", index=False)
        ours, theirs = (timed(partial(read, path), 7)[0] for read in (tc.read_interactions, by_pandas))
        rows.append({"ids": ids, "read_interactions s": ours, "read_csv and factorize s": theirs})
    show("10M generated rows of CSV", rows)


def asking(folder):
    train, _ = tc.datasets.load_split("gowalla")
    model, random = tc.TurboCF(0.7, 0.6, device="cpu").fit(train), np.random.default_rng(0)
    users, items, matrix = random.choice(train.users, 500), random.choice(train.items, 500), train.to_sparse()
    calls = {
        "recommend_for": [partial(model.recommend_for, matrix[[user]].indices.tolist()) for user in users],
        "similar_items": [partial(model.similar_items, item) for item in items],
        "explain": [partial(model.explain, *pair) for pair in zip(users, items, strict=True)],
    }
    row = {
        f"{name} ms": 1e3 * statistics.median(timed(call, 1)[0] for call in each)
        for name, each in calls.items()
    }
    model.save(folder / "model")
    row["load and first answer s"] = timed(lambda: tc.load(folder / "model").recommend(0), 7)[0]
    row["fit and first answer s"] = timed(lambda: model.fit(fresh(train)).recommend(0), 7)[0]
    show("Gowalla, linear: medians", [row])


def updated_copy(model, more):
    return copy.copy(model).update(more)


def updating(_):
    warnings.simplefilter("ignore", tc.DataWarning)
    rows = []
    for name in ("ml-100k", "ml-1m"):
        train, test = tc.datasets.load_split(name)
        new = np.random.default_rng(0).random(len(train)) < 0.05 / 1.05
        for model in (tc.MF(), tc.SVDpp(), tc.FANMF(), tc.BayesianMF(), tc.CBMF()):
            old = copy.copy(model.set_params(progress=False)).fit(train.take(~new))
            seconds, updated = timed(partial(updated_copy, old, train.take(new)))
            refit_seconds, _ = timed(partial(model.fit, fresh(train)), 1)
            errors = [tc.evaluate_ratings(each, test)["rmse"] for each in (updated, model)]
            row = {"data": name, "model": type(model).__name__, "update s": seconds, "refit s": refit_seconds}
            rows.append(
                row
                | {"ratio": refit_seconds / seconds, "RMSE above refit": f"{errors[0] / errors[1] - 1:.2%}"}
            )
    show("update with 5% more ratings", rows)


if __name__ == "__main__":
    describe_machine()
    parts = {part.__name__: part for part in (reading, asking, updating)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))
