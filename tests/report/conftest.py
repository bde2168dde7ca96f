"""Fixtures that the report's tests share. They build on the workspace of planted agents."""

import shutil

import duckdb
import pytest

from alphalaw.report.page.writer import write_report
from alphalaw.workspace import Workspace


@pytest.fixture(scope="module")
def report(planted):
    """The address of the planted workspace's report."""
    return write_report(planted).as_uri()


@pytest.fixture
def edited(planted, tmp_path):
    """A copy of the planted workspace, with its results changed by some SQL."""

    def edit(sql):
        workspace = Workspace.at(shutil.copytree(planted.root, tmp_path / "copy", symlinks=True))
        with duckdb.connect(workspace.results) as connection:
            connection.execute(sql)
        return workspace

    return edit
