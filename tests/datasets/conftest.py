from functools import partial

import pytest

from problem_files import write_and_load


@pytest.fixture
def read(tmp_path):
    """`write_and_load`, in the test's own folder."""
    return partial(write_and_load, tmp_path)
