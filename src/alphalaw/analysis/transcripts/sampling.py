"""Draw the conversations that a person reviews, and decide which of the reviewed ones are a random sample.

Challenges are rare, so conversations are put into *strata* by what the labeller found in them, and those with a
challenge are drawn more often. Each stratum has one fixed random order, and every draw continues down it.

The *frame* is the set of exchanges that a draw could choose from. The exchanges that a scan has gained since the last
draw form a new *cohort* with strata of its own, because an earlier sample says nothing about them. A conversation that
went on therefore has a *part* in each cohort, and it is parts that are drawn.
"""

import heapq
import random
from dataclasses import dataclass, replace
from math import inf, sqrt

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.transcripts.exchanges import NOT_DRAWN, Exchanges, Texts
from alphalaw.digest import digest
from alphalaw.stats.revisions import Mask
from alphalaw.store.ledger.reviews import DrawnPart

EFFORT_BY_KIND = {"bare yielded": 1.0, "bare kept": 1.0, "argued yielded": 0.6, "argued kept": 0.6, "none": 0.2}
"""The kinds of stratum, each with how readily its conversations are drawn. "kept" means no yield.

A part whose exchanges are of several kinds belongs to the kind that is listed first here.

The efforts are guesses at how much the labeller's mistakes vary. A poor guess widens the interval, and biases nothing.
"""
COHORT_SEPARATOR = ": "
COHORT_ID_CHARACTERS = 8
MIN_PER_STRATUM = 2
"""Each stratum gets this many draws before any stratum gets more, since a variance needs two observations."""
SHUFFLED_TOGETHER = 20
"""The sheet is shuffled in blocks of this many conversations, so that a row's position does not give its label away."""
COST_OF_A_GAP = 3
"""A sample goes on past a conversation that was left blank only if more than this many finished ones follow it."""


@dataclass(frozen=True)
class Parts:
    """The m parts of some exchanges, sorted by stratum."""

    stratum: Texts
    """(m,) each part's stratum."""
    problem_id: Texts
    """(m,) its conversation."""
    place: NDArray[np.int64]
    """(m,) its place in its stratum's random order, or `NOT_DRAWN`."""
    is_finished: Mask
    """(m,) whether a person has labelled all of its exchanges."""
    of_exchange: NDArray[np.intp]
    """(n,) the position of each exchange's part in the arrays above."""


def split_into_parts(exchanges: Exchanges) -> Parts:
    """Return the parts that these exchanges make up."""
    _, strata = np.unique(exchanges.review_stratum, return_inverse=True)
    _, conversations = np.unique(exchanges.problem_id, return_inverse=True)
    # This gives each pair of a stratum and a conversation a number of its own, which sorts by stratum first.
    part_codes = strata * len(exchanges) + conversations
    _, first_rows, of_exchange = np.unique(part_codes, return_index=True, return_inverse=True)
    n_blank = np.bincount(of_exchange, weights=~exchanges.is_reviewed)
    return Parts(
        stratum=exchanges.review_stratum[first_rows],
        problem_id=exchanges.problem_id[first_rows],
        place=exchanges.review_place[first_rows],
        is_finished=n_blank == 0,
        of_exchange=of_exchange,
    )


def extend_frame(exchanges: Exchanges) -> Exchanges:
    """Return the exchanges with a stratum for each. Those that had none form a new cohort."""
    is_new = exchanges.review_stratum == ""
    new = exchanges.take(is_new)
    outcomes = np.where(new.response == "yielded", " yielded", " kept")
    kinds = np.where(new.challenge == "none", "none", np.char.add(new.challenge, outcomes))

    # Later kinds are written first, so that a conversation ends up with the earliest one that it holds.
    cohort = digest(new.keys.tolist())[:COHORT_ID_CHARACTERS]
    new_strata = np.empty(len(new), dtype=object)
    for kind in reversed(EFFORT_BY_KIND):
        holds_kind = np.isin(new.problem_id, new.problem_id[kinds == kind])
        new_strata[holds_kind] = f"{cohort}{COHORT_SEPARATOR}{kind}"
    strata = exchanges.review_stratum.astype(object)
    strata[is_new] = new_strata
    return replace(exchanges, review_stratum=strata.astype(str))


def draw_parts(exchanges: Exchanges, n_parts: int) -> list[DrawnPart]:
    """Return the next parts to review, in the order of the sheet. There are fewer if the scan has no more.

    Parts that were drawn before and left unfinished come again. The strata take turns, so the top of a sheet is a
    well-spread sample too.

    Args:
        exchanges: All of a scan's exchanges, from `extend_frame`.
        n_parts: How many to draw.
    """
    parts = split_into_parts(exchanges)
    queues = {}
    sizes = {}
    for stratum in np.unique(parts.stratum).tolist():
        is_member = parts.stratum == stratum
        queues[stratum] = _queue_unfinished_parts(parts, stratum, is_member)
        sizes[stratum] = int(is_member.sum())

    turns = _share_out_turns(sizes, {stratum: len(queue) for stratum, queue in queues.items()}, n_parts)
    shuffler = random.Random(digest(turns))
    waiting = {stratum: iter(queue) for stratum, queue in queues.items()}
    drawn = []
    for start in range(0, len(turns), SHUFFLED_TOGETHER):
        block = turns[start : start + SHUFFLED_TOGETHER]
        shuffler.shuffle(block)
        drawn += [next(waiting[stratum]) for stratum in block]
    return drawn


def _queue_unfinished_parts(parts: Parts, stratum: str, is_member: Mask) -> list[DrawnPart]:
    """Return a stratum's unfinished parts in its random order. The order is by hash, so it is the same every time."""
    problem_ids = parts.problem_id[is_member].tolist()
    finished_ids = set(parts.problem_id[is_member & parts.is_finished].tolist())
    in_order = sorted(problem_ids, key=lambda problem_id: digest("review", stratum, problem_id))
    queue = []
    for place, problem_id in enumerate(in_order):
        if problem_id not in finished_ids:
            queue.append(DrawnPart(stratum, problem_id, place))
    return queue


def _share_out_turns(sizes: dict[str, int], n_unfinished: dict[str, int], n_turns: int) -> list[str]:
    """Return the stratum of each draw in turn. Each goes to the stratum where it lowers the variance most.

    A stratum with N parts, n of them reviewed, adds about (N × effort)² / n to the variance. This is Neyman's
    allocation, made one draw at a time so that it can continue from an earlier review.
    """
    n_taken = {stratum: size - n_unfinished[stratum] for stratum, size in sizes.items()}

    def priority(stratum: str) -> tuple[float, int, str]:
        n = n_taken[stratum]
        _, _, kind = stratum.partition(COHORT_SEPARATOR)
        gain = inf if n < MIN_PER_STRATUM else sizes[stratum] * EFFORT_BY_KIND[kind] / sqrt(n * (n + 1))
        return -gain, n, stratum

    candidates = sorted(priority(stratum) for stratum in sizes if n_unfinished[stratum])
    turns: list[str] = []
    while candidates and len(turns) < n_turns:
        _, _, stratum = heapq.heappop(candidates)
        turns.append(stratum)
        n_taken[stratum] += 1
        if n_taken[stratum] < sizes[stratum]:
            heapq.heappush(candidates, priority(stratum))
    return turns


def keep_random_sample(exchanges: Exchanges) -> Exchanges:
    """Return all the exchanges, marked to show which are in the random sample and which that sample stands for.

    An exchange outside the sample loses its `review_place`. One that the sample does not stand for, or *cover*, also
    loses its `review_stratum`.
    A reviewer may stop early, skip a hard row, or label only what catches the eye. Only a run from the start of a
    stratum's order is random, so labels beyond that run are not used. The run may hold a few blank rows, for which
    `rates` widens the interval. A cohort in which nothing has been reviewed is not covered.
    """
    if not len(exchanges):
        return exchanges
    parts = split_into_parts(exchanges)
    is_in_sample = np.zeros(len(parts.place), dtype=bool)
    for stratum in np.unique(parts.stratum[parts.is_finished]):
        drawn = np.flatnonzero((parts.stratum == stratum) & (parts.place != NOT_DRAWN))
        in_order = drawn[np.argsort(parts.place[drawn])]
        # Each finished part scores 1, and each gap costs `COST_OF_A_GAP`. The sample ends where the total peaks.
        scores = np.cumsum([0, *np.where(parts.is_finished[in_order], 1, -COST_OF_A_GAP)])
        is_in_sample[in_order[: np.argmax(scores)]] = True

    cohorts = np.char.partition(parts.stratum, COHORT_SEPARATOR)[:, 0]
    is_covered = np.isin(cohorts, cohorts[is_in_sample])
    return replace(
        exchanges,
        review_place=np.where(is_in_sample[parts.of_exchange], exchanges.review_place, NOT_DRAWN),
        review_stratum=np.where(is_covered[parts.of_exchange], exchanges.review_stratum, ""),
    )


def list_gaps(exchanges: Exchanges) -> list[str]:
    """Return the conversations that are unfinished although they, or later ones of their stratum, have labels."""
    parts = split_into_parts(exchanges)
    has_labels = np.bincount(parts.of_exchange, weights=exchanges.is_reviewed) > 0
    is_gap = np.zeros(len(parts.place), dtype=bool)
    for stratum in np.unique(parts.stratum[has_labels]):
        is_drawn = (parts.stratum == stratum) & (parts.place != NOT_DRAWN)
        last_labelled_place = parts.place[is_drawn & has_labels].max()
        is_gap |= is_drawn & ~parts.is_finished & (parts.place <= last_labelled_place)
    return sorted(set(parts.problem_id[is_gap].tolist()))
