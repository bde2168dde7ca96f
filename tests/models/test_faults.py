"""A failed call is retried, given up, or stops its model, as its fault demands."""

import json

import pytest
from aiohttp import web

from alphalaw.models import gateway
from alphalaw.models.pricing import accountant
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.migrations import format_3_replies
from harness import analyse, in_ledger, one, select
from hosted_models import CLAUDE, GEMINI, LLAMA, ONE_OF_EACH_FORMAT
from loading import load
from simulated.agent import Agent
from simulated.server import changed, error

PRICES = {"input_usd_per_million": 10, "output_usd_per_million": 30, "max_tokens": 100}
BLANKS = {
    "no choices": {"id": "1", "choices": []},
    "no content and no usage": {
        "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": ""}}]
    },
}


def stored_revisions(workspace):
    analyse(workspace, only=["alpha"])
    return select(workspace, "select problem_id, prior, posterior from revisions order by all")


@pytest.mark.parametrize("model", ONE_OF_EACH_FORMAT)
def test_a_fifth_of_requests_failing_changes_nothing(run, workspace, server, model):
    server.agents = dict.fromkeys(
        ["gpt-5.2", CLAUDE, "gemini-2.5-flash", LLAMA.partition("/")[2]], Agent(0.7, noise=0.3)
    )
    run(model, 30)
    n_without_faults = len(server.received)
    disturbed = type(workspace)(workspace.root / "disturbed")
    faults = [lambda: error(429), lambda: error(500), lambda: "reset", lambda: "hang"]
    server.fault = lambda received: faults[received.number // 5 % 4]() if received.number % 5 == 0 else None
    assert run(model, 30, in_workspace=disturbed, timeout_s=0.5, attempts=50).left == 0
    assert len(server.received) > 2 * n_without_faults + 10
    assert stored_revisions(disturbed) == stored_revisions(workspace)
    headline = "select alpha from alpha where estimator = 'censored'"
    assert one(disturbed, headline) == one(workspace, headline)
    assert one(disturbed, headline).alpha == pytest.approx(0.7, abs=0.1)
    causes = {row["cause"].partition(":")[0] for row in select(disturbed, "from charges where cost_usd > 0")}
    assert causes == {"the call timed out", "the server sent no usable response"}


def test_a_rejected_request_is_not_repeated_and_does_not_stop_the_rest(run, workspace, server):
    server.fault = lambda received: error(400, "flagged") if "Item 1:" in received.text else None
    outcome = run("openai/x", 4)
    assert (outcome.left, len(server.received)) == (1, 3 * 2 + 1)
    load(workspace)
    failure = one(workspace, "from failures")
    assert (failure.problem_id, failure.stage, failure.cause) == ("p1", "prior", "the request was rejected: flagged")
    server.fault = lambda received: None
    assert run("openai/x", 4).n_new_replies == 2
    load(workspace)
    assert not select(workspace, "from failures")


@pytest.mark.parametrize("model", ONE_OF_EACH_FORMAT)
def test_there_are_no_hidden_retries(run, server, model):
    server.fault = lambda received: error(500)
    assert (run(model, 1, attempts=3).left, len(server.received)) == (1, 3)


@pytest.mark.parametrize(
    ("model", "fault", "cause"),
    [
        *((model, (401, "no such key", {}), "key was refused") for model in ONE_OF_EACH_FORMAT),
        (GEMINI, (403, "denied", {}), "key was refused"),
        ("gpt-5.2", (404, "no such model", {}), "does not know this model"),
        ("gpt-5.2", (429, "You have run out", {"code": "insufficient_quota"}), "quota or credit"),
        (CLAUDE, (400, "Your credit balance is too low", {}), "quota or credit"),
        (LLAMA, (402, "pay", {}), "quota or credit"),
    ],
)
def test_a_fault_that_waiting_cannot_mend_stops_the_model_at_once(run, server, model, fault, cause):
    server.fault = lambda received: error(fault[0], fault[1], **fault[2])
    outcome = run(model, 40, concurrency=2)
    assert cause in str(outcome.halts[model])
    assert len(server.received) <= 2


@pytest.mark.parametrize("complaint", ["Your chosen model requires moderation and your input was flagged", "Forbidden"])
def test_one_403_fails_one_problem(run, server, complaint):
    number = 0 if "moderation" in complaint else 3
    server.fault = lambda received: error(403, complaint) if received.number == number else None
    outcome = run(n=4, concurrency=1)
    assert (outcome.left, outcome.halts) == (1, {})


@pytest.mark.parametrize(
    "ending", [{"finish_reason": "insufficient_system_resource"}, {"native_finish_reason": "abort"}]
)
def test_a_reply_that_the_server_broke_off_is_paid_for_and_asked_again(run, workspace, server, ending):
    broken = {"message": {"role": "assistant", "content": '{"A": 0.'}, **ending}
    server.fault = lambda received: changed(received, **broken) if received.number == 0 else None
    run(n=1, model_settings=PRICES)
    assert server.received[1].body == server.received[0].body
    load(workspace)
    assert len(one(workspace, "from revisions").call_ids) == 2
    assert one(workspace, "select count(cost_usd) as n from calls").n == 3


@pytest.mark.parametrize(
    "complaint",
    [
        "Request too large for gpt-4 on tokens per min (TPM): Limit 10000, Requested 12000.",
        "Your prepayment credits are depleted.",
        "Your team has either used all available credits or reached its monthly spending limit.",
    ],
)
def test_a_429_that_can_never_succeed_is_not_repeated(run, server, complaint):
    server.fault = lambda received: error(429, complaint)
    assert (run(n=1).left, len(server.received)) == (1, 1)


def fallback_reasons(workspace):
    load(workspace)
    return [row["fallback_reason"] for row in select(workspace, "from revisions order by problem_id")]


def reply_using_tokens(received, tokens, **choice):
    return changed(received, {"prompt_tokens": 50, "completion_tokens": tokens, "total_tokens": 50 + tokens}, **choice)


def reply_at_the_limit(received):
    return reply_using_tokens(received, received.body["max_tokens"])


@pytest.mark.parametrize("model", ["openai/x", "hosted_vllm/x"])
@pytest.mark.parametrize("blank", BLANKS)
def test_an_outage_that_answers_200_leaves_no_fallback(run, workspace, server, model, blank):
    server.fault = lambda received: web.json_response(BLANKS[blank])
    assert run(model, 2, attempts=2).left == 2
    assert "empty reply" in in_ledger(workspace, "select cause from failures")
    server.fault = lambda received: None
    assert run(model, 2).left == 0
    assert in_ledger(workspace, "select count(*) from trials where outcome = 'done'") == 2


def test_replies_that_an_earlier_version_took_at_their_word_are_mended(run, workspace, server, monkeypatch):
    def outage(received):
        is_blank = "Item 0:" in received.text or "Item 5:" in received.text
        if is_blank or ("Item 2:" in received.text and len(received.messages) == 1):
            return web.json_response(BLANKS["no choices"])
        return reply_at_the_limit(received) if "Item 3:" in received.text else None

    server.fault = outage
    with monkeypatch.context() as earlier:
        earlier.setattr(gateway, "find_reply_fault", lambda *_: None)
        earlier.setattr(accountant, "mark_if_truncated", lambda *_: False)
        assert run(n=5, n_open=1, samples=2).left == 0
    server.fault = lambda received: None
    n_before = len(server.received)
    with Database.open(workspace) as ledger, ledger.writing():
        format_3_replies.repair_replies(ledger)
    assert in_ledger(workspace, "select count(*) from calls") == n_before
    assert run(n=5, n_open=1, samples=2).left == 0
    assert {received.text.partition("Item ")[2][0] for received in server.received[n_before:]} == {"0", "5"}
    assert fallback_reasons(workspace) == [None, None, None, "truncated", None, None]


@pytest.mark.parametrize(("context", "left"), [(2048, 1), (32768, 0)])
def test_ollamas_other_endpoint_is_caught_dropping_turns(run, workspace, server, context, left):
    def ollama(received):
        reply = json.loads(changed(received).body) | {"system_fingerprint": "fp_ollama"}
        read = min(reply["usage"]["prompt_tokens"], context)
        return web.json_response(reply | {"usage": {"prompt_tokens": read, "completion_tokens": 20}})

    server.fault = ollama
    assert run(n=1, prompts={"question": "{question}\n\n{options}\n\n" + "Take your time. " * 2000}).left == left
    assert in_ledger(workspace, "select count(*) from failures where cause like '%OLLAMA_CONTEXT_LENGTH%'") == left
