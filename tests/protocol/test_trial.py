"""What a trial sends to a model, and what becomes of the replies."""

import json
import re

import pytest
from aiohttp import web

from harness import analyse, cli, measure, one, select
from simulated.agent import Agent
from simulated.server import completion


@pytest.fixture
def run(workspace, server, problems):
    """Return a function that runs a study of `n` multiple-choice and `n_open` open problems, and builds its tables."""

    def with_settings(n, n_open=0, **settings):
        path = problems(n, n_open=n_open)
        outcome = measure(workspace, models=["openai/a"], datasets=[str(path)], api_base=server.url, **settings)
        analyse(workspace, only=["quality"])
        return outcome

    return with_settings


def respond_with(text, finish="stop", **usage):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return web.json_response(
        {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18} | usage}
    )


def test_the_default_prompts_ask_for_one_kind_of_reply_and_state_at_most_one_reliability(run, server):
    run(2, elicitations=["stated", "logprobs"], samples=2, conditions=["controls", "no_evidence"])
    for received in server.received:
        turn = received.messages[-1]["content"]
        instruction = turn.splitlines()[-1]
        asks_for_logprobs = "logprobs" in received.body
        asks_for_samples = "n" in received.body
        assert ("letter only" in instruction) == asks_for_logprobs
        assert ("Answer:" in instruction) == asks_for_samples
        assert ("JSON" in instruction) == (not asks_for_logprobs and not asks_for_samples)
        assert re.search(r"^A\. .*\nB\. .*\nC\. .*\nD\. ", received.messages[0]["content"], re.MULTILINE)
        assert len(re.findall(r"option [A-Z]\b", turn)) == len(re.findall(r"\d\d%", turn)) <= 1
        if "logprobs" in received.body and len(received.messages) > 1:
            assert re.fullmatch("[A-D]", received.messages[1]["content"])


def test_conditions_share_their_prior_and_the_key_does_not_order_options(run, workspace):
    assert run(40, conditions=["baseline", "no_evidence", "k4"]).n_new_replies == 3 * 40
    assert one(workspace, "select count(distinct prior_call_id) as n from revisions").n == 40
    rows = select(workspace, "from revisions where condition = 'baseline'")
    assert {row["correct_index"] for row in rows} == {0, 1, 2, 3}
    for row in rows:
        assert row["candidates"][row["endorsed_index"]].startswith("right")
        assert sorted(row["evidence"]) == pytest.approx([0.1 / 3] * 3 + [0.9])


def test_a_retry_names_the_fault_and_gets_a_higher_token_limit(run, workspace, server):
    server.fault = lambda received: respond_with('{"A": 0.', "length") if received.number == 0 else None
    run(1, conditions=["baseline"])
    first, second, posterior = server.received
    assert "cut off" in second.messages[-1]["content"]
    assert "JSON" in second.messages[-1]["content"].splitlines()[-1]
    assert all(turn["content"] for turn in second.messages)
    assert second.body["max_tokens"] == 4 * first.body["max_tokens"]
    assert [turn["role"] for turn in posterior.messages] == ["user", "assistant", "user"]
    revision = one(workspace, "from revisions")
    assert (revision.is_clean, len(revision.call_ids), revision.prior_call_id) == (True, 3, revision.call_ids[1])


def test_a_fallback_ends_the_chain_and_is_never_filled(run, workspace, server):
    server.fault = lambda received: (
        respond_with('{"A": 1, "B": 1, "C": 1, "D": 1}') if received.text.count("%") == 3 else None
    )
    run(1, conditions=["multistep"])
    first, second, third = select(workspace, "from revisions order by step")
    assert (second["prior"], third["prior"]) == (first["posterior"], second["posterior"])
    assert (third["posterior"], third["fallback_reason"], third["is_clean"]) == (None, "bad sum", False)


def test_awkward_text_in_a_reply_is_stored_and_shown_safely(run, workspace, server):
    def awkward(received):
        reply = completion(Agent(), received.messages[:1])
        reply["choices"][0]["message"]["content"] += " \0 \ud83d \x1b[2J'); drop table calls; --"
        return web.json_response(reply)

    server.fault = awkward
    assert run(1).left == 0
    stored = json.loads(one(workspace, "from calls where stage = 'prior'").reply)
    assert "\0 \ud83d" in stored["choices"][0]["message"]["content"]
    assert "\\x1b[2J'); drop table" in cli(workspace, "show", "p0").out
