"""What every model must get right. Add a new model to `MODELS`."""

import copy
import multiprocessing
import pickle
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from helpers import DEVICES, RATING_MODELS, all_scores, assert_top_k, table
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import sparse
from threadpoolctl import threadpool_info

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate

MODELS = {
    **{f"linear on {device}": tc.TurboCF(device=device) for device in DEVICES},
    **{f"ideal on {device}": tc.TurboCF(filter="ideal", device=device) for device in DEVICES},
    **{f"FilterBank on {device}": tc.FilterBank(3, device=device) for device in DEVICES},
    **{f"GFCF on {device}": tc.GFCF(8, device=device) for device in DEVICES},
    "Popularity": tc.Popularity(),
    **RATING_MODELS,
}
SHOP = table(
    *[("ann", "tea", 5), ("ann", "jam", 3), ("bo", "tea", 4), ("bo", "jam", 2), ("bo", "bun", 5)],
    *[("cy", "tea", 4), ("cy", "bun", 4), ("cy", "oat", 1), ("di", "tea", 5), ("di", "fig", 3)],
)
BY_POPULARITY = ["tea", "bun", "jam", "fig", "oat"]
READERS = generate(300, 200, 12)


@pytest.fixture(params=MODELS)
def model(request):
    return copy.deepcopy(MODELS[request.param]).set_params(progress=False)


def test_lists_are_the_best_scores(model):
    seen = READERS.to_sparse().toarray() > 0
    lists = model.fit(READERS).recommend(k=7)
    assert list(lists.columns) == ["user", "item", "rank", "score", "fallback", "title"]
    assert lists["title"].tolist() == READERS.titles[lists["item"]].tolist()
    assert_top_k(lists, all_scores(model), ~seen, 7)
    assert_top_k(model.recommend(k=7, exclude_seen=False), all_scores(model), np.ones_like(seen), 7)


def test_some_users_get_the_lists_they_get_among_all(model):
    everyone = model.fit(READERS).recommend(k=5).set_index("user")
    for users in ([250], [9, 3, 9], list(range(299, 200, -2))):
        assert_frame_equal(
            model.recommend(users, k=5), everyone.loc[pd.unique(np.array(users))].reset_index(), rtol=1e-4
        )


def test_sparse_ids_make_no_extra_users(model):
    lists = model.fit(table((7, 1, 4), (7, 2, 3), (1000, 2, 5), (1000, 3, 1))).recommend()
    assert model.users_.tolist() == [7, 1000]
    assert lists[["user", "item"]].to_numpy().tolist() == [[7, 3], [1000, 1]]


@pytest.mark.parametrize(
    "ids", [["007", "7", "0306406152"], [2**53, 2**53 + 1, 2**63 - 1], [1, 2**63, 2**64 - 1], [1, "a", 2]]
)
def test_ids_come_back_as_written(model, ids):
    model.fit(table(*[(id_, id_, 3) for id_ in ids]))
    for id_ in ids:
        lists = model.recommend(id_)
        assert lists["user"].tolist() == [id_, id_]
        assert set(lists["item"].tolist()) == set(ids) - {id_}


def test_an_id_of_the_wrong_type_is_an_error(model):
    model.fit(table((1, "a", 3), (2, "b", 4)))
    for ask in (
        lambda: model.recommend("1"),
        lambda: model.recommend([2, "1"]),
        lambda: model.recommend(1, deny=[5]),
        lambda: model.recommend(1, allow={"1": ["b"]}),
        lambda: model.score([("1", "a")]),
        lambda: tc.evaluate_ranking(model, table(("1", "b"))),
        lambda: tc.evaluate_ranking(model, table((1, 5))),
    ):
        with pytest.raises(TypeError, match=r"types of the (user|item) ids differ"):
            ask()


def test_metrics_match_by_id(model):
    train, test = tc.split(READERS)
    rebuilt = tc.Interactions.from_frame(test.to_frame()[::-1])
    assert rebuilt.n_items < test.n_items
    assert_series_equal(tc.evaluate_ranking(model.fit(train), test), tc.evaluate_ranking(model, rebuilt))


@pytest.mark.parametrize(
    "allow",
    [
        ["tea", "oat"],
        {"tea", "oat"},
        {"ann": ["tea", "oat"]},
        [("ann", "tea"), ("ann", "oat")],
        table(("ann", "tea"), ("ann", "oat"), ("ann", "oat"), ("bo", "fig")),
    ],
)
def test_a_short_allow_list_gets_no_filler(model, allow):
    assert model.fit(SHOP).recommend("ann", k=5, allow=allow)["item"].tolist() == ["oat"]


@pytest.mark.parametrize("deny", [["bun", "fig"], {"ann": ["bun", "fig"], "bo": ["oat"]}])
def test_denied_items_never_show(model, deny):
    assert model.fit(SHOP).recommend("ann", k=2, deny=deny)["item"].tolist() == ["oat"]
    assert model.recommend("ann", allow={"ann": ["bun", "oat"]}, deny=deny)["item"].tolist() == ["oat"]


def test_nothing_to_list_gives_an_empty_frame(model):
    model.fit(SHOP)
    for lists in (
        model.recommend([]),
        model.recommend(allow=[]),
        model.recommend(allow={}),
        model.recommend(deny=BY_POPULARITY),
    ):
        assert lists.empty
        assert list(lists.columns) == ["user", "item", "rank", "score", "fallback"]
    assert len(model.score([])) == 0


def test_a_user_who_has_seen_everything_gets_no_rows(model):
    lists = model.fit(pd.concat([SHOP, table(*[("all", item, 3) for item in BY_POPULARITY])])).recommend(k=2)
    assert lists["user"].value_counts().to_dict() == dict.fromkeys(["ann", "bo", "cy", "di"], 2)


def test_unknown_ids_fall_back_with_one_warning(model):
    model.fit(SHOP)
    with pytest.warns(tc.DataWarning, match="2 unknown users.*1 unknown item") as caught:
        lists = model.recommend(["new", "ann", "newer"], k=3, deny=["jam", "kiwi"])
    assert [warning.filename for warning in caught] == [__file__]
    assert lists.loc[lists["user"] == "new", "item"].tolist() == ["tea", "bun", "fig"]
    assert lists.loc[lists["user"] != "ann", "fallback"].all()
    assert_frame_equal(
        lists[lists["user"] == "ann"].reset_index(drop=True), model.recommend("ann", k=3, deny="jam")
    )
    with pytest.warns(tc.DataWarning, match="1 unknown user.*1 unknown item"):
        assert np.isfinite(model.score([("new", "tea"), ("ann", "kiwi")])).all()
    with pytest.raises(KeyError, match="1 unknown user"):
        model.recommend("new", unknown="raise")
    with pytest.raises(KeyError, match="kiwi"):
        model.score([("ann", "kiwi")], unknown="raise")


def test_filtered_out_rows_still_count_as_seen(model):
    data = (
        tc.Interactions.from_frame(pd.concat([SHOP, table(("ed", "tea", 1))]))
        .filter(min_rating=2)
        .filter(min_rating=3)
    )
    assert model.fit(data).recommend("bo")["item"].tolist() == ["fig"]
    with pytest.warns(tc.DataWarning):
        assert model.recommend("ed")["item"].tolist() == ["bun", "fig", "jam"]


@pytest.mark.parametrize("form", [sparse.csc_array, sparse.coo_matrix, sparse.lil_matrix, sparse.dok_array])
def test_any_sparse_format_and_empty_rows_and_columns(model, form):
    ratings = np.array([[5, 0, 3, 0], [0, 0, 0, 0], [4, 0, 0, 1], [0, 0, 2, 2]])
    lists = model.fit(form(ratings)).recommend()
    assert_frame_equal(lists, model.fit(sparse.csr_array(ratings)).recommend())
    assert np.isfinite(all_scores(model)).all()
    assert lists.loc[lists["user"] == 1, "fallback"].tolist() == [True] * 4


@pytest.mark.filterwarnings("ignore:No rating is above 0")
@pytest.mark.parametrize("ratings", [[0, 0, -3, 2, 5, 1, 0, -1, 4, 4], 0, 3, np.arange(10) * 11])
def test_zero_negative_equal_and_large_ratings_are_data(model, ratings):
    lists = model.fit(SHOP.assign(rating=ratings)).recommend()
    assert len(lists) == 4 * 5 - len(SHOP)
    assert np.isfinite(all_scores(model)).all()


def test_repeated_and_unusable_rows_are_reported_and_not_learned(model):
    dirty = pd.concat(
        [table(("ann", "tea", 1)), SHOP, table(("ann", "oat", np.nan), ("", "fig", 5))], ignore_index=True
    )
    with pytest.warns(
        tc.DataWarning, match="empty id .first at row 12.*rating .first at row 11.*1 repeated pair"
    ):
        model.fit(dirty)
    assert_frame_equal(model.recommend(), model.fit(SHOP).recommend())


@pytest.mark.parametrize("size", [1, 10])
def test_an_identity_matrix(model, size):
    assert np.isfinite(all_scores(model.fit(sparse.eye_array(size)))).all()
    assert len(model.recommend()) == size * (size - 1)


def fit_and_recommend(model, data):
    return model.fit(data).recommend()


@pytest.fixture(scope="module")
def other_process():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


def test_row_order_threads_and_process_change_nothing(model, other_process):
    frame = generate(1200, 900, 8).to_frame()
    expected = fit_and_recommend(model.set_params(n_jobs=1), frame)
    shuffled = fit_and_recommend(model.set_params(n_jobs=3), frame.sample(frac=1, random_state=0))
    assert_frame_equal(shuffled, expected, check_exact=True)
    assert_frame_equal(
        other_process.submit(fit_and_recommend, model, frame).result(), expected, check_exact=True
    )


def test_a_model_pickles_and_answers_from_many_threads(model):
    twin = pickle.loads(pickle.dumps(model.fit(READERS)))
    with ThreadPoolExecutor(4) as pool:
        for user, lists in enumerate(pool.map(twin.recommend, range(20))):
            assert_frame_equal(lists, model.recommend(user), check_exact=True)


def test_the_score_matrix_is_never_made(model):
    on_tensors = (
        model.get_params().get("device") == "torch:cpu"
    )  # tracemalloc is blind to them: see test_gpu.py
    shape = (2_000, 20_000) if on_tensors else (10_000, 100_000)
    model.set_params(
        **{
            name: 3
            for name in model.get_params()
            if name.endswith(("rank", "epochs", "sweeps", "communities"))
        }
    )
    matrix = sparse.random_array(shape, density=3 / shape[1], random_state=np.random.default_rng(0))
    fit_and_recommend(model, READERS)  # the compiler's memory is not the model's
    tracemalloc.start()
    lists = model.set_params(n_jobs=2).fit(matrix).recommend(k=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(lists) == 10 * shape[0]
    assert peak < 4e8  # the matrix would take 4e9


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_no_more_threads_than_n_jobs_and_settings_are_left_as_found(model, n_jobs):
    fit_and_recommend(model, SHOP)  # load the libraries
    pools, busy, most = threadpool_info(), {}, [0]

    def count_threads_at_work(frame, event, _):
        if event == "call" and "turbocf_cbmf" in frame.f_code.co_filename:
            busy[frame] = threading.get_ident()
        elif event == "return":
            busy.pop(frame, None)
        most.append(len(set(busy.copy().values())))

    threading.setprofile(count_threads_at_work)
    try:
        fit_and_recommend(model.set_params(n_jobs=n_jobs), READERS)
    finally:
        threading.setprofile(None)
    assert max(most) <= (0 if n_jobs == 1 else n_jobs)
    assert threadpool_info() == pools


def test_mistakes_say_what_to_change(model):
    with pytest.raises(tc.NotFittedError, match=r"Call fit"):
        model.recommend()
    with pytest.raises(ValueError, match="no rows"):
        model.fit(SHOP[:0])
    with pytest.raises(ValueError, match=r"no user column.*'who'"):
        model.fit(SHOP.rename(columns={"user": "who"}))
    for k in (0, 2.5, None):
        with pytest.raises(ValueError, match="k must be a whole number of at least 1"):
            model.fit(SHOP).recommend(k=k)
    with pytest.raises(ValueError, match="no setting 'speed'"):
        model.set_params(speed=2)


def test_settings_and_displays(model):
    settings = model.get_params(deep=False)
    assert "not fitted" in repr(model)
    assert model.fit(SHOP) is model
    assert model.get_params(deep=False) == settings
    assert "10 rows, 4 users, 5 items" in model._repr_html_()
    assert all(name.endswith("_") or name in settings for name in vars(model))
    assert all(name in type(model).__doc__ for name in settings)
    assert_frame_equal(type(model)(**settings).fit(SHOP).recommend(), model.recommend())


def test_a_failed_fit_leaves_the_model_as_it_was(model):
    before = model.fit(SHOP).recommend()
    with pytest.raises(ValueError, match="no rows"):
        model.fit(SHOP[:0])
    assert_frame_equal(model.recommend(), before)


def test_changing_a_result_changes_no_later_one(model):
    first = model.fit(SHOP).recommend("ann")
    expected = first.copy()
    first.loc[0, ["user", "item", "score"]] = ["x", "y", 9.0]
    first.columns.name = "changed"
    assert_frame_equal(model.recommend("ann"), expected)
