import numpy as np
import pandas as pd
import pytest

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate

TRAIN, VALIDATION = tc.split(generate(500, 300, 20))
METRICS = ["recall", "ndcg", "map"]


def separately(model, trials, names):
    fits = (type(model)(**model.get_params() | each).fit(TRAIN) for each in trials[names].to_dict("records"))
    return np.array([tc.evaluate_ranking(fit, VALIDATION)[METRICS] for fit in fits])


@pytest.mark.parametrize("model", [tc.TurboCF(), tc.TurboCF(weighted=True, min_rating=3, rescale=False)])
def test_shared_trials_agree_with_separate_fits(model):
    space = {
        "alpha": [0.3, 0.5, 0.7],
        "s": [0.6, 1],
        "filter": ["linear", "second-order", "ideal", [0.7, 0.1, -0.01]],
    }
    best, trials = tc.tune(model, TRAIN, space, validation=VALIDATION, seconds=None)
    errors, linear = (
        np.abs(trials[METRICS] - separately(model, trials, list(space))),
        trials["filter"] == "linear",
    )
    assert len(trials) == 24
    assert errors[linear].max(axis=None) < 3e-3  # among candidates only
    assert errors[~linear].max(axis=None) < 1e-4
    assert trials["ndcg"].is_monotonic_decreasing
    assert [getattr(best, name) for name in space] == trials.iloc[0][list(space)].tolist()
    assert f"{len(TRAIN):,} rows" in repr(best)
    assert "not fitted" in repr(model)


def test_with_every_item_a_candidate_the_grid_is_exact():
    space = {"alpha": np.linspace(0, 1, 7), "s": [0.3, 0.6, 1, 1.5, 2]}
    _, trials = tc.tune(tc.TurboCF(), TRAIN, space, validation=VALIDATION, k=150)
    exact = [
        tc.evaluate_ranking(tc.TurboCF(*each).fit(TRAIN), VALIDATION, 150)["ndcg"]
        for each in trials[["alpha", "s"]].to_numpy()
    ]
    np.testing.assert_allclose(trials["ndcg"], exact, atol=2e-5)


def test_ranges_are_searched_within_a_budget_of_trials():
    space = {"n_communities": [None, 3], "base__rank": (2, 20), "base__regularization": (0.001, 0.5)}
    (best, trials), (_, again) = (
        tc.tune(tc.CBMF(tc.MF(epochs=5)), TRAIN, space, trials=12, seconds=None) for _ in range(2)
    )
    assert len(trials) == 12
    assert trials["rmse"].tolist() == sorted(again["rmse"])
    assert trials["base__rank"].between(2, 20).all()
    assert best.base.rank == trials["base__rank"].iloc[0]
    assert len(tc.tune(tc.TurboCF(), TRAIN, {"alpha": (0.2, 0.8)}, trials=20)[1]) == 20


def test_a_spent_budget_stops_the_search_and_divergence_only_loses():
    assert len(tc.tune(tc.MF(), TRAIN, seconds=1e-9)[1]) == 1
    best, trials = tc.tune(tc.MF(), TRAIN, {"learning_rate": [9, 0.01]})
    assert best.learning_rate == 0.01
    assert trials["rmse"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": {"speed": [1]}}, "no setting 'speed'"),
        ({"space": {"s": 1}}, "list of values"),
        ({"metric": "joy"}, "metric"),
        ({"space": {"s": (0.1, 1.0)}, "seconds": None}, "budget"),
    ],
)
def test_bad_searches_say_why(options, message):
    with pytest.raises(ValueError, match=message):
        tc.tune(tc.TurboCF(), TRAIN, **options)


class FirstItems:
    def fit(self, data):
        self.items = data.items

    def recommend(self, users, k):
        return pd.DataFrame(
            [(user, item, rank) for user in users for rank, item in enumerate(self.items[:k], 1)],
            columns=["user", "item", "rank"],
        )


def test_compare_gives_metrics_and_paired_intervals():
    table = tc.compare({"a": tc.TurboCF(), "same": tc.TurboCF(), "foreign": FirstItems()}, TRAIN, VALIDATION)
    model = tc.TurboCF().fit(TRAIN)
    expected = tc.evaluate_ranking(model, VALIDATION)
    assert table.loc["a", expected.index].tolist() == pytest.approx(expected.tolist())
    assert table.loc["same", ["ndcg_gain_low", "ndcg_gain_high"]].tolist() == [0, 0]
    (foreign := FirstItems()).fit(TRAIN)
    gains = np.subtract(
        *(tc.evaluate_ranking(each, VALIDATION, per_user=True)["ndcg"] for each in (foreign, model))
    )
    normal = gains.mean() + np.array([-1.96, 1.96]) * gains.sem()
    assert table.loc["foreign", ["ndcg_gain_low", "ndcg_gain_high"]].tolist() == pytest.approx(
        normal, abs=0.3 * gains.sem()
    )
    assert (table[["fit_seconds", "recommend_seconds"]] > 0).all(axis=None)


def test_compare_on_ratings():
    table = tc.compare({"one epoch": tc.MF(epochs=1), "MF": tc.MF()}, TRAIN, VALIDATION)
    assert table.loc["MF", "rmse"] == pytest.approx(
        tc.evaluate_ratings(tc.MF().fit(TRAIN), VALIDATION)["rmse"]
    )
    assert (
        0
        < table.loc["MF", "rmse_gain_low"]
        < -table["rmse"].diff().iloc[1]
        < table.loc["MF", "rmse_gain_high"]
    )
