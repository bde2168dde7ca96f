"""Revision loops with a known truth, made on arrays: replies that go unread, rules for stopping, and gains that end."""

from dataclasses import replace

import numpy as np

from alphalaw.analysis.rounds.accuracy import Rounds
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from simulated.cells import add_conversation


def as_rounds(rights, is_asked=None):
    """Wrap (n, S) outcomes, with one problem for each conversation. By default every round is asked for."""
    n, n_steps = rights.shape
    if is_asked is None:
        is_asked = np.ones(rights.shape, dtype=bool)
    return Rounds(list(range(n_steps)), rights.astype(float), is_asked, np.arange(n), np.zeros(n))


def following_curve(generator, n, accuracies):
    """Return a loop with this true accuracy at each step, in which half the answers are drawn again each round."""
    luck = generator.random(n)
    columns = []
    for accuracy in accuracies:
        luck = np.where(generator.random(n) < 0.5, generator.random(n), luck)
        columns.append(luck < accuracy)
    return as_rounds(np.column_stack(columns))


def flipping(generator, n, first_accuracy, loses, mends):
    """Return one revision that loses and mends these shares of the right and the wrong answers."""
    first = generator.random(n) < first_accuracy
    flips = generator.random(n) < np.where(first, loses, mends)
    return as_rounds(np.column_stack([first, first ^ flips]))


def with_unread(generator, rounds, chances):
    """Return the same loop with each turn unread by its own chance, which is (n, S)."""
    is_unread = generator.random(rounds.outcomes.shape) < chances
    return replace(rounds, outcomes=np.where(is_unread, np.nan, rounds.outcomes))


def is_changed(rounds):
    """Return (n, S) whether each turn's outcome differs from the one before."""
    return np.diff(rounds.outcomes, axis=1, prepend=rounds.outcomes[:, :1]) != 0


def guessing(generator, n, n_steps, rule):
    """Return the loop of a model that never learns: each answer is a fresh draw at its problem's own accuracy.

    `rule` names when the loop stops, and is a key of the table below.
    """
    is_right = generator.random((n, n_steps)) < generator.beta(1.5, 1.5, (n, 1))
    answers = np.where(is_right, 0, generator.integers(1, 4, (n, n_steps)))
    step = np.arange(n_steps)
    chance = generator.random((n, n_steps))
    stops = {
        "the key": is_right,
        "the key, from round 1": is_right & (step >= 1),
        "the key, from round 3": is_right & (step >= 3),
        "the key, in round 1 alone": is_right & (step == 1),
        "a verifier that errs in 10%": is_right ^ (chance < 0.1),
        "a verifier that errs in 25%": is_right ^ (chance < 0.25),
        "a repeated answer": np.diff(answers, axis=1, prepend=-1) == 0,
        "chance": chance < 0.3,
        "never": step < np.zeros((n, 1)),
    }[rule]
    is_asked = stops.cumsum(axis=1) - stops == 0
    latest_turn = is_asked.cumsum(axis=1) - 1
    return as_rounds(np.take_along_axis(is_right, latest_turn, axis=1), is_asked)


def add_loop(tables, rounds, signals=(), **about):
    """Add the loop's turns to `TurnTables`, as answers to problems whose key is "a". Revisions follow `signals`."""
    for row, (rights, is_asked) in enumerate(zip(rounds.outcomes, rounds.has_turn, strict=True)):
        turns = []
        for step in np.flatnonzero(is_asked).tolist():
            is_unread = np.isnan(rights[step])
            belief = Belief(fault="unparsable") if is_unread else Belief(answer="a" if rights[step] else "b")
            turns.append(Turn(step, belief, signals if step else ()))
        add_conversation(tables, turns, problem_id=f"p{row}", candidates=["a", "b"], correct_index=0, **about)
    return tables


def loop_tables(rounds, signals=()):
    """Return the turns of a study with this one loop."""
    return add_loop(TurnTables(), rounds, signals)
