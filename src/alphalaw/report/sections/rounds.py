"""The section on whether further rounds raise accuracy, and after which round a loop could stop.

A course is one cell's rounds from first to last. A card is one cell's row of the scorecard, the table of main results.
In a phrase, marks such as `{s}` are filled in by `findings` to suit one subject or several. A section leads the report,
on its first screen, only if it returns a `design` sentence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.entries import Entry, Selection
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.rounds import BeliefRoundRow, RoundRow
from alphalaw.report.rows.row import Row, group_by
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.course import NEGLIGIBLE_POINTS, Course, describe_rounds, split_into_courses
from alphalaw.report.sections.findings import (
    CHANCE_NOTE,
    MAX_NAMED_ROWS,
    UNREAD_NOTE,
    Finding,
    name_all,
    name_subjects,
    summarise,
)
from alphalaw.report.sections.flows import build_flow_points
from alphalaw.report.words import count_of, join_words

EFFECTS = {
    "helps": "get{s} more accurate with further rounds",
    "harms": "get{s} less accurate with further rounds",
    "negligible": f"end{{s}} within {NEGLIGIBLE_POINTS} of {{its}} first accuracy",
    "unclear": "show{s} no clear change in accuracy from further rounds",
}
GAINS_BY_STOP_RULE = {
    "key": "end{s} more accurate, but the loop used the answer key to decide when to stop",
    "maybe_key": "end{s} more accurate, but the loop may have used the answer key to decide when to stop",
    "favours_right": "end{s} more accurate, in a loop that stops more often on correct answers",
}
"""What is said in place of "gains" when the loop's way of stopping could explain the gain."""
STOP_RULE_NOTES = {
    "key": (
        "The loop stops at a correct answer, and tries again after a wrong one. That raises accuracy even for a model "
        "that only guesses, so do not expect this gain where the correct answers are not known."
    ),
    "maybe_key": (
        "A loop that stops at the first correct answer would give a log like this one. Such a loop raises accuracy "
        "even for a model that only guesses, so do not count on this gain where the correct answers are not known."
    ),
    "favours_right": (
        "The loop stops more often after a correct answer than after a wrong one. That alone can raise accuracy, so a "
        "gain belongs to the whole loop, and does not show that the model's answers improve."
    ),
}
LEAK_PHRASE = "had a verifier that was never wrong, so expect a smaller gain from one that makes mistakes"
SKIPPED_ROUNDS_NOTE = (
    "Some conversations skip a round. They are counted there with their previous answer, and that round's intervals "
    "are widened to cover any other answer."
)
AGENTS_NOTE = "These results count each agent's own answer, and not the team's vote."


def build_rounds_section(data: ReportData) -> SectionContent:
    """Say what further rounds do. It leads a study whose main cells have several rounds, or have no verdict."""
    cards = _choose_cards(data)
    rows = []
    for card in cards:
        rows += [row for row in data.read_cell(RoundRow, card.cell) if row.accuracy.value is not None]
    rows = name_rows(data, rows)
    courses = split_into_courses(rows)

    answer = summarise([Finding(course.last, _describe_effect(course.last)) for course in courses])
    if len(courses) > MAX_NAMED_ROWS:
        answer += name_all([Finding(course.last, _describe_stop(course)) for course in courses])
    else:
        for course in courses:
            answer.append(_describe_course(course, subject=course.last.label if len(courses) > 1 else "It"))

    design = ""
    if courses and (data.is_log or any(card.is_main for card in cards)):
        n_rounds = max(course.last.step for course in courses)
        design = describe_rounds(n_rounds)

    flow_points: list[Row] = []
    for course in courses:
        flow_points += build_flow_points(course)
    return SectionContent(
        rows={"cells": [_build_overall_row(data, course) for course in courses], "steps": rows, "flows": flow_points},
        answer=answer,
        design=design,
        notes=list(_write_notes(data, courses)),
    )


def _choose_cards(data: ReportData) -> list[ScorecardRow]:
    """Return the scorecard's rows for the cells of this section.

    If any of a log's cells is a loop, its other cells are shown too.
    """
    cards = [card for card in data.cards_with_results if not _is_lone_forecaster(data, card)]
    loop_cards = [card for card in cards if _is_loop(data, card)]
    return cards if data.is_log and loop_cards else loop_cards


def _is_lone_forecaster(data: ReportData, card: ScorecardRow) -> bool:
    """Return whether the cell holds forecasts that were made outside any team. Those have their own section."""
    has_forecasts = any(row.is_forecast for row in data.read_cell(BeliefRoundRow, card.cell))
    return has_forecasts and not data.is_in_team(card.cell)


def _is_loop(data: ReportData, card: ScorecardRow) -> bool:
    """Return whether the cell is about trying again, rather than about the response to one verdict."""
    if data.has_cuts(card.condition):
        return False
    rounds = data.read_cell(RoundRow, card.cell)
    if len(rounds) > 2 or any(row.stop_rule == "key" for row in rounds):
        return True
    has_no_verdict = card.distance.value is None and not card.n_opposed
    return has_no_verdict and (card.is_main or data.is_log)


def _build_overall_row(data: ReportData, course: Course[RoundRow]) -> RoundRow:
    """Return the last round's row, with the further columns that describe the whole course."""
    return course.last.with_entries(
        first_accuracy=replace(course.first.accuracy, selection=Selection(tags=["round 0"])),
        stop=Entry(course.last_useful_step),
        turn_of_flip=data.scorecard(course.last.cell).turn_of_flip,
    )


def _describe_effect(last_round: RoundRow) -> str:
    effect = last_round.total_gain.effect
    if effect == "helps" and last_round.stop_rule:
        return GAINS_BY_STOP_RULE[last_round.stop_rule]
    return EFFECTS[effect] if effect else ""


def _describe_course(course: Course[RoundRow], subject: str) -> str:
    """Return the sentences that give one cell's numbers."""
    sentences = [_describe_accuracies(course, subject), _describe_flips(course)]
    if _has_stopping_question(course):
        sentences.append(_advise_on_stopping(course))
    return " ".join(filter(None, sentences))


def _describe_accuracies(course: Course[RoundRow], subject: str) -> str:
    first = PERCENT.with_counts(course.first.accuracy)
    last = PERCENT.with_counts(course.last.accuracy)
    accuracies = f"{subject} goes from an accuracy of {first} to {last} after round {course.last.step}"
    gain = course.last.total_gain
    if not gain.is_known:
        return f"{accuracies}."
    if course.first.n_unread or course.last.n_unread:
        low, high = (POINTS.write(end) for end in (gain.low, gain.high))
        return (
            f"{accuracies}, counting only the replies that could be read. Where both could be read, the change is "
            f"{POINTS.value(gain)} points. With the unreadable ones, it may be anything from {low} to {high} points."
        )
    return f"{accuracies}, a change of {POINTS.in_words(gain)}."


def _describe_flips(course: Course[RoundRow]) -> str:
    """Return a sentence on how many answers went from wrong to right, and from right to wrong.

    If the loop never retried a right answer, or never a wrong one, that direction is not mentioned.
    """
    flips = []
    # A rate has no total if the loop never retried such an answer.
    if any(row.wrong_to_right.total is not None for row in course.rounds):
        flips.append(f"from wrong to correct {count_of(sum(row.n_mended or 0 for row in course.rounds), 'time')}")
    if any(row.right_to_wrong.total is not None for row in course.rounds):
        flips.append(f"from correct to wrong {count_of(sum(row.n_lost or 0 for row in course.rounds), 'time')}")
    has_changes = any(row.n_mended or row.n_lost for row in course.rounds)
    if not flips or not has_changes:
        return ""
    opening = "Among the replies that could be read" if _has_unread_turns(course) else "Along the way"
    return f"{opening}, it changed answers {' and '.join(flips)}."


def _has_unread_turns(course: Course[RoundRow]) -> bool:
    return any(row.n_unread for row in course.rounds)


def _has_stopping_question(course: Course[RoundRow]) -> bool:
    """Return whether the cell gains over several rounds, so that there is a question of when to stop."""
    return course.last.total_gain.effect == "helps" and len(course.rounds) > 2


def _advise_on_stopping(course: Course[RoundRow]) -> str:
    stop = course.last_useful_step
    if stop == course.last.step:
        return f"It still gains in the last round, so more than {stop} rounds may help."

    earlier_rounds = [row for row in course.rounds[:-1] if row.later_gain.value is not None]
    if stop is not None:
        advice = f"You can stop after round {stop} and lose less than {NEGLIGIBLE_POINTS}"
        evidence = [row for row in earlier_rounds if row.step == stop]
    else:
        advice = f"It is not clear when you could stop, since later rounds may still add {NEGLIGIBLE_POINTS} or more"
        # Quote the first round after which the later ones add nothing clear.
        evidence = [row for row in earlier_rounds[1:] if (row.later_gain.low or 0) <= 0]
    return f"{advice}: {_describe_later_gain(evidence[0])}." if evidence else f"{advice}."


def _describe_later_gain(row: RoundRow) -> str:
    first = row.step + 1
    last = row.later_step
    rounds_add = f"round {last} adds" if first == last else f"rounds {first} to {last} together add"
    return f"{rounds_add} {POINTS.in_words(row.later_gain)}"


def _describe_stop(course: Course[RoundRow]) -> str:
    """Return when a cell that gains could stop, for a study with too many cells to give each one's figures."""
    if not _has_stopping_question(course):
        return ""
    stop = course.last_useful_step
    if stop is None:
        return f"may lose {NEGLIGIBLE_POINTS} or more by stopping before the last round"
    if stop == course.last.step:
        return f"still gain{{s}} in the last round, so more than {stop} rounds may help"
    return f"can stop after round {stop} and lose less than {NEGLIGIBLE_POINTS}"


def _write_notes(data: ReportData, courses: Sequence[Course[RoundRow]]) -> Iterator[str]:
    last_rounds = [course.last for course in courses]
    for stop_rule, rows in group_by(last_rounds, lambda row: row.stop_rule).items():
        if stop_rule and len(rows) == len(last_rounds):
            yield STOP_RULE_NOTES[stop_rule]
        elif stop_rule:
            yield f"For {join_words(name_subjects(rows, last_rounds))}: {STOP_RULE_NOTES[stop_rule]}"
    yield from name_all([Finding(row, _describe_leak(row)) for row in last_rounds])
    if any(map(_has_unread_turns, courses)):
        yield UNREAD_NOTE
    if any(map(_has_skipped_rounds, courses)):
        yield SKIPPED_ROUNDS_NOTE
    if any(row.total_gain.excludes_zero and not row.total_gain.is_clear for row in last_rounds):
        yield CHANCE_NOTE
    if any(data.is_in_debate(row.cell) for row in last_rounds):
        yield AGENTS_NOTE


def _has_skipped_rounds(course: Course[RoundRow]) -> bool:
    return any(row.n_skipped for row in course.rounds)


def _describe_leak(row: RoundRow) -> str:
    """Return a warning about a verifier that was never wrong, unless the note on the stop rule has covered it."""
    return LEAK_PHRASE if row.is_leaking and row.stop_rule != "key" else ""
