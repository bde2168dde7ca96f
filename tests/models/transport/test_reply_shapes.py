"""Replies are read in every shape that providers send."""

import warnings

import pytest

from harness import analyse, one, select
from hosted_models import GEMINI, LLAMA
from loading import load
from simulated.agent import Agent
from simulated.server import changed


@pytest.mark.parametrize("model", ["gpt-5.2", GEMINI, LLAMA])
def test_logprobs_are_read_in_each_providers_shape(run, workspace, server, model):
    run(model, 6, elicitations=["logprobs"])
    analyse(workspace, only=["alpha"])
    assert one(workspace, "from alpha where estimator = 'within'").alpha == pytest.approx(1, abs=1e-6)


def test_ollama_is_asked_through_its_chat_route(run, workspace, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", server.root)
    assert run("ollama/x", 1).left == 0
    assert [turn["role"] for turn in server.replies[-1].messages] == ["user", "assistant", "user"]


def test_pydantic_says_nothing_about_an_odd_reply(run, server):
    server.fault = lambda received: changed(received, index="0", logprobs={"content": [{"token": 1, "logprob": "x"}]})
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        run(n=1)
    assert not [warning for warning in shown if "ydantic serializer" in str(warning.message)]


def fallback_reasons(workspace):
    load(workspace)
    return [row["fallback_reason"] for row in select(workspace, "from revisions order by problem_id")]


@pytest.mark.parametrize("message", [{"refusal": "No."}, {"content": [{"type": "refusal", "refusal": "No."}]}])
def test_a_refusal_is_a_refusal(run, workspace, server, message):
    server.fault = lambda received: changed(received, message={"role": "assistant", "content": None} | message)
    run(n=1)
    assert fallback_reasons(workspace) == ["refused"]


@pytest.mark.parametrize("model", ["gpt-5.2", "hosted_vllm/x"])
def test_content_in_parts_is_one_text(run, workspace, server, model):
    def in_parts(received):
        text = Agent().reply(received.messages, None, 0)[0]
        parts = [{"type": "text", "text": part} for part in (text[:9], text[9:])]
        return changed(received, message={"content": [{"type": "thinking", "thinking": "{}"}, *parts]})

    server.fault = in_parts
    run(model, 2, concurrency=1)
    assert (fallback_reasons(workspace), len(server.received)) == ([None, None], 4)
