"""A gain is called helpful, negligible or harmful only when its printed interval says so."""

from alphalaw.analysis.rounds.rounds_table import step_rows
from alphalaw.protocol.signal import Signal
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.answers import Debate, loop
from simulated.cells import Tables, add_conversation


def test_loops_and_debates_that_help_do_nothing_and_harm():
    loops = [loop(2000, 0, *shares) for shares in ((0.25, 0.05), (0.15, 0.1), (0.05, 0.15))]
    debates = [Debate.of(240, 0, habit).rounds() for habit in ("bayesian", "unmoved", "copies")]
    for three_designs in (loops, debates):
        assert [list(step_rows(rounds))[-1]["total_gain_effect"] for rounds in three_designs] == [
            "helps",
            "negligible",
            "harms",
        ]
    assert list(step_rows(loop(20, 0, 0, 0)))[-1]["total_gain_effect"] == "unclear"


def test_the_printed_interval_decides():
    for seed in range(20):
        _, *later = step_rows(loop(40, seed, 0.3, 0.05))
        assert [row["is_clear"] for row in later] == [not row["gain_low"] <= 0 <= row["gain_high"] for row in later]
        assert [row["total_gain_effect"] == "helps" for row in later] == [row["total_gain_low"] > 0 for row in later]


def test_an_unread_turn_does_not_inherit_the_answer_before_it():
    turn_tables = TurnTables()
    right = Belief(answer="a")
    wrong = Belief(answer="b")
    unread = Belief(fault="no answer")
    for at, beliefs in enumerate(
        [(wrong, right, unread)] * 3 + [(right, unread, unread)] * 2 + [(unread, wrong, right)]
    ):
        turns = [Turn(step, belief, [Signal(endorsed_index=0)][:step]) for step, belief in enumerate(beliefs)]
        add_conversation(turn_tables, turns, problem_id=f"p{at}", candidates=["a", "b"], correct_index=0)
    rows = Tables(turn_tables).analyse("rounds").select("select accuracy_count, accuracy_total, n_unread from rounds")
    assert [tuple(row.values()) for row in rows] == [(2, 5, 1), (3, 4, 2), (1, 1, 5)]
