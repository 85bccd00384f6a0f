"""What every model of ratings must get right, beyond test_every_model.py."""

import copy

import numpy as np
import pandas as pd
import pytest
from helpers import RATING_MODELS, table

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate

TRAIN, TEST = tc.split(generate(600, 200, 30), by="random")


@pytest.fixture(params=RATING_MODELS)
def model(request):
    return copy.deepcopy(RATING_MODELS[request.param]).set_params(progress=False)


def rescaled(data, factor, shift):
    return data.to_frame().assign(rating=data.ratings * factor + shift)


def test_it_learns_and_predicts_in_order_within_range(model):
    predictions = model.fit(TRAIN).predict(TEST.to_frame())
    errors = predictions - TEST.ratings
    assert np.sqrt(np.mean(errors**2)) < 0.88 * TEST.ratings.std()
    assert tc.evaluate_ratings(model, TEST)[["rmse", "mae"]].tolist() == pytest.approx(
        [np.sqrt(np.mean(errors**2)), np.abs(errors).mean()]
    )
    assert model.predict(TEST.to_frame()[::-1]).tolist() == predictions[::-1].tolist()
    assert predictions.tolist() == np.clip(model.score(TEST), 1, 5).tolist()
    assert model.history_["training_rmse"].dropna().between(0, 3).all()


@pytest.mark.parametrize(("factor", "shift"), [(25, -25), (5, -15), (1e-3, 0)])
def test_the_scale_of_the_ratings_does_not_matter(model, factor, shift):
    errors = [
        tc.evaluate_ratings(model.fit(rescaled(TRAIN, *by)), rescaled(TEST, *by))["rmse"]
        for by in [(1, 0), (factor, shift)]
    ]
    assert errors[1] / factor == pytest.approx(errors[0], rel=0.01)


def test_an_unknown_id_gets_the_bias_estimate(model):
    model.fit(TRAIN)
    by_item = TRAIN.to_frame().groupby("item")["rating"].agg(["mean", "size"]).query("size > 30")
    with pytest.warns(tc.DataWarning, match="1 unknown user"):
        estimates = model.predict([(-1, item) for item in by_item.index])
    assert np.corrcoef(estimates, by_item["mean"])[0, 1] > 0.9
    assert (
        np.abs(estimates - by_item["mean"]).mean() < 0.3
    )  # an item's own raters like it more than strangers do
    with pytest.warns(tc.DataWarning, match="1 unknown user.*1 unknown item"):
        assert model.predict([(-1, -1)]) == pytest.approx(TRAIN.ratings.mean())


@pytest.mark.parametrize("rating", [0, 4, -2])
def test_equal_ratings_are_predicted(model, rating):
    assert set(model.fit(TRAIN.to_frame().assign(rating=rating)).predict(TRAIN)) == {rating}


def test_data_without_ratings_is_refused(model):
    with pytest.raises(ValueError, match="needs ratings"):
        model.fit(table((1, 2)))
    with pytest.raises(tc.NotFittedError):
        model.predict([(1, 2)])


@pytest.mark.parametrize(
    "model",
    [
        tc.MF(learning_rate=5),
        tc.SVDpp(learning_rate=5, epochs=3),
        tc.CBMF(tc.MF(learning_rate=5), mode="blocks"),
    ],
)
def test_divergence_is_an_error(model):
    with pytest.raises(FloatingPointError, match="Lower learning_rate"):
        model.fit(TRAIN)
    assert "not fitted" in repr(model)


@pytest.mark.parametrize("model", [tc.MF(), tc.MF(solver="als"), tc.SVDpp(), tc.FANMF(epochs=None)])
def test_stopping_follows_the_validation_error(model):
    history = model.fit(TRAIN).history_
    assert history["training_rmse"].count() == history["validation_rmse"].idxmin()


@pytest.mark.parametrize(
    "model",
    [tc.MF(biases=False), tc.MF(40, "als", biases=False), tc.SVDpp(40), tc.FANMF(), tc.BayesianMF(sweeps=20)],
)
def test_the_factors_shown_give_the_scores(model):
    frame = TEST.to_frame()
    model.fit(TRAIN)
    products = (
        model.user_factors_.loc[frame["user"]].to_numpy() * model.item_factors_.loc[frame["item"]].to_numpy()
    ).sum(1)
    biases = model.user_biases_[frame["user"]].to_numpy() + model.item_biases_[frame["item"]].to_numpy()
    np.testing.assert_allclose(model.offset_ + biases + products, model.score(frame), atol=1e-5)
    assert biases.any() == getattr(model, "biases", True)


@pytest.mark.parametrize(
    "model", [tc.MF(epochs=3), tc.MF(solver="als", epochs=2), tc.FANMF(epochs=3), tc.BayesianMF(sweeps=4)]
)
def test_threads_change_nothing_on_data_large_enough_to_share_out(model):
    data = generate(6000, 2000, 60)
    one, three = (model.set_params(n_jobs=n_jobs).fit(data).score(data) for n_jobs in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize("name", ["ml-100k", "filmtrust", "wikilens", "jester-small"])
def test_ninety_percent_intervals_cover_about_ninety_percent(public_split, name):
    train, test = public_split(name)
    predictions, deviations = tc.BayesianMF(progress=False).fit(train).predict(test, return_std=True)
    assert np.mean(np.abs(predictions - test.ratings) < 1.645 * deviations) == pytest.approx(0.9, abs=0.03)


def test_only_the_bayesian_model_has_uncertainties():
    for model in (tc.BayesianMF(), tc.CBMF(), tc.CBMF(mode="blocks")):
        predictions, deviations = model.set_params(progress=False).fit(TRAIN).predict(TEST, return_std=True)
        assert np.mean(np.abs(predictions - TEST.ratings) < 1.645 * deviations) == pytest.approx(
            0.9, abs=0.04
        )
    with pytest.raises(ValueError, match="Use BayesianMF"):
        tc.MF().fit(TRAIN).predict(TEST, return_std=True)


def test_cross_validation_leaves_the_model_alone():
    model = tc.MF(epochs=5)
    results = tc.cross_validate(model, TRAIN, n_folds=3)
    expected = [tc.evaluate_ratings(tc.MF(epochs=5).fit(train), test) for train, test in tc.folds(TRAIN, 3)]
    pd.testing.assert_frame_equal(results[["rmse", "mae"]], pd.DataFrame(expected).rename_axis("fold"))
    assert "not fitted" in repr(model)
    assert "recall" in tc.cross_validate(tc.TurboCF(), TRAIN, 2)
