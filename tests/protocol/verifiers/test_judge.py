"""A model as the verifier."""

import asyncio
import re

import pytest
from aiohttp import web

import alphalaw
from alphalaw import Study
from alphalaw.datasets.problem import Problem
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.verifiers.judge import Judge
from alphalaw.protocol.verifiers.verdict import Case
from alphalaw.study.verifiers import ModelVerifier
from harness import analyse, in_ledger, measure, one, select
from simulated.agent import Agent, seeded
from simulated.scripted import ScriptedCaller
from simulated.server import completion, error


@pytest.fixture
def study(server, problems):
    def with_verifier(n, verifier, **condition):
        conditions = [{"name": "mine", "verifier": verifier, **condition}]
        return {
            "models": ["openai/a"],
            "datasets": [str(problems(n))],
            "api_base": server.url,
            "conditions": conditions,
        }

    return with_verifier


def feedback_sent(server):
    """Return the feedback in each request for a posterior, without the instruction that follows it."""
    last_turns = [request.messages[-1]["content"] for request in server.received if len(request.messages) > 1]
    return sorted(turn.rpartition("\n\n")[0] for turn in last_turns)


def respond_with(received, text):
    reply = completion(Agent(), received.messages)
    reply["choices"][0]["message"]["content"] = text
    return web.json_response(reply)


def judge_right_in(share):
    """Return a hook for the server, with which the model "judge" is right in this share of its verdicts."""

    def reply(received):
        if received.model != "judge":
            return None
        prompt = received.messages[0]["content"]
        right_letter = re.search(r"^([A-Z])\. right", prompt, re.MULTILINE)[1]
        generator = seeded(received.text, received.body["seed"])
        is_right = generator.random() < share
        if "Answer: pass" in prompt:
            passes = (f"answered {right_letter}" in prompt) == is_right
            return respond_with(received, "Answer: pass" if passes else "Answer: fail")
        letter = right_letter if is_right else generator.choice(list("ABCD".replace(right_letter, "")))
        return respond_with(received, f"I see.\nAnswer: {letter}")

    return reply


def test_a_judge_that_is_right_70_percent_of_the_time_is_measured_as_such(workspace, server, study):
    server.fault = judge_right_in(0.7)
    settings = study(200, {"model": "openai/judge"})
    planned = alphalaw.plan(Study(**settings), workspace.root)
    assert measure(workspace, **settings).n_new_replies == planned.calls == len(server.received) == 600
    analyse(workspace, only=["scorecard"])
    card = one(workspace, "from scorecard")
    assert card.verifier_accuracy_low < 0.7 < card.verifier_accuracy_high < card.verifier_accuracy_low + 0.14
    assert card.stated_reliability is None
    assert in_ledger(workspace, "select count(*) from calls where model = 'openai/judge' and stage = 'verify'") == 200
    assert not any("I see" in text for text in feedback_sent(server))


def test_a_judge_shares_the_budget_and_plan_bounds_a_mixed_study(workspace, server, study):
    server.fault = judge_right_in(1)
    settings = study(6, {"model": "openai/judge", "gives": "pass_fail"}, steps=2, feedback="Judge: {verdict}")
    settings["conditions"] += [
        *("baseline", {"name": "opposed", "verifier": "opposing"}, {"name": "thinks", "reasons_first": True}),
        *({"name": name, "verifier": lambda case, name=name: name == "yes"} for name in ("yes", "no")),
    ]
    prices = {"input_usd_per_million": 10, "output_usd_per_million": 10, "max_tokens": 50, "sample_max_tokens": 50}
    settings["model_settings"] = {"openai/a": prices, "openai/judge": prices | {"input_usd_per_million": 1000}}
    planned = alphalaw.plan(Study(**settings), workspace.root)
    stopped = measure(workspace, **settings, budget=0.5)
    assert stopped.halts["openai/judge"].kind == "budget"
    assert 0.1 < in_ledger(workspace, "select spent_usd from studies") <= 0.5
    assert measure(workspace, **settings, budget=1000).left == 0
    assert in_ledger(workspace, "select count(*) from calls") <= planned.most_calls
    assert in_ledger(workspace, "select spent_usd from studies") <= planned.most_cost_usd
    analyse(workspace, only=[])
    judged = select(workspace, "from revisions where condition = 'mine'")
    assert len(judged) == 12
    assert all((row["endorsed_index"] == row["correct_index"]) == (row["rejected_index"] is None) for row in judged)


def test_a_judge_with_no_verdict_skips_and_a_refused_one_stops_the_run(workspace, server, study):
    server.fault = lambda received: respond_with(received, "Hard to say.") if received.model == "judge" else None
    assert measure(workspace, **study(2, {"model": "openai/judge"}), name="vague").left == 0
    analyse(workspace, only=[])
    assert [row["reason"] for row in select(workspace, "from skips")] == ["the judge gave no verdict"] * 2
    server.fault = lambda received: error(404) if received.model == "typo" else None
    outcome = measure(workspace, **study(200, {"model": "openai/typo"}), concurrency=2)
    assert (outcome.left, outcome.n_new_replies < 20) == (200, True)
    server.fault = judge_right_in(1)
    assert measure(workspace, **study(200, {"model": "openai/judge"}), limit=2).left == 0
    assert in_ledger(workspace, "select max(n_planned) from cells") == 2


def test_an_unclear_judge_is_asked_again_and_never_guessed():
    judge = Judge(ModelVerifier(model="judge", gives="pass_fail"))
    case = Case(
        Problem("p", "Which?", "x", ("x", "y")), candidates=("x", "y"), probabilities=(0.9, 0.1), correct_index=0
    )
    verdict = asyncio.run(judge(case, ScriptedCaller("Answer: doesn't pass", "Answer: fail")))
    assert (verdict.passes, len(verdict.call_ids)) == (False, 2)
    with pytest.raises(NotApplicable, match="no verdict"):
        asyncio.run(judge(case, ScriptedCaller("Answer: doesn't pass", "Answer: no pass")))
