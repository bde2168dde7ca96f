"""The section on whether a debate beats the cheaper ways to an answer: a vote, its best member, and reflection."""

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
from alphalaw.report.sections.findings import CHANCE_NOTE
from alphalaw.report.words import as_sentence, count_of, join_words

# The rivals that a debate is compared with, as the sentences name them.
FIRST_VOTE = "the first vote"
EQUAL_COST_VOTE = "a vote of the same cost"
REFLECTION = "reflection alone"
BEST_MEMBER = "its best member alone"

EFFECT_VERBS = {
    "helps": "beats",
    "harms": "does worse than",
    "negligible": f"is within {NEGLIGIBLE_POINTS} of",
    "unclear": "is not shown to beat",
}
MORE_FIRST_ANSWERS_NOTE = "More answers of the best member's own might close the gap. Raise first_answers to find out."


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
        answer = list(_write_headlines_of_several_teams(last_rounds))
        for course in courses:
            answer += _describe_changes(course, f"For {course.last.label}, the", even_if_unclear=False)

    team_sizes = join_words((str(row.n_agents) for row in last_rounds), "or")
    n_rounds = count_of(max(row.step for row in last_rounds), "round")
    # A log says who was in a team, and seldom what each agent was shown.
    what_they_saw = "" if data.is_log else " who saw each other's answers"
    return SectionContent(
        rows={"cells": last_rounds, "steps": rounds},
        answer=answer,
        design=f"each on its own, and then in teams of {team_sizes}{what_they_saw} for {n_rounds}",
        notes=_write_notes(last_rounds),
    )


def _read_debate_rounds(data: ReportData) -> list[TeamRoundRow]:
    """Return each debate's rounds, named after its team. One team under several conditions is named after those."""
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
        # That matters most, so its clause comes first.
        rivals_by_effect[str(row.best_member_gain.effect)] = []
    for rival, gain in _gains_by_rival(row).items():
        if gain.effect:
            rivals_by_effect.setdefault(gain.effect, []).append(rival)

    if not rivals_by_effect:
        return "There are too few problems to judge debate."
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


def _write_headlines_of_several_teams(rows: Sequence[TeamRoundRow]) -> Iterator[str]:
    """Yield how many debates beat their best member, and how many beat the strongest vote that all of them have."""
    noun = "teams" if len({row.team for row in rows}) == len(rows) else "cases"
    with_best_member = [row for row in rows if row.best_member_gain.effect]
    if with_best_member:
        yield _count_wins(with_best_member, BEST_MEMBER, "beats", noun)

    if all(row.equal_cost_gain.effect for row in rows):
        yield _count_wins(rows, EQUAL_COST_VOTE, "beats", noun)
    else:
        improved = [row for row in rows if row.vote_gain.effect == "helps"]
        verb = "improves on" if any(map(_member_may_do_as_well, improved)) else "beats"
        yield _count_wins(rows, FIRST_VOTE, verb, noun)


def _count_wins(rows: Sequence[TeamRoundRow], rival: str, verb: str, noun: str) -> str:
    effects = [_gains_by_rival(row)[rival].effect for row in rows]
    n_wins = effects.count("helps")
    n_losses = effects.count("harms")
    losses = f", and does worse in {n_losses}" if n_losses else ""
    if not n_wins:
        return f"Debate is not shown to beat {rival} in any of the {len(rows)} {noun}{losses}."
    return f"Debate {verb} {rival} in {n_wins} of the {len(rows)} {noun}{losses}."


def _describe_one_team(data: ReportData, course: Course[TeamRoundRow]) -> Iterator[str]:
    last = course.last
    yield from _describe_changes(course, "The", even_if_unclear=True)
    if last.equal_cost_gain.value is not None:
        accuracy = f"{percent(last.equal_cost_accuracy.value)} of the {last.n_votes:,}"
        cost = _compare_cost(last.equal_cost_votes, last.affordable_votes)
        yield f"A vote over {last.equal_cost_votes} independent answers is right in {accuracy}; {cost}."
    if last.best_member is not None:
        yield _describe_best_member(last, name_member(data, last.best_member))
    if course.last_useful_step and last.step > 1:
        if course.last_useful_step == last.step:
            yield "The debate is still gaining in the last round."
        else:
            yield f"Stopping after round {course.last_useful_step} gives up less than {NEGLIGIBLE_POINTS}."


def _describe_changes(course: Course[TeamRoundRow], opening: str, *, even_if_unclear: bool) -> Iterator[str]:
    """Yield how the vote and the median forecast change from the first round to the last."""
    last = course.last
    if last.vote_gain.value is not None and (even_if_unclear or last.vote_gain.is_clear):
        before = PERCENT.with_counts(course.first.vote_accuracy)
        after = PERCENT.with_counts(last.vote_accuracy)
        gain = POINTS.with_interval(last.vote_gain)
        yield f"{opening} vote is right in {before} at first, and in {after} after round {last.step}: {gain} points."

    loss_gain = last.log_loss_gain
    if loss_gain.is_clear:
        quality = "better" if loss_gain.is_positive else "worse"
        direction = "fall" if loss_gain.is_positive else "rise"
        # A clear interval lies on one side of 0, so sorting the sizes puts the estimate between its ends.
        low, size, high = sorted(abs(end or 0) for end in (loss_gain.value, loss_gain.low, loss_gain.high))
        losses = f"from {course.first.log_loss.value:.3f} to {last.log_loss.value:.3f}"
        change = f"a {direction} of {size:.3f} [{low:.3f}, {high:.3f}]"
        yield f"{opening} median forecast gets {quality}: its log loss goes {losses}, {change}."


def _describe_best_member(row: TeamRoundRow, member: str) -> str:
    n_answers = row.best_member_votes
    answers = "one first answer" if n_answers == 1 else f"a vote over {n_answers} of its own answers"
    cost = _compare_cost(n_answers, row.best_member_affordable_votes)
    return (
        f"The member who did best, {member}, is right in {percent(row.best_member_accuracy)} with {answers}; {cost}. "
        f"Against its best member the debate gains {POINTS.with_interval(row.best_member_gain)} points."
    )


def _compare_cost(n_used: int, n_affordable: int) -> str:
    """Return whether a rival vote had as many answers as the debate's cost would pay for."""
    return f"the debate's cost would buy {n_affordable}" if n_affordable > n_used else "that costs as much"


def _write_notes(rows: Sequence[TeamRoundRow]) -> list[str]:
    notes = [as_sentence(row.note) for row in rows if row.note]
    if any(map(_best_member_had_too_few_answers, rows)):
        notes.append(MORE_FIRST_ANSWERS_NOTE)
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
