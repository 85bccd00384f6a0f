import numpy as np
import pandas as pd
import pytest
from helpers import table
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import sparse

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate
from turbocf_cbmf.data.joining import joined

from_frame = tc.Interactions.from_frame
small_rows = st.lists(
    st.tuples(st.integers(0, 6), st.sampled_from(["007", "7", "NA", "é", "a b"]), st.integers(-2, 5)),
    min_size=1,
)


@pytest.mark.filterwarnings("ignore::turbocf_cbmf.DataWarning")
@given(small_rows)
def test_frame_and_matrix_hold_the_last_row_of_each_pair(rows):
    data, expected = from_frame(table(*rows)), {(user, item): rating for user, item, rating in rows}
    assert {(user, item): rating for user, item, rating in data.to_frame().to_numpy()} == expected
    entries = data.to_sparse().tocoo()
    assert (
        dict(
            zip(zip(data.users[entries.row], data.items[entries.col], strict=True), entries.data, strict=True)
        )
        == expected
    )


def test_the_latest_time_wins():
    frame = table((1, 1, 5, "2024-03-01"), (1, 1, 2, "2024-01-01"), (1, 1, 3, None))
    with pytest.warns(tc.DataWarning, match="merged 2 repeated pairs"):
        assert from_frame(frame).ratings.tolist() == [5]


def test_a_matrix_keeps_its_zeros_and_never_sums_repeats():
    with pytest.warns(tc.DataWarning, match="1 repeated pair"):
        data = tc.Interactions.from_sparse(
            sparse.coo_array(([4, 3, 0], ([0, 0, 2], [1, 1, 0])), shape=(4, 3))
        )
    assert data.to_frame().to_numpy().tolist() == [[0, 1, 3], [2, 0, 0]]
    assert data.to_sparse().shape == (4, 3)


@pytest.mark.parametrize("dtype", ["category", "Int64", "float64", "uint8", object])
def test_the_type_of_an_id_column_does_not_matter(dtype):
    frame = table((3, 1), (1, 2), (2, 2))
    assert from_frame(frame.astype(dtype)).to_frame().to_numpy().tolist() == frame.to_numpy().tolist()


def test_columns_are_named_and_the_frame_is_not_shared():
    frame = pd.DataFrame({"who": [1, 2], "what": [3, 4], "stars": [1.0, 2.0], "rating": ["x", "y"]})
    data = from_frame(frame, user="who", item="what", rating="stars")
    frame.loc[0, "stars"] = 9
    assert data.ratings.tolist() == [1, 2]
    assert from_frame(frame, "who", "what", rating=None).ratings is None


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (table((1, 1, "good")), {}, "'good' at row 0, which is not a number"),
        (table((1, 1, 3, "01/02/2024")), {}, "'01/02/2024' at row 0"),
        (table((2.0**60, 1)), {}, "too large to keep every digit"),
        (table((1, 1)), {"rating": "stars"}, "no rating column named 'stars'"),
        (table((1, 1, np.inf)), {}, "no rows.*1 row with a missing or infinite rating"),
    ],
)
def test_bad_tables_name_the_cause(frame, options, message):
    with pytest.raises(ValueError, match=message):
        from_frame(frame, **options)


def test_filter_repeats_until_all_have_enough():
    frame = generate(200, 150, 6).to_frame().drop(columns="title")
    expected, size = frame[frame["rating"] >= 3], None
    while size != len(expected):
        size = len(expected)
        expected = (
            expected.groupby("user")
            .filter(lambda rows: len(rows) >= 3)
            .groupby("item")
            .filter(lambda rows: len(rows) >= 4)
        )
    data = from_frame(frame).filter(min_rating=3, min_per_user=3, min_per_item=4)
    assert_frame_equal(data.to_frame(), expected.reset_index(drop=True))
    assert data.n_users == expected["user"].nunique()
    with pytest.raises(ValueError, match="No rows pass"):
        data.filter(min_per_user=1000)


def test_titles_match_by_id_and_displays_escape_text():
    data = from_frame(table((1, "b"), (1, "a"))).with_titles({"z": "Z", "b": "B"})
    assert data.to_frame()["title"].fillna("none").tolist() == ["B", "none"]
    with pytest.warns(tc.DataWarning):
        html = from_frame(table((1, 1), (None, 1)).set_axis(["ok", "<script>"]))._repr_html_()
    assert "&lt;script&gt;" in html


@pytest.mark.filterwarnings("ignore::turbocf_cbmf.DataWarning")
@given(small_rows, small_rows, st.booleans())
def test_joining_equals_reading_both_at_once(old, new, timed):
    frames = [table(*[(*row, row[2] % 3) if timed else row for row in rows]) for rows in (old, new)]
    expected = from_frame(pd.concat(frames)).to_frame().sort_values(["user", "item"], ignore_index=True)
    assert_frame_equal(joined(*map(from_frame, frames)).to_frame(), expected)
