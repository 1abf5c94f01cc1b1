import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds hopkins155/ and the other collections."""
    folder = os.environ.get("SSC_DATA")
    if not folder:
        pytest.skip("SSC_DATA does not name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def sample_data():
    return Path(__file__).parents[1] / "sample_data"
