"""A truncated reply is noticed, and a model that thinks gets a higher token limit."""

import pytest
from aiohttp import web

from alphalaw.models.transport import senders
from alphalaw.protocol.replies import mark_if_truncated
from harness import in_ledger, select
from hosted_models import CLAUDE, GEMINI
from loading import load
from simulated.agent import Agent
from simulated.server import changed, completion, error


def test_a_reply_that_spends_its_token_limit_on_thinking_is_reported_and_asked_for_again(
    run, workspace, server, notices
):
    usage = {"promptTokenCount": 50, "thoughtsTokenCount": 8192, "totalTokenCount": 8242}
    thought = {"candidates": [{"finishReason": "MAX_TOKENS", "content": {"role": "model"}}], "usageMetadata": usage}
    server.fault = lambda received: web.json_response(thought) if received.number == 0 else None
    run(GEMINI, 1)
    assert [received.body["generationConfig"]["max_output_tokens"] for received in server.received] == [
        8192,
        32768,
        8192,
    ]
    assert any("used its whole token limit on thinking" in notice for notice in notices)
    assert in_ledger(workspace, "select max(cost_usd) from calls") == pytest.approx(50 * 0.3e-6 + 8192 * 2.5e-6)


def test_a_thinking_budget_above_the_token_limit_leaves_room_for_the_reply(run, server):
    def anthropic(received):
        if received.body["max_tokens"] <= received.body["thinking"]["budget_tokens"]:
            return error(400, "`max_tokens` must be greater than `thinking.budget_tokens`")
        is_warm = received.body.get("temperature", 1) == 1
        return None if is_warm else error(400, "`temperature` may only be set to 1 when thinking is enabled")

    server.fault = anthropic
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 10_000}}
    assert run(CLAUDE, 1, model_settings={"parameters": thinking}, samples=1).left == 0
    assert server.received[-1].body["max_tokens"] == 10_000 + 8192


def fallback_reasons(workspace):
    load(workspace)
    return [row["fallback_reason"] for row in select(workspace, "from revisions order by problem_id")]


def reply_using_tokens(received, tokens, **choice):
    return changed(received, {"prompt_tokens": 50, "completion_tokens": tokens, "total_tokens": 50 + tokens}, **choice)


def reply_at_the_limit(received):
    return reply_using_tokens(received, received.body["max_tokens"])


def thinking_for(tokens):
    """A model that litellm does not list, and that answers only after so many tokens of thought."""

    def reply(received):
        limit = received.body["max_tokens"]
        if limit > tokens:
            return None
        return reply_using_tokens(
            received, limit, finish_reason="length", message={"content": "<think>Let me see"}, logprobs=None
        )

    return reply


def test_a_reply_that_used_its_whole_token_limit_is_cut_off_even_if_it_says_stop(run, workspace, server):
    server.fault = reply_at_the_limit
    run(n=1)
    assert fallback_reasons(workspace) == ["truncated"]


def test_a_letter_that_fills_a_tiny_token_limit_is_whole(run, workspace, server):
    server.fault = reply_at_the_limit
    run(n=1, model_settings={"max_tokens": 1}, elicitations=["logprobs"])
    assert (fallback_reasons(workspace), in_ledger(workspace, "select max(finish_reason) from calls")) == (
        [None],
        "stop",
    )


@pytest.mark.parametrize(("used", "is_cut_off"), [(299, False), (300, True), (900, False)])
def test_several_choices_are_cut_off_if_together_they_fill_every_token_limit(used, is_cut_off):
    reply = completion(Agent(), [{"role": "user", "content": "Item 1: ?\nA. right\nB. wrong\nAnswer:"}], n=3)
    reply["usage"] = {"prompt_tokens": 9, "completion_tokens": used, "total_tokens": 9 + used}
    mark_if_truncated(reply, {"max_completion_tokens": 100, "n": 3})
    assert [choice["finish_reason"] == "length" for choice in reply["choices"]] == [is_cut_off] * 3


@pytest.mark.parametrize(("elicitation", "thought", "limit"), [("stated", 3000, 8192), ("logprobs", 1000, 2048)])
def test_a_model_that_thinks_pays_twice_only_once(run, workspace, server, monkeypatch, elicitation, thought, limit):
    timeouts = {}
    send = senders.OwnServerSender.send

    def timed(sender, messages, sent, timeout_s):
        timeouts[sent["max_tokens"]] = timeout_s
        return send(sender, messages, sent, timeout_s)

    monkeypatch.setattr(senders.OwnServerSender, "send", timed)
    server.fault = thinking_for(thought)
    settings = {"elicitations": [elicitation], "concurrency": 1, "timeout_s": 100}
    for name, n in (("s", 3), ("s", 4), ("later", 5)):
        assert run(n=n, name=name, **settings).left == 0
    assert [received.body["max_tokens"] for received in server.received[1:]] == [limit] * 10
    assert not any("keep it short" in received.text for received in server.received)
    assert in_ledger(workspace, "select count(*) from calls") == 11
    assert timeouts == {server.received[0].body["max_tokens"]: 100, limit: 100 * limit / 2048}


def test_a_token_limit_that_the_user_chose_is_not_raised(run, server):
    server.fault = thinking_for(300)
    run(n=1, model_settings={"max_tokens": 100})
    assert [received.body["max_tokens"] for received in server.received] == [100, 400, 100, 400]


def test_a_raised_token_limit_gives_way_to_the_servers_context(run, workspace, server):
    too_long = "'max_tokens' is too large. This model's maximum context length is 5000 tokens"
    server.fault = lambda received: (
        error(400, too_long) if received.body["max_tokens"] > 5000 else thinking_for(3000)(received)
    )
    assert run(n=1).left == 0
    assert [received.body["max_tokens"] for received in server.replies] == [4096, 4096]


def test_ollama_gets_a_context_that_holds_the_conversation_and_may_drop_nothing(run, server):
    long = {"question": "{question}\n\n{options}\n\n" + "Take your time. " * 2000}
    run("ollama/x", n=1, prompts=long)
    for received in server.replies:
        assert received.body["options"]["num_ctx"] >= received.usage[0] + 1024 > 8192
        assert (received.body["truncate"], received.body["shift"]) == (False, False)
    run("ollama/x", n=1, name="own", model_settings={"parameters": {"num_ctx": 5000}})
    assert [received.body["options"]["num_ctx"] for received in server.replies[2:]] == [5000, 5000]
