import os

import pytest
from hypothesis import settings

import turbocf_cbmf as tc
from turbocf_cbmf.data.downloads import in_data_folder

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def require_data(name):
    """Skip unless the public data set `name` is in the data folder. Tests never download it."""
    paths = [source.path for source in tc.datasets.SOURCES[name]]
    if not (all(map(in_data_folder, paths)) or in_data_folder(f"{name}/moviedata.mat")):
        stop = pytest.fail if os.environ.get("TURBOCF_CBMF_REQUIRE_DATA") else pytest.skip
        stop(f"needs {' and '.join(paths)} in the folder that TURBOCF_CBMF_DATA names")


@pytest.fixture
def public_split():
    def load(name):
        require_data(name)
        return tc.datasets.load_split(name)

    return load
