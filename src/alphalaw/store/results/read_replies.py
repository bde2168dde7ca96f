"""Turns and samples, read and graded afresh from the replies in the ledger.

What a run decided as it went (which reply to ask for again, and what each source said) stays as it was recorded.
So do the verdicts of a user's grader, which is never called from here.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from alphalaw.datasets.problem import Problem
from alphalaw.protocol.candidates import NONE_OF_THESE
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.grading.comparison import distance_from_key
from alphalaw.protocol.grading.merging import find_correct_index, grade_answers
from alphalaw.protocol.reading.answers import read_open_answer, read_option
from alphalaw.protocol.replies import Json, choices
from alphalaw.protocol.requests import Request
from alphalaw.protocol.sampling import SampleSet
from alphalaw.protocol.signal import Signal
from alphalaw.store.ledger.calls import stored_replies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.snapshots import read_problem
from alphalaw.store.ledger.studies import stored_locked_settings
from alphalaw.store.results.table import TableRow
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from alphalaw.study.teams import Agent


@dataclass(frozen=True)
class StoredTrial:
    """One model's part in a finished trial."""

    key: TableRow
    """Its cell and problem id."""
    record: Json
    """As `Trial.records` wrote it."""

    @property
    def candidates(self) -> list[str]:
        """Empty where the model wrote its answers out."""
        return list(self.record["candidates"] or [])

    @property
    def problem_key(self) -> tuple[str, str]:
        return self.key["dataset"], self.key["problem_id"]

    @property
    def team_key(self) -> tuple[str, ...]:
        """Equal for all the models that took part in one conversation."""
        team = self.record.get("team") or self.key["model"]
        return *self.problem_key, self.key["condition"], team


def has_grader(ledger: Database, study: str) -> bool:
    """Return whether a user's function grades the study's open answers, in place of their keys."""
    locked = stored_locked_settings(ledger, study)
    return locked is not None and locked.has_grader


def read_trials(ledger: Database, rows: list[tuple[TableRow, Json]]) -> TurnTables:
    """Return the turns, signals and revisions of some trials of one study.

    Args:
        ledger: Where their replies are stored.
        rows: Each trial's cell and problem id, and its record. Skipped trials are passed over.
    """
    trials = [StoredTrial(key, record) for key, record in rows if "turns" in record]
    tables = TurnTables()
    if not trials:
        return tables

    study = trials[0].key["study"]
    is_graded_by_user = has_grader(ledger, study)
    problems = {} if is_graded_by_user else _open_problems(ledger, study, trials)
    team_answers = {} if is_graded_by_user else _recorded_team_answers(ledger, study, trials)
    reader = _TurnReader(ledger, trials, is_long=is_graded_by_user)
    for trial in trials:
        turns = reader.read_turns(trial)
        problem = problems.get(trial.problem_key)
        correct_index = trial.record["correct_index"]
        if trial.candidates:
            if problem:
                sampled = trial.candidates[:-1]
                correct_index = find_correct_index(
                    [distance_from_key(answer, problem.answer, problem.grading) for answer in sampled]
                )
            if correct_index >= len(trial.candidates):
                raise ValueError(f"problem '{trial.key['problem_id']}' names a candidate that it does not have")
            turns = [_graded_by_place(turn, trial.candidates[correct_index]) for turn in turns]
        elif problem:
            turns = _graded_by_key(turns, problem, team_answers.get(trial.team_key) or _recorded_answers(trial.record))
        else:
            turns = [_graded_as_recorded(*pair) for pair in zip(turns, trial.record["turns"], strict=True)]
        _add_conversations(tables, trial, turns, correct_index)
    return tables


class _TurnReader:
    """Reads the replies of some trials, with the reader that a run uses."""

    def __init__(self, ledger: Database, trials: list[StoredTrial], *, is_long: bool) -> None:
        self._is_long = is_long
        several = {
            call_id
            for trial in trials
            for turn in trial.record["turns"]
            if len(turn["call_ids"]) > 1
            for call_id in turn["call_ids"]
        }
        calls = ledger.run_for_values("select call_id, elicitation, attempt from calls where call_id in", list(several))
        self._elicitations = {call_id: elicitation for call_id, elicitation, _ in calls}
        self._retries = {call_id for call_id, _, attempt in calls if attempt}

        final_calls = []
        for trial in trials:
            for turn in trial.record["turns"]:
                final_calls += self._final_calls(turn["call_ids"], trial.key["elicitation"])
        self._replies = stored_replies(ledger, final_calls)

    def _final_calls(self, call_ids: list[str], elicitation: str) -> list[str]:
        """Return the call that counts for each draw of a turn, with the turn's own draw first.

        A turn lists its calls draw by draw, and its own draw last. A draw is any reasoning, a call, and its retries.
        """
        final_calls = call_ids[-1:]
        for call_id, next_call_id in pairwise(call_ids):
            is_reasoning = (
                ELICITATIONS[elicitation].gives_probabilities and self._elicitations.get(call_id) != elicitation
            )
            if not is_reasoning and next_call_id not in self._retries:
                final_calls.append(call_id)
        return final_calls

    def read_turns(self, trial: StoredTrial) -> list[Turn]:
        """Return the trial's turns, not yet graded."""
        candidates = trial.candidates
        elicitation = trial.key["elicitation"]
        request = Request("prior", [], elicitation, candidates, allows_long_answer=self._is_long)
        turns = []
        recorded_faults: dict[int, str] = {}
        for stored in trial.record["turns"]:
            call_ids = stored["call_ids"]
            beliefs = [request.read(self._replies[call_id]) for call_id in self._final_calls(call_ids, elicitation)]
            # A turn that was never asked for takes the fault that ended its conversation.
            belief = beliefs[0] if beliefs else Belief(fault=recorded_faults.get(stored["agent"], "empty"))
            recorded_faults[stored["agent"]] = stored.get("fault", "empty")

            draws = None
            if len(beliefs) > 1 and not belief.fault:
                draws = [str(draw.answer_among(candidates)) for draw in beliefs if not draw.fault]
            signals = [Signal(**signal) for signal in stored["signals"]]
            turns.append(Turn(stored["step"], belief, signals, call_ids, draws=draws))
        return turns


def _open_problems(ledger: Database, study: str, trials: list[StoredTrial]) -> dict[tuple[str, str], Problem]:
    """Return the trials' problems that have no options, by dataset and id."""
    may_be_open = {trial.key["problem_id"] for trial in trials if trial.candidates[-1:] in ([], [NONE_OF_THESE])}
    rows = ledger.run_for_values(
        "select dataset, content from problems where study = ? and problem_id in", [*may_be_open], study
    )
    problems = [(dataset, read_problem(content)) for dataset, content in rows]
    return {(dataset, problem.id): problem for dataset, problem in problems if not problem.options}


def _recorded_team_answers(ledger: Database, study: str, trials: list[StoredTrial]) -> dict[tuple[str, ...], list[str]]:
    """Return the open answers of each team, also of its models whose trials are not among these."""
    problem_ids = {trial.key["problem_id"] for trial in trials if "team" in trial.record and not trial.candidates}
    rows = ledger.run_for_values(
        """select model, dataset, condition, problem_id, record from trials
        where study = ? and elicitation = 'answer' and outcome <> 'skipped' and problem_id in""",
        [*problem_ids],
        study,
    )
    answers: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for model, dataset, condition, problem_id, record in sorted(rows):
        key = {"model": model, "dataset": dataset, "condition": condition, "problem_id": problem_id}
        trial = StoredTrial(key, json.loads(record))
        answers[trial.team_key] += _recorded_answers(trial.record)
    return answers


def _recorded_answers(record: Json) -> list[str]:
    answers = []
    for turn in record["turns"]:
        answers += [turn.get("answer"), *turn.get("draws", ()), *(signal.get("answer") for signal in turn["signals"])]
    return [answer for answer in answers if answer]


def _graded_by_place(turn: Turn, correct_candidate: str) -> Turn:
    """Grade a turn's draws. Its answer and its signals name candidates, so the tables grade those themselves."""
    draws_correct: list[bool | None] | None = None
    if turn.draws:
        draws_correct = [draw == correct_candidate for draw in turn.draws]
    signals = [replace(signal, is_correct=None) if signal.is_correct is not None else signal for signal in turn.signals]
    return replace(turn, draws_correct=draws_correct, signals=signals)


def _graded_by_key(turns: list[Turn], problem: Problem, recorded_answers: list[str]) -> list[Turn]:
    """Grade open answers, and give equal ones one spelling so that they count as one in a vote and as no change.

    The spelling is the first in `recorded_answers`, which is the same list for every model of a team.
    """
    answers: list[str | None] = [*recorded_answers]
    for turn in turns:
        answers += [turn.belief.answer, *(turn.draws or ())]
    graded = grade_answers(problem, [answer for answer in dict.fromkeys(answers) if answer])

    graded_turns = []
    for turn in turns:
        signals = []
        for signal in turn.signals:
            if signal.answer:
                verdict = graded[signal.answer]
                signals.append(replace(signal, answer=verdict.candidate, is_correct=verdict.passes))
            else:
                signals.append(signal)
        graded_turn = replace(turn, signals=signals, is_graded_by_key=True)
        if turn.belief.answer:
            verdict = graded[turn.belief.answer]
            graded_turn = replace(graded_turn, belief=Belief(answer=verdict.candidate), is_correct=verdict.passes)
        if turn.draws:
            draws = [graded[draw] for draw in turn.draws]
            graded_turn = replace(
                graded_turn, draws=[draw.candidate for draw in draws], draws_correct=[draw.passes for draw in draws]
            )
        graded_turns.append(graded_turn)
    return graded_turns


def _graded_as_recorded(turn: Turn, stored: Json) -> Turn:
    """Reuse the verdicts of a user's grader. An answer that it never saw, since it is read anew, has no grade."""
    recorded_draws = list(zip(stored.get("draws", ()), stored.get("draws_correct", ()), strict=True))
    verdicts = dict(recorded_draws) | {stored.get("answer"): stored.get("is_correct")}
    # A grader also sees the whole reply, so it may pass one draw and fail another with the same answer.
    draws_correct = stored.get("draws_correct")
    if turn.draws != stored.get("draws"):
        draws_correct = turn.draws and [verdicts.get(draw) for draw in turn.draws]
    is_correct = verdicts.get(turn.belief.answer) if turn.belief.answer else None
    return replace(turn, is_correct=is_correct, draws_correct=draws_correct)


def _add_conversations(tables: TurnTables, trial: StoredTrial, turns: list[Turn], correct_index: int | None) -> None:
    shared = trial.key | {name: value for name, value in trial.record.items() if name != "turns"}
    shared |= {"trial": "0", "correct_index": correct_index}
    latest_turns: dict[int, Turn] = {}
    for stored, read_turn in zip(trial.record["turns"], turns, strict=True):
        conversation = shared | {"agent": Agent(trial.key["model"], stored["agent"]).name}
        before = latest_turns.get(stored["agent"])
        turn = read_turn
        if before and not trial.candidates:
            turn = replace(turn, signals=[_with_verdict_on(before, signal) for signal in turn.signals])
        tables.add_turn(conversation, turn)
        if before:
            tables.add_revision(conversation, before, turn)
        latest_turns[stored["agent"]] = turn


def _with_verdict_on(judged: Turn, signal: Signal) -> Signal:
    """A pass or a fail is about the answer before it, so whether it was right follows that answer's new grade."""
    if not signal.is_pass_fail:
        return signal
    has_passed = signal.answer is not None
    is_correct = None if judged.is_correct is None else has_passed == judged.is_correct
    answer = (judged.belief.answer or signal.answer) if has_passed else None
    return replace(signal, answer=answer, is_correct=is_correct)


def sample_rows(
    sampled: SampleSet, problem: Problem, replies: dict[str, Json], *, has_grader: bool
) -> Iterator[TableRow]:
    """Yield a row of `samples` for each solution that was sampled for a problem."""
    for index, (call_id, place) in enumerate(sampled.locations):
        choice = choices(replies[call_id])[place]
        row: TableRow = {"sample_index": index, "call_id": call_id}
        if problem.options:
            option = read_option(choice, sampled.options_shown)
            if option is not None:
                text = sampled.options_shown[option]
                row |= {"answer": text, "candidate": text, "is_correct": text == problem.answer}
        elif answer := read_open_answer(choice):
            # A sample votes for the candidate that it was merged into, since that is what the model was shown.
            recorded = sampled.grades.get(answer)
            if has_grader:
                is_correct = recorded.passes if recorded else None
            else:
                is_correct = distance_from_key(answer, problem.answer, problem.grading) is not None
            row |= {"answer": answer, "candidate": recorded.candidate if recorded else answer, "is_correct": is_correct}
        yield row
