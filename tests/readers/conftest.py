import pytest

from ssc_cli.errors import InputError
from ssc_cli.readers import ReadOptions, load
from tests.readers.layouts import random_scene


@pytest.fixture
def scene():
    return random_scene(0)


@pytest.fixture
def refused():
    """Check that loading fails with one line that names the file and matches `cause`."""

    def check(path, cause, **options):
        with pytest.raises(InputError, match=cause) as caught:
            load(path, ReadOptions(**options))
        assert str(caught.value).startswith(f"{path}: ")
        assert str(caught.value).isprintable()

    return check
