"""FilterBank, the baselines and tuning: accuracy on the test parts, time and memory. About six minutes."""

import sys

import numpy as np
from harness import alone, describe_machine, fresh, show, timed

import turbocf_cbmf as tc


def run(name, model):
    train, test = tc.datasets.load_split(name)
    model.set_params(progress=False).fit(tc.datasets.load("generated")).recommend()  # compile
    fit, _ = timed(lambda: model.fit(train), 1)
    recommend, lists = timed(model.recommend, 1)
    metrics = tc.evaluate_ranking(lists, test)[["recall", "ndcg"]]
    return {**metrics, "fit s": fit, "recommend s": recommend, "total s": fit + recommend}


def large():
    models = {
        "FilterBank()": tc.FilterBank(device="cpu"),
        "FilterBank(passes=3)": tc.FilterBank(3, device="cpu"),
        "TurboCF()": tc.TurboCF(device="cpu"),
        "Popularity()": tc.Popularity(),
    }
    rows = [
        {"data": name, "model": label, **alone(run, name, model)}
        for name in ("gowalla", "yelp2018")
        for label, model in models.items()
    ]
    show("Fit plus top-20 for all users", rows)


def small():
    rows = []
    for name in ("ml-1m-implicit", "ml-100k", "filmtrust", "goodbooks-10k"):
        train, test = tc.datasets.load_split(name)
        tuned, _ = tc.tune(tc.TurboCF(progress=False), train)
        models = {"tuned TurboCF": tuned, "TurboCF()": tc.TurboCF(), "FilterBank()": tc.FilterBank()}
        table = tc.compare(
            {label: model.set_params(progress=False) for label, model in models.items()}, train, test
        )
        rows += (
            table.reset_index()
            .assign(data=name)[["data", "model", "recall", "ndcg", "ndcg_gain_low", "ndcg_gain_high"]]
            .to_dict("records")
        )
    show("Beside tuned TurboCF, with a 95% interval for the gain in NDCG", rows)


def tuning():
    train, validation = tc.split(tc.datasets.load_split("gowalla")[0], test=0.125)
    space = {"alpha": [0.4, 0.5, 0.6, 0.7, 0.8], "s": [0.5, 0.6, 0.8, 1.0, 1.2]}
    model = tc.TurboCF(device="cpu", progress=False)
    tc.tune(model, tc.datasets.load("generated"), space)  # compile
    seconds, (_, trials) = timed(lambda: tc.tune(model, fresh(train), space, validation=validation), 1)

    def one_by_one():
        settings = trials[list(space)].to_dict("records")
        return [
            tc.evaluate_ranking(model.set_params(**each).fit(fresh(train)), validation)["ndcg"]
            for each in settings
        ]

    separate, exact = timed(one_by_one, 1)
    row = {"tune s": seconds, "25 fits and evaluations s": separate, "ratio": separate / seconds}
    row |= {
        "largest NDCG difference": np.abs(trials["ndcg"] - exact).max(),
        "same winner": np.argmax(exact) == 0,
    }
    show("A 5 x 5 grid on Gowalla, on the same validation rows", [row])


if __name__ == "__main__":
    describe_machine()
    parts = {part.__name__: part for part in (large, small, tuning)}
    for name in sys.argv[1:] or parts:
        parts[name]()
