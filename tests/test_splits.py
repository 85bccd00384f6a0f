import pandas as pd
import pytest
from helpers import table

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate

DATA = generate(400, 200, 15)


def pairs(data):
    return set(map(tuple, data.to_frame()[["user", "item"]].to_numpy()))


@pytest.mark.parametrize("by", ["user", "random", "time", "last"])
def test_parts_share_out_the_rows_whatever_their_order(by):
    parts = tc.split(DATA, test=0.2, validation=0.1, by=by)
    assert [len(part) / len(DATA) for part in parts] == pytest.approx([0.7, 0.1, 0.2], abs=0.01)
    assert set.union(*map(pairs, parts)) == pairs(DATA)
    assert sum(map(len, parts)) == len(DATA)
    again = tc.split(DATA.to_frame().sample(frac=1, random_state=0), test=0.2, validation=0.1, by=by)
    assert list(map(pairs, again)) == list(map(pairs, parts))


def test_each_user_gives_their_share_and_keeps_a_row():
    train, test = tc.split(DATA, test=0.3, seed=1)
    held, total = (
        part.to_frame().groupby("user").size().reindex(DATA.users, fill_value=0) for part in (test, DATA)
    )
    assert ((held - 0.3 * total).abs() < 1).all()
    assert pairs(test) != pairs(tc.split(DATA, test=0.3, seed=2)[1])
    train, _ = tc.split(DATA, test=1000)
    assert len(train) == DATA.n_users


def test_time_splits_never_look_ahead():
    train, validation, test = tc.split(DATA, test=0.2, validation=0.1, by="time")
    assert train.times.max() <= validation.times.min() <= validation.times.max() <= test.times.min()
    _, last = tc.split(DATA, by="last")
    pd.testing.assert_series_equal(
        last.to_frame().set_index("user")["time"], DATA.to_frame().groupby("user")["time"].max()
    )
    filtered, _ = tc.split(DATA.filter(min_rating=4), by="time")
    assert filtered.set_aside.times.max() <= filtered.times.max()


@pytest.mark.parametrize("by", ["user", "random"])
def test_folds_test_every_row_once(by):
    tests = []
    for train, test in tc.folds(DATA, 4, by=by):
        assert pairs(train) == pairs(DATA) - pairs(test)
        tests.append(test)
    assert set.union(*map(pairs, tests)) == pairs(DATA)
    assert sum(map(len, tests)) == len(DATA)
    assert max(map(len, tests)) - min(map(len, tests)) <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": 0.6, "validation": 0.4}, "less than 1"),
        ({"test": 0.0}, "above 0"),
        ({"by": "time"}, "needs a time"),
        ({}, "empty"),
    ],
)
def test_impossible_splits_say_why(options, message):
    with pytest.raises(ValueError, match=message):
        tc.split(table((1, 1), (2, 2)), **options)
