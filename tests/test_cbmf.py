import joblib
import numpy as np
import pandas as pd
import pytest
from helpers import all_scores, assert_top_k

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate

TRAIN, TEST = tc.split(generate(600, 200, 30, n_tastes=4), by="random")
PLANTED = pd.Series(TRAIN.users % 4), pd.Series(TRAIN.items % 4)


def test_blocks_are_the_base_fitted_on_each_community_alone():
    model, frame = tc.CBMF(tc.MF(epochs=10), mode="blocks", partition=PLANTED).fit(TRAIN), TRAIN.to_frame()
    for label in range(4):
        block = frame[(frame["user"] % 4 == label) & (frame["item"] % 4 == label)]
        np.testing.assert_allclose(model.score(block), tc.MF(epochs=10).fit(block).score(block), atol=1e-5)
    between = all_scores(model)[0::4, 1::4]  # biases alone: each row is another plus a constant
    assert np.ptp(between - between[0], axis=1).max() < 1e-5


@pytest.mark.parametrize("mode", ["blend", "blocks"])
def test_the_workers_change_nothing(mode):
    model = tc.CBMF(tc.BayesianMF(8, 20), mode=mode, n_jobs=1)
    train, test = tc.split(generate(1800, 400, 35, n_tastes=4))  # enough to be worth the workers
    expected = model.fit(train).score(test)
    assert model.report()["ratings"].sum() > 25_000
    assert np.array_equal(model.set_params(n_jobs=3).fit(train).score(test), expected)
    with joblib.parallel_config("loky"):
        assert np.array_equal(model.set_params(n_jobs=2).fit(train).score(test), expected)


@pytest.mark.parametrize("mode", ["blend", "blocks"])
@pytest.mark.parametrize(
    "base", [tc.MF(50), tc.MF(50, "als"), tc.SVDpp(50), tc.FANMF(50), tc.BayesianMF(50, 10)]
)
def test_tiny_and_one_sided_communities(base, mode):
    users, items = (labels.astype(str) for labels in PLANTED)
    users[:10], items[:5] = "only users", "only items"
    user, item = TRAIN.to_frame().query("user > 10 and item > 5").iloc[0][["user", "item"]]
    users[user] = items[item] = "one pair"
    model = tc.CBMF(base, mode=mode, partition=(users, items)).fit(TRAIN)
    assert_top_k(model.recommend(k=5), all_scores(model), TRAIN.to_sparse().toarray() == 0, 5)
    sizes = model.report().loc[["only users", "only items", "one pair"], ["users", "items", "ratings"]]
    assert sizes.to_numpy().tolist() == [[10, 0, 0], [0, 5, 0], [1, 1, 1]]


def test_no_rating_inside_any_community():
    apart = pd.Series("users", TRAIN.users), pd.Series("items", TRAIN.items)
    for mode in ("blend", "blocks"):
        assert (
            tc.evaluate_ratings(tc.CBMF(tc.MF(), mode=mode, partition=apart).fit(TRAIN), TEST)["rmse"] < 0.9
        )


def test_errors_inside_and_between_add_up():
    model = tc.CBMF(tc.MF(), mode="blocks", partition=PLANTED).fit(TRAIN)
    metrics, frame = tc.evaluate_ratings(model, TEST), TEST.to_frame()
    share = (frame["user"] % 4 == frame["item"] % 4).mean()
    assert metrics["inside_share"] == share
    assert metrics["mae"] == pytest.approx(
        share * metrics["mae_inside"] + (1 - share) * metrics["mae_between"]
    )
    report, first = model.report(TEST), frame.query("user % 4 == 0 and item % 4 == 0")
    assert report.loc[0, "test_rmse"] == pytest.approx(tc.evaluate_ratings(model, first)["rmse"])
    assert (report["seconds"] > 0).all()


def test_communities_that_know_nothing_leave_the_base_as_it_is():
    noise = TRAIN.to_frame().assign(rating=np.random.default_rng(0).normal(size=len(TRAIN)))
    for settings in ({}, {"n_communities": 1}):
        model = tc.CBMF(tc.MF(), **settings).fit(noise)
        assert not model.weights_.any()
        assert np.array_equal(model.score(noise), tc.MF().fit(noise).score(noise))


@pytest.mark.parametrize("name", ["ml-100k", "goodbooks-10k"])
def test_the_blend_improves_mf(public_split, name):
    train, test = public_split(name)
    whole, blend = (
        tc.evaluate_ratings(model.fit(train), test)["rmse"] for model in (tc.MF(), tc.CBMF(tc.MF()))
    )
    assert blend < whole


@pytest.mark.parametrize(
    ("name", "to_beat"),
    [("ml-100k", 0.880), ("filmtrust", 0.790), ("wikilens", 0.969), ("goodbooks-10k", 0.825)],
)
def test_the_default_is_below_myfms_best(public_split, name, to_beat):
    train, test = public_split(name)
    assert tc.evaluate_ratings(tc.CBMF(progress=False).fit(train), test)["rmse"] < to_beat


@pytest.mark.parametrize("method", ["mf", "svdpp", "fanmf"])
def test_with_the_papers_settings_training_error_falls_as_communities_are_added(method):
    one, many = (tc.CBMF.as_in_paper(method, rank=30, n_communities=count).fit(TRAIN) for count in (1, 12))
    assert tc.evaluate_ratings(many, TRAIN)["rmse_inside"] < tc.evaluate_ratings(one, TRAIN)["rmse"]


def test_settings_reach_the_base_without_changing_the_callers_own():
    base = tc.MF(rank=4)
    assert tc.CBMF(base).set_params(base__rank=8).get_params()["base__rank"] == 8
    assert base.rank == 4
    with pytest.raises(TypeError, match="base must be"):
        tc.CBMF(tc.MF).fit(TRAIN)
    with pytest.raises(ValueError, match="not both"):
        tc.CBMF(n_communities=2, partition=PLANTED).fit(TRAIN)


@pytest.mark.parametrize("base", [tc.MF(4, "als", 20, regularization=0.01), tc.BayesianMF(4, 60)])
def test_hundreds_of_islands_each_keep_their_own_predictions(base):
    island, user, item = np.indices((300, 4, 3)).reshape(3, -1)
    ratings = (island * 7 + item) % 5 + 1.0
    frame = pd.DataFrame({"user": island * 4 + user, "item": island * 3 + item, "rating": ratings})
    labels = pd.Series(np.arange(1200) // 4), pd.Series(np.arange(900) // 3)
    model = tc.CBMF(base, mode="blocks", partition=labels).fit(frame)
    assert (model.report()["seconds"] > 0).all()
    assert model.report()["training_rmse"].max() < 0.5 * ratings.std()
    between = all_scores(model)[400:800, 600:]  # small islands, but not the same ones: biases alone
    assert np.ptp(between - between[0], axis=1).max() < 1e-5
