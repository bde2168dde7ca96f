"""The general conversation: several agents and sources go through the one loop, and end as turns and signals."""

import pytest

from alphalaw.protocol.signal import Signal
from alphalaw.store.results.turns import CONVERSATION_KEY, Turn, TurnTables
from alphalaw.study.belief import Belief
from harness import analyse, measure, one, select

PRICED = {"openai/a": {"input_usd_per_million": 1, "output_usd_per_million": 2}}


@pytest.fixture
def study(server, problems):
    return {"models": ["openai/a"], "datasets": [str(problems(24))], "api_base": server.url, "model_settings": PRICED}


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
