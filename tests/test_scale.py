"""Memory limits, pruning, batches and clusters."""

import os
import tracemalloc
from dataclasses import dataclass

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import DEVICES, all_scores, assert_close, assert_top_k, dense_graph, random_likes
from pandas.testing import assert_frame_equal
from scipy import sparse

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate
from turbocf_cbmf.engines.limits import parse_memory
from turbocf_cbmf.engines.products import Rows, gather

DATA = generate(900, 2500, 90, 2)


@pytest.mark.parametrize(
    "model",
    [tc.TurboCF(), tc.TurboCF(filter="ideal"), tc.TurboCF(s=0.1, filter=[1, 2, 3, 4]), tc.FilterBank(4)],
)
def test_a_graph_that_does_not_fit_gives_the_same_answer(model):
    users = range(0, 900, 7) if isinstance(model, tc.FilterBank) or model.filter != "linear" else range(20)
    expected = model.fit(DATA).recommend(users)
    model.set_params(max_memory="16MB").fit(DATA)
    assert_close(
        model.recommend(users)["score"], expected["score"], 1e-3 if isinstance(model, tc.FilterBank) else 2e-5
    )
    assert_close(model.score(expected), expected["score"], 1e-3 if isinstance(model, tc.FilterBank) else 2e-5)
    assert not model.engine_._stored


@pytest.mark.parametrize("device", DEVICES[1:])
def test_a_graph_that_does_not_fit_on_a_device(device):
    expected = (
        tc.TurboCF(filter="second-order", rescale=False, device="cpu")
        .fit(small := generate(300, 300, 40))
        .recommend(range(40))
    )
    model = tc.TurboCF(filter="second-order", rescale=False, device=device, max_memory="500KB").fit(small)
    assert_close(model.recommend(range(40))["score"], expected["score"])
    assert not isinstance(model.engine_._stored[0].rest, list)


def test_the_limit_holds():
    data, model = (
        generate(3000, 12_000, 150, 2),
        tc.TurboCF(filter="second-order", max_memory="160MB", n_jobs=2),
    )
    model.fit(DATA).recommend(range(40))  # the compiler's memory is not the model's
    tracemalloc.start()
    model.fit(data).recommend(range(300))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 160e6 < sum(plan.n_bytes for plan in model.engine_.plans)


def test_what_cannot_fit_or_end_is_refused_with_the_estimate():
    with pytest.raises(MemoryError, match=r"needs about .* GB.*max_memory"):
        tc.TurboCF(max_memory="1MB").fit(DATA)
    with pytest.raises(MemoryError, match="recommend_batches"):
        tc.Popularity(max_memory="20MB").fit(DATA).recommend(k=2000)
    with pytest.raises(MemoryError, match="rank"):
        tc.BayesianMF(rank=900, max_memory="50MB").fit(DATA)
    with pytest.raises(ValueError, match="days"):
        tc.TurboCF(filter=[1] * 2_000_000, rescale=False, device="cpu", n_jobs=1).fit(
            generate(9000, 9000)
        ).recommend()
    with pytest.raises(ValueError, match="such as '4GB'"):
        tc.TurboCF(max_memory="lots").fit(DATA)
    assert [parse_memory(text) for text in ("4GB", "1.5 gib", 100)] == [4e9, 1.5 * 2**30, 100]


def test_positions_past_two_to_the_31(tmp_path):
    start = 2**31 + 5
    columns, values = (
        np.memmap(tmp_path / name, kind, "w+", shape=start + 2) for name, kind in [("c", "u4"), ("v", "f4")]
    )
    columns[start:], values[start:] = [0, 1], [2, 3]  # the files are sparse: nothing else is written
    matrix, out = (
        Rows(np.array([start, start + 2]), np.asarray(columns), np.asarray(values)),
        np.zeros(1, np.float32),
    )
    gather(matrix, np.float32([10, 100]), out)
    assert out == 320
    assert matrix.take(np.array([0, 0])).values.tolist() == [2, 3, 2, 3]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("coefficients", [[1], [2, -1]])
def test_pruning_keeps_each_items_strongest_links(device, coefficients):
    likes = random_likes(0, 1100, 60, 0.2) * np.random.default_rng(0).uniform(1, 2, (1100, 60))
    graph = dense_graph(likes, 0.5, 0.7)
    kept = graph >= np.sort(graph, axis=1)[:, -8:-7]
    graph *= kept | kept.T
    expected = likes @ (graph if coefficients == [1] else 2 * graph - graph @ graph)
    model = tc.TurboCF(0.5, 0.7, coefficients, False, True, neighbours=8, device=device).fit(
        sparse.csr_array(likes)
    )
    assert_close(all_scores(model), expected)
    assert_top_k(model.recommend(k=5), expected, likes == 0, 5)


def test_batches_and_parquet_hold_the_same_lists(tmp_path):
    model = tc.MF(epochs=2).fit(DATA)
    expected = model.recommend(k=3, deny=[1])
    assert_frame_equal(
        pd.concat(model.recommend_batches(k=3, deny=[1], batch_size=400), ignore_index=True), expected
    )
    model.recommend_to_parquet(tmp_path / "lists.parquet", k=3, deny=[1], batch_size=400)
    assert_frame_equal(pd.read_parquet(tmp_path / "lists.parquet"), expected)
    with pytest.raises(ValueError, match="k must"):
        model.recommend_to_parquet(tmp_path / "lists.parquet", k=0)
    assert len(pd.read_parquet(tmp_path / "lists.parquet")) == len(expected)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def jobs(base):
    blocks = tc.CBMF(base, n_communities=5, mode="blocks").fit(DATA)
    _, trials = tc.tune(tc.MF(epochs=3), DATA, {"rank": [2, 4, 8]})
    return (
        blocks.recommend(k=3),
        trials[["rank", "rmse"]],
        tc.TurboCF(filter="ideal").fit(DATA).recommend(k=3),
    )


def test_a_cluster_gives_what_one_process_does(client):
    expected = jobs(tc.MF(epochs=5))
    with joblib.parallel_config(backend="dask"):
        found = jobs(tc.MF(epochs=5))
    for frames in zip(found, expected, strict=True):
        assert_frame_equal(*frames, check_exact=True)
    tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(tasks.values()) >= 5 + 3 + 2 * 2


def test_a_worker_killed_midway_changes_nothing(client, tmp_path):
    marker = tmp_path / "killed"

    @dataclass(eq=False, repr=False)
    class Fragile(tc.MF):
        def learn(self, ratings, threads):
            if not marker.exists():
                marker.touch()
                os._exit(1)
            return tc.MF.learn(self, ratings, threads)

    expected = tc.CBMF(tc.MF(epochs=5), n_communities=5, mode="blocks").fit(DATA).score(DATA)
    with joblib.parallel_config(backend="dask"):
        model = tc.CBMF(Fragile(epochs=5), n_communities=5, mode="blocks").fit(DATA)
    assert marker.exists()
    assert np.array_equal(model.score(DATA), expected)
