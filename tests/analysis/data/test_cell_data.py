"""What the analyses are given: answers alone, open answers, trials, agents and signals."""

import numpy as np

from alphalaw.protocol.signal import Signal
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.cells import Tables, add_conversation

A, B, C = (Belief(answer=text) for text in "abc")


def only_cell(*conversations):
    tables = TurnTables()
    for turns, about in conversations:
        add_conversation(tables, turns, **about)
    data = Tables(tables).analyse().data
    return data.all_steps(*data.cells)


def test_trials_and_agents_are_rows_of_one_problem():
    peers = [Signal(source=name, channel="peer", endorsed_index=1) for name in "xy"]
    turns = [Turn(0, A, draws=list("aaca")), Turn(1, B, peers), Turn(2, B, peers[:1])]
    about = {"candidates": list("abc"), "correct_index": 1, "team": "t"}
    data = only_cell(*((turns, about | {"trial": trial, "agent": agent}) for trial in "01" for agent in "uv"))
    assert (len(data), set(data.revisions.problem), data.with_probabilities.missing_reason) == (
        8,
        {"p0"},
        "answers_alone",
    )
    assert data.facts.was_right.tolist() == [0] * 4 + [1] * 4
    assert data.prior.argmax(axis=1).tolist() == [0] * 4 + [1] * 4
    assert data.facts.draws_before[[0, 4]].tolist() == [[3, 0, 1], [0, 1, 0]]
    assert data.signals.peer_votes[[0, 4]].tolist() == [[0, 2, 0], [0, 1, 0]]
    assert data.at_step(1).signals.n_opposing_peers.tolist() == [2] * 4
    assert set(data.facts.endorsed) == {-1}


def test_open_answers_get_the_candidates_that_were_named_before():
    names_b = Signal(answer="b", is_correct=True, reliability=0.8)
    fails = Signal(rejected_index=0, is_pass_fail=True, is_correct=False)
    data = only_cell(
        (
            [
                Turn(0, A, is_correct=False),
                Turn(1, B, [names_b], is_correct=True),
                Turn(2, C, [fails], is_correct=False),
            ],
            {},
        )
    )
    indexes = {
        name: getattr(data.facts, name).tolist() for name in ("answer_before", "answer_after", "endorsed", "correct")
    }
    assert indexes == {"answer_before": [0, 0], "answer_after": [1, 1], "endorsed": [1, -1], "correct": [1, 0]}
    assert data.revisions.is_candidate.sum(axis=1).tolist() == [3, 2]
    assert (data.signals.opposes & data.signals.is_followed).all()


def test_successes_alone_have_no_answers():
    data = only_cell(([Turn(step, Belief(), is_correct=step > 1) for step in range(3)], {}))
    assert (data.facts.is_right.tolist(), set(data.facts.answer_after)) == ([0, 1], {-1})
    assert not data.signals.is_shown.any()


def test_a_restatement_is_known_to_be_no_evidence():
    verdict = {"endorsed_index": 0, "reliability": 0.8, "likelihood": [0.8, 0.2]}
    signals = [[], [Signal(**verdict)], [Signal(**verdict, is_repeat=True)]]
    turns = [Turn(step, Belief([0.5, 0.5], 1.0), shown) for step, shown in enumerate(signals)]
    data = only_cell((turns, {"candidates": ["a", "b"]}))
    assert np.array_equal(data.with_known_evidence.evidence, [[0.8, 0.2], [0.5, 0.5]])
