"""Reading a run's stored replies into turns and samples, and grading them, for `load.py`.

Every reply is read afresh from the ledger each time the tables are made, by the same readers that a run uses. So a fix
to a reader or to the grading corrects earlier results too, without a new call.

What a run decided as it went stays as it was recorded: which replies it retried, which candidates it showed, and what
each source said. So do the verdicts of a user's grader, which is never called from here.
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
from alphalaw.protocol.grading.dollar_sign import passes_key, with_dollar_sign_if_it_matters
from alphalaw.protocol.grading.merging import find_correct_index, grade_answers
from alphalaw.protocol.reading.answers import read_open_answer, read_option
from alphalaw.protocol.replies import Json, choices
from alphalaw.protocol.sampling import SampleSet
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.traces import TRACE_FAULTS
from alphalaw.store.ledger.calls import stored_replies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.snapshots import read_problem
from alphalaw.store.ledger.studies import Cell, stored_locked_settings
from alphalaw.store.results.table import TableRow
from alphalaw.store.results.turns import Turn, TurnTables
from alphalaw.study.belief import Belief
from alphalaw.study.teams import Agent

ProblemKey = tuple[str, str]
"""A dataset's name and a problem's id."""
TeamKey = tuple[str, ...]
"""What the trials of all the models in one conversation have in common."""


@dataclass(frozen=True)
class StoredTrial:
    """One model's part in a finished trial, as the ledger holds it."""

    cell: Cell
    """The trial's cell."""
    problem_id: str
    """The problem's id in its dataset."""
    record: Json
    """The JSON that the protocol wrote. It lists the turns with their call ids, or the reason for a skipped trial."""

    @property
    def is_skipped(self) -> bool:
        """Whether the trial was not run, because its condition does not apply to its problem."""
        return "turns" not in self.record

    @property
    def candidates(self) -> list[str]:
        """The candidates that the model was shown. Empty if it wrote its answers out."""
        return list(self.record["candidates"] or [])

    @property
    def problem_key(self) -> ProblemKey:
        """The trial's dataset and problem."""
        return self.cell.dataset, self.problem_id

    @property
    def team_key(self) -> TeamKey:
        """A key that is equal for all the models that took part in one conversation."""
        team = self.record.get("team") or self.cell.model
        return *self.problem_key, self.cell.elicitation, self.cell.condition, team


def has_grader(ledger: Database, study: str) -> bool:
    """Return whether a user's function grades the study's open answers, in place of their keys."""
    locked = stored_locked_settings(ledger, study)
    return locked is not None and locked.has_grader


def read_trials(ledger: Database, trials: list[StoredTrial]) -> TurnTables:
    """Return the turns, signals and revisions of some trials of one study. Skipped trials give no rows.

    Raises:
        ValueError: If a trial's correct candidate is not among its candidates, as in a damaged bundle.
    """
    trials = [trial for trial in trials if not trial.is_skipped]
    tables = TurnTables()
    if not trials:
        return tables

    study = trials[0].cell.study
    is_graded_by_user = has_grader(ledger, study)
    open_problems = {} if is_graded_by_user else _open_problems(ledger, study, trials)
    team_answers = {} if is_graded_by_user else _recorded_team_answers(ledger, study, trials)
    reader = _TurnReader(ledger, trials, allows_long_answer=is_graded_by_user)
    for trial in trials:
        # This is None for multiple choice and under a user's grader, where the recorded grades still hold.
        open_problem = open_problems.get(trial.problem_key)
        turns = reader.read_turns(trial, open_problem)
        correct_index = trial.record["correct_index"]
        if trial.candidates:
            if open_problem:
                correct_index = _find_correct_candidate(open_problem, trial.candidates)
            # A problem without an answer key has no correct candidate, and its turns stay ungraded.
            if correct_index is not None:
                if correct_index >= len(trial.candidates):
                    raise ValueError(f"problem '{trial.problem_id}' names a candidate that it does not have")
                turns = [_grade_by_candidate(turn, trial.candidates[correct_index]) for turn in turns]
        elif open_problem:
            recorded_answers = team_answers.get(trial.team_key) or _recorded_answers(trial)
            turns = _grade_by_key(turns, open_problem, recorded_answers)
        else:
            turn_pairs = zip(turns, trial.record["turns"], strict=True)
            turns = [_reuse_recorded_grades(turn, recorded_turn) for turn, recorded_turn in turn_pairs]
        _add_conversations(tables, trial, turns, correct_index)
    return tables


class _TurnReader:
    """Fetches the replies of some trials together, and reads each trial's turns from them."""

    def __init__(self, ledger: Database, trials: list[StoredTrial], *, allows_long_answer: bool) -> None:
        self._allows_long_answer = allows_long_answer

        # Only in a turn with several calls do we need to know what each call was for.
        ids_in_longer_turns = set()
        for trial in trials:
            for turn in trial.record["turns"]:
                if len(turn["call_ids"]) > 1:
                    ids_in_longer_turns.update(turn["call_ids"])
        statement = "select call_id, elicitation, attempt from calls where call_id in"
        calls = ledger.run_for_values(statement, list(ids_in_longer_turns))
        self._elicitation_of = {call_id: elicitation for call_id, elicitation, _ in calls}
        self._retry_ids = {call_id for call_id, _, attempt in calls if attempt > 0}

        needed_ids = []
        for trial in trials:
            for turn in trial.record["turns"]:
                needed_ids += self._last_call_of_each_draw(turn["call_ids"], trial.cell.elicitation)
        self._replies = stored_replies(ledger, needed_ids)

    def _last_call_of_each_draw(self, call_ids: list[str], elicitation: str) -> list[str]:
        """Return the call that counts for each draw of a turn, starting with the draw that the conversation kept.

        A turn lists its calls draw by draw, and the kept draw last. A draw is an optional call for reasoning, then the
        request for a belief, then any retries of that.
        """
        last_ids = call_ids[-1:]
        for call_id, next_call_id in pairwise(call_ids):
            may_have_reasoning_call = ELICITATIONS[elicitation].gives_probabilities
            is_reasoning = may_have_reasoning_call and self._elicitation_of.get(call_id) != elicitation
            was_retried = next_call_id in self._retry_ids
            if not is_reasoning and not was_retried:
                last_ids.append(call_id)
        return last_ids

    def read_turns(self, trial: StoredTrial, open_problem: Problem | None) -> list[Turn]:
        """Return the trial's turns, not yet graded.

        `open_problem` is the trial's problem if that is open and graded by its answer key, and otherwise None.
        """
        candidates = trial.candidates
        turns = []
        last_fault_by_agent: dict[int, str] = {}
        for recorded in trial.record["turns"]:
            beliefs = [
                self._read_belief(call_id, trial, open_problem)
                for call_id in self._last_call_of_each_draw(recorded["call_ids"], trial.cell.elicitation)
            ]
            # A turn that was never asked for takes the fault that ended its conversation.
            belief = beliefs[0] if beliefs else Belief(fault=last_fault_by_agent.get(recorded["agent"], "empty"))
            if recorded.get("fault") in TRACE_FAULTS:
                # The turn's only call wrote the trace, and no belief was asked for.
                belief = Belief(fault=recorded["fault"])
            last_fault_by_agent[recorded["agent"]] = recorded.get("fault", "empty")

            draws = None
            if len(beliefs) > 1 and not belief.fault:
                draws = [str(draw.answer_among(candidates)) for draw in beliefs if not draw.fault]
            signals = [Signal(**signal) for signal in recorded["signals"]]
            cut = recorded.get("cut")
            turns.append(Turn(recorded["step"], belief, signals, recorded["call_ids"], draws=draws, cut=cut))
        return turns

    def _read_belief(self, call_id: str, trial: StoredTrial, open_problem: Problem | None) -> Belief:
        reply = self._replies[call_id]
        elicitation = ELICITATIONS[trial.cell.elicitation]
        belief = elicitation.read(reply, trial.candidates, allows_long_answer=self._allows_long_answer)
        if open_problem is None or belief.answer is None:
            return belief
        # A choice's `conclusion` is its text after any <think> block.
        reply_text = choices(reply)[0].conclusion
        answer = with_dollar_sign_if_it_matters(belief.answer, reply_text, open_problem.answer, open_problem.grading)
        return Belief(answer=answer)


def _open_problems(ledger: Database, study: str, trials: list[StoredTrial]) -> dict[ProblemKey, Problem]:
    """Return those of the trials' problems that have no options."""
    # An open problem has no candidates, or sampled ones that end with "none of these".
    problem_ids = {
        trial.problem_id for trial in trials if not trial.candidates or trial.candidates[-1] == NONE_OF_THESE
    }
    statement = "select dataset, content from problems where study = ? and problem_id in"
    problems = {}
    for dataset, content in ledger.run_for_values(statement, list(problem_ids), study):
        problem = read_problem(content)
        if not problem.options:
            problems[dataset, problem.id] = problem
    return problems


def _recorded_team_answers(ledger: Database, study: str, trials: list[StoredTrial]) -> dict[TeamKey, list[str]]:
    """Return the open answers of each team, including those of its models whose trials are not among these."""
    team_trials = [trial for trial in trials if "team" in trial.record]
    problem_ids = {trial.problem_id for trial in team_trials if not trial.candidates}
    rows = ledger.run_for_values(
        """select model, dataset, elicitation, condition, problem_id, record from trials
        where study = ? and outcome <> 'skipped' and problem_id in""",
        list(problem_ids),
        study,
    )
    answers: dict[TeamKey, list[str]] = defaultdict(list)
    for model, dataset, elicitation, condition, problem_id, record in sorted(rows):
        trial = StoredTrial(Cell(study, model, dataset, elicitation, condition), problem_id, json.loads(record))
        answers[trial.team_key] += _recorded_answers(trial)
    return answers


def _recorded_answers(trial: StoredTrial) -> list[str]:
    """Return every open answer in a trial as the run read it, whether the model or a source gave it."""
    answers = []
    for turn in trial.record["turns"]:
        answers.append(turn.get("answer"))
        answers += turn.get("draws", ())
        answers += [signal.get("answer") for signal in turn["signals"]]
    return [answer for answer in answers if answer]


def _find_correct_candidate(problem: Problem, candidates: list[str]) -> int:
    """Return the index of an open problem's right candidate. That is the last, "none of these", if no other is."""
    distances = [distance_from_key(answer, problem.answer, problem.grading) for answer in candidates[:-1]]
    return find_correct_index(distances)


def _grade_by_candidate(turn: Turn, correct_candidate: str) -> Turn:
    """Grade a turn's draws, and drop its signals' recorded grades.

    Its answer and its signals name candidates, so `TurnTables` grades those by the index of the correct one.
    """
    draws_correct: list[bool | None] | None = None
    if turn.draws:
        draws_correct = [draw == correct_candidate for draw in turn.draws]
    signals = [signal if signal.is_correct is None else replace(signal, is_correct=None) for signal in turn.signals]
    return replace(turn, draws_correct=draws_correct, signals=signals)


def _grade_by_key(turns: list[Turn], problem: Problem, recorded_answers: list[str]) -> list[Turn]:
    """Grade open answers against the key, and write equal answers in the same way.

    "5 kg" and "5000 g" then count as one answer in a vote, and as no change between turns. Both are written as
    whichever comes first in `recorded_answers`, which is the same list for every model of a team.
    """
    answers: list[str | None] = [*recorded_answers]
    for turn in turns:
        answers += [turn.belief.answer, *(turn.draws or ())]
    grades = grade_answers(problem, [answer for answer in dict.fromkeys(answers) if answer])

    graded_turns = []
    for turn in turns:
        signals = []
        for signal in turn.signals:
            if signal.answer:
                grade = grades[signal.answer]
                signals.append(replace(signal, answer=grade.candidate, is_correct=grade.passes))
            else:
                signals.append(signal)
        graded_turn = replace(turn, signals=signals, is_graded_by_key=True)
        if turn.belief.answer:
            grade = grades[turn.belief.answer]
            graded_turn = replace(graded_turn, belief=Belief(answer=grade.candidate), is_correct=grade.passes)
        if turn.draws:
            draws = [grades[draw].candidate for draw in turn.draws]
            graded_turn = replace(graded_turn, draws=draws, draws_correct=[grades[draw].passes for draw in turn.draws])
        graded_turns.append(graded_turn)
    return graded_turns


def _reuse_recorded_grades(turn: Turn, recorded: Json) -> Turn:
    """Grade a turn as the user's grader did. An answer that is now read differently was never graded, and gets None."""
    grade_by_answer = dict(zip(recorded.get("draws", ()), recorded.get("draws_correct", ()), strict=True))
    grade_by_answer[recorded.get("answer")] = recorded.get("is_correct")
    # A grader also sees the whole reply, so it may pass one draw and fail another with the same answer.
    draws_correct = recorded.get("draws_correct")
    if turn.draws != recorded.get("draws"):
        # This is None if the turn now has no draws.
        draws_correct = turn.draws and [grade_by_answer.get(draw) for draw in turn.draws]
    is_correct = grade_by_answer.get(turn.belief.answer) if turn.belief.answer else None
    return replace(turn, is_correct=is_correct, draws_correct=draws_correct)


def _add_conversations(tables: TurnTables, trial: StoredTrial, turns: list[Turn], correct_index: int | None) -> None:
    """Add a trial's turns to the tables, pairing each with the same agent's turn before it."""
    # Apart from its turns, a record's keys are columns of `revisions`, such as `candidates` and `wording`.
    trial_columns = {name: value for name, value in trial.record.items() if name != "turns"}
    trial_columns.update(trial.cell._asdict(), problem_id=trial.problem_id, trial="0", correct_index=correct_index)
    last_turn_by_agent: dict[int, Turn] = {}
    for recorded, graded_turn in zip(trial.record["turns"], turns, strict=True):
        agent_number = recorded["agent"]
        conversation = trial_columns | {"agent": Agent(trial.cell.model, agent_number).name}
        previous_turn = last_turn_by_agent.get(agent_number)
        turn = graded_turn
        if previous_turn and not trial.candidates:
            turn = replace(turn, signals=[_regrade_pass_or_fail(signal, previous_turn) for signal in turn.signals])
        tables.add_turn(conversation, turn)
        if previous_turn:
            tables.add_revision(conversation, previous_turn, turn)
        last_turn_by_agent[agent_number] = turn


def _regrade_pass_or_fail(signal: Signal, judged_turn: Turn) -> Signal:
    """Grade a verdict that passed or failed an open answer, by that answer's new grade. Other signals are unchanged."""
    if not signal.is_pass_fail:
        return signal
    # A pass endorses the answer, and a fail endorses none.
    has_passed = signal.answer is not None
    is_correct = None if judged_turn.is_correct is None else has_passed == judged_turn.is_correct
    answer = (judged_turn.belief.answer or signal.answer) if has_passed else None
    return replace(signal, answer=answer, is_correct=is_correct)


def sample_rows(
    samples: SampleSet, problem: Problem, replies: dict[str, Json], *, has_grader: bool
) -> Iterator[TableRow]:
    """Yield a row of the table `samples`, without its study, model and problem, for each of a problem's samples.

    Args:
        samples: What the run recorded about them.
        problem: Their problem.
        replies: The replies that hold them, by call id.
        has_grader: Whether a user's function graded them, so that the recorded grades must be reused.
    """
    for sample_index, (call_id, choice_index) in enumerate(samples.locations):
        choice = choices(replies[call_id])[choice_index]
        row: TableRow = {"sample_index": sample_index, "call_id": call_id}
        if problem.options:
            option_index = read_option(choice, samples.options_shown)
            if option_index is not None:
                option = samples.options_shown[option_index]
                row.update(answer=option, candidate=option, is_correct=option == problem.answer)
        elif answer := read_open_answer(choice):
            recorded = samples.grades.get(answer)
            if has_grader:
                is_correct = recorded.passes if recorded else None
            else:
                is_correct = passes_key(answer, choice.conclusion, problem)
            # A sample votes for the candidate that it was merged into, since that is what the model was shown.
            row.update(answer=answer, candidate=recorded.candidate if recorded else answer, is_correct=is_correct)
        yield row
