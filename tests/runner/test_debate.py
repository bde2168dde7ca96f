"""Agents that answer alone, and then hear each other."""

import json
import re

import pytest

import alphalaw
from alphalaw import InputError, Study
from harness import ROOT, analyse, in_ledger, measure, one, select
from simulated.agent import Agent
from simulated.server import changed, error

MODELS = ["openai/a", "openai/b", "openai/c"]
PANEL = {"name": "panel", "agents": "all", "steps": 2}


@pytest.fixture
def study(server, problems):
    def of(n, *conditions, n_open=0, **settings):
        base = {"name": "s", "models": MODELS, "datasets": [str(problems(n, n_open=n_open))], "api_base": server.url}
        return base | {"elicitations": ["answer"], "conditions": list(conditions or [PANEL])} | settings

    return of


def turns(workspace):
    analyse(workspace, only=[])
    return select(workspace, "from turns order by all")


@pytest.mark.parametrize("elicitation", ["answer", "stated", "logprobs"])
def test_each_agent_hears_what_its_peers_said_in_the_round_before(workspace, server, study, elicitation):
    server.agents = {name: Agent(seed=seed, peer_bonus=1) for seed, name in enumerate("abc")}
    panel = PANEL | {"feedback": "{agent} says option {letter}: {verdict}"}
    assert measure(workspace, **study(3, panel, elicitations=[elicitation])).n_new_replies == 3 * 3 * 3
    answers = {(row["problem_id"], row["agent"], row["step"]): row for row in turns(workspace)}
    assert {(row["model"], row["team"]) for row in answers.values()} == {
        (model, " + ".join(MODELS)) for model in MODELS
    }
    signals = select(
        workspace,
        """select signals.*, request from signals join revisions using (problem_id, agent, step)
        join calls on call_id = posterior_call_id where is_clean and evidence is null""",
    )
    assert len(signals) == 3 * 3 * 2 * 2
    for row in signals:
        peer = answers[row["problem_id"], row["source"], row["step"] - 1]
        assert (row["answer"], row["is_correct"], row["channel"]) == (peer["answer"], peer["is_correct"], "peer")
        assert row["likelihood"] == (peer["probabilities"] if elicitation == "stated" else None)
        line = f"{row['source']} says option {'ABCD'[row['endorsed_index']]}: "
        assert line in json.loads(row["request"])["messages"][-1]["content"] and row["source"] != row["agent"]
    assert [(row["n_planned"], row["n_finished"]) for row in select(workspace, "from progress")] == [(3, 3)] * 3


@pytest.mark.parametrize("labels", [["openai/a"], ["x", "y", "z"]])
def test_copies_of_one_model_give_different_draws(workspace, study, labels):
    ids = {label: {"id": "openai/a"} for label in labels}
    assert (
        measure(workspace, **study(6, PANEL | {"steps": 1}, models=labels, model_settings=ids)).n_new_replies
        == 6 * 3 * 2
    )
    first = [(row["problem_id"], row["answer"]) for row in turns(workspace) if row["step"] == 0]
    assert len(first) == 18 > len(set(first)) > 6


@pytest.mark.parametrize(("elicitation", "calls"), [("answer", 14), ("stated", 14), ("logprobs", 7)])
def test_plan_counts_the_bundled_debate_exactly(workspace, server, study, elicitation, calls):
    server.agents = {name: Agent(seed=seed, stated_noise=0.3) for seed, name in enumerate("ab")}
    settings = study(1, "debate", "reflection", models=MODELS[:2], elicitations=[elicitation])
    planned = alphalaw.plan(Study(**settings), workspace.root)
    assert planned.calls == measure(workspace, **settings).n_new_replies == len(server.received) == 2 * calls
    for model in MODELS[:2]:
        (ceiling,) = (row for row in planned.rows if (row.model, row.kind) == (model, "ceiling"))
        assert (
            sum(request.usage[0] for request in server.received if request.model == model[-1]) < ceiling.prompt_tokens
        )
    assert planned.preview().isascii() and "Agent 2 says option A" in planned.preview()
    draws = {(row["condition"], row["step"]): len(row["draws"]) for row in turns(workspace) if row["draws"]}
    assert draws == ({} if elicitation == "logprobs" else {("debate", 0): 8})
    debate = one(workspace, "from conditions where condition = 'debate'")
    assert (debate.asks, debate.reflection, debate.n_agents) == (["debate", "rounds"], "reflection", 2)


def test_one_agent_that_fails_loses_no_reply_of_the_others(workspace, server, study):
    server.fault = lambda received: error(400) if received.model == "b" and received.messages[1:] else None
    outcome = measure(workspace, **study(1))
    assert (outcome.n_new_replies, outcome.causes[0][:31]) == (3 + 2, "openai/b: 1 failed at posterior")
    server.fault = lambda received: None
    assert measure(workspace, **study(1)).n_new_replies == 1 + 3
    assert in_ledger(workspace, "select count(*) from failures") == 0


def test_a_debate_goes_on_past_an_answer_that_cannot_be_read(workspace, server, study):
    vague = {"message": {"role": "assistant", "content": "Who knows?"}}
    server.fault = lambda request: (
        changed(request, **vague) if request.model == "b" and "<messages>" not in request.text else None
    )
    measure(workspace, **study(1))
    unread = [(row["agent"], row["step"], row["fallback_reason"]) for row in turns(workspace) if not row["answer"]]
    assert unread == [("openai/b", 0, "no answer")]
    assert one(workspace, "select list(step) as steps from signals where source = 'openai/b'").steps == [2, 2]


@pytest.mark.parametrize("elicitation", ["answer", "stated"])
def test_models_debate_an_open_problem(workspace, server, study, elicitation):
    server.agents = {name: Agent(seed=seed) for seed, name in enumerate("abc")}
    measure(workspace, **study(0, n_open=3, elicitations=[elicitation], samples=2 * (elicitation == "stated")))
    rows = turns(workspace)
    assert len(rows) == 27
    for row in rows:
        open_answers = {other["answer"] for other in rows if other["problem_id"] == row["problem_id"]} - {
            "none of these"
        }
        assert len(open_answers) == len(set(map(float, open_answers)))
        if row["answer"] in open_answers:
            assert row["is_correct"] == (float(row["answer"]) == 2 * int(row["problem_id"][1:]))
    assert any(re.search(r"ption|\bA\.", request.text) for request in server.received) == (elicitation == "stated")


def test_a_team_cannot_change_within_a_study(workspace, study):
    measure(workspace, **study(1, models=MODELS[:2]))
    with pytest.raises(InputError, match="team of openai/a in condition 'panel'"):
        measure(workspace, **study(1))


def test_the_example_runs(workspace, study):
    flags = {key: value for key, value in study(2).items() if key in ("datasets", "api_base")}
    example = Study.load(ROOT / "examples/debate.yaml", models=MODELS[:2], **flags)
    assert measure(workspace, **example.model_dump()).n_new_replies == 2 * 2 * (7 + 7 + 2)
