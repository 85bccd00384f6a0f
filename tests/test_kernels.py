"""The CPU engine's pieces, each beside plain NumPy."""

import _thread
import time

import numpy as np
import pytest
from helpers import assert_close, dense_graph, random_likes
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from turbocf_cbmf.engines import stored, threads
from turbocf_cbmf.engines.lanes import WIDTH, load, new_block, power, store
from turbocf_cbmf.engines.layout import lay_out
from turbocf_cbmf.engines.products import as_rows, gather, spread
from turbocf_cbmf.engines.strips import score_by_strips, top_by_strips
from turbocf_cbmf.engines.threads import Threads, kernel
from turbocf_cbmf.engines.topk import POSITIVE, Rules, fill_with_popular, new_lists, offer_pairs, read_keys
from turbocf_cbmf.filtering.graph import item_graph

seeds = st.integers(0, 999)


@kernel
def raise_block(block, s):
    for row in range(len(block)):
        store(block, row, power(load(block, row), s))


@pytest.mark.parametrize("s", [0.05, 0.6, 1.4, 4.0])
def test_power(s):
    block = new_block(500)
    block.flat[1:] = np.geomspace(1e-9, 1e4, block.size - 1)
    expected = block.astype(float) ** s
    raise_block(block, s)
    np.testing.assert_allclose(block, expected, rtol=1e-5)


@given(seeds, st.sampled_from([1, WIDTH]))
def test_spread_and_gather(seed, width):
    dense, block = random_likes(seed, 20, 30, 0.2) * 0.3, new_block(20, width)
    block[::2] = np.random.default_rng(seed).normal(size=block[::2].shape)
    by_spreading, by_gathering = new_block(30, width), new_block(30, width)
    spread(as_rows(sparse.csr_array(dense)), np.arange(20, dtype=np.uint32), block, by_spreading)
    gather(as_rows(sparse.csr_array(dense.T)), block, by_gathering)
    assert_close(by_spreading, dense.T @ block)
    assert_close(by_gathering, dense.T @ block)


def laid_out(likes, s):
    rows, n_items = as_rows(sparse.csr_array(likes)), likes.shape[1]
    return lay_out(rows, n_items, Threads(1)).scaled(item_graph(rows, n_items, 0.6, s))


@given(seeds, st.sampled_from([0.3, 1, 1.4]), st.booleans())
def test_both_stored_forms_equal_the_graph(seed, s, factored):
    likes = random_likes(seed, 30, 50, 0.15)
    layout = laid_out(likes, s)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stored, "choose_form", lambda *_: (factored, 0))
        by_user, by_item, rest = stored.Plan(layout).build(Threads(1))
    graph = (by_item.to_sparse(by_user.n_rows) @ by_user.to_sparse(50) + rest.to_sparse(50)).toarray()
    assert_close(graph, dense_graph(likes, 0.6, s)[np.ix_(layout.items, layout.items)])


def random_rules(random, n_lists, n_items, k):
    popular, excluded = random.permutation(n_items), random.random((n_lists, n_items)) < 0.2
    allowed = random.random(n_items) < 0.8
    allowed[0] = True
    return Rules(
        k, popular, np.argsort(popular), allowed, as_rows(sparse.csr_array(excluded))
    ), allowed & ~excluded


def assert_same_as_sorting(lists, rules, scores, is_open):
    expected = [
        item
        for row, open_row in zip(scores, is_open, strict=True)
        for item in sorted(np.flatnonzero(open_row), key=lambda item: (-row[item], rules.places[item]))[
            : rules.k
        ]
    ]
    assert read_keys(lists.keys, rules.popular)[1].tolist() == expected


@given(seeds, st.integers(1, 45))
def test_top_k_follows_the_tie_rule(seed, k):
    random = np.random.default_rng(seed)
    rules, is_open = random_rules(random, 5, 40, k)
    scores, lists = random.choice(np.float32([-2, -1, -0.0, 0, 1, 2]), (5, 40)), new_lists(rules)
    rows, items = np.divmod(random.permutation(200), 40)
    offer_pairs(lists, rules, rows, items, scores[rows, items])
    assert_same_as_sorting(lists, rules, scores, is_open)


@given(seeds, st.integers(1, 30), st.sampled_from([0.5, 1]))
def test_strips_give_exactly_the_lists_that_sorting_their_scores_does(seed, k, s):
    likes = random_likes(seed, 40, 130, 0.04)
    layout, (rules, is_open) = laid_out(likes, s), random_rules(np.random.default_rng(seed), 40, 130, k)
    histories, lists = as_rows(sparse.csr_array(likes[:, layout.items])), new_lists(rules, POSITIVE)
    rows, items = np.divmod(np.arange(likes.size), 130)
    scores = score_by_strips(layout, histories, rows, layout.positions[items], Threads(1)).reshape(
        likes.shape
    )
    assert_close(scores, likes @ dense_graph(likes, 0.6, s))
    with Threads(3) as pool:
        top_by_strips(layout, histories, lists, rules, pool)
    fill_with_popular(lists, rules)
    assert_same_as_sorting(lists, rules, scores, is_open)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_drops_the_chunks_that_have_not_started(n_jobs):
    started = []

    def work(chunk):
        started.append(chunk)
        time.sleep(0.01)
        if chunk == 10:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt), Threads(n_jobs) as pool:
        pool.map(work, range(1000))
    assert 10 < len(started) < 500


@pytest.mark.parametrize(
    ("step", "progress", "shown"), [(1, True, True), (1, False, False), (0, True, False)]
)
def test_only_slow_work_shows_a_bar(monkeypatch, capsys, step, progress, shown):
    clock = iter(np.arange(1000) * step)
    monkeypatch.setattr(threads, "perf_counter", lambda: next(clock))
    assert Threads(1, progress).map(abs, range(9), "Working") == list(range(9))
    assert ("Working" in capsys.readouterr().err) == shown
