"""Each factorization kernel beside its rule in plain NumPy."""

import numpy as np
import pytest
from helpers import assert_close, random_likes
from scipy import sparse

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate
from turbocf_cbmf.engines.products import as_rows
from turbocf_cbmf.engines.threads import Threads
from turbocf_cbmf.factorization import fanmf, gibbs, sgd, svdpp
from turbocf_cbmf.factorization.least_squares import Regression, features_of, solve_side
from turbocf_cbmf.factorization.ratings import Ratings
from turbocf_cbmf.factorization.vectors import as_block, by_vector

RATED = random_likes(0, 12, 200, 0.6)
RATED[0], RATED[1] = 1, 0  # more than one batch, and none
DENSE = RATED * np.random.default_rng(0).uniform(1, 5, RATED.shape)
RATINGS = Ratings(as_rows(sparse.csr_array(DENSE)), 200)
STEP, PENALTY = 0.01, 0.1
RATES = sgd.Rates(*np.float32([STEP, 1 - STEP * PENALTY] * 2))
any_rank = pytest.mark.parametrize("rank", [3, 31, 70])


def vectors(rank, *sizes):
    random = np.random.default_rng(rank)
    return [random.uniform(0, 0.3, (size, rank)).astype(np.float32) for size in sizes]


def assert_blocks(blocks, expected):
    for block, rows in zip(blocks, expected, strict=True):
        assert_close(by_vector(block, len(rows))[:, : rows.shape[1]] if rows.ndim == 2 else block, rows, 1e-4)


@any_rank
@pytest.mark.parametrize("implicit", [False, True])
def test_gradient_steps(rank, implicit):
    p, q, y = vectors(rank, 12, 200, 200)
    weights, links, bu, bi = sgd.new_weights([p, q]), as_block(y), np.zeros(12), np.zeros(200)
    if implicit:
        svdpp.descend_users(
            RATINGS.by_user, np.arange(12), weights, links, RATES, as_block(np.zeros((3, rank)))
        )
    else:
        sgd.descend(RATINGS.users, RATINGS.items, RATINGS.values, weights, RATES)
    for u, i in zip(RATINGS.users, RATINGS.items, strict=True):
        rated, share = RATED[u] > 0, implicit / np.sqrt(RATED[u].sum())
        whole = p[u] + share * y[rated].sum(0)
        error = DENSE[u, i] - bu[u] - bi[i] - whole @ q[i]
        bu[u], bi[i] = bu[u] + STEP * (error - PENALTY * bu[u]), bi[i] + STEP * (error - PENALTY * bi[i])
        y[rated] += implicit * STEP * (error * share * q[i] - PENALTY * y[rated])
        p[u], q[i] = (
            p[u] + STEP * (error * q[i] - PENALTY * p[u]),
            q[i] + STEP * (error * whole - PENALTY * q[i]),
        )
    assert_blocks([*weights, links], [p, q, bu, bi, y])


def test_strata_hold_every_rating_once_and_share_nothing():
    cells = sgd._cells(RATINGS, 4, np.random.default_rng(0))
    users, items, values = map(np.concatenate, zip(*(cell for band in cells for cell in band), strict=True))
    assert_close(sparse.coo_array((values, (users, items)), DENSE.shape).toarray(), DENSE)
    for shift in range(4):
        for side in (0, 1):
            members = np.concatenate([np.unique(cells[band][(band + shift) % 4][side]) for band in range(4)])
            assert len(members) == len(set(members))


@any_rank
@pytest.mark.parametrize("overshoot", [0.0, 0.8])
def test_least_squares_and_gibbs_draws(rank, overshoot):
    old, items, means, noise, (precisions,) = vectors(rank + 1, 12, 200, 12, 12, 1)
    item_weights, weights, out = items[:, 0] + 1, old[:, 0] + 2, old.copy()
    problem = Regression(
        *features_of(items, np.sqrt(item_weights)),
        weights,
        means,
        precisions + 1,
        noise,
        np.arange(12),
        overshoot,
    )
    errors, _ = solve_side(RATINGS.by_user, problem, out, Threads(1))
    features = np.column_stack([items[:, :-1], np.ones(200)])
    for u in range(12):
        w, targets = weights[u] * item_weights * RATED[u], DENSE[u] - items[:, -1]
        A = np.diag(precisions + 1) + features.T @ (w[:, None] * features)
        mean = np.linalg.solve(A, (precisions + 1) * means[u] + features.T @ (w * targets))
        draw = (
            mean
            + overshoot * (mean - old[u])
            + np.sqrt(1 - overshoot**2) * np.linalg.solve(np.linalg.cholesky(A).T, noise[u])
        )
        assert_close(out[u], draw, 5e-4)
        assert errors[u] == pytest.approx((w * (targets - features @ draw) ** 2).sum() / weights[u], rel=1e-3)


@pytest.mark.parametrize(("rank", "n_rated"), [(1, 0), (5, 1), (5, 4), (22, 18), (30, 9)])
@pytest.mark.parametrize("overshoot", [0.0, 0.8])
def test_draws_from_few_ratings_have_the_exact_mean_and_covariance(rank, n_rated, overshoot):
    size = rank + 1
    items, (old, mean, precisions) = vectors(size, 20, 3)
    # A draw is linear in its two rows of noise, so each unit of noise in turn shows the whole map.
    noise = np.eye(2 * size + 1, 2 * size, -1, dtype=np.float32).reshape(-1, size)
    n_draws, targets, roots = len(noise) // 2, np.arange(1.0, n_rated + 1) / 5, np.sqrt(items[:, 0] + 1)
    out, rated = np.tile(old, (n_draws, 1)), np.tile(np.pad(targets, (0, 20 - n_rated)), (n_draws, 1))
    weights, means = np.full(n_draws, 2, np.float32), np.tile(mean, (n_draws, 1))
    problem = Regression(
        *features_of(items, roots),
        weights,
        means,
        precisions + 1,
        noise,
        np.arange(1, len(noise), 2),
        overshoot,
    )
    solve_side(as_rows(sparse.csr_array(rated)), problem, out, Threads(1))
    features, w = np.column_stack([items[:n_rated, :-1], np.ones(n_rated)]), 2 * roots[:n_rated] ** 2
    A = np.diag(precisions + 1) + features.T @ (w[:, None] * features)
    solution = np.linalg.solve(
        A, (precisions + 1) * mean + features.T @ (w * (targets - items[:n_rated, -1]))
    )
    assert_close(out[0], solution + overshoot * (solution - old), 5e-4)
    assert_close((out[1:] - out[0]).T @ (out[1:] - out[0]), (1 - overshoot**2) * np.linalg.inv(A), 5e-4)


@any_rank
def test_link_draws(rank):
    residuals, y, noise, (precision, link_precision) = vectors(rank, 12, 200, 200, 2)
    shares, blocks = (
        DENSE.T / 10,
        [as_block(part) for part in (residuals, y, precision[None] + 1, link_precision[None] + 1, noise)],
    )
    gibbs.draw_links(as_rows(sparse.csr_array(shares)), *blocks, np.arange(200), 0.0)
    for j, w in enumerate(shares):
        residuals += np.outer(w, y[j])
        certainty = link_precision + 1 + (precision + 1) * (w @ w)
        y[j] = (precision + 1) * (w @ residuals) / certainty + noise[j] / np.sqrt(certainty)
        residuals -= np.outer(w, y[j])
    assert_blocks(blocks[:2], [residuals, y])


@any_rank
@pytest.mark.parametrize("kl", [False, True])
def test_multiplicative_updates(rank, kl):
    p, q, (usual, pull, sparsity) = vectors(rank, 12, 200, 3)
    block, penalties = (
        as_block(p),
        fanmf.Penalties(*(as_block(row[None]) for row in (usual, pull, sparsity, np.ones(rank)))),
    )
    fanmf.update_rows(
        RATINGS.by_user, 0, 12, block, as_block(q), penalties, kl, np.empty(len(RATINGS), np.float32)
    )
    if kl:
        expected = (p * (DENSE / (p @ q.T) @ q) + pull * usual) / (RATED @ q + pull + sparsity)
    else:
        expected = p * (DENSE @ q + pull * usual) / (RATED * (p @ q.T) @ q + pull * p + sparsity)
    assert_blocks([block], [expected])


@pytest.mark.parametrize("loss", ["squared", "kl"])
@pytest.mark.parametrize(
    "settings", [{}, {"rank": 40, "regularization": 0, "sparsity": 1}, {"biases": False, "init": "uniform"}]
)
def test_fanmf_stays_non_negative_and_its_loss_never_rises(loss, settings):
    frame = generate(300, 100).to_frame().eval("rating = rating - 3")
    model = tc.FANMF(loss=loss, **settings).fit(frame)
    for learned in (model.user_factors_, model.item_factors_, model.user_biases_, model.item_biases_):
        assert learned.to_numpy().min() >= 0
    losses = model.history_["training_loss"]
    assert losses.diff().max() <= 1e-6 * losses.min()
    assert losses.iloc[-1] < 0.8 * losses.iloc[0]
