"""Call keys outlive litellm's model table."""

import pytest

from alphalaw.models.pricing.prices import max_prompt_tokens
from alphalaw.models.route import Route
from alphalaw.models.transport.litellm_client import load_litellm
from alphalaw.protocol.requests import Request
from alphalaw.study.settings import Study

MESSAGES = [{"role": "user", "content": "Which?"}]


def keys(route):
    requests = [
        Request("sample", MESSAGES, n=8 if route.batches_samples else 1),
        Request("prior", MESSAGES, "stated", "ABCD"),
        Request("prior", MESSAGES, "logprobs", "ABCD"),
    ]
    return [route.call_id(request, route.requested_parameters(request)) for request in requests]


@pytest.mark.parametrize("model", ["gpt-5.2", "gpt-4", "claude-sonnet-4-6"])
def test_a_changed_entry_changes_no_key(monkeypatch, model):
    study, table = Study(models=[model]), load_litellm().model_cost
    before = Route(study, model)
    flipped = {name: not table[model].get(name) for name in ("supports_reasoning", "supports_response_schema")}
    monkeypatch.setitem(table, model, table[model] | flipped)
    assert not set(keys(Route(study, model))) & set(keys(before))
    resumed = Route(study, model, before.locked_settings())
    assert (keys(resumed), resumed.locked_settings()) == (keys(before), before.locked_settings())


def test_a_model_that_has_left_the_table_keeps_its_provider(monkeypatch):
    study, litellm = Study(models=["gpt-5.2"]), load_litellm()
    before = Route(study, "gpt-5.2")

    def unknown(model):
        raise litellm.BadRequestError("LLM Provider NOT provided", model, "")

    monkeypatch.delitem(litellm.model_cost, "gpt-5.2")
    monkeypatch.setattr(litellm, "get_llm_provider", unknown)
    resumed = Route(study, "gpt-5.2", before.locked_settings())
    assert (keys(resumed), resumed.address) == (keys(before), "openai/gpt-5.2")


def test_a_cap_that_the_user_chose_and_then_removed_is_a_change():
    capped = Study(models=["gpt-4"], model_settings={"gpt-4": {"max_tokens": 64}})
    assert (
        Route(Study(models=["gpt-4"]), "gpt-4", Route(capped, "gpt-4").locked_settings()).locked_settings()[
            "max_tokens"
        ]
        == 1024
    )


@pytest.mark.parametrize("took_n", [True, False])
def test_the_use_of_n_stays_as_it_was_recorded(monkeypatch, took_n):
    monkeypatch.setattr(Route, "accepts", lambda _, parameters: not took_n)
    assert (
        Route(Study(models=["openai/x"]), "openai/x", {"id": "openai/x", "takes_n": took_n}).batches_samples == took_n
    )


def test_headers_from_the_environment_are_in_no_key_and_no_binding(monkeypatch):
    monkeypatch.setenv("GATE", "gate-secret-1")
    own = {"parameters": {"extra_headers": {"x-title": "ours"}}}
    plain = Route(Study(models=["gpt-5.2"], model_settings={"gpt-5.2": own}), "gpt-5.2")
    study = Study(models=["gpt-5.2"], model_settings={"gpt-5.2": own | {"headers_env": {"helicone-auth": "GATE"}}})
    assert (keys(Route(study, "gpt-5.2")), Route(study, "gpt-5.2").locked_settings()) == (
        keys(plain),
        plain.locked_settings(),
    )


@pytest.mark.parametrize(
    ("model", "released"),
    [("gpt-5.2", "3b056eea716516835146b2cba2d1d17d"), ("ollama/x", "b9b51aeece4d4a83a136c6891210fb92")],
)
def test_copies_of_a_model_get_their_own_keys_and_seeds_and_the_first_keeps_the_released_key(model, released):
    route = Route(Study(models=[model]), model)
    copies = [Request("prior", MESSAGES, "stated", "ABCD", agent=agent) for agent in range(3)]
    ids = [route.call_id(request, route.requested_parameters(request)) for request in copies]
    assert ids[0] == released
    assert len(set(ids)) == len({route.requested_parameters(request)["seed"] for request in copies}) == 3


@pytest.mark.parametrize("content", [{}, {"content": None}])
def test_a_turn_that_only_calls_a_tool_is_reserved_for(content):
    call = {"id": "1", "type": "function", "function": {"name": "check", "arguments": "x" * 500}}
    turns = [*MESSAGES, {"role": "assistant", "tool_calls": [call], **content}]
    assert max_prompt_tokens(turns, has_schema=False) > max_prompt_tokens(MESSAGES, has_schema=False) + 500
