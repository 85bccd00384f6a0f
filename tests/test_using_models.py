"""Newcomers, neighbours, explanations, updates and saved files, for every model."""

import copy
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import RATING_MODELS, all_scores, assert_close, table
from pandas.testing import assert_frame_equal

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate

DATA = generate(700, 160, 25, n_tastes=4)
FILTERS = {
    "linear": tc.TurboCF(),
    "weighted, ideal": tc.TurboCF(filter="ideal", weighted=True, min_rating=3),
    "pruned": tc.TurboCF(neighbours=30),
    "FilterBank": tc.FilterBank(22),
    "GFCF": tc.GFCF(4),
}
MODELS = FILTERS | RATING_MODELS | {"Popularity": tc.Popularity()}


def each_of(models):
    return pytest.mark.parametrize(
        "model", [pytest.param(copy.deepcopy(model), id=name) for name, model in models.items()]
    )


@each_of(FILTERS)
def test_a_filter_treats_a_newcomer_as_it_does_a_user_with_that_history(model):
    frame = DATA.to_frame().query("user < 9")
    assert_frame_equal(model.fit(DATA).recommend_for(frame, k=5), model.recommend(range(9), k=5))
    assert_frame_equal(
        model.similar_items(3, k=5)[["item", "score"]], model.recommend_for([3], k=5)[["item", "score"]]
    )


@each_of(FILTERS)
def test_a_filters_contributions_add_up_to_the_score(model):
    parts = model.fit(DATA).explain(5, 17)
    assert parts["contribution"].sum() == pytest.approx(model.score([(5, 17)])[0], rel=1e-3)
    assert parts["contribution"].is_monotonic_decreasing
    assert set(parts["item"]) <= set(DATA.item_codes[DATA.user_codes == 5])


@each_of({name: model for name, model in RATING_MODELS.items() if "blocks" not in name})
def test_a_rating_model_follows_a_newcomers_ratings(model):
    items = np.arange(100)
    history = pd.DataFrame({"item": items, "rating": np.where(items % 4 == 1, 5, 1)})
    lists, neutral = (
        model.fit(DATA).recommend_for(rows, k=60).set_index("item")["score"]
        for rows in (history, history.assign(rating=2))
    )
    gains = (lists - neutral).groupby(lambda item: item % 4 == 1).mean()
    assert gains[True] > gains[False]
    assert lists.index.min() >= 100
    similar = model.similar_items([0, 1], k=3)
    assert (similar["source"] != similar["item"]).all()
    assert similar["score"].between(0, 1.0001).all()
    assert len(model.explain(5, 17)) == (DATA.user_codes == 5).sum()


@each_of(MODELS)
def test_an_unknown_history_gets_marked_popular_items(model):
    with pytest.warns(tc.DataWarning, match="1 unknown item"):
        lists = model.fit(DATA).recommend_for([-5], k=3)
    assert lists["fallback"].tolist() == [True] * 3
    with pytest.raises(KeyError, match="does not know the item -5"):
        model.similar_items(-5)


def old_and_new():
    frame = DATA.to_frame().drop(columns="title")
    new = (
        (np.random.default_rng(0).random(len(frame)) < 0.03)
        | (frame["user"] % 100 == 7)
        | (frame["item"] == 50)
    )
    return frame[~new], frame[new]


@each_of(
    {name: model for name, model in FILTERS.items() if name != "FilterBank"} | {"Popularity": tc.Popularity()}
)
def test_an_update_equals_a_fresh_fit(model):
    old, new = old_and_new()
    assert model.fit(old).update(new) is model
    assert_frame_equal(model.recommend(), model.fit(pd.concat([old, new])).recommend(), check_exact=True)


@each_of(RATING_MODELS)
def test_a_warm_start_is_near_a_fresh_fit(model):
    train, test = tc.split(
        generate(3000, 300, 40, n_tastes=4), by="random"
    )  # on less, the seed alone moves RMSE by 1%
    frame = train.to_frame()
    new = (np.random.default_rng(0).random(len(frame)) < 0.03) | (frame["user"] % 50 == 7)
    updated = tc.evaluate_ratings(model.fit(frame[~new]).update(frame[new]), test)["rmse"]
    assert updated < 1.01 * tc.evaluate_ratings(model.fit(frame), test)["rmse"]


@each_of(MODELS)
def test_a_bad_update_changes_nothing(model):
    before = model.fit(DATA).recommend(0)
    with pytest.raises(TypeError, match="ids differ"):
        model.update(table(("ann", 1, 5)))
    with pytest.raises(ValueError, match="same columns"):
        model.update(table((1, 1)))
    assert_frame_equal(model.recommend(0), before)


@each_of(MODELS | {"own filter": tc.TurboCF(filter=tc.fit_polynomial(lambda frequency: frequency < 0.3, 5))})
def test_a_loaded_or_pickled_model_answers_the_same(model, tmp_path):
    old, new = old_and_new()
    model.fit(tc.Interactions.from_frame(old).filter(min_rating=2).with_titles({1: "=One"})).save(
        tmp_path / "model"
    )
    for twin in (tc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_frame_equal(twin.recommend(), model.recommend(), check_exact=True)
        assert repr(twin) == repr(model)
    assert_close(all_scores(tc.load(tmp_path / "model").update(new)), all_scores(model.update(new)), 1e-2)


def test_the_settings_saved_are_those_that_were_fitted(tmp_path):
    model = tc.TurboCF(alpha=0.6).fit(DATA).set_params(alpha=0.1)
    model.save(tmp_path / "model")
    assert_frame_equal(tc.load(tmp_path / "model").recommend(), model.recommend())


@pytest.mark.parametrize(
    "path",
    sorted(Path(__file__).parent.glob("saved_models/*/*.npz")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_every_release_opens_the_models_of_earlier_ones(path):
    """Never remake these files: they stand for what users have on their disks."""
    expected = json.loads((path.parent / "answers.json").read_text())[path.stem]
    model = tc.load(path)
    assert model.recommend(expected["user"], k=3)["item"].tolist() == expected["items"]
    assert model.score([(expected["user"], item) for item in expected["items"]]) == pytest.approx(
        expected["scores"], rel=1e-4
    )


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    model = tc.TurboCF().fit(DATA)
    model.save(tmp_path / "model")
    before = (tmp_path / "model").read_bytes()

    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_bad_files_get_clear_errors(tmp_path):
    good, bad = tmp_path / "good", tmp_path / "bad.npz"
    tc.MF(epochs=1).fit(DATA).save(good)
    with np.load(good) as file:
        arrays = dict(file)
    codes = next(name for name, array in arrays.items() if array.dtype == np.int32)
    factors = next(name for name, array in arrays.items() if array.ndim == 2)
    newer = np.frombuffer(arrays["header"].tobytes().replace(b'"version": 1', b'"version": 9'), np.uint8)
    for change, message in [
        ({"header": newer}, "newer"),
        ({codes: arrays[codes] + 1}, "out of range"),
        ({factors: arrays[factors][:5]}, "do not match"),
        ({codes: np.array([print])}, "declares more|pickle"),
    ]:
        np.savez(bad, **arrays | change)
        with pytest.raises(ValueError, match=message):
            tc.load(bad)
    for content in (good.read_bytes()[:9000], b"user,item\n", b""):
        bad.write_bytes(content)
        with pytest.raises(ValueError, match="cut off, damaged or not a saved model"):
            tc.load(bad)
    with zipfile.ZipFile(bad, "w") as archive, archive.open("header.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "u1", "fortran_order": False, "shape": (10**13,)}
        )
    with pytest.raises(ValueError, match="declares more data than it holds"):
        tc.load(bad)
