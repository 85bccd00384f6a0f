"""Recall@20 and NDCG@20 on the published splits: the paper's figures, and its authors' program's."""

import pytest

import turbocf_cbmf as tc

CUBIC = [0.71, 0.1, -0.01]


@pytest.mark.parametrize(
    ("name", "alpha", "s", "filter", "recall", "ndcg"),
    [
        ("ml-1m-implicit", 0.5, 1, "linear", 0.1382, 0.0925),
        ("ml-1m-implicit", 0.5, 1, "second-order", 0.1572, 0.1003),
        ("ml-1m-implicit", 0.5, 1, CUBIC, 0.1344, 0.0909),
        ("gowalla", 0.7, 0.6, "linear", 0.1823, 0.1523),
        ("gowalla", 0.6, 0.7, "linear", 0.1830, 0.1513),
        ("gowalla", 0.6, 0.7, "second-order", 0.0280, 0.0224),
        ("gowalla", 0.6, 0.7, CUBIC, 0.1832, 0.1515),
        ("yelp2018", 0.6, 1, "linear", 0.0648, 0.0534),
        ("yelp2018", 0.6, 1, "second-order", 0.0693, 0.0574),
        ("yelp2018", 0.6, 1, CUBIC, 0.0638, 0.0524),
        ("yelp2018", 0.5, 1, "linear", 0.0684, 0.0565),
        ("yelp2018", 0.5, 1, "second-order", 0.0690, 0.0569),
        ("yelp2018", 0.5, 1, CUBIC, 0.0682, 0.0561),
    ],
)
def test_reference_value(public_split, name, alpha, s, filter, recall, ndcg):
    train, test = public_split(name)
    metrics = tc.evaluate_ranking(
        tc.TurboCF(alpha, s, filter, rescale=False, progress=False).fit(train), test
    )
    assert metrics[["recall", "ndcg"]].tolist() == pytest.approx([recall, ndcg], abs=0.0002)


def test_rescaling_rescues_the_second_order_filter(public_split):
    train, test = public_split("gowalla")
    sample = test.take(test.user_codes % 16 == 0)
    rescued, raw = (tc.TurboCF(0.7, 0.6, "second-order", rescale).fit(train) for rescale in (True, False))
    assert rescued.spectrum_ == pytest.approx((-1.33, 16.7), abs=0.05)
    assert tc.evaluate_ranking(rescued, sample)["recall"] > 0.16
    assert tc.evaluate_ranking(raw, sample)["recall"] < 0.01
