"""The section on whether a debate beats the cheaper ways to an answer: a vote, its best member, and reflection.

A course is one team's rounds from first to last. In a phrase, marks such as `{s}` are filled in by `findings` to suit
one subject or several.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS
from alphalaw.report.naming import name_member, name_rows
from alphalaw.report.numbers import percent
from alphalaw.report.rows.entries import Gain
from alphalaw.report.rows.rounds import TeamRoundRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.course import NEGLIGIBLE_POINTS, Course, split_into_courses
from alphalaw.report.sections.findings import CHANCE_NOTE, Finding, summarise
from alphalaw.report.words import as_sentence, count_of, join_words

# The rivals that a debate is compared with, as the sentences name them.
FIRST_VOTE = "a vote taken before the debate"
EQUAL_COST_VOTE = "a plain vote of the same cost"
REFLECTION = "solo revision"
BEST_MEMBER = "the best member alone"

EFFECT_VERBS = {
    "helps": "beats",
    "harms": "does worse than",
    "negligible": f"is within {NEGLIGIBLE_POINTS} of",
    "unclear": "does not clearly beat",
}
TEAM_PHRASES = {
    "helps": "gain{s} from debate, compared with",
    "harms": "lose{s} by debate, compared with",
    "negligible": f"end{{s}} the debate within {NEGLIGIBLE_POINTS} of",
    "unclear": "show{s} no clear gain from debate, compared with",
}
"""What is said of each of several teams. The rival's name follows."""
TOO_FEW_PROBLEMS = "There are too few problems to judge the debate."
MORE_FIRST_ANSWERS_NOTE = (
    "The best member voted over fewer answers than the debate's cost would pay for, and more might close the gap. "
    "To find out, raise the condition's first_answers."
)
"""`first_answers` is the setting for how many independent answers each agent gives before the debate."""


def build_debate_section(data: ReportData) -> SectionContent:
    """Compare each team's last vote with its rivals."""
    rounds = _read_debate_rounds(data)
    courses = split_into_courses(rounds)
    if not courses:
        return SectionContent(rows={"cells": [], "steps": []})

    last_rounds = [course.last for course in courses]
    if len(courses) == 1:
        answer = [_write_headline_of_one_team(last_rounds[0]), *_describe_one_team(data, courses[0])]
    else:
        answer = _compare_several_teams(last_rounds)
        for course in courses:
            answer += _describe_changes(course, f"For {course.last.label}, the", even_if_unclear=False)

    team_sizes = join_words((str(row.n_agents) for row in last_rounds), "or")
    n_rounds = count_of(max(row.step for row in last_rounds), "round")
    # A log says who was in a team, and seldom what each agent was shown.
    what_they_did = "answered again" if data.is_log else "saw each other's answers and answered again"
    return SectionContent(
        rows={"cells": last_rounds, "steps": rounds},
        answer=answer,
        design=f"Each agent first answered alone. Teams of {team_sizes} then {what_they_did}, for {n_rounds}.",
        notes=_write_notes(data, last_rounds),
    )


def _read_debate_rounds(data: ReportData) -> list[TeamRoundRow]:
    """Return each debate's rounds, named after its team.

    If the only team debated under several conditions, each row is named after its condition.
    """
    rounds = [row for row in data.read(TeamRoundRow) if not row.is_reflection]
    rounds = [row for row in rounds if row.vote_accuracy.value is not None]
    is_named_by_condition = len({row.team for row in rounds}) == 1 and len({row.condition for row in rounds}) > 1

    named_rounds = []
    for row in rounds:
        subject = row.condition if is_named_by_condition else _name_team(data, row)
        vote_accuracy = replace(row.vote_accuracy, count=row.n_vote_right, total=row.n_votes)
        named_rounds.append(replace(row, subject=subject, vote_accuracy=vote_accuracy))
    if is_named_by_condition:
        return name_rows(data, named_rounds, group_columns=("dataset", "elicitation"))
    return name_rows(data, named_rounds)


def _name_team(data: ReportData, row: TeamRoundRow) -> str:
    # This is a log that names no model.
    if row.models == ["imported"]:
        return f"team {row.team}"
    if len(row.models) == 1:
        return f"{row.n_agents} × {data.model_name(row.models[0])}"
    n_teams = len({other.team for other in data.read(TeamRoundRow)})
    return "the team" if n_teams == 1 else row.team


def _gains_by_rival(row: TeamRoundRow) -> dict[str, Gain]:
    return {
        FIRST_VOTE: row.vote_gain,
        EQUAL_COST_VOTE: row.equal_cost_gain,
        REFLECTION: row.reflection_gain,
        BEST_MEMBER: row.best_member_gain,
    }


def _member_may_do_as_well(row: TeamRoundRow) -> bool:
    """Return whether one member might do as well alone. The debate is then never said to beat anything."""
    return row.best_member_gain.effect not in ("helps", None)


def _write_headline_of_one_team(row: TeamRoundRow) -> str:
    """Say how the debate fares against each rival."""
    rivals_by_effect: dict[str, list[str]] = {}
    if _member_may_do_as_well(row):
        # The comparison with the best member matters most, so its clause comes first.
        rivals_by_effect[str(row.best_member_gain.effect)] = []
    for rival, gain in _gains_by_rival(row).items():
        if gain.effect:
            rivals_by_effect.setdefault(gain.effect, []).append(rival)

    if not rivals_by_effect:
        return TOO_FEW_PROBLEMS
    if row.best_member_gain.effect == "harms":
        return f"Debate does worse than {join_words(rivals_by_effect['harms'])}."

    concession = ""
    if _member_may_do_as_well(row) and "helps" in rivals_by_effect:
        concession = f", though it improves on {join_words(rivals_by_effect.pop('helps'))}"
    clauses = []
    for effect, rivals in rivals_by_effect.items():
        conjunction = "or" if effect == "unclear" else "and"
        clauses.append(f"{EFFECT_VERBS[effect]} {join_words(rivals, conjunction)}")
    return f"Debate {', and '.join(clauses)}{concession}."


def _compare_several_teams(rows: Sequence[TeamRoundRow]) -> list[str]:
    """Say which debates beat their best member, and which beat a plain vote.

    That is the vote of equal cost if every debate has one, and otherwise the vote before the debate.
    """
    # One team under several conditions has its rows named after those conditions.
    noun = "team" if len({row.team for row in rows}) > 1 or len({row.subject for row in rows}) == 1 else "condition"
    strongest_vote = EQUAL_COST_VOTE if all(row.equal_cost_gain.effect for row in rows) else FIRST_VOTE
    sentences = []
    for rival in (BEST_MEMBER, strongest_vote):
        sentences += summarise([Finding(row, _compare_with_rival(row, rival)) for row in rows], noun)
    return sentences or [TOO_FEW_PROBLEMS]


def _compare_with_rival(row: TeamRoundRow, rival: str) -> str:
    effect = _gains_by_rival(row)[rival].effect
    return f"{TEAM_PHRASES[effect]} {rival}" if effect else ""


def _describe_one_team(data: ReportData, course: Course[TeamRoundRow]) -> Iterator[str]:
    last = course.last
    yield from _describe_changes(course, "The", even_if_unclear=True)
    if last.equal_cost_gain.value is not None:
        cost = _compare_cost(last.equal_cost_votes, last.affordable_votes)
        accuracy = percent(last.equal_cost_accuracy.value)
        yield f"A plain vote over {last.equal_cost_votes} independent answers, {cost}, has an accuracy of {accuracy}."
    if last.best_member is not None:
        yield _describe_best_member(last, name_member(data, last.best_member))
    if course.last_useful_step and last.step > 1:
        if course.last_useful_step == last.step:
            yield "The debate still gains in the last round, so more rounds may help."
        else:
            yield f"You can stop after round {course.last_useful_step} and lose less than {NEGLIGIBLE_POINTS}."


def _describe_changes(course: Course[TeamRoundRow], opening: str, *, even_if_unclear: bool) -> Iterator[str]:
    """Yield how the vote and the median forecast change from the first round to the last."""
    last = course.last
    if last.vote_gain.value is not None and (even_if_unclear or last.vote_gain.is_clear):
        before = PERCENT.with_counts(course.first.vote_accuracy)
        after = PERCENT.with_counts(last.vote_accuracy)
        change = f"{before} to {after} after round {last.step}, a change of {POINTS.in_words(last.vote_gain)}"
        yield f"{opening} team's majority vote goes from an accuracy of {change}."

    loss_gain = last.log_loss_gain
    if loss_gain.is_clear:
        quality = "better" if loss_gain.is_positive else "worse"
        direction = "fall" if loss_gain.is_positive else "rise"
        # A clear interval lies on one side of 0, so sorting the sizes puts the estimate between its ends.
        low, size, high = sorted(abs(end or 0) for end in (loss_gain.value, loss_gain.low, loss_gain.high))
        losses = f"from {course.first.log_loss.value:.3f} to {last.log_loss.value:.3f}"
        change = f"a {direction} of {size:.3f} (95% interval: {low:.3f} to {high:.3f})"
        yield f"{opening} median forecast gets {quality}: its error (log loss) goes {losses}, {change}."


def _describe_best_member(row: TeamRoundRow, member: str) -> str:
    n_answers = row.best_member_votes
    answers = "one answer" if n_answers == 1 else f"a vote over {n_answers} of its own answers"
    cost = _compare_cost(n_answers, row.best_member_affordable_votes)
    return (
        f"Without the team, its best member ({member}) reaches {percent(row.best_member_accuracy)} with {answers}, "
        f"{cost}. "
        f"Compared with that, the debate scores {POINTS.in_words(row.best_member_gain)}."
    )


def _compare_cost(n_used: int, n_affordable: int) -> str:
    """Return a clause that says whether a rival vote had as many answers as the debate's cost would pay for."""
    if n_affordable > n_used:
        return f"where the debate's cost would pay for {n_affordable}"
    return "which costs as much as the debate"


def _write_notes(data: ReportData, rows: Sequence[TeamRoundRow]) -> list[str]:
    notes = [as_sentence(row.note) for row in rows if row.note]
    if not data.is_log and any(map(_best_member_had_too_few_answers, rows)):
        notes.append(MORE_FIRST_ANSWERS_NOTE)
    shows_fractional_count = len(rows) == 1 and (rows[0].n_vote_right or 0) % 1 != 0
    if shows_fractional_count:
        notes.append("A tied vote is split evenly between its answers, so a count need not be a whole number.")
    for row in rows:
        gains = (row.vote_gain, row.reflection_gain, row.log_loss_gain)
        if any(gain.excludes_zero and not gain.is_clear for gain in gains):
            notes.append(CHANCE_NOTE)
    return list(dict.fromkeys(notes))


def _best_member_had_too_few_answers(row: TeamRoundRow) -> bool:
    """Return whether the debate seems to beat its best member, but that member voted over a cheaper set of answers."""
    gain = row.best_member_gain
    seems_better = gain.effect == "unclear" and (gain.low or 0) > 0
    return seems_better and 1 < row.best_member_votes < row.best_member_affordable_votes
