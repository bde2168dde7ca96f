"""Batches go through the providers' own SDKs, to a loopback server that follows their published rules."""

import pytest

from alphalaw.models.batches import gateway, pacing
from alphalaw.runner import batch_rounds
from hosted_models import BATCH_MODELS, CLAUDE, GEMINI, GPT
from simulated.agent import Agent
from simulated.batch_server import BatchServer


@pytest.fixture
def server():
    with BatchServer({model.removeprefix("gemini/"): Agent(0.7, noise=0.3) for model in BATCH_MODELS}) as running:
        yield running


@pytest.fixture
def study(server, problems, monkeypatch):
    """A function that returns the settings of a batched study of one model. Nothing in it waits."""
    monkeypatch.setattr(batch_rounds, "FIRST_POLL_S", 0.001)
    monkeypatch.setattr(batch_rounds, "LONGEST_POLL_S", 0.01)
    monkeypatch.setattr(pacing, "FIRST_WAIT_S", 0)
    monkeypatch.setattr(gateway, "SETTLE_S", 0)

    def settings_for(model, n=3, n_open=0, **settings):
        base = {GPT: server.url, CLAUDE: server.root, GEMINI: f"{server.root}/v1beta"}[model]
        defaults = {"name": "s", "models": [model], "datasets": [str(problems(n, n_open=n_open))], "api_base": base}
        return defaults | {"conditions": ["baseline"], "batch": True} | settings

    return settings_for
