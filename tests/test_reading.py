import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import require_data
from helpers import table
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import turbocf_cbmf as tc
from turbocf_cbmf.data.downloads import in_data_folder

ROWS = [["José", "007", 4.5], ["NA", "7", 3.0], ["José", "7", 0.0]]
CLEAN = "user,item,rating\nJosé,007,4.5\nNA,7,3\nJosé,7,0\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tc.read_interactions(tmp_path / name, **options).to_frame().to_numpy().tolist()

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in ("\t", "::", "|", " ", "   ", ", ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.split("\n", 1)[1],
        "Sales, spring\n\n# made by a tool\n" + CLEAN,
        "Report,,\n" + CLEAN,
        CLEAN.replace("user,item,rating", "user_id:token,Movie ID,STARS"),
        CLEAN.replace("NA,", "user,item,rating\nNA,"),
        'Stars,note,Product,Customer\n4.5,"a,\nb",007,José\n3,,7,NA\n0,x,"7",José',
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content) == ROWS


def test_other_formats(read, tmp_path):
    frame = table(*ROWS)
    assert read(gzip.compress(CLEAN.encode()), "a.csv.gz") == ROWS
    assert read(frame.to_parquet(), "a.parquet") == ROWS
    assert read(frame.to_json(orient="records", lines=True), "a.jsonl") == ROWS
    frame.to_excel(tmp_path / "b.xlsx", startrow=2, index=False)
    assert read((tmp_path / "b.xlsx").read_bytes(), "a.xlsx") == ROWS
    assert read("who,007,7\nJosé,4.5,0\nNA,,3\n", format="wide") == [ROWS[0], ROWS[2], ROWS[1]]
    assert read("1 5 6\n2\n3 5\n", format="lists") == [[1, 5], [1, 6], [3, 5]]
    sparse.save_npz(tmp_path / "b.npz", sparse.csr_array([[0, 2]]))
    assert read((tmp_path / "b.npz").read_bytes(), "a.npz") == [[0, 1, 2]]


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_polars_and_arrow_work_wherever_a_frame_does(convert):
    frame = table(*ROWS[:2], ["NA", "007", 2.0])
    model = tc.MF().fit(convert(frame))
    assert model.predict(convert(frame)).tolist() == tc.MF().fit(frame).predict(frame).tolist()
    assert model.recommend(deny=convert(table(("José", "7")))).empty
    assert len(model.recommend_for(convert(frame))) == 1


@pytest.mark.parametrize(
    "date",
    [
        "2024-03-15",
        "15/03/2024",
        "3/15/2024",
        "15.03.2024",
        "15 Mar 2024",
        '"March 15, 2024"',
        "2024/03/15 00:00",
    ],
)
def test_dates(read, date):
    assert read(f"user,item,date\n1,2,{date}\n") == [[1, 2, pd.Timestamp("2024-03-15")]]


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        ("user,item,date\n1,2,01/02/2024\n", "dayfirst=", {"dayfirst": True}),
        ("user;item;rating\n1;2;1,234\n", "decimal=", {"decimal": ","}),
        ("a,b\n1,2\n", r"columns are \['a', 'b'\]. Pass user=..., item=", {"user": "a", "item": "B"}),
        ("user,customer,item\n1,2,3\n", "Several columns could be the user", {"user": "customer"}),
        ("ann,tea\n", "is a header", {"header": False}),
        ("1,2,3,4,5\n", "which column", {"user": 0, "item": 3}),
        ("user,item,rating\n1,2,good\n", "'good' at row 2", {"rating": None}),
    ],
)
def test_an_ambiguous_file_says_what_to_pass(read, content, message, options):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert len(read(content, **options)) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a table"),
        ("user,item\n", "no rows"),
        ("user,item\n1,2\n1,3\n1,2,3\n", "has 3 cells"),
        ("user,item\n1,9.78044E+12\n", "rounded"),
        ('user,item\n1,"2\n3,4\n', "never closed"),
        ("user,item\n1,2\nTotal,2\n", "row of totals"),
    ],
)
def test_a_broken_file_names_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_long_ids_repeats_and_rows_left_out(read):
    assert read(f"user,item\n{2**53 + 1},{10**30}\n") == [[2**53 + 1, str(10**30)]]
    assert read("user,item\n0,07\n+1,7\n") == [["0", "07"], ["+1", "7"]]
    log = "user,item,qty\n1,2,3\n1,2,4\n1,3,1\n"
    assert read(log, repeats="count") == [[1, 2, 2], [1, 3, 1]]
    assert read(log, rating="qty", repeats="sum") == [[1, 2, 7], [1, 3, 1]]
    with pytest.warns(tc.DataWarning, match="1 row with an empty id .first at row 5.*1 repeated pair"):
        assert read(log + ",2,1\n") == [[1, 2], [1, 3]]


@pytest.mark.filterwarnings("ignore::turbocf_cbmf.DataWarning")
@pytest.mark.parametrize(
    ("path", "options", "counts"),
    [
        ("ml-100k/u.data", {}, (943, 1682, 100_000)),
        ("ml-1m/moviedata.mat", {}, (6040, 3706, 1_000_203)),
        ("filmtrust/ratings.txt", {}, (1508, 2071, 35_494)),
        ("wikilens/out.wikilens-ratings", {}, (326, 5111, 26_937)),
        ("cellphones/cellphones ratings.csv", {}, (99, 33, 990)),
        ("jester/jester_ratings.csv", {}, (906, 140, 38_217)),
        (
            "jester/jester-data-1.zip",
            {"format": "wide", "header": False, "first_column": "ignore", "missing": 99},
            (24_983, 100, 1_810_455),
        ),
        ("goodbooks-10k/ratings_random.csv", {}, (2672, 9990, 298_176)),
        ("gowalla/gowalla_train.npz", {}, (29_858, 40_981, 810_128)),
        ("yelp2018/yelp_test.npz", {}, (31_668, 38_048, 324_147)),
        ("ml-1m-implicit/ml-1m_train.npz", {}, (5949, 2810, 403_277)),
    ],
)
def test_public_files_read_to_their_counts(path, options, counts):
    require_data(path.split("/")[0])
    data = tc.read_interactions(in_data_folder(path), **options)
    assert (data.n_users, data.n_items, len(data)) == counts
    assert data.ratings is not None


@pytest.mark.skipif(sys.platform != "linux", reason="sets a memory cap as Linux does")
def test_too_large_a_file_is_refused_under_a_memory_cap(tmp_path):
    (tmp_path / "huge.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2**22) * 2000)  # 33 GB unpacked
    script = f"""
import resource, psutil, turbocf_cbmf as tc
resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + 10**9] * 2)
tc.read_interactions({str(tmp_path / "huge.csv.gz")!r})
"""
    assert (
        "the most that can be read here"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )


ids = st.sampled_from(["007", "7", "NA", "a,b", 'say "hi"', "é", "=1+1", "-3", "10" * 15, "x y"])


@pytest.mark.parametrize(
    "model", [tc.TurboCF(), tc.FilterBank(), tc.GFCF(), tc.CBMF(tc.BayesianMF(sweeps=5)), tc.FANMF()]
)
@given(st.dictionaries(st.tuples(ids, ids), st.floats(0.5, 5), min_size=1), st.sampled_from(",;\t"))
def test_any_small_table_goes_all_the_way(tmp_path_factory, model, ratings, separator):
    folder = tmp_path_factory.mktemp("round")
    table(*[(*pair, rating) for pair, rating in ratings.items()]).to_csv(
        folder / "a.csv", sep=separator, index=False
    )
    data = tc.read_interactions(folder / "a.csv")
    assert list(map(tuple, data.to_frame()[["user", "item"]].astype(str).to_numpy())) == list(ratings)
    model.fit(data).save(folder / "model")
    lists = tc.load(folder / "model").recommend()
    users, items = (set(side) for side in zip(*ratings, strict=True))
    assert set(map(tuple, lists[["user", "item"]].astype(str).to_numpy())) == {
        (u, i) for u in users for i in items
    } - set(ratings)
    assert np.isfinite(lists["score"]).all()


@pytest.mark.parametrize("ending", ["jsonl", "parquet"])
def test_typed_files_may_hold_ratings_and_dates_as_text(tmp_path, ending):
    frame = pd.DataFrame(
        {
            "user": [1, 2, 3],
            "item": 5,
            "rating": ["4,5", "n/a", "3"],
            "time": ["13.01.2024", None, "01.02.2024"],
        }
    )
    path = tmp_path / f"rows.{ending}"
    frame.to_parquet(path) if ending == "parquet" else frame.to_json(path, orient="records", lines=True)
    with pytest.warns(tc.DataWarning, match="1 row with a missing"):
        read = tc.read_interactions(path).to_frame()
    assert read["rating"].tolist() == [4.5, 3]
    assert read["time"].tolist() == [pd.Timestamp("2024-01-13"), pd.Timestamp("2024-02-01")]


def test_a_missing_rating_in_the_first_row_does_not_make_it_a_header(tmp_path):
    (path := tmp_path / "rows.tsv").write_text("1\t10\tNaN\n2\t11\t3\n3\t10\t2\n")
    with pytest.warns(tc.DataWarning, match="first at row 1"):
        assert tc.read_interactions(path).users.tolist() == [2, 3]
