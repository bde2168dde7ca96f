"""Fill the table `rounds`: how often is the answer right after each round, and which rounds are worth their cost?

The measures come from `accuracy.Rounds`, and the rules for when a gain is clear from `gains`.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns, reason_columns
from alphalaw.analysis.data.study_data import StudyData, cell_of_row
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.rounds.accuracy import Rounds, load_rounds
from alphalaw.analysis.rounds.gains import NEGLIGIBLE_GAIN, classify_gain, last_useful_index
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.measure import Measure
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE, corrected_level
from alphalaw.store.results.table import CELL, SHARED_COLUMNS, TableRow, define_table

TABLE = define_table(
    "rounds",
    "One row per step of each cell that has an answer key, over all its agents and trials. A conversation "
    "that has ended keeps its last answer. Estimates and counts use the turns that were read. Intervals are "
    "wide enough for anything that unread turns may have said.",
    CELL,
    step=("integer", "The round. Step 0 is the first answer, before any feedback."),
    **declare_rate("accuracy", "How often the answer is right after this step."),
    **declare_measure("gain", "The accuracy after this step minus that after the step before, paired by problem."),
    is_clear=("boolean", "Whether the interval of gain excludes 0."),
    **declare_measure("total_gain", "The accuracy after this step minus that of the first answers, paired by problem."),
    total_gain_effect=(
        "varchar",
        "helps or harms if total_gain is clear at claim_level. Otherwise negligible if its interval is within "
        f"±{NEGLIGIBLE_GAIN}, or else unclear.",
    ),
    claim_level=(
        "double",
        "The confidence level that a finding needs. It is 0.95, or higher in a study with several cells.",
    ),
    **declare_rate("right_to_wrong", "How often a right answer became wrong when it was revised at this step."),
    **declare_rate("wrong_to_right", "How often a wrong answer became right when it was revised at this step."),
    **declare_rate("held_rate", "How often a right first answer has stayed right at every step so far."),
    n_revised=("integer", "The number of conversations with a usable revision at this step."),
    n_mended=("integer", "The number of wrong answers that this step made right."),
    n_lost=("integer", "The number of right answers that this step made wrong."),
    n_stayed_right=("integer", "The number of answers that were right both before and after this step."),
    n_stayed_wrong=("integer", "The number of answers that were wrong both before and after this step."),
    cost_usd=("double", "What this step cost over all conversations, in dollars. It is NULL if any price is unknown."),
    cost_per_mended_usd=(
        "double",
        "The cost of each right answer gained: cost_usd / (n_mended - n_lost). It is NULL if none was gained.",
    ),
    later_step=("integer", "The later step with the highest accuracy. If several tie, it is the last of them."),
    **declare_measure(
        "later_gain",
        "The accuracy at later_step minus that at this step. Its interval allows for having picked the best step.",
    ),
    is_last_useful=(
        "boolean",
        "True for the step to stop at. That is the first step after which every gain is shown to be under "
        f"{NEGLIGIBLE_GAIN}, provided that it is step 0 or clearly better than step 0. Failing that, it is the "
        "last step if that one clearly gains. It may be true for no step.",
    ),
    stop_rule=(
        "varchar",
        "How the loop's decision to stop depends on the answer. key: in some round it stops on right answers "
        "and on no others. maybe_key: a log without answers never loses a success. favours_right: it stops more "
        "often on right answers. Otherwise NULL.",
    ),
    is_leaking=(
        "boolean",
        "Whether the gains come from the answer key, because the verifier was never wrong or stop_rule is key.",
    ),
    n=(
        "integer",
        "The number of conversations whose answer at this step was read. Each problem, trial and agent has one "
        "conversation.",
    ),
    n_unread=("integer", "The number of conversations whose answer at this step could not be read."),
    n_skipped=(
        "integer",
        "The number of conversations that go on but have no turn at this step. They count with their previous answer.",
    ),
    n_problems=SHARED_COLUMNS["n"],
    **{name: SHARED_COLUMNS[name] for name in ("reason", "note")},
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cell and step. A cell with no key and only one round has nothing to show here."""
    costs = {(cell_of_row(row), row["step"]): row["cost_usd"] for row in study_data.select("round_costs")}
    level = study_data.cached(claim_level)
    for cell in study_data.cells:
        rounds = study_data.cached(load_rounds, cell)
        if rounds.missing_reason == "no_key" and rounds.steps == [0, 1]:
            continue
        is_leaking = rounds.stop_rule == "key" or study_data.all_steps(cell).cached(Following).is_leaking
        for row in step_rows(rounds, level):
            cost = costs.get((cell, row["step"]))
            net_mended = row.get("n_mended", 0) - row.get("n_lost", 0)
            if cost is not None and net_mended > 0:
                row["cost_per_mended_usd"] = cost / net_mended
            yield cell._asdict() | row | {"cost_usd": cost, "is_leaking": is_leaking}


def claim_level(study_data: StudyData) -> float:
    """Return the confidence level at which a study's gains may be called clear, allowing for their number.

    The report may state each cell's total gain and, where the cell had feedback, the gain of its first round.
    """
    gains = []
    for cell in study_data.cells:
        rounds = study_data.cached(load_rounds, cell)
        last = len(rounds.steps) - 1
        gains.append(rounds.gain(0, last))
        if last > 1 and study_data.first_step(cell).cached(Following).verdict_kind != "none":
            gains.append(rounds.gain(0, 1))
    return corrected_level(gains)


def step_rows(rounds: Rounds, level: float = 0.95) -> Iterator[TableRow]:
    """Yield one cell's row for each step. `level` is the confidence level that a finding needs."""
    # Nothing here is paired with another cell, and numbers are much quicker to group by than texts.
    _, problem_numbers = np.unique(rounds.problems, return_inverse=True)
    rounds = replace(rounds, problems=problem_numbers)
    last_useful = last_useful_index(rounds.gain, len(rounds.steps), level)
    for index, step in enumerate(rounds.steps):
        accuracy = rounds.accuracy(index)
        row: TableRow = {"step": step, "n": 0, "n_problems": accuracy.n, "stop_rule": rounds.stop_rule}
        if not rounds.missing_reason:
            is_unread = np.isnan(rounds.outcomes[:, index])
            row["n"] = int((~is_unread).sum())
            row["n_unread"] = int(is_unread.sum())
            row["n_skipped"] = int(rounds.is_skipped[:, index].sum())
        row |= rate_columns("accuracy", accuracy) | reason_columns(accuracy)
        if accuracy.is_known:
            row |= {"is_last_useful": index == last_useful, "claim_level": level}
            row |= _later_gain_columns(rounds, index)
            if index > 0:
                row |= _change_columns(rounds, index, level)
        yield row


def missing_flip_reason(*rates: Measure) -> str | None:
    """Return the reason code if the design rules out one of these flip rates.

    A flip rate is `right_to_wrong` or `wrong_to_right`. A loop that never retries a right answer rules out the first.
    A rate that merely has too few answers behind it still has its counts, and gives no reason here.
    """
    for rate in rates:
        if rate.reason and not rate.counts:
            return rate.reason
    return None


def _later_gain_columns(rounds: Rounds, index: int) -> TableRow:
    """Return the most accurate later step, and what it gains over this one."""
    later_indexes = [end for end in range(index + 1, len(rounds.steps)) if rounds.accuracy(end).is_known]
    if not later_indexes:
        return {}
    best = max(reversed(later_indexes), key=lambda end: rounds.accuracy(end).estimate or 0)
    gain = rounds.gain(index, best)
    # The best of many steps is partly the luckiest, which Bonferroni's rule allows for.
    interval = gain.interval(1 - FALSE_CLAIM_RATE / len(later_indexes))
    return {"later_step": rounds.steps[best]} | measure_columns("later_gain", replace(gain, bounds=interval))


def _change_columns(rounds: Rounds, index: int, level: float) -> TableRow:
    """Return the columns that compare this step with the earlier ones."""
    gain = rounds.gain(index - 1, index)
    total_gain = rounds.gain(0, index)
    right_to_wrong = rounds.flip_rate(index, from_right=True)
    wrong_to_right = rounds.flip_rate(index, from_right=False)
    before = rounds.outcomes[:, index - 1]
    after = rounds.outcomes[:, index]
    columns = {
        **measure_columns("gain", gain),
        **measure_columns("total_gain", total_gain),
        **rate_columns("right_to_wrong", right_to_wrong),
        **rate_columns("wrong_to_right", wrong_to_right),
        **rate_columns("held_rate", rounds.held_rate(index)),
        "is_clear": gain.differs_from(0, margin=0),
        "total_gain_effect": classify_gain(total_gain, level),
        "n_revised": int((rounds.has_turn[:, index] & ~np.isnan(before) & ~np.isnan(after)).sum()),
        "n_mended": int(((before == 0) & (after == 1)).sum()),
        "n_lost": int(((before == 1) & (after == 0)).sum()),
        "n_stayed_right": int(((before == 1) & (after == 1)).sum()),
        "n_stayed_wrong": int(((before == 0) & (after == 0)).sum()),
    }
    reason = missing_flip_reason(right_to_wrong, wrong_to_right)
    if reason:
        columns |= reason_columns(Measure(reason=reason))
    return columns


ANALYSIS = Analysis(TABLE, build_rows)
