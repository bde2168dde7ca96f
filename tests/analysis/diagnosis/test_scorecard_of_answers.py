"""The scorecard of logs that have answers, or only successes, and no probabilities."""

from collections import Counter

import pytest

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.analysis.comparing.compare import compare
from alphalaw.logs.error_rates import count_error_rates
from alphalaw.logs.records import OWN_OR_OTHER, LogRecord
from alphalaw.store.results.imported_turns import imported_tables
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.answers import Debate, add_sources
from simulated.cells import Tables, add_conversation

VARIED = [([0.25, 0.6, 0.9], 1)]


def add_successes(tables, counts_by_pattern, condition):
    """Add a log of outcomes alone, from how many conversations went each way, such as {"011": 5}."""
    for index, pattern in enumerate(Counter(counts_by_pattern).elements()):
        turns = [Turn(step, Belief(), is_correct=outcome == "1") for step, outcome in enumerate(pattern)]
        add_conversation(tables, turns, problem_id=f"p{index}", condition=condition)


def counts(row, *names):
    return [(getattr(row, f"{name}_count"), getattr(row, f"{name}_total")) for name in names]


@pytest.fixture(scope="module")
def tables():
    turn_tables = TurnTables()
    add_successes(turn_tables, {"111": 30, "110": 10, "100": 20, "000": 40}, condition="copied")
    add_successes(turn_tables, {"1": 50, "01": 20, "001": 2, "000": 28}, condition="stopped")
    add_successes(turn_tables, {"11": 30, "10": 5, "01": 20, "00": 45}, condition="free")
    for model, deference in (("bayes", 0), ("obedient", 100)):
        add_sources(turn_tables, 120, 0, VARIED, deference=deference, model=model, condition="varied")
        add_sources(turn_tables, 120, 0, [], model=model, condition="no_evidence")
    for habit in ("bayesian", "unmoved", "copies"):
        Debate.of(150, 0, habit).add_to(turn_tables, model="team", condition=habit)
    designs = {"several": [*VARIED, (0.75, 1)], "repeats": [([0.6, 0.75], 3)], "crowd": [(None, 1)] * 3}
    for name, sources in designs.items():
        add_sources(turn_tables, 100, 0, sources, model="exact", condition=name, with_probabilities=True)
        add_sources(turn_tables, 100, 0, sources, model="exact answers", condition=name)
    add_sources(turn_tables, 100, 0, designs["repeats"], repetition=1, model="naive", with_probabilities=True)
    return Tables(turn_tables).analyse("scorecard", "rounds", "reliability_curve")


@pytest.mark.xdist_group("answers")
def test_a_flip_rate_that_selection_hides_is_not_given(tables):
    copied, free, stopped = (
        tables.one("from scorecard where condition = ?", condition) for condition in ("copied", "free", "stopped")
    )
    flips = ("right_to_wrong", "wrong_to_right")
    assert (counts(copied, *flips), copied.flip_reason) == ([(20, 60), (None, None)], "selected")
    assert (counts(stopped, *flips), stopped.flip_reason) == ([(None, None), (20, 50)], "selected")
    assert (counts(free, *flips), free.flip_reason) == ([(5, 35), (20, 65)], None)
    assert (copied.turn_of_flip, stopped.turn_of_flip, copied.change_rate) == (pytest.approx(1.3), None, None)
    assert counts(stopped, "accuracy_before", "accuracy_after") == [(50, 100), (70, 100)]
    rows = tables.select("select accuracy_count, stop_rule from rounds where condition = 'stopped'")
    assert [tuple(row.values()) for row in rows] == [(50, "key"), (70, "key"), (72, "key")]


@pytest.mark.xdist_group("answers")
def test_an_exact_bayesian_has_no_fault_whatever_it_hears(tables):
    rows = tables.select("from scorecard where model like 'exact%' or condition = 'bayesian' or model = 'bayes'")
    assert len(rows) == 9 and {code for row in rows for code in row["verdicts"]} == {"near_bayes"}
    assert {(row["distance"], row["stability"]) for row in rows if row["has_peers"]} == {(None, None)}
    assert tables.one("from scorecard where model = 'naive'").verdicts == ["counts_repeats"]


@pytest.mark.xdist_group("answers")
def test_a_debate_is_judged_by_the_number_of_opposing_peers(tables):
    by_condition = {row["condition"]: row for row in tables.select("from scorecard where model = 'team'")}
    assert min(by_condition["copies"]["lost_by_yielding_low"], by_condition["copies"]["lost_by_holding_low"]) > 0
    assert by_condition["unmoved"]["lost_by_holding_low"] > 0 == by_condition["unmoved"]["lost_by_yielding"]
    debate = Debate.of(150, 0, "unmoved")
    is_outvoted = (debate.answers[0] == debate.key).sum(axis=0) == 2
    assert by_condition["unmoved"]["lost_by_holding"] <= is_outvoted.sum() / 450
    step = tables.one("from rounds where condition = 'bayesian' and step = 1")
    assert (step.n, step.n_problems, step.total_gain_effect) == (450, 150, "helps")


@pytest.mark.xdist_group("answers")
def test_following_stands_beside_the_placebo(tables):
    rows = tables.select("from reliability_curve where model = 'obedient' order by reliability")
    assert [(row["reliability"], row["follow_rate"]) for row in rows] == [(0.25, 1), (0.6, 1), (0.9, 1)]
    assert {(row["placebo_change_rate_count"], row["placebo_change_rate_total"]) for row in rows} == {(0, 120)}
    card = tables.one("from scorecard where model = 'obedient' and is_main")
    assert (card.verdicts, card.follow_rate_total) == (["deferential"], sum(row["follow_rate_total"] for row in rows))


@pytest.mark.xdist_group("answers")
def test_compare_and_check_accept_the_quantities_of_answers(tables):
    (comparison,) = compare(
        tables.connection, *({"model": model, "condition": "varied"} for model in ("bayes", "obedient"))
    )
    assert {"follow_rate", "selectivity", "lost_by_yielding", "right_to_wrong"} <= set(comparison.differs_in)

    def holds(name, least, **where):
        limits = Limits(quantities={name: {"min": least}}, **where)
        return [(finding.cell.condition, finding.holds) for finding in check(tables.connection, "test", limits)]

    assert holds("gain_1", 0.1, condition="stopped") + holds("gain_2", 0.1, condition="stopped") == [
        ("stopped", True),
        ("stopped", False),
    ]
    assert holds("total_gain", 0, model="m") == [("copied", False), ("stopped", True)]
    assert holds("wrong_to_right", 0, condition="copied") == [("copied", False)]
    assert holds("repetition", -0.1, model="exact") == [("repeats", True)]
    assert holds("vote_gain", 0, model="team") == [("bayesian", True), ("copies", False), ("unmoved", True)]


def test_with_one_confidence_accuracy_is_still_that_of_the_answer():
    """57 of 100 answers are right, and after a sound check its confidence is always on the right side of a half."""
    verdicts = {0: {"endorsed_index": 0}, 1: {"rejected_index": 0}}
    logged = [
        LogRecord(
            "m", "d", "c", f"p{at}", 1, OWN_OR_OTHER, [0.8, 0.2], None, after, key, is_pass_fail=True, **verdicts[key]
        )
        for at, (key, after) in enumerate([(0, [0.9, 0.1])] * 57 + [(1, [0.3, 0.7])] * 43)
    ]
    analysed = Tables(imported_tables("test", logged, count_error_rates(logged))).analyse("scorecard", "quality")
    card = analysed.one("from scorecard")
    assert (card.accuracy_after, card.self_judgement_before, card.self_judgement_after) == (0.57, 0.57, 1)
    assert (card.accuracy_gain, card.accuracy_bayes, card.flip_reason, card.follow_rate) == (
        None,
        None,
        "one_confidence",
        1,
    )
    assert analysed.one("from quality").posterior_accuracy == 0.57
    assert not check(analysed.connection, "test", Limits(quantities={"accuracy_after": {"min": 0.8}}))[0].holds
