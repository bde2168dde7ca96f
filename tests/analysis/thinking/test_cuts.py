"""The measures along a trace, against cases worked out by hand, planted truth and an independent estimator."""

from dataclasses import replace

import numpy as np
import pytest
from statsmodels.sandbox.regression.gmm import IV2SLS

from simulated.thinker import belief_paths, cuts_of


def traces_that_answer(*answer_rows):
    """Return cuts whose traces give these letters, with "?" for an unread cut. The correct answer is always A."""
    traces = []
    for letters in answer_rows:
        path = np.array([[0.2, 0.8] if letter == "B" else [0.8, 0.2] for letter in letters])
        (trace,) = cuts_of(path[None], [0]).traces
        answers = [None if letter == "?" else letter for letter in letters]
        traces.append(replace(trace, answers=answers, are_correct=[answer and answer == "A" for answer in answers]))
    return replace(cuts_of(np.empty((0, 1, 2)), []), traces=traces, problems=[str(n) for n in range(len(traces))])


def test_an_answer_settles_where_it_last_changes():
    cuts = traces_that_answer("AAAAA", "ABABB", "BBBBA", "BA?AA", "AAAA?")

    assert [trace.settled_at() for trace in cuts.traces] == [0, 0.75, 1, 0.25, None]
    assert cuts.settled_at.estimate == 0.5


def test_overthinking_needs_two_right_cuts_in_a_row():
    cuts = traces_that_answer("AABBB", "BAABA", "ABABB", "BBBAA", "BBBBB")

    assert cuts.overthinking_rate.counts == (1, 2)
    assert cuts.recovery_rate.counts == (1, 3)


def test_a_cut_that_repeats_the_one_before_is_no_second_reading():
    (trace,) = traces_that_answer("AABBB").traces
    with_one_reading_twice = replace(trace, call_ids=["x", "x", "y", "z", "z"])

    assert with_one_reading_twice.ends_otherwise(was_correct=True) is None
    assert len(with_one_reading_twice.belief_path()) == 3


def test_drift_is_the_two_stage_least_squares_slope():
    paths, correct = belief_paths(60, seed=0, alpha=1.15, noise=0.3)
    centred = paths - 0.25
    moves = np.diff(centred, axis=1)[:, 1:]

    expected = IV2SLS(moves.ravel(), centred[:, 1:-1].reshape(-1, 1), centred[:, :-2].reshape(-1, 1)).fit().params[0]

    assert cuts_of(paths, correct).drift.estimate == pytest.approx(expected)


@pytest.mark.parametrize(("alpha", "side"), [(1, "near"), (1.15, "above"), (0.85, "below")])
def test_drift_has_the_planted_sign_in_spite_of_noise(alpha, side):
    drift = cuts_of(*belief_paths(2000, seed=1, alpha=alpha, noise=0.3)).drift

    assert drift.compare_with(0, margin=0.01) == side


def test_readings_that_are_pure_noise_give_no_drift():
    paths = np.random.default_rng(0).dirichlet([1] * 4, size=(100, 11))

    assert cuts_of(paths, np.zeros(100, dtype=int)).drift.reason == "unrelated_readings"
