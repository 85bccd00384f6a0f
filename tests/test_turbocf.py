"""TurboCF, on every engine, against a plain dense float64 version."""

import numpy as np
import pytest
from helpers import (
    DEVICES,
    all_scores,
    assert_close,
    assert_top_k,
    dense_graph,
    dense_scores,
    random_likes,
    table,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import turbocf_cbmf as tc

on_every_device = pytest.mark.parametrize("device", DEVICES)


@on_every_device
@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(1, 90), st.integers(1, 150)),
    density=st.sampled_from([0.02, 0.1, 0.6]),
    alpha=st.floats(0, 1),
    s=st.sampled_from([0.2, 0.6, 1, 1.4, 3]),
    coefficients=st.sampled_from(
        [[1], [2.5], [-1], [2, -1], [0.71, 0.1, -0.01], [0, 0, 1], [1, 0.5, 0, 0.3, 0.2]]
    ),
    rescale=st.booleans(),
    weighted=st.booleans(),
    k=st.sampled_from([1, 5, 200]),
)
def test_equals_the_dense_formula(device, seed, shape, density, alpha, s, coefficients, rescale, weighted, k):
    likes = random_likes(seed, *shape, density)
    ratings = likes * np.random.default_rng(seed).integers(1, 6, shape)
    model = tc.TurboCF(alpha, s, coefficients, rescale, weighted, device=device).fit(
        sparse.csr_array(ratings)
    )
    expected = dense_scores(ratings if weighted else likes, alpha, s, coefficients, rescale)
    assert_close(all_scores(model), expected)
    assert_top_k(model.recommend(k=k), expected, likes == 0, k)
    assert_top_k(model.recommend(0, k=k, exclude_seen=False), expected[:1], np.ones_like(likes[:1], bool), k)


@on_every_device
@pytest.mark.parametrize(("s", "weighted", "k"), [(0.6, False, 10), (1, True, 1), (1.4, True, 70)])
def test_skipping_strips_loses_nothing(device, s, weighted, k):
    random = np.random.default_rng(0)
    likes = random_likes(1, 1500, 1100, 0.008)
    ratings, denied = likes * random.integers(1, 6, likes.shape), random.random(likes.shape) < 0.1
    allowed = random.random(1100) < 0.7
    model = tc.TurboCF(0.6, s, weighted=weighted, device=device).fit(sparse.csr_array(ratings))
    expected = dense_scores(ratings if weighted else likes, 0.6, s, [1])
    assert_top_k(model.recommend(k=k), expected, likes == 0, k)
    chosen = model.recommend(k=k, allow=np.flatnonzero(allowed), deny=sparse.csr_array(denied))
    assert_top_k(chosen, expected, (likes == 0) & allowed & ~denied, k)
    assert_close(all_scores(model), expected)


@on_every_device
@pytest.mark.parametrize("order", [1, 3, 40])
def test_a_fitted_filter_acts_on_each_eigenvalue(device, order):
    likes = random_likes(2, 60, 200, 0.03)
    model = tc.TurboCF(0.7, 0.4, tc.ideal_low_pass(0.3, 0.5, order), device=device).fit(
        sparse.csr_array(likes)
    )
    eigenvalues, vectors = np.linalg.eigh(dense_graph(likes, 0.7, 0.4))
    assert eigenvalues[0] < -0.02 * eigenvalues[-1]
    gains = model.filter_(1 - eigenvalues / eigenvalues[-1]) * (eigenvalues[-1] if order == 1 else 1)
    assert order == 1 or np.abs(gains).max() < 2
    assert_close(all_scores(model), likes @ vectors * gains @ vectors.T, 2e-4)


@on_every_device
@pytest.mark.parametrize("filter", ["linear", "ideal"])
def test_items_with_no_link_follow_by_popularity_and_are_marked(device, filter):
    data = table(
        ("lone", 9),
        ("pair", 9),
        ("pair", 8),
        ("a", 3),
        ("b", 3),
        ("c", 3),
        ("a", 2),
        ("b", 2),
        ("a", 1),
        ("z", 7),
    )
    lists = tc.TurboCF(filter=filter, device=device).fit(data).recommend(["z", "lone"], k=3)
    assert lists["item"].tolist() == [3, 2, 9, 8, 3, 2]
    assert lists["fallback"].tolist() == [True, True, True, False, True, True]


RATINGS = table(
    (1, "a", 5), (1, "b", 1), (1, "c", -3), (2, "a", 4), (2, "c", 4), (2, "d", 5), (3, "c", 5), (3, "e", 5)
)


def test_a_negative_rating_is_seen_but_never_a_like():
    model = tc.TurboCF().fit(RATINGS)
    lists = model.recommend(1)
    assert lists["item"].tolist() == ["d", "e"]
    assert lists["fallback"].tolist() == [False, True]  # only the disliked item leads to e
    assert "the 7 rows rated above 0 as likes, each as 1 (lowest rating 1); the other 1 only as seen" in repr(
        model
    )
    with pytest.raises(ValueError, match="min_rating"):
        tc.TurboCF(min_rating=-5).fit(RATINGS)


def test_min_rating_on_the_model_matches_filtering_first():
    by_model = tc.TurboCF(min_rating=4).fit(RATINGS).recommend(1)
    by_filter = tc.TurboCF().fit(tc.Interactions.from_frame(RATINGS).filter(min_rating=4)).recommend(1)
    assert by_model["item"].tolist() == by_filter["item"].tolist() == ["d", "e"]
    assert by_model["score"].tolist() == pytest.approx(by_filter["score"].tolist())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": 2}, "alpha must be a finite number at least 0 and at most 1, not 2"),
        ({"alpha": float("nan")}, "alpha"),
        ({"s": 0}, "s must be .* above 0"),
        ({"filter": "cubic"}, "'linear', 'second-order', 'ideal'"),
        ({"filter": []}, "coefficients"),
        ({"filter": [1, np.inf]}, "finite"),
        ({"min_rating": 6}, "No rating reaches"),
        ({"device": "tpu"}, "device must be"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_setting_says_what_to_change(settings, message):
    with pytest.raises(ValueError, match=message):
        tc.TurboCF(**settings).fit(RATINGS)


@on_every_device
def test_overflow_is_an_error(device):
    model = tc.TurboCF(0, 0.2, [1, -1] * 30, rescale=False, device=device).fit(
        sparse.csr_array(random_likes(0, 40, 90, 0.5))
    )
    with pytest.raises(OverflowError, match="rescale=True"):
        model.recommend()
