"""Fixtures that give the store's tests a small study to work on."""

import pytest

from alphalaw.api import publishing
from alphalaw.workspace import Workspace
from harness import measure
from stored_workspaces import publish_tables

PRICES = {"input_usd_per_million": 100, "output_usd_per_million": 100}


@pytest.fixture
def dataset(problems):
    """The problems that `run_study` measures. A test module overrides this to have others."""
    return problems(10)


@pytest.fixture
def run_study(workspace, server, dataset):
    """Return a function that measures a study's first `limit` problems with one simulated model."""

    def run(limit, name="s", place=workspace, **settings):
        defaults = {
            "models": ["openai/x"],
            "model_settings": {"openai/x": PRICES},
            "datasets": [str(dataset)],
            "api_base": server.url,
        }
        return measure(place, name=name, limit=limit, **defaults | settings)

    return run


@pytest.fixture
def run_and_publish(workspace, run_study):
    """Return a function that does what `run_study` does, and then publishes the record tables."""

    def run(limit, place=workspace, **settings):
        outcome = run_study(limit, place=place, **settings)
        publish_tables(place)
        return outcome

    return run


@pytest.fixture
def receiver(tmp_path):
    """Someone else's workspace, which does not exist yet."""
    return Workspace(tmp_path / "bob")


@pytest.fixture
def without_fits(monkeypatch):
    """Make `restore` and `delete` publish only the record tables, from which the others follow."""
    monkeypatch.setattr(publishing, "publish_results", publish_tables)
