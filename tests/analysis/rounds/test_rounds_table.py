"""The counts and costs in the table `rounds`."""

from simulated.cells import Tables

BELIEFS = {True: [0.8, 0.2], False: [0.2, 0.8]}
"""The probabilities of a model that is right, and of one that is wrong."""


def revision(problem, step, *, was_right, is_right, cost_usd=None):
    return {
        "model": "m",
        "dataset": "d",
        "elicitation": "imported",
        "condition": "loop",
        "problem_id": f"p{problem}",
        "step": step,
        "candidates": ["a", "b"],
        "correct_index": 0,
        "prior": BELIEFS[was_right],
        "prior_mass": 1,
        "posterior": BELIEFS[is_right],
        "posterior_mass": 1,
        "is_fallback": False,
        "cost_usd": cost_usd,
    }


def test_rounds_count_a_loop_that_stops_early():
    """Of 100 answers 40 are right. Round 1 mends 35 and loses 5; round 2 sees only the 30 wrong ones and mends 2."""
    first_round = [
        revision(problem, 1, was_right=problem < 40, is_right=5 <= problem < 75, cost_usd=1 / 32)
        for problem in range(100)
    ]
    still_wrong = [*range(5), *range(75, 100)]
    second_round = [revision(problem, 2, was_right=False, is_right=problem < 2) for problem in still_wrong]

    rows = Tables(first_round + second_round).analyse("rounds").select("from rounds")

    assert [row["accuracy"] for row in rows] == [0.4, 0.7, 0.72]
    names = ("n_revised", "n_mended", "n_lost", "is_clear", "cost_per_mended_usd")
    assert [[row[name] for name in names] for row in rows[1:]] == [
        [100, 35, 5, True, 100 / 32 / 30],
        [30, 2, 0, False, None],
    ]
