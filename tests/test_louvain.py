import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import random_likes, table
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate

DATA = generate(500, 250, 20, n_tastes=5)


def networkx_modularity(parts, resolution=1):
    graph = parts.to_networkx()
    groups = nx.utils.groups(nx.get_node_attributes(graph, "community"))
    return nx.community.modularity(graph, groups.values(), resolution=resolution)


@given(
    st.integers(0, 999),
    st.sampled_from([0.02, 0.2, 5]),
    st.sampled_from([0.5, 1, 2]),
    st.booleans(),
    st.floats(0, 1),
)
def test_any_count_is_met_and_modularity_equals_networkx(seed, density, resolution, weighted, share):
    matrix = sparse.csr_array(random_likes(seed, 15, 20, density))
    matrix.data = np.random.default_rng(seed).integers(-3, 4, matrix.nnz)
    found = tc.louvain(matrix, resolution=resolution, weighted=weighted, seed=seed)
    count = 1 + int(share * (len(found.user_labels) + len(found.item_labels) - 1))
    resized = found.resize(count)
    assert set(resized.user_labels) | set(resized.item_labels) == set(range(count))
    for parts in (found, resized):
        assert parts.modularity == pytest.approx(networkx_modularity(parts, resolution), abs=1e-6)
    assert min(weight for *_, weight in found.to_networkx().edges(data="weight")) > 0


def test_the_graph_and_the_sizes_are_the_datas():
    parts, frame = tc.louvain(DATA, weighted=True), DATA.to_frame()
    graph = parts.to_networkx()
    assert [
        graph.edges[("user", row.user), ("item", row.item)]["weight"] for row in frame.itertuples()
    ] == frame["rating"].tolist()
    assert graph.number_of_edges() == len(frame)
    inside = frame["user"].map(parts.user_labels) == frame["item"].map(parts.item_labels)
    assert parts.inside_share == inside.mean()
    assert parts.sizes.sum().tolist() == [DATA.n_users, frame["item"].nunique(), inside.sum()]
    assert dict(parts.to_networkx(of_communities=True).nodes(data="users")) == parts.sizes["users"].to_dict()


@pytest.mark.parametrize("engine", ["numba", "python-louvain"])
def test_planted_communities_are_recovered(engine):
    parts = tc.louvain(DATA, engine=engine)
    assert parts.n_communities == 5
    for labels in (parts.user_labels, parts.item_labels):
        assert pd.crosstab(labels, labels.index % 5).max(axis=1).sum() > 0.95 * len(labels)


def test_as_good_as_the_reference(public_split):
    train, _ = public_split("filmtrust")
    assert tc.louvain(train).modularity > tc.louvain(train, engine="python-louvain").modularity - 0.005


def test_a_sweep_is_nested_and_equals_separate_calls():
    found = tc.louvain(DATA)
    sweep = {count: found.resize(count) for count in range(25, 0, -1)}
    for count in (1, 3, 6, 25):
        assert sweep[count].user_labels.equals(tc.louvain(DATA, count).user_labels)
    for count in range(1, 25):
        assert (sweep[count].user_labels.groupby(sweep[count + 1].user_labels).nunique() == 1).all()
    assert max(sweep, key=lambda count: sweep[count].modularity) == 5
    assert (sweep[25].sizes["ratings"] > 0).all()


def test_a_merge_is_the_one_that_loses_least():
    found = tc.louvain(DATA)
    every_merge = [
        tc.Partition.from_labels(
            DATA, found.user_labels.replace(a, b), found.item_labels.replace(a, b)
        ).modularity
        for a in range(5)
        for b in range(a)
    ]
    assert found.resize(4).modularity == pytest.approx(max(every_merge))


def test_thousands_of_islands_merge():
    assert tc.louvain(sparse.eye_array(5000), 4).sizes["ratings"].between(500, 2500).all()


def test_row_order_changes_nothing():
    frame = DATA.to_frame()
    assert tc.louvain(frame, 9).item_labels.equals(
        tc.louvain(frame.sample(frac=1, random_state=0), 9).item_labels
    )


def test_what_cannot_be_met_says_why():
    with pytest.raises(ValueError, match="only 3 users and items, too few for 4"):
        tc.louvain(table((1, 1), (1, 2)), 4)
    with pytest.raises(ValueError, match="no label for item 2"):
        tc.Partition.from_labels(table((1, 1), (1, 2)), {1: "a"}, {1: "a"})
