"""A user's function as the model."""

import json

import pytest

from alphalaw import InputError
from harness import analyse, in_ledger, measure, one, select

AGENT = """
from simulated.agent import Agent
from simulated.server import completion

def planted(messages):
    return completion(Agent(evidence_weight=0.5), messages, 1, 0, 0)["choices"][0]["message"]["content"]

async def later(messages):
    return planted(messages)
"""


@pytest.fixture
def study(tmp_path, problems):
    def settings(name, code=AGENT, n=3, **more):
        (tmp_path / "agent.py").write_text(code)
        model = f"function/{tmp_path}/agent.py:{name}"
        return {"name": "own", "models": [model], "datasets": [str(problems(n))], "conditions": ["varied"]} | more

    return settings


@pytest.mark.parametrize("name", ["planted", "later"])
def test_a_function_is_measured_and_each_reply_is_asked_for_once(workspace, study, name):
    assert measure(workspace, **study(name, n=72)).left == 0
    analyse(workspace, only=("estimates", "profile", "sent"))
    assert one(workspace, "from profile where term = 'evidence'").estimate == pytest.approx(0.5, abs=0.02)
    assert select(workspace, "select distinct cost_usd from turns") == [{"cost_usd": None}]
    assert select(workspace, "select distinct max_tokens, warning from sent") == [{"max_tokens": None, "warning": None}]
    assert set(json.loads(in_ledger(workspace, "select request from calls"))) == {"model", "messages"}
    assert measure(workspace, **study(name, n=72)).n_new_replies == 0
    assert in_ledger(workspace, "select count(*) from calls") == 2 * 72


def test_an_edited_agent_is_never_mixed_with_its_old_replies(workspace, study):
    measure(workspace, **study("planted"))
    edited = study("planted", AGENT.replace("0.5", "0.7"))
    with pytest.raises(InputError, match="has changed"):
        measure(workspace, **edited)
    measure(workspace, **edited | {"name": "edited"})
    assert in_ledger(workspace, "select count(*) from calls") == 2 * 2 * 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("1 / 0", "the function faulty raised ZeroDivisionError('division by zero') (agent.py, line"),
        ("threading.Event().wait(30)", "the function faulty did not return within 1 s"),
        ("return {'A': 1}", "the function faulty returned {'A': 1}, but it must return a string"),
    ],
)
def test_an_agent_that_goes_wrong_fails_only_that_problem(workspace, study, fault, cause):
    code = f"""{AGENT}
import itertools, threading
calls = itertools.count()
def faulty(messages):
    if next(calls) == 0:
        {fault}
    return planted(messages)
"""
    assert measure(workspace, **study("faulty", code, timeout_s=1)).left == 1
    assert in_ledger(workspace, "select cause from failures").startswith(cause)
    assert in_ledger(workspace, "select count(*) from calls") == 2 * 2


def test_an_empty_reply_is_the_agents_own_and_is_unusable(workspace, study):
    assert measure(workspace, **study("mute", "def mute(messages): return ''")).left == 0
    assert in_ledger(workspace, "select count(*) from trials where outcome = 'fallback'") == 3


@pytest.mark.parametrize(
    ("name", "more", "message"),
    [
        ("plantde", {}, "planted"),
        ("", {}, "function/FILE.py:NAME"),
        ("planted", {"elicitations": ["logprobs"]}, "does not give logprobs"),
    ],
)
def test_what_a_function_cannot_do_is_refused_before_any_call(workspace, study, name, more, message):
    with pytest.raises(InputError, match=message):
        measure(workspace, **study(name, **more))
