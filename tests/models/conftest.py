"""Studies of hosted models, through real litellm against a loopback server.

These tests show what alphalaw sends and how it reads the answers. They cannot show what a real provider accepts.
"""

import pytest

from alphalaw.models import gateway
from harness import measure


@pytest.fixture
def study(server, problems):
    """A function that returns the settings of a study of one model on `n` problems, by default over all channels."""

    def settings_for(model, n=8, *, model_settings=None, n_open=0, **settings):
        # litellm adds the API's version to the address itself for these two.
        api_base = server.root if "claude" in model or "ollama" in model else server.url
        defaults = {
            "name": "s",
            "models": [model],
            "model_settings": {model: model_settings or {}},
            "datasets": [str(problems(n, n_open=n_open))],
            "conditions": ["channels"],
            "api_base": api_base,
        }
        return defaults | settings

    return settings_for


@pytest.fixture
def run(workspace, server, study, monkeypatch):
    """A function that runs the baseline condition on one model, with almost no waits, and returns the outcome."""
    monkeypatch.setattr(gateway, "FIRST_BACK_OFF_S", 0.005)
    monkeypatch.setattr(gateway, "POLL_S", 0.001)
    monkeypatch.setenv("OLLAMA_API_BASE", server.root)

    def run_study(model="openai/x", n=2, *, in_workspace=workspace, conditions=("baseline",), **settings):
        return measure(in_workspace, **study(model, n, conditions=list(conditions), **settings))

    return run_study
