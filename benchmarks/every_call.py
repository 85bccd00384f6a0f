"""Milliseconds for each public call of each model, on inputs of many shapes. About five minutes.

Name models to time only those.
"""

import copy
import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from harness import describe_machine, fresh, show, typical
from shapes import SHAPES

import turbocf_cbmf as tc

MODELS = {
    "TurboCF": tc.TurboCF(device="cpu"),
    "ideal": tc.TurboCF(filter="ideal", device="cpu"),
    "FilterBank": tc.FilterBank(device="cpu"),
    "GFCF": tc.GFCF(device="cpu"),
    "Popularity": tc.Popularity(),
    "MF": tc.MF(),
    "SVDpp": tc.SVDpp(),
    "FANMF": tc.FANMF(),
    "BayesianMF": tc.BayesianMF(),
    "CBMF": tc.CBMF(),
    "blocks": tc.CBMF(mode="blocks"),
}


def calls_of(model, train, test, file):
    """In order: later calls need the fit, and the saved file."""
    (user, item), history = train.to_frame()[["user", "item"]].iloc[0], train.items[:10].tolist()
    some = train.users[:2000]
    pairs = test.to_frame().query("user in @some")
    calls = {
        "fit": lambda: model.fit(fresh(train)),
        "2,000 lists": lambda: model.recommend(some),
        "one list": lambda: model.recommend(user),
        "allow": lambda: model.recommend(user, allow=history),
        "score": lambda: model.score(pairs),
        "recommend_for": lambda: model.recommend_for(history),
        "similar_items": lambda: model.similar_items(item),
        "explain": lambda: model.explain(user, item),
        "update": lambda: copy.copy(model).update(pairs[:100]),
        "save": lambda: model.save(file),
        "load": lambda: tc.load(file),
    }
    lacking = {"Popularity": ["similar_items", "explain"], "blocks": ["similar_items"]}
    kind = "blocks" if getattr(model, "mode", "") == "blocks" else type(model).__name__
    return {name: call for name, call in calls.items() if name not in lacking.get(kind, [])}


def data_calls(frame, data, file):
    frame.to_csv(file, index=False)
    train, test = tc.split(data, by="random")
    lists = tc.Popularity().fit(train).recommend()
    return {
        "read_interactions": lambda: tc.read_interactions(file),
        "from_frame": lambda: tc.Interactions.from_frame(frame),
        "filter": lambda: fresh(data).filter(min_rating=3, min_per_item=2),
        "to_frame": data.to_frame,
        "to_sparse": lambda: fresh(data).to_sparse(),
        "split": lambda: tc.split(fresh(data), by="random"),
        "folds": lambda: list(tc.folds(fresh(data))),
        "evaluate_ranking": lambda: tc.evaluate_ranking(lists, test),
        "louvain": lambda: tc.louvain(fresh(data)),
        "louvain to 25": lambda: tc.louvain(fresh(data), 25),
    }


def milliseconds(calls):
    return {name: 1e3 * typical(call) for name, call in calls.items()}


if __name__ == "__main__":
    describe_machine()
    warnings.simplefilter("ignore", tc.DataWarning)
    frames = {shape: make() for shape, make in SHAPES.items()}
    inputs = {shape: tc.Interactions.from_frame(frame) for shape, frame in frames.items()}
    with tempfile.TemporaryDirectory() as folder:
        file, small = Path(folder, "file.csv"), tc.split(tc.datasets.load("generated"))
        for name in sys.argv[1:] or ["data", *MODELS]:
            if name == "data":
                rows = [
                    {"rows": len(data)} | milliseconds(data_calls(frames[shape], data, file))
                    for shape, data in inputs.items()
                ]
            else:
                model = MODELS[name].set_params(progress=False)
                for call in calls_of(model, *small, file).values():  # compile
                    call()
                rows = [
                    milliseconds(calls_of(model, *tc.split(data, by="random"), file))
                    for data in inputs.values()
                ]
            show(f"{name}, ms", pd.DataFrame(rows, pd.Index(inputs, name="input")).reset_index())
