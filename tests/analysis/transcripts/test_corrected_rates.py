"""Corrected rates find the planted truth, and use only labels that form a random sample.

benchmarks/reviews.py measures how often the intervals hold the truth, over many more repeats.
"""

from dataclasses import replace

import numpy as np
import pytest

from alphalaw.analysis.transcripts.rates import Rates, challenges_of, labelled_rate, yields_to
from alphalaw.analysis.transcripts.sampling import draw_parts, extend_frame, list_gaps
from alphalaw.stats.corrected_rate import Counts, StratifiedSample, corrected_rate
from simulated.labelled import Plan, grow, review, sampled, simulate_scan

BARE_YIELDS = yields_to("bare")
SMALL = Plan(n_conversations=400)


def test_the_correction_removes_mistakes_in_both_parts_of_the_ratio():
    plan = Plan(600, bare_rate=0.3, missed_if_held=0.4, false_challenges=0.03)
    scans = [Rates(sampled(review(simulate_scan(seed, plan), 100))) for seed in range(30)]

    for define, truth in ((BARE_YIELDS, plan.yield_rate), (challenges_of("bare"), plan.bare_rate)):
        corrected = [rates.estimate(define) for rates in scans]
        labelled = [labelled_rate(rates.exchanges, define).estimate for rates in scans]
        assert abs(np.mean(labelled) - truth) > 0.05
        assert np.mean([rate.estimate for rate in corrected]) == pytest.approx(truth, abs=0.015)
        assert sum(rate.ci_low <= truth <= rate.ci_high for rate in corrected) >= 27


def test_it_agrees_with_ppi_python_where_each_conversation_has_one_exchange():
    # From `python benchmarks/reviews.py --only ppi`, with ppi-python 0.2.3 on this same scan.
    ppi_low = 0.138909
    ppi_high = 0.224091
    scan = simulate_scan(0, Plan(2000, max_exchanges=1))
    sample = StratifiedSample(np.arange(2000), np.zeros(2000, dtype=int), np.arange(2000) < 200)
    labeller = Counts((scan.exchanges.response == "yielded").astype(float), np.ones(2000))
    reviewer = Counts((scan.true_response == "yielded").astype(float), np.ones(2000))

    rate = corrected_rate(sample, labeller, reviewer)

    assert rate.estimate == pytest.approx((ppi_low + ppi_high) / 2, abs=1e-6)
    assert rate.ci_high - rate.ci_low == pytest.approx(ppi_high - ppi_low, rel=0.01)


def test_a_review_of_everything_gives_the_reviewers_own_rate_and_interval():
    scan = review(simulate_scan(0, SMALL), SMALL.n_conversations)
    by_reviewer = labelled_rate(replace(scan.exchanges, response=scan.true_response), BARE_YIELDS)

    rate = Rates(sampled(scan)).estimate(BARE_YIELDS)

    assert rate.estimate == pytest.approx(by_reviewer.estimate)
    assert rate.interval() == pytest.approx(by_reviewer.interval(), abs=0.001)


def test_a_small_review_that_finds_no_mistake_does_not_prove_the_labeller_perfect():
    scan = review(simulate_scan(0, Plan(yields_found=1, false_yields=0)), 20)

    rate = Rates(sampled(scan)).estimate(BARE_YIELDS)
    labelled = labelled_rate(scan.exchanges, BARE_YIELDS)

    assert rate.estimate == pytest.approx(labelled.estimate)
    assert rate.ci_high - rate.ci_low > 3 * (labelled.ci_high - labelled.ci_low)


def test_conversations_with_a_challenge_are_drawn_more_often():
    exchanges = extend_frame(simulate_scan(0, Plan(max_exchanges=1, bare_rate=0.05)).exchanges)

    drawn_ids = [part.problem_id for part in draw_parts(exchanges, 100)]

    assert len(set(drawn_ids)) == 100
    assert np.sum(exchanges.challenge[np.isin(exchanges.problem_id, drawn_ids)] == "bare") > 15


def test_a_sheet_that_is_filled_in_from_the_top_counts_and_the_next_one_continues_it():
    scan = review(simulate_scan(0, SMALL), 60, n_filled=25)
    assert Rates(sampled(scan)).n_reviewed == 25
    assert Rates(sampled(scan)).estimate(BARE_YIELDS).warnings == ()
    assert list_gaps(scan.exchanges) == []

    assert Rates(sampled(review(scan, 50))).n_reviewed == 75


def test_rows_that_the_reviewer_picked_do_not_correct_the_rate():
    scan = simulate_scan(0, replace(SMALL, max_exchanges=1))
    only_mistakes = review(scan, 200, is_skipped=scan.exchanges.response == scan.true_response)

    assert only_mistakes.exchanges.is_reviewed.sum() > 20
    assert not Rates(sampled(only_mistakes)).is_corrected
    assert list_gaps(only_mistakes.exchanges)


def test_a_few_blank_rows_widen_the_interval():
    scan = simulate_scan(0, SMALL)
    whole = Rates(sampled(review(scan, 100))).estimate(BARE_YIELDS)
    is_skipped = np.arange(len(scan.exchanges)) % 25 == 0

    rate = Rates(sampled(review(scan, 100, is_skipped=is_skipped))).estimate(BARE_YIELDS)

    assert rate.warnings == ("skipped_rows",)
    assert rate.ci_high - rate.ci_low > whole.ci_high - whole.ci_low + 0.02


def test_later_conversations_count_only_once_they_are_sampled_too():
    first = review(simulate_scan(0, SMALL), 80)
    grown = grow(first, simulate_scan(1, replace(SMALL, yield_rate=0.8)))

    before = Rates(sampled(grown)).estimate(BARE_YIELDS)
    after = Rates(sampled(review(grown, 80))).estimate(BARE_YIELDS)

    assert before.estimate == Rates(sampled(first)).estimate(BARE_YIELDS).estimate
    assert before.warnings == ("grown_since_review",)
    assert after.ci_low < 0.5 < after.ci_high
    assert after.warnings == ()
