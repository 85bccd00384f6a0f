import ir_measures
import pandas as pd
import pytest
from helpers import table
from ir_measures import AP, RR, P, R, Success, nDCG

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate


def lists(*rows):
    return pd.DataFrame(rows, columns=["user", "item", "rank"])


def trec(frame, **columns):
    return pd.DataFrame(
        {"query_id": frame["user"].astype(str), "doc_id": frame["item"].astype(str), **columns}
    )


@pytest.mark.parametrize("k", [1, 5, 20])
def test_every_metric_equals_ir_measures_for_every_user(k):
    train, test = tc.split(generate(150, 120, 20), test=0.4)
    model = tc.TurboCF().fit(train)
    ours, found = tc.evaluate_ranking(model, test, k=[1, 5, 20], per_user=True).loc[k], model.recommend(k=20)
    names = {
        R @ k: "recall",
        nDCG @ k: "ndcg",
        P @ k: "precision",
        AP @ k: "map",
        RR @ k: "mrr",
        Success @ k: "hit_rate",
    }
    theirs = list(
        ir_measures.iter_calc(
            list(names), trec(test.to_frame(), relevance=1), trec(found, score=-1.0 * found["rank"])
        )
    )
    assert len(theirs) == ours.size
    for result in theirs:
        assert ours.loc[int(result.query_id), names[result.measure]] == pytest.approx(result.value)
    means = tc.evaluate_ranking(model, test, k=k)
    assert means.drop("coverage").tolist() == pytest.approx(ours.mean().tolist())
    assert means["coverage"] == found.loc[found["rank"] <= k, "item"].nunique() / 120


def test_one_relevant_item_found():
    metrics = tc.evaluate_ranking(lists((1, "a", 1)), table((1, "a")), k=10)
    assert metrics[["precision", "recall", "ndcg"]].tolist() == [0.1, 1, 1]


def test_a_user_with_no_test_items_is_left_out_and_an_unknown_item_is_a_miss():
    model = tc.TurboCF().fit(table((1, "a"), (2, "a"), (2, "b"), (3, "b")))
    test = table((1, "b", 5), (1, "new", 4), (3, "a", -2))
    assert tc.evaluate_ranking(model, test, per_user=True)["recall"].to_dict() == {1: 0.5}
    assert tc.evaluate_ranking(model, test, min_rating=5)["recall"] == 1


def test_a_user_with_no_list_scores_zero_and_a_repeat_is_one_hit():
    assert tc.evaluate_ranking(lists((1, "a", 1), (1, "a", 2)), table((1, "a"), (2, "a")))["recall"] == 0.5
    assert tc.evaluate_ranking(lists(), table((1, "a"))).sum() == 0


def test_bad_requests():
    for k in (0, [], [5, 0]):
        with pytest.raises(ValueError, match="k must be"):
            tc.evaluate_ranking(lists((1, "a", 1)), table((1, "a")), k=k)
    with pytest.raises(ValueError, match="counts from 1"):
        tc.evaluate_ranking(lists((1, "a", 0)), table((1, "a")))
