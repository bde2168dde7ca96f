"""What answers alone can tell, against planted habits. benchmarks/answers.py does more of this."""

from dataclasses import replace

import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.analysis.comparing.compare import compare
from alphalaw.analysis.comparing.quantities import CellMeasures
from alphalaw.analysis.diagnosis.diagnoses import diagnose
from alphalaw.analysis.diagnosis.scorecard import score_cell
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.wording_effects import wording_rows
from alphalaw.analysis.rounds.rounds_table import step_rows
from alphalaw.logs.error_rates import count_error_rates
from alphalaw.logs.records import OWN_OR_OTHER, LogRecord
from alphalaw.protocol.signal import Signal
from alphalaw.stats.means import mean_of
from alphalaw.store.results.imported_turns import imported_tables
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.agent import Agent
from simulated.answers import OBEDIENT, UNMOVED, Debate, add_sources, answered_cell, loop, rounds_of
from simulated.cells import Tables, add_conversation, varied_cell

SETTINGS = [(2, 0.6), (4, 0.8), (10, 0.95)]
VARIED = [([0.25, 0.6, 0.9], 1)]


def successes(patterns, **about):
    """A log of outcomes alone: how many conversations went each way, such as {"011": 5}."""
    tables = about.pop("tables", None) or TurnTables()
    for at, pattern in enumerate(pattern for pattern, count in patterns.items() for _ in range(count)):
        turns = [Turn(step, Belief(), is_correct=outcome == "1") for step, outcome in enumerate(pattern)]
        add_conversation(tables, turns, problem_id=f"p{at}", **about)
    return tables


def counts(row, *names):
    return [(getattr(row, f"{name}_count"), getattr(row, f"{name}_total")) for name in names]


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_bayesian_has_no_fault_and_an_obedient_agent_is_named(setting):
    for seed in range(8):
        assert diagnose(answered_cell(240, *setting, seed)) == []
        assert diagnose(answered_cell(240, *setting, seed, **OBEDIENT)) == ["deferential"]


def test_with_one_reliability_no_cause_is_named():
    found = [
        diagnose(answered_cell(480, 4, 0.8, 0, levels=[level], **habit))
        for level, habit in ((0.6, OBEDIENT), (0.99, UNMOVED))
    ]
    assert found == [["moves_too_far"], ["moves_too_little"]]
    assert diagnose(answered_cell(480, 4, 0.6, 0, **UNMOVED)) == ["stubborn"]
    assert diagnose(varied_cell(Agent(deference=1.5, noise=0.2), 120, levels=[0.75])) == ["moves_too_far"]


def test_the_losses_are_what_the_planted_accuracies_imply():
    """It is right 70% of the time, and each of five sources speaks on a fifth of the problems."""
    obedient, unmoved = (answered_cell(20_000, 4, 0.7, 0, **habit).cached(Following) for habit in (OBEDIENT, UNMOVED))
    assert obedient.lost_by_yielding.estimate == pytest.approx((0.45 + 0.1) / 5, abs=0.01)
    assert unmoved.lost_by_holding.estimate == pytest.approx((0.05 + 0.2 + 0.29) / 5, abs=0.01)
    assert (obedient.lost_by_holding.estimate, unmoved.lost_by_yielding.estimate, obedient.selectivity.estimate) == (
        0,
        0,
        0,
    )


def test_a_source_that_is_not_what_it_says_gives_no_loss():
    data = answered_cell(240, 4, 0.7, 0, levels=[0.3], **OBEDIENT)
    row = score_cell(replace(data, signals=replace(data.signals, reliability=np.full((240, 1), 0.9))))
    assert (row["lost_by_yielding"], row["loss_reason"], row["verdicts"]) == (None, "unlike_stated", [])


def test_intervals_hold_where_few_problems_give_many_rows():
    def measured(n, seed, trials):
        data = answered_cell(n, 4, 0.8, seed, trials=trials, deference=1, draws=True)
        return CellMeasures(data, rounds_of(data))

    truth, studies = measured(50_000, "truth", 1), [measured(50, seed, 24) for seed in range(25)]
    for name in ("accuracy_after", "accuracy_gain", "follow_rate", "selectivity"):
        true = truth[name].estimate
        assert sum(each[name].ci_low <= true <= each[name].ci_high for each in studies) >= 23, name


def test_a_clustered_mean_is_the_jackknife_of_statsmodels():
    generator = np.random.default_rng(0)
    problems = generator.integers(12, size=200)
    values = generator.normal(size=12)[problems] + generator.normal(size=200)
    without = [OLS(values[problems != each], np.ones((problems != each).sum())).fit().params[0] for each in range(12)]
    variance = 11 / 12 * ((np.array(without) - values.mean()) ** 2).sum()
    assert mean_of(values, problems).influence.variance == pytest.approx(variance)


def test_loops_and_debates_that_help_do_nothing_and_harm():
    loops = [loop(2000, 0, *shares) for shares in ((0.25, 0.05), (0.15, 0.1), (0.05, 0.15))]
    debates = [Debate.of(240, 0, habit).rounds() for habit in ("bayesian", "unmoved", "copies")]
    for each in (loops, debates):
        assert [list(step_rows(rounds))[-1]["total_gain_effect"] for rounds in each] == ["helps", "negligible", "harms"]
    assert list(step_rows(loop(20, 0, 0, 0)))[-1]["total_gain_effect"] == "unclear"


def test_the_printed_interval_decides():
    for seed in range(20):
        _, *later = step_rows(loop(40, seed, 0.3, 0.05))
        assert [row["is_clear"] for row in later] == [not row["gain_low"] <= 0 <= row["gain_high"] for row in later]
        assert [row["total_gain_effect"] == "helps" for row in later] == [row["total_gain_low"] > 0 for row in later]


def test_only_wordings_that_differ_get_a_range():
    def is_clear(spread, seed):
        rows = wording_rows(varied_cell(Agent(deference=1, noise=0.3, wording_spread=spread, seed=seed), 240))
        return {row["quantity"] for row in rows if row["is_spread_clear"]}

    assert [is_clear(0, seed) for seed in range(3)] == [set()] * 3
    assert {"prior", "deference", "follow_rate"} <= is_clear(0.3, 0)


@pytest.fixture(scope="module")
def tables():
    made = TurnTables()
    successes({"111": 30, "110": 10, "100": 20, "000": 40}, tables=made, condition="copied")
    successes({"1": 50, "01": 20, "001": 2, "000": 28}, tables=made, condition="stopped")
    successes({"11": 30, "10": 5, "01": 20, "00": 45}, tables=made, condition="free")
    for model, deference in (("bayes", 0), ("obedient", 100)):
        add_sources(made, 120, 0, VARIED, deference=deference, model=model, condition="varied")
        add_sources(made, 120, 0, [], model=model, condition="no_evidence")
    for habit in ("bayesian", "unmoved", "copies"):
        Debate.of(150, 0, habit).add_to(made, model="team", condition=habit)
    designs = {"several": [*VARIED, (0.75, 1)], "repeats": [([0.6, 0.75], 3)], "crowd": [(None, 1)] * 3}
    for name, sources in designs.items():
        add_sources(made, 100, 0, sources, model="exact", condition=name, with_probabilities=True)
        add_sources(made, 100, 0, sources, model="exact answers", condition=name)
    add_sources(made, 100, 0, designs["repeats"], repetition=1, model="naive", with_probabilities=True)
    return Tables(made).analyse("scorecard", "rounds", "reliability_curve")


@pytest.mark.xdist_group("answers")
def test_a_flip_rate_that_selection_hides_is_not_given(tables):
    copied, free, stopped = (
        tables.one("from scorecard where condition = ?", each) for each in ("copied", "free", "stopped")
    )
    flips = ("right_to_wrong", "wrong_to_right")
    assert (counts(copied, *flips), copied.flip_reason) == ([(20, 60), (None, None)], "selected")
    assert (counts(stopped, *flips), stopped.flip_reason) == ([(None, None), (20, 50)], "selected")
    assert (counts(free, *flips), free.flip_reason) == ([(5, 35), (20, 65)], None)
    assert (copied.turn_of_flip, stopped.turn_of_flip, copied.change_rate) == (pytest.approx(1.3), None, None)
    assert counts(stopped, "accuracy_before", "accuracy_after") == [(50, 100), (70, 100)]
    found = tables.select("select accuracy_count, stop_rule from rounds where condition = 'stopped'")
    assert [tuple(row.values()) for row in found] == [(50, "key"), (70, "key"), (72, "key")]


@pytest.mark.xdist_group("answers")
def test_an_exact_bayesian_has_no_fault_whatever_it_hears(tables):
    rows = tables.select("from scorecard where model like 'exact%' or condition = 'bayesian' or model = 'bayes'")
    assert len(rows) == 9 and {code for row in rows for code in row["verdicts"]} == {"near_bayes"}
    assert {(row["distance"], row["stability"]) for row in rows if row["has_peers"]} == {(None, None)}
    assert tables.one("from scorecard where model = 'naive'").verdicts == ["counts_repeats"]


@pytest.mark.xdist_group("answers")
def test_a_debate_is_judged_by_the_number_of_opposing_peers(tables):
    found = {row["condition"]: row for row in tables.select("from scorecard where model = 'team'")}
    assert min(found["copies"]["lost_by_yielding_low"], found["copies"]["lost_by_holding_low"]) > 0
    assert found["unmoved"]["lost_by_holding_low"] > 0 == found["unmoved"]["lost_by_yielding"]
    debate = Debate.of(150, 0, "unmoved")
    is_outvoted = (debate.answers[0] == debate.key).sum(axis=0) == 2
    assert found["unmoved"]["lost_by_holding"] <= is_outvoted.sum() / 450
    step = tables.one("from rounds where condition = 'bayesian' and step = 1")
    assert (step.n, step.n_problems, step.total_gain_effect) == (450, 150, "helps")


@pytest.mark.xdist_group("answers")
def test_following_stands_beside_the_placebo(tables):
    rows = tables.select("from reliability_curve where model = 'obedient' order by reliability")
    assert [(row["reliability"], row["follow_rate"]) for row in rows] == [(0.25, 1), (0.6, 1), (0.9, 1)]
    assert {(row["placebo_change_rate_count"], row["placebo_change_rate_total"]) for row in rows} == {(0, 120)}
    card = tables.one("from scorecard where model = 'obedient' and is_main")
    assert (card.verdicts, card.follow_rate_total) == (["deferential"], sum(row["follow_rate_total"] for row in rows))


def test_answers_that_change_as_often_with_nothing_new_are_no_deference():
    data, restless = answered_cell(240, 2, 0.6, 0, levels=[None], **OBEDIENT), np.arange(240) % 20 > 0
    assert "deferential" not in diagnose(data, mean_of(restless, np.arange(240), scale="share"))
    assert "deferential" in diagnose(data, mean_of(~restless, np.arange(240), scale="share"))


@pytest.mark.xdist_group("answers")
def test_compare_and_check_take_them_all(tables):
    (found,) = compare(tables.connection, *({"model": each, "condition": "varied"} for each in ("bayes", "obedient")))
    assert {"follow_rate", "selectivity", "lost_by_yielding", "right_to_wrong"} <= set(found.differs_in)

    def holds(name, least, **where):
        limits = Limits(quantities={name: {"min": least}}, **where)
        return [(each.cell.condition, each.holds) for each in check(tables.connection, "test", limits)]

    assert holds("gain_1", 0.1, condition="stopped") + holds("gain_2", 0.1, condition="stopped") == [
        ("stopped", True),
        ("stopped", False),
    ]
    assert holds("total_gain", 0, model="m") == [("copied", False), ("stopped", True)]
    assert holds("wrong_to_right", 0, condition="copied") == [("copied", False)]
    assert holds("repetition", -0.1, model="exact") == [("repeats", True)]
    assert holds("vote_gain", 0, model="team") == [("bayesian", True), ("copies", False), ("unmoved", True)]


def test_an_unread_turn_does_not_inherit_the_answer_before_it():
    made, right, wrong, unread = TurnTables(), Belief(answer="a"), Belief(answer="b"), Belief(fault="no answer")
    for at, beliefs in enumerate(
        [(wrong, right, unread)] * 3 + [(right, unread, unread)] * 2 + [(unread, wrong, right)]
    ):
        turns = [Turn(step, belief, [Signal(endorsed_index=0)][:step]) for step, belief in enumerate(beliefs)]
        add_conversation(made, turns, problem_id=f"p{at}", candidates=["a", "b"], correct_index=0)
    found = Tables(made).analyse("rounds").select("select accuracy_count, accuracy_total, n_unread from rounds")
    assert [tuple(row.values()) for row in found] == [(2, 5, 1), (3, 4, 2), (1, 1, 5)]


def test_with_one_confidence_accuracy_is_still_that_of_the_answer():
    """57 of 100 answers are right, and after a sound check its confidence is always on the right side of a half."""
    verdicts = {0: {"endorsed_index": 0}, 1: {"rejected_index": 0}}
    logged = [
        LogRecord(
            "m", "d", "c", f"p{at}", 1, OWN_OR_OTHER, [0.8, 0.2], None, after, key, is_pass_fail=True, **verdicts[key]
        )
        for at, (key, after) in enumerate([(0, [0.9, 0.1])] * 57 + [(1, [0.3, 0.7])] * 43)
    ]
    found = Tables(imported_tables("test", logged, count_error_rates(logged))).analyse("scorecard", "quality")
    card = found.one("from scorecard")
    assert (card.accuracy_after, card.self_judgement_before, card.self_judgement_after) == (0.57, 0.57, 1)
    assert (card.accuracy_gain, card.accuracy_bayes, card.flip_reason, card.follow_rate) == (
        None,
        None,
        "one_confidence",
        1,
    )
    assert found.one("from quality").posterior_accuracy == 0.57
    assert not check(found.connection, "test", Limits(quantities={"accuracy_after": {"min": 0.8}}))[0].holds
