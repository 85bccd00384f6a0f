"""Loaders, on the public files and on made-up ones served from this machine."""

import hashlib
import socket
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from conftest import require_data

import turbocf_cbmf as tc


@pytest.mark.parametrize(
    ("name", "sizes", "title"),
    [
        ("gowalla", (29858, 40981, 810128 + 217242), None),
        ("yelp2018", (31668, 38048, 1237259 + 324147), None),
        ("ml-1m-implicit", (5949, 2810, 403277 + 57532), None),
        ("ml-100k", (943, 1682, 100000), (543, "Misérables, Les (1995)")),
        ("filmtrust", (1508, 2071, 35497 - 3), None),
        ("wikilens", (326, 5111, 26937), None),
        ("cellphones", (99, 33, 990), (1, "Apple iPhone 13 Mini")),
        ("jester", (24983, 100, 1810455), None),
        ("jester-small", (906, 140, 38217), None),
        ("goodbooks-10k", (2672, 9990, 298176), (5, "The Great Gatsby")),
    ],
)
def test_public_sizes_and_titles(public_split, name, sizes, title):
    train, test = public_split(name)
    data = tc.datasets.load(name)
    assert (
        (data.n_users, data.n_items, len(data))
        == sizes
        == (train.n_users, test.n_items, len(train) + len(test))
    )
    assert data.titles is None if title is None else data.titles[title[0]] == title[1]


def test_ml_1m():
    require_data("ml-1m")
    data = tc.datasets.load("ml-1m")
    assert (data.n_users, data.n_items, len(data)) == (6040, 3706, 1000203 if data.notes else 1000209)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder served on the loopback address, and a function that points a data set at files in it."""
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.delenv("TURBOCF_CBMF_DATA", raising=False)
    monkeypatch.setenv("TURBOCF_CBMF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def publish(name, port=server.server_port):
            def served(source):
                file = folder / source.url.rsplit("/", 1)[1]
                checksum = f"sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}"
                return replace(source, url=f"http://127.0.0.1:{port}/{file.name}", checksum=checksum)

            monkeypatch.setitem(tc.datasets.SOURCES, name, list(map(served, tc.datasets.SOURCES[name])))

        yield folder, publish
        server.shutdown()


def test_a_zip_is_downloaded_once(site):
    folder, publish = site
    with zipfile.ZipFile(folder / "ml-1m.zip", "w") as archive:
        archive.writestr("ml-1m/ratings.dat", "1::10::5::86400\n2::11::3::0\n")
        archive.writestr(
            "ml-1m/movies.dat", "10::Café: A Tale (2001)::Drama\n11::B::Drama\n".encode("latin-1")
        )
    publish("ml-1m")
    tc.datasets.load("ml-1m")
    (folder / "ml-1m.zip").unlink()
    first = tc.datasets.load("ml-1m").to_frame().astype(str).iloc[0]
    assert first.tolist() == ["1", "10", "5.0", "1970-01-02", "Café: A Tale (2001)"]


def test_a_tar_archive(site):
    folder, publish = site
    (folder / "rows").write_text("% bip weighted\n1\t2\t0\t5\n")
    with tarfile.open(folder / "download.tsv.wikilens-ratings.tar.bz2", "w:bz2") as archive:
        archive.add(folder / "rows", "wikilens-ratings/out.wikilens-ratings")
    publish("wikilens")
    assert tc.datasets.load("wikilens").ratings.tolist() == [0]


def test_one_line_a_user(site):
    folder, publish = site
    (folder / "train.txt").write_text("0 1 2\n1 0\n")
    (folder / "test.txt").write_text("0 \n1 3 2\n")
    publish("amazon-book")
    train, test = tc.datasets.load_split("amazon-book")
    assert train.to_sparse().toarray().tolist() == [[0, 1, 1, 0], [1, 0, 0, 0]]
    assert test.to_sparse().toarray().tolist() == [[0, 0, 0, 0], [0, 0, 1, 1]]


def test_a_changed_download_is_not_kept(site, tmp_path):
    folder, publish = site
    (folder / "ratings.txt").write_text("1 1 2\n")
    publish("filmtrust")
    (folder / "ratings.txt").write_text("1 1 4\n")
    with pytest.raises(OSError, match="does not match its checksum"):
        tc.datasets.load("filmtrust")
    assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_offline_the_error_says_where_to_put_the_file(site, tmp_path):
    folder, publish = site
    (folder / "ratings.txt").write_text("1 1 2\n")
    with socket.socket() as silent:  # bound but not listening, so it refuses
        silent.bind(("127.0.0.1", 0))
        publish("filmtrust", silent.getsockname()[1])
        with pytest.raises(FileNotFoundError, match=r"filmtrust/ratings\.txt.*TURBOCF_CBMF_DATA") as caught:
            tc.datasets.load("filmtrust")
        target = tmp_path / "cache" / "filmtrust" / "ratings.txt"
        assert str(target) in str(caught.value)
        (folder / "ratings.txt").rename(target)
        assert len(tc.datasets.load("filmtrust")) == 1


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="'gowalla'"):
        tc.datasets.load("gowala")
