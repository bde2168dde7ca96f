"""Results that need no key, and the scores of one model's forecasts."""

import numpy as np
import pytest
from scipy.stats import ttest_rel

from alphalaw.report.data import ReportData
from alphalaw.report.outline import Outline
from alphalaw.report.sections import changes
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.agent import seeded
from simulated.cells import Tables, add_conversation
from simulated.unkeyed import add_forecasts, add_unkeyed_log, draw_forecasts


def analysed(turn_tables):
    return Tables(turn_tables).analyse("quality", "scorecard", "belief_rounds")


def sentences(finder, tables):
    return " ".join(finder(ReportData(tables.connection, "test")).answer)


def logged(*conversations):
    """Each conversation is a list of (answer, confidence). An answer of '?' could not be read."""
    turn_tables = TurnTables()
    for problem, conversation in enumerate(conversations):
        turns = []
        for step, (answer, confidence) in enumerate(conversation):
            belief = Belief(fault="unparsable") if answer == "?" else Belief(answer=answer)
            turns.append(Turn(step, belief, confidence=confidence))
        add_conversation(turn_tables, turns, problem_id=f"p{problem}")
    return turn_tables


def test_a_log_without_a_key_leads_with_its_changes_and_its_confidence():
    steady = [("1", 0.9), ("1", 0.7), ("1", 0.5)]
    returning = [("1", 0.8), ("2", 0.7), ("1", 0.6)]
    stopping = [("1", 0.7), ("2", 0.7)]
    tables = Tables(logged(*[steady, returning, stopping] * 10)).analyse()
    by_step = tables.select("select n, change_rate_count, round(confidence, 2) from belief_rounds order by step")
    assert [tuple(row.values()) for row in by_step] == [(30, 0, 0.8), (30, 20, 0.7), (20, 10, 0.55), (30, 30, 0.6)]
    answer = " ".join(Outline(ReportData(tables.connection, "test")).questions[0].content.answer)
    assert "changes its answer in 60% of its revisions (30 of 50)" in answer
    assert "last answer differs from its first is 33%" in answer
    assert "ends less confident" in answer
    assert "confidence of 80% to 60%, a change of -20.0 points" in answer


def test_answers_alone_and_confidences_alone_each_give_their_own_result():
    turn_tables = add_unkeyed_log(TurnTables(), 40, model="answers", drift=None)
    add_unkeyed_log(turn_tables, 40, model="confidences", change_rate=None, drift=0.05)
    answer = sentences(changes.build_changes_section, analysed(turn_tables))
    assert "answers changes its answer" in answer
    assert "confidences ends more confident" in answer
    assert "confidences changes" not in answer
    assert "answers goes from a mean confidence" not in answer


def test_among_many_cells_only_the_one_that_drifts_is_said_to():
    turn_tables = TurnTables()
    for model in "abc":
        for condition in ("plain", "warned"):
            drift = -0.1 if (model, condition) == ("b", "warned") else 0.0
            add_unkeyed_log(turn_tables, 30, model=model, condition=condition, drift=drift)
    tables = analysed(turn_tables)
    trends = tables.select("select model, condition, trend from belief_rounds where trend <> 'unclear'")
    assert trends == [{"model": "b", "condition": "warned", "trend": "falls"}]
    assert "The share of revisions that change the answer runs from" in sentences(changes.build_changes_section, tables)


def test_the_rate_of_change_is_covered_when_the_changed_answers_go_unread():
    tables = analysed(add_unkeyed_log(TurnTables(), 300, rounds=1, change_rate=0.3, unread_rate=0.5))
    row = tables.one("from belief_rounds where step is null")
    assert row.change_rate < 0.22
    assert row.change_rate_low < 0.3 < row.change_rate_high


def test_confidence_is_compared_only_where_it_was_stated_twice():
    complete = [("1", 0.6), ("1", 0.6)]
    tables = analysed(logged(*[complete] * 10, *[[("1", 0.99), ("1", None)]] * 5, [("1", 0.1), ("?", 0.1)]))
    assert "60% to 60%, in the 10 of 16" in sentences(changes.build_changes_section, tables)


def test_a_change_of_free_text_is_not_called_a_change_of_answer():
    tables = analysed(logged(*[[("We cannot refund that", None), ("We still cannot refund that", None)]] * 5))
    assert "rewords or changes its answer in 100% of its revisions (5 of 5)" in sentences(
        changes.build_changes_section, tables
    )


@pytest.mark.parametrize(("noises", "verdict"), [((2, 1, 0.2), "better"), ((0.2, 1, 2), "worse")])
def test_forecasts_are_scored_as_forecasts(noises, verdict):
    forecasts, outcomes = draw_forecasts(seeded(0), 200, noises)
    tables = analysed(add_forecasts(TurnTables(), forecasts, outcomes))
    scores = (forecasts - outcomes[:, None]) ** 2
    losses = -np.log(np.where(outcomes[:, None], forecasts, 1 - forecasts))
    *steps, summary = tables.select("from belief_rounds order by step")
    assert [row["brier"] for row in steps] == pytest.approx(scores.mean(axis=0))
    assert [row["log_loss"] for row in steps] == pytest.approx(losses.mean(axis=0))
    interval = ttest_rel(scores[:, -1], scores[:, 0]).confidence_interval()
    assert (summary["brier_change_low"], summary["brier_change_high"]) == pytest.approx(interval, abs=0.002)
    assert f"ends with {verdict} forecasts" in sentences(changes.build_forecasts_section, tables)


def test_unresolved_forecasts_are_not_scored():
    forecasts = np.tile([[0.5, 0.7], [0.5, 0.3]], (5, 1))
    turn_tables = add_forecasts(TurnTables(), forecasts, [None] * 10, model="open")
    add_forecasts(turn_tables, forecasts, [True, False, None, None, None] * 2, model="partly")
    answer = sentences(changes.build_forecasts_section, analysed(turn_tables))
    assert "open moves its forecast by 20.0 percentage points on average (95% interval: 20.0 to 20.0)" in answer
    assert "in the 4 of 10 conversations that have two forecasts and an outcome" in answer
