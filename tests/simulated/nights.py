"""Runs of one model on fixed problems, night after night, and what `check` and `compare` make of them."""

from dataclasses import replace
from itertools import chain

import numpy as np

from alphalaw.analysis.comparing.baseline import Side, main_changes
from alphalaw.analysis.comparing.changes import alarm_level, judge_change
from alphalaw.analysis.comparing.check import Limits
from alphalaw.analysis.comparing.compare import all_contrasts, corrected_difference, count_tests
from alphalaw.analysis.comparing.quantities import CellMeasures
from alphalaw.analysis.rounds.accuracy import Rounds
from alphalaw.stats.revisions import Revisions
from simulated.answers import rounds_of
from simulated.cells import cell_of

N_OPTIONS = 4
MEAN_ACCURACY = 0.75


def loop_answers(problems_seed, seed, n, *, drop=0.0, n_turns=4, verifier_accuracy=0.75):
    """Return (n, turns) answers, where 0 is right. A failed check mostly makes the model draw again.

    Each problem has its own accuracy, fixed by `problems_seed`. `drop` lowers their mean. With no verifier, each turn
    is a fresh draw.
    """
    accuracy = np.random.default_rng([0, problems_seed]).beta(3, 1, n) * (1 - drop / MEAN_ACCURACY)
    generator = np.random.default_rng([1, problems_seed, seed])

    def draw():
        return (generator.random(n) >= accuracy) * generator.integers(1, N_OPTIONS, n)

    answers = [draw()]
    while len(answers) < n_turns:
        draws_again = np.ones(n, dtype=bool)
        if verifier_accuracy:
            passes = (answers[-1] == 0) == (generator.random(n) < verifier_accuracy)
            draws_again = generator.random(n) < np.where(passes, 0.1, 0.7)
        answers.append(np.where(draws_again, draw(), answers[-1]))
    return np.column_stack(answers)


def cut_off(answers, share, seed):
    """Return the answers with this share of the revisions unusable, as -1."""
    is_cut = np.random.default_rng([2, seed]).random(answers.shape) < share
    is_cut[:, 0] = False
    return np.where(is_cut, -1, answers)


def side_of_answers(answers):
    n, n_turns = answers.shape
    problems = np.arange(n)
    is_usable = answers[:, 1] >= 0
    first, second = np.eye(N_OPTIONS)[answers[is_usable, :2].T]
    revisions = Revisions.of(first, np.full(first.shape, 1 / N_OPTIONS), second, problems[is_usable])
    rights = np.where(answers < 0, np.nan, answers == 0)
    rounds = Rounds(list(range(n_turns)), rights, np.ones(answers.shape, dtype=bool), problems, np.zeros(n))
    data = cell_of(revisions, has_probabilities=False, correct=0)
    data = replace(data, facts=replace(data.facts, draws_before=first, draws_after=second))
    return Side(CellMeasures(data, rounds), problems.repeat(n_turns), (answers < 0).ravel())


def side_of_beliefs(data):
    problems = data.revisions.problem
    rounds = rounds_of(data)
    if (data.facts.correct < 0).all():
        rounds = replace(rounds, missing_reason="no_key")
    return Side(CellMeasures(data, rounds), problems, np.zeros(len(problems), dtype=bool))


def check_sides(baseline_cells, cells, *, has_alpha=False):
    """Return the findings of `check --baseline` for two lists of sides."""
    changes = []
    for before, after in zip(baseline_cells, cells, strict=True):
        changes += main_changes(before, after, has_alpha=has_alpha)
    level = alarm_level(len(changes))
    return [judge_change(change, "baseline", level, Limits().max_shift) for change in changes]


def compare_sides(cells_a, cells_b):
    """Return the rows of `compare` for two lists of sides."""
    pairs = zip(cells_a, cells_b, strict=True)
    contrasts = list(chain.from_iterable(all_contrasts(a.measures, b.measures) for a, b in pairs))
    n_tests = count_tests(contrasts)
    return [corrected_difference(contrast, n_tests) for contrast in contrasts]


def log_rows(answers, ids=None, **columns):
    """Return the answers as the rows of a log, with a question for each problem."""
    rows = []
    for problem, turns in enumerate(answers):
        key = problem % N_OPTIONS
        about = {"problem_id": ids[problem] if ids else problem, "question": f"What is item {problem}?"}
        for step, answer in enumerate(turns):
            text = "Let me think about this once more, and" if answer < 0 else "ABCD"[(key + answer) % N_OPTIONS]
            rows.append(about | columns | {"round": step, "answer": text, "correct_option": "ABCD"[key]})
    return rows
