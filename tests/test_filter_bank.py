import numpy as np
import pandas as pd
import pytest
from helpers import DEVICES, all_scores, assert_close, assert_top_k, dense_graph, random_likes
from pandas.testing import assert_frame_equal
from scipy import sparse

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate
from turbocf_cbmf.filtering.bank_fitting import Examples, gain_and_gradient
from turbocf_cbmf.filtering.bank_terms import item_basis

DATA = generate(1500, 400, 30)
TRAIN, TEST = tc.split(DATA)


@pytest.mark.parametrize("device", DEVICES)
def test_scores_are_the_stated_sum_of_terms(device):
    model, likes = tc.FilterBank(22, device=device).fit(TRAIN), (TRAIN.to_sparse().toarray() > 0) * 1.0
    assert any(chain.fresh and chain.order > 1 for chain in model.chains_)
    users, items = (sums / sums.mean() for sums in (likes.sum(1), likes.sum(0)))
    expected, weights = 0, iter(model.weights_)
    for number, (a, c, e, s, order, fresh) in enumerate(model.chains_):
        scaled = users[:, None] ** -a * likes * items**-c
        graph, signal = (scaled.T @ scaled) ** s, likes * items ** (c - e)
        graph /= np.sqrt(items) @ graph @ np.sqrt(items) / items.sum()
        for power in range(order):
            signal, own = signal * (1 - likes * (fresh and power > 0)) @ graph, next(weights)
            weight = (
                item_basis(np.log(items), bends=number == 0) @ own[:-1] + own[-1] * np.log(users)[:, None]
            )
            expected = expected + weight * signal * items ** (c - 0.3)
    assert_close(all_scores(model), expected, 1e-4)
    assert_top_k(model.recommend(k=5), all_scores(model), likes == 0, 5)
    assert model.response().shape == (101, len(model.chains_))


def test_the_soft_gain_has_the_gradient_it_says():
    random = np.random.default_rng(0)
    scores, direction = random.normal(size=(2, 6, 30)).astype(np.float32)
    examples = Examples(None, random.random((6, 30)) < 0.2, np.ones(6, np.float32), None)
    ahead, behind = (gain_and_gradient(examples, scores + step * direction)[0] for step in (0.01, -0.01))
    assert (gain_and_gradient(examples, scores)[1] * direction).sum() == pytest.approx(
        (ahead - behind) / 0.02, rel=0.01
    )


def test_scarce_data_gets_plain_turbocf():
    few = generate(60, 50, 8)
    model = tc.FilterBank().fit(few)
    assert "plain Turbo-CF" in repr(model)
    assert_frame_equal(model.recommend(), tc.TurboCF().fit(few).recommend())


def test_changing_the_test_set_changes_nothing_that_is_fitted():
    held = np.random.default_rng(0).random(len(DATA)) < 0.2
    scrambled = DATA.to_frame()
    scrambled.loc[held, "item"] = np.random.default_rng(1).integers(DATA.n_items, size=held.sum())
    other = tc.Interactions(
        DATA.users, DATA.items, DATA.user_codes, scrambled["item"].to_numpy("i4"), DATA.ratings
    )
    fits = []
    for data in (DATA, other):
        bank = tc.FilterBank(4).fit(data.take(~held))
        tuned, trials = tc.tune(tc.TurboCF(), data.take(~held), {"alpha": [0.3, 0.5, 0.7], "s": [0.5, 1]})
        metrics = [tc.evaluate_ranking(model, data.take(held))["recall"] for model in (bank, tuned)]
        fits.append(
            (
                metrics,
                bank.chains_,
                np.concatenate(bank.weights_).tolist(),
                trials["ndcg"].tolist(),
                all_scores(bank).tolist(),
            )
        )
    assert fits[0][0] != fits[1][0]
    assert fits[0][1:] == fits[1][1:]


def test_threads_and_row_order_change_no_weight():
    frame = TRAIN.to_frame()
    one, three = tc.FilterBank(4, n_jobs=1).fit(frame), tc.FilterBank(4, n_jobs=3).fit(frame[::-1])
    assert one.chains_
    assert_frame_equal(one.recommend(), three.recommend(), check_exact=True)


@pytest.mark.parametrize(("name", "paper"), [("gowalla", [0.1835, 0.1531]), ("yelp2018", [0.0693, 0.0574])])
def test_the_fast_setting_passes_the_paper(public_split, name, paper):
    train, test = public_split(name)
    assert (
        tc.evaluate_ranking(tc.FilterBank(3, progress=False).fit(train), test)[["recall", "ndcg"]] > paper
    ).all()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "record"), [("gowalla", [0.1941, 0.1616]), ("yelp2018", [0.0731, 0.0603])])
def test_the_default_passes_the_records(public_split, name, record):
    train, test = public_split(name)
    assert (
        tc.evaluate_ranking(tc.FilterBank(progress=False).fit(train), test)[["recall", "ndcg"]] > record
    ).all()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("shape", "rank"), [((200, 300), 10), ((20, 300), 256), ((90, 30), 5)])
def test_gfcf_equals_its_formula(device, shape, rank):
    likes = random_likes(0, *shape, 0.1)
    graph, roots = dense_graph(likes, 0.5, 1), np.sqrt(np.maximum(likes.sum(0), 1))
    values, vectors = (part[..., -rank:] for part in np.linalg.eigh(graph))
    vectors = vectors[:, values > 1e-9]
    expected = likes @ (graph + 0.3 * (vectors / roots[:, None]) @ (vectors.T * roots))
    assert_close(all_scores(tc.GFCF(rank, device=device).fit(sparse.csr_array(likes))), expected, 2e-3)


def test_gfcf_gives_the_published_figures(public_split):
    train, test = public_split("gowalla")
    metrics = tc.evaluate_ranking(tc.GFCF(progress=False).fit(train), test)
    assert metrics[["recall", "ndcg"]].tolist() == pytest.approx([0.1849, 0.1518], abs=0.0005)


def test_popularity_counts_likes():
    counts = TRAIN.to_frame().query("rating >= 4")["item"].value_counts()
    lists = tc.Popularity(min_rating=4).fit(TRAIN).recommend(0, k=5, exclude_seen=False)
    pd.testing.assert_series_equal(
        lists.set_index("item")["score"], counts[:5], check_dtype=False, check_names=False
    )
