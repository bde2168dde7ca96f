"""How close `plan` and a run's revised estimate come to the bill."""

import re
from functools import partial

import pytest
from aiohttp import web

import alphalaw
from harness import in_ledger, measure
from simulated.agent import Agent
from simulated.server import completion, tokens


def plan(workspace, problems, model, **parameters):
    settings = {model: {"parameters": parameters}}
    study = alphalaw.Study(models=[model], datasets=[str(problems(4))], model_settings=settings)
    return alphalaw.plan(study, workspace.root)


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        ("gpt-5.2", {}),
        ("azure/gpt-5.2", {}),
        ("claude-sonnet-4-6", {}),
        ("gemini/gemini-2.5-flash-lite", {}),
        ("claude-sonnet-5", {"thinking": {"type": "disabled"}}),
    ],
)
def test_a_model_that_will_not_think_is_quoted_without_thinking(workspace, problems, model, parameters):
    quoted = plan(workspace, problems, model, **parameters)
    assert quoted.cost_range_usd == (quoted.cost_usd, quoted.cost_usd)
    assert quoted.rows[0].completion_tokens < 100 * quoted.calls


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        ("gpt-5.2", {"reasoning_effort": "low"}),
        ("gpt-5", {}),
        ("claude-sonnet-5", {}),
        ("deepseek/deepseek-v4-pro", {}),
    ],
)
def test_a_model_that_will_think_is_quoted_with_thinking(workspace, problems, model, parameters):
    quoted = plan(workspace, problems, model, **parameters)
    low, high = quoted.cost_range_usd
    assert 2 * low < quoted.cost_usd < high


def wordy(received, n_words):
    """The agent's answer, after this many words of reasons."""
    reply = completion(Agent(), received.messages, seed=received.body["seed"])
    message = reply["choices"][0]["message"]
    message["content"] = "because " * n_words + message["content"]
    written = tokens(message["content"])
    reply["usage"] |= {"completion_tokens": written, "total_tokens": reply["usage"]["prompt_tokens"] + written}
    return web.json_response(reply)


@pytest.mark.parametrize("n_words", [0, 500])
def test_a_debates_revised_estimate_is_within_a_fifth_of_its_bill(
    workspace, server, problems, notices, monkeypatch, n_words
):
    monkeypatch.setattr("alphalaw.cost.bill.POLL_S", 0.001)
    server.fault = partial(wordy, n_words=n_words)
    prices = {"input_usd_per_million": 100, "output_usd_per_million": 300}
    panel = {"name": "panel", "agents": "all", "steps": 3, "first_answers": 8}
    models = ["openai/a", "openai/b"]
    settings = {"models": models, "model_settings": dict.fromkeys(models, prices), "api_base": server.url}
    measure(workspace, **settings, datasets=[str(problems(8))], conditions=[panel], elicitations=["answer"])
    bill = in_ledger(workspace, "select spent_usd from studies")
    revised = [notice for notice in notices if notice.startswith("Going by") and "not measured" not in notice]
    assert revised
    for notice in revised:
        assert float(re.search(r"for about \$([\d.]+\d)", notice)[1]) == pytest.approx(bill, rel=0.2)


def test_an_estimate_allows_for_claudes_cache(workspace, server, problems):
    settings = {"name": "s", "models": ["claude-sonnet-4-6"], "api_base": server.root, "datasets": [str(problems(6))]}
    question = "Weigh each option. " * 300 + "\n{question}\n{options}"
    settings |= {"conditions": ["multistep"], "steps": 5, "prompts": {"question": question}}
    measure(workspace, **settings, limit=2)
    estimate = alphalaw.plan(alphalaw.Study(**settings), workspace.root)
    measure(workspace, **settings)
    bill = in_ledger(workspace, "select spent_usd from studies") - estimate.spent_usd
    assert any(received.cache_use[0] for received in server.replies)
    assert estimate.cost_usd == pytest.approx(bill, rel=0.1)
