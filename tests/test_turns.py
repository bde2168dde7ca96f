"""The general conversation: several agents and sources go through the one loop, and end as turns and signals."""

import math

import pytest

from alphalaw.protocol.signal import Signal
from alphalaw.store.results.turns import CONVERSATION_KEY, Turn, TurnTables
from alphalaw.study.belief import Belief
from alphalaw.study.conditions import Condition
from alphalaw.study.treatments import ResolvedCondition, Source
from harness import analyse, measure, one, select
from simulated.server import error

PRICED = {"openai/a": {"input_usd_per_million": 1, "output_usd_per_million": 2}}


@pytest.fixture
def study(server, problems):
    return {"models": ["openai/a"], "datasets": [str(problems(24))], "api_base": server.url, "model_settings": PRICED}


@pytest.fixture
def panel(monkeypatch):
    """Every condition has two copies of the model, and a second fallible source."""
    resolve = ResolvedCondition.__init__

    def with_more(self, condition, study):
        resolve(self, condition, study)
        blog = Source(Condition(name="blog", verifier="fallible", reliability=0.6), 0.9, self.inherited)
        blog.name, self.n_copies = "blog", 2
        self.sources.append(blog)

    monkeypatch.setattr(ResolvedCondition, "__init__", with_more)


def test_a_revision_is_a_turn_paired_with_the_one_before(workspace, study):
    measure(workspace, **study, conditions=["multistep", "no_evidence"], steps=2)
    analyse(workspace, only=[])
    pairs = """select count(*) as n from revisions
        join turns as after using (condition, problem_id, step)
        join turns as before on (before.condition, before.problem_id, before.step + 1)
            = (revisions.condition, revisions.problem_id, revisions.step)
        where prior = before.probabilities and posterior = after.probabilities and revisions.cost_usd = after.cost_usd
        and after.answer = candidates[list_position(posterior, after.confidence)]
        and after.is_correct = (after.answer like 'right%')"""
    assert one(workspace, pairs).n == 24 * 3
    assert one(workspace, "select count(*) as n from turns").n == 24 * 5
    said = "select condition, problem_id, step, endorsed_index, reliability from {} order by all"
    assert select(workspace, said.format("signals")) == select(
        workspace, said.format("revisions where reliability > 0")
    )
    paid = one(workspace, "select sum(cost_usd) as usd from turns where step > 0 or condition = 'multistep'")
    assert paid.usd == pytest.approx(one(workspace, "select spent_usd from studies").spent_usd)


def test_copies_answer_for_themselves_and_sources_err_on_their_own(workspace, server, study, panel):
    conditions = [{"name": "two", "verifier": "fallible", "reliability": 0.6, "steps": 2}]
    assert measure(workspace, **study, conditions=conditions).bought == 24 * 2 * 3
    assert all(each.messages[-1]["content"].count("60%") == 2 for each in server.received if each.messages[1:])
    analyse(workspace, only=[])
    agents = select(workspace, "select agent, count(*) as n from turns group by all order by all")
    assert agents == [{"agent": "openai/a", "n": 72}, {"agent": "openai/a #2", "n": 72}]
    rows = select(
        workspace,
        """select any_value(evidence) as joint, list(source order by position) as sources,
        list(signals.endorsed_index) as named from signals join revisions using (problem_id, agent, step)
        group by problem_id, agent, step""",
    )
    assert len(rows) == 96 > sum(len(set(row["named"])) == 1 for row in rows) > 0
    for row in rows:
        weights = [math.prod(0.6 if named == index else 0.4 / 3 for named in row["named"]) for index in range(4)]
        assert row["sources"] == ["verifier", "blog"]
        assert row["joint"] == pytest.approx([weight / sum(weights) for weight in weights])


def test_one_agent_that_fails_loses_no_reply_of_the_other(workspace, server, study, panel):
    server.fault = lambda received: error(400) if received.number == 2 else None
    settings = study | {"limit": 1, "conditions": ["baseline"]}
    assert measure(workspace, **settings).left == 1
    assert measure(workspace, **settings).bought == 1


def test_a_turn_may_be_an_answer_alone_and_a_repeat_is_no_new_evidence():
    conversation = dict.fromkeys(CONVERSATION_KEY, "x") | {"candidates": ["7", "8"], "correct_index": 1}
    said = {"endorsed_index": 1, "likelihood": [0.25, 0.75]}
    before = Turn(0, Belief(answer="7"))
    after = Turn(1, Belief(answer="8"), [Signal(**said), Signal(**said, is_repeat=True)])
    tables = TurnTables()
    tables.add_turn(conversation, before)
    tables.add_turn(conversation, after)
    tables.add_revision(conversation, before, after)
    turns = [(row["answer"], row["is_correct"], row["confidence"]) for row in tables.turns]
    assert turns == [("7", False, None), ("8", True, None)]
    assert [(row["endorsed_index"], row["evidence"], row["is_fallback"]) for row in tables.revisions] == [
        (1, [0.25, 0.75], False)
    ]


def test_open_answers_and_peers_need_no_candidates_and_are_no_evidence():
    conversation = dict.fromkeys(CONVERSATION_KEY, "x") | {"candidates": None, "correct_index": None, "team": "t"}
    peer = Signal(source="b", channel="peer", answer="8", is_correct=True, likelihood=[0.25, 0.75])
    before, after = Turn(0, Belief(answer="7"), is_correct=False), Turn(1, Belief(), [peer], is_correct=True)
    tables = TurnTables()
    tables.add_turn(conversation, after)
    tables.add_revision(conversation, before, after)
    assert [(row["team"], row["answer"], row["is_correct"]) for row in tables.turns] == [("t", None, True)]
    assert [(row["source"], row["answer"], row["is_correct"]) for row in tables.signals] == [("b", "8", True)]
    assert [(row["evidence"], row["prior"], row["is_fallback"]) for row in tables.revisions] == [(None, None, False)]
