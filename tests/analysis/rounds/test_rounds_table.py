"""The counts and costs in the table `rounds`."""

import numpy as np

from simulated.cells import Tables


def test_rounds_count_a_loop_that_stops_early():
    """Of 100 answers 40 are right. Round 1 mends 35 and loses 5; round 2 sees only the 30 wrong ones and mends 2."""
    problems = np.array([*range(100), *range(5), *range(75, 100)])
    before, after = np.arange(130) < 40, np.array([5 <= item < 75 for item in range(100)] + [True] * 2 + [False] * 28)
    cell = {"model": "m", "dataset": "d", "elicitation": "imported", "condition": "loop", "candidates": ["a", "b"]}
    cell |= {"correct_index": 0, "is_fallback": False, "prior_mass": 1, "posterior_mass": 1}
    beliefs, costs = {True: [0.8, 0.2], False: [0.2, 0.8]}, [{"step": 1, "cost_usd": 1 / 32}] * 100 + [{"step": 2}] * 30
    revisions = (
        cell | cost | {"problem_id": f"p{problem}", "prior": beliefs[was_right], "posterior": beliefs[is_right]}
        for problem, was_right, is_right, cost in zip(problems, before, after, costs, strict=True)
    )
    rows = Tables(revisions).analyse("rounds").select("from rounds")
    assert [row["accuracy"] for row in rows] == [0.4, 0.7, 0.72]
    names = ("n_revised", "n_mended", "n_lost", "is_clear", "cost_per_mended_usd")
    assert [[row[name] for name in names] for row in rows[1:]] == [
        [100, 35, 5, True, 100 / 32 / 30],
        [30, 2, 0, False, None],
    ]
