"""Fixtures for the tests of local models. They import torch only when a test runs, which keeps collection fast."""

import pytest


@pytest.fixture
def tiny():
    """The module that builds tiny models."""
    import tiny_models

    return tiny_models


@pytest.fixture
def save(tiny, tmp_path):
    """Save a tiny model as the runner's default, and return the model and its tokenizer."""
    return lambda **settings: tiny.save_tiny_model(tmp_path / "model", **settings)


@pytest.fixture
def runner(tmp_path):
    from local_runner import Runner

    return Runner(tmp_path / "model")
