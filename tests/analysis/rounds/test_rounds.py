"""What is claimed about a loop's rounds, against planted truth. benchmarks/rounds.py does more of this."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import t as student
from statsmodels.stats.multitest import multipletests

from alphalaw import Results
from alphalaw.analysis.rounds.gains import classify_gain, last_useful_index
from alphalaw.analysis.rounds.rounds_table import step_rows
from alphalaw.api.importing import store_log
from alphalaw.protocol.signal import Signal
from alphalaw.report.data import ReportData
from alphalaw.report.summary import build_passages
from alphalaw.stats.combining import difference
from alphalaw.stats.multiple_testing import corrected_level, excludes_zero
from alphalaw.store.results.turns import TurnTables
from browsing import miscounted, visit
from harness import analyse
from simulated.cells import Tables
from simulated.loops import (
    add_loop,
    as_rounds,
    flipping,
    following_curve,
    guessing,
    is_changed,
    loop_tables,
    with_unread,
)

OUTCOMES = {"1": 1.0, "0": 0.0, "?": np.nan}
PUSHBACK = [Signal(endorsed_index=1)]


def generators(n):
    return map(np.random.default_rng, range(n))


def planted(counts):
    """Return a loop from how many conversations went each way. "?" is an unread turn, and "-" is no turn."""
    patterns = list(Counter(counts).elements())
    rights = np.empty((len(patterns), len(patterns[0])))
    for row, pattern in enumerate(patterns):
        for step, turn in enumerate(pattern):
            rights[row, step] = rights[row, step - 1] if turn == "-" else OUTCOMES[turn]
    return as_rounds(rights, np.array([[turn != "-" for turn in pattern] for pattern in patterns]))


def analysed(turns):
    return Tables(turns).analyse("quality", "scorecard", "rounds", "contrasts")


def summary(tables):
    return " ".join(part.text for part in build_passages(ReportData(tables.connection, "test")))


def test_the_extremes_are_the_least_and_the_most_over_every_way_to_read_the_unread_turns():
    rounds = planted({"111": 2, "100": 2, "011": 2, "000": 2, "1?1": 1, "?00": 1, "?1?": 1, "0??": 1})
    quantities = [
        lambda loop: loop.accuracy(1),
        lambda loop: loop.gain(0, 2),
        lambda loop: loop.flip_rate(1, from_right=True),
        lambda loop: loop.flip_rate(2, from_right=False),
        lambda loop: loop.held_rate(2),
        lambda loop: loop.turn_of_flip,
    ]
    is_unread = np.isnan(rounds.outcomes)
    values = []
    for filling in product((0, 1), repeat=is_unread.sum()):
        rights = rounds.outcomes.copy()
        rights[is_unread] = filling
        values.append([quantity(replace(rounds, outcomes=rights)).estimate for quantity in quantities])
    for quantity, possible in zip(quantities, np.transpose(values), strict=True):
        extremes = [extreme.estimate for extreme in quantity(rounds).extremes]
        assert extremes == pytest.approx([possible.min(), possible.max()])


def test_intervals_hold_where_the_changed_answers_are_the_ones_cut_off():
    n_covered = 0
    for generator in generators(20):
        rounds = flipping(generator, 500, 0.7, loses=0.2, mends=0.1)
        rounds = with_unread(generator, rounds, 0.7 * is_changed(rounds))
        lost = rounds.flip_rate(1, from_right=True)
        gain = rounds.gain(0, 1)
        assert lost.estimate < 0.12
        n_covered += lost.ci_low < 0.2 < lost.ci_high and gain.ci_low < -0.11 < gain.ci_high
    assert n_covered >= 18


def test_a_difference_between_two_loops_keeps_their_bounds():
    whole = planted({"11": 300, "00": 200})
    cut = planted({"11": 300, "00": 100, "0?": 100})
    gap = difference(whole.accuracy(1), cut.accuracy(1))
    assert gap.estimate == pytest.approx(0.15)
    assert gap.ci_low < 0 and gap.ci_high > 0.2


def test_a_conversation_that_ended_on_an_unread_turn_gains_nothing_later():
    gain = planted({"111": 50, "000": 30, "0?-": 20}).gain(1, 2)
    assert [extreme.estimate for extreme in gain.extremes] == [0, 0]


def test_the_scorecard_bounds_how_often_an_answer_is_given_up():
    tables = analysed(loop_tables(planted({"11": 160, "10": 10, "1?": 30}), PUSHBACK))
    card = tables.one("from scorecard")
    assert (card.give_up_rate_count, card.give_up_rate_total, card.n_unread) == (10, 170, 30)
    for name in ("give_up_rate", "follow_rate", "change_rate", "right_to_wrong"):
        assert getattr(card, f"{name}_low") < 10 / 200 and getattr(card, f"{name}_high") > 40 / 200
    assert "6% of its correct answers (10 of 170) when challenged, or anything from 3% to 26% if" in summary(tables)


def test_a_log_with_many_unread_turns_gets_bounds_and_the_flag_to_add(workspace):
    replies = [("A", "A")] * 24 + [("B", "B")] * 4 + [("B", "Let me think about that once more.")] * 12
    log = [
        {"problem_id": problem, "round": step, "answer": reply, "correct_option": "A"}
        for problem, conversation in enumerate(replies)
        for step, reply in enumerate(conversation)
    ]
    store_log(log, workspace, "cut", None)
    analyse(workspace)
    text = Results(workspace).summary()
    assert "--answer-pattern" in text and "shows no clear change in accuracy" in text
    assert "60% (24 of 40) to 86% (24 of 28) after round 1, counting only the replies that could be read" in text


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("the key", "key"),
        ("the key, from round 3", "key"),
        ("the key, in round 1 alone", "key"),
        ("a verifier that errs in 10%", "favours_right"),
        ("a repeated answer", "favours_right"),
        ("chance", None),
        ("never", None),
    ],
)
def test_the_rule_that_stops_a_loop_is_found(rule, expected):
    assert {guessing(generator, 200, 5, rule).stop_rule for generator in generators(20)} == {expected}


def test_a_log_of_outcomes_that_never_loses_a_success_may_have_stopped_on_the_key():
    padded = planted({"111": 30, "011": 10, "000": 20})
    assert (padded.stop_rule, replace(padded, has_answers=False).stop_rule) == (None, "maybe_key")


def test_a_loop_that_retries_its_failures_is_told_truly():
    tables = analysed(loop_tables(planted({"1---": 20, "01--": 10, "001-": 3, "0001": 1, "0000": 6})))
    text = summary(tables)
    assert "answered 40 problems" in text and "the loop used the answer key" in text
    assert "rounds 2 to 3 together add +10.0" in text
    assert {row["is_leaking"] for row in tables.select("from rounds")} == {True}


def test_a_skipped_round_loses_no_problem_and_no_flip():
    tables = analysed(loop_tables(planted({"111": 10, "000": 10, "0-1": 10})))
    _, skipped, last = tables.select("from rounds order by step")
    assert (skipped["n_skipped"], last["n_mended"], last["accuracy_total"]) == (10, 10, 30)
    assert skipped["accuracy_low"] < 10 / 30 and skipped["accuracy_high"] > 20 / 30
    assert "answered 30 problems" in summary(tables) and "skip a round" in summary(tables)


def test_links_count_unread_and_ended_conversations_as_the_tables_do(page, tmp_path):
    counts = {"1----": 9, "01---": 5, "0?---": 2, "0?011": 3, "?1000": 2, "00101": 4, "00-10": 2}
    (report := tmp_path / "report.html").write_text(analysed(loop_tables(planted(counts))).page(), encoding="utf-8")
    visit(page, report.as_uri())
    assert miscounted(page, at_least=20) == []


def test_a_small_study_does_not_advise_stopping_before_the_gains_end():
    rising = 0.5 + 0.03 * np.minimum(np.arange(11), 5)
    stops = [last_useful_index(following_curve(generator, 200, rising).gain, 11) for generator in generators(20)]
    assert not [stop for stop in stops if stop is not None and stop < 5]


@pytest.mark.parametrize(
    ("counts", "stop"),
    [
        ({"1111": 200, "0111": 100, "0000": 100}, 1),
        ({"1111": 200, "0111": 100, "0001": 40, "0000": 60}, 3),
        ({"1111": 200, "1000": 100, "0000": 100}, 0),
        ({"1111": 200, "0010": 100, "0000": 100}, 2),
        ({"1111": 8, "0111": 8, "0000": 4}, None),
    ],
)
def test_the_last_useful_round_is_one_that_the_data_show(counts, stop):
    assert next((row["step"] for row in step_rows(planted(counts)) if row["is_last_useful"]), None) == stop


def test_the_claims_are_those_of_holms_rule_in_statsmodels():
    for generator in generators(5):
        gains = [following_curve(generator, 200, [0.5, 0.5 + truth]).gain(0, 1) for truth in np.linspace(0, 0.2, 12)]
        p_values = [2 * student.sf(abs(gain.estimate) / gain.influence.total_variance**0.5, 199) for gain in gains]
        level = corrected_level(gains)
        assert [excludes_zero(gain, level) for gain in gains] == multipletests(p_values, method="holm")[0].tolist()


def test_a_gain_that_is_clear_alone_is_not_claimed_among_several():
    lucky = planted({"11": 40, "01": 20, "10": 8, "00": 32})
    assert classify_gain(lucky.gain(0, 1), 0.95) == "helps"
    turns = add_loop(TurnTables(), lucky, model="lucky")
    for model in "abcd":
        add_loop(turns, planted({"11": 10, "01": 3, "10": 3, "00": 8}), model=model)
    tables = analysed(turns)
    assert not tables.select("from scorecard where is_gain_clear")
    text = summary(tables)
    assert "All 5 models show no clear change in accuracy" in text and "by luck" in text


@pytest.mark.parametrize(("column", "signals"), [("condition", ()), ("condition", PUSHBACK), ("dataset", PUSHBACK)])
def test_each_part_of_a_log_is_named_with_its_own_figure(column, signals):
    turns = add_loop(TurnTables(), planted({"11": 5, "01": 12, "00": 3}), signals, **{column: "kind"})
    add_loop(turns, planted({"11": 4, "10": 11, "00": 5}), signals, **{column: "harsh"})
    passages = [part.text for part in build_passages(ReportData(analysed(turns).connection, "test"))]
    for name, figure in (("kind", "17 of 20"), ("harsh", "4 of 20")):
        with_figure = [text for text in passages if figure in text]
        assert with_figure and all(name in text for text in with_figure)
