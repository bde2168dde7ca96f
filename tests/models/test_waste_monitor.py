"""A model is stopped when its calls keep failing or its replies cannot be used."""

import pytest
from aiohttp import web

from alphalaw.models import gateway
from alphalaw.models.route import Route
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.study.settings import Study
from harness import in_ledger, measure
from hosted_models import CLAUDE, GEMINI
from simulated.agent import Agent
from simulated.server import error


def test_a_dead_endpoint_stops_its_model_and_not_the_other(workspace, server, problems):
    with type(server)() as gone:
        model_settings = {"openai/gone": {"api_base": gone.url}}
    study = {
        "datasets": [str(problems(60))],
        "api_base": server.url,
        "attempts": 1,
        "concurrency": 2,
        "conditions": ["baseline"],
    }
    outcome = measure(workspace, models=["openai/gone", "openai/here"], model_settings=model_settings, **study)
    assert (outcome.left, outcome.n_new_replies, list(outcome.halts)) == (60, 120, ["openai/gone"])
    assert in_ledger(workspace, "select count(*) from charges") == 0


def test_an_endpoint_that_ignores_logprobs_is_not_paid_for_long(run, server):
    bare = {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "A"}}]}
    server.fault = lambda received: web.json_response(bare)
    assert "returns no logprobs" in str(run("openai/x", 60, elicitations=["logprobs"], concurrency=2).halts["openai/x"])
    assert len(server.received) <= 22


@pytest.mark.parametrize(
    ("model", "settings", "complaint"),
    [
        ("openai/x", {}, "Your account is on hold (request {})"),
        (CLAUDE, {}, "You have reached your specified API usage limits."),
        (GEMINI, {"elicitations": ["logprobs"]}, "Logprobs is not enabled for this model"),
    ],
)
def test_a_rejection_that_meets_every_call_stops_the_model(run, server, model, settings, complaint):
    server.fault = lambda received: error(400, complaint.format(f"req_a{received.number}"))
    assert complaint[:20] in str(run(model, 100, concurrency=2, **settings).halts[model])
    assert len(server.received) <= 12


def test_problems_that_were_rejected_before_do_not_stop_a_later_run(run, server):
    server.fault = lambda received: error(400, "flagged") if "0:" in received.text or "5:" in received.text else None
    first = run(n=60, concurrency=2)
    assert first.left == 12
    assert not first.halts
    assert not run(n=60, concurrency=2).halts


@pytest.mark.parametrize(
    ("outcomes", "stops_at"), [([True], 10), ([True, True, True, False], 18), ([True, False], None)]
)
def test_a_clear_majority_of_early_fallbacks_stops_a_model(workspace, outcomes, stops_at):
    with LedgerWriter(workspace) as writer:
        model = gateway.Gateway(Route(Study(models=["openai/x"], api_base="http://127.0.0.1:1"), "openai/x"), writer)
        for is_fallback in outcomes * 100:
            model.record_trial("stated", is_fallback)
    if stops_at:
        assert f"of its first {stops_at} problems" in str(model.halt)
    else:
        assert model.halt is None


def test_a_model_that_mostly_falls_back_stops_and_goes_on_when_asked_again(run, server, capsys):
    server.agents = {"x": Agent(fallback_rate=1)}
    stopped = run(n=25, concurrency=1)
    assert "10 of its first 10 problems got no usable stated reply" in str(stopped.halts["openai/x"])
    assert "use --elicitation logprobs" in str(stopped.halts["openai/x"])
    assert 10 < stopped.left <= 15
    assert "trials had an unreadable reply" in capsys.readouterr().err
    assert run(n=25, concurrency=1).left == 0
