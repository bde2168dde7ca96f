"""Sampling a model's solutions to a problem, before any conversation starts.

The answers to an open problem are merged and graded here, and become its candidates in `candidates.py`. A
multiple-choice problem is sampled only if the study asks for it, and those samples are read when results are built.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

from alphalaw.datasets.problem import Problem
from alphalaw.protocol.candidates import option_order
from alphalaw.protocol.concurrency import gather_all
from alphalaw.protocol.grading.comparison import are_same
from alphalaw.protocol.grading.merging import AnswerGrade, grade_answers
from alphalaw.protocol.messages import Message, problem_values, system_turn, user_turn
from alphalaw.protocol.reading.answers import read_open_answer
from alphalaw.protocol.replies import Choice, Json, choices
from alphalaw.protocol.requests import ModelCaller, Request
from alphalaw.study.prompts import fill_template
from alphalaw.study.settings import Study

Grader = Callable[[str, str], Awaitable[bool]]
"""Says whether an open answer is right, given the answer and the whole reply."""

DEFAULT_SAMPLES = 8


@dataclass(frozen=True)
class SampleSet:
    """One model's samples of one problem."""

    locations: list[tuple[str, int]] = field(default_factory=list)
    """For each sample, its call key and its index among that call's choices."""
    options_shown: list[str] = field(default_factory=list)
    """The options, in the order in which the samples saw them."""
    grades: dict[str, AnswerGrade] = field(default_factory=dict)
    """For an open problem, the grade of each distinct answer."""
    ranking: list[str] = field(default_factory=list)
    """For an open problem, the merged answers, commonest first."""

    def record(self) -> Json:
        """Return the samples as the ledger stores them. The keys differ from the fields' names, and cannot change."""
        grades = {
            answer: {"candidate": grade.candidate, "miss": grade.distance} for answer, grade in self.grades.items()
        }
        return {"sources": self.locations, "shown": self.options_shown, "verdicts": grades, "ranking": self.ranking}

    @classmethod
    def from_record(cls, record: Json) -> Self:
        """Build the samples from what `record` returned."""
        grades = {
            answer: AnswerGrade(grade["candidate"], grade["miss"]) for answer, grade in record["verdicts"].items()
        }
        return cls(record["sources"], record["shown"], grades, record["ranking"])

    @classmethod
    def pooled(cls, sample_sets: Sequence[Self]) -> Self:
        """Return the answers of all of a team's models together. Those that are equal, or both right, count as one."""
        grades: dict[str, AnswerGrade] = {}
        # Where two models gave the same answer, the earlier model's grade is kept.
        for sample_set in reversed(sample_sets):
            grades |= sample_set.grades

        def are_one_candidate(first: str, second: str) -> bool:
            return (grades[first].passes and grades[second].passes) or are_same(first, second)

        ranking = list(sample_sets[0].ranking)
        for sample_set in sample_sets[1:]:
            for answer in sample_set.ranking:
                if not any(are_one_candidate(candidate, answer) for candidate in ranking):
                    ranking.append(answer)
        return cls(grades=grades, ranking=ranking)


@dataclass(frozen=True)
class _Sample:
    """One solution."""

    call_id: str
    """The key of the call that returned it."""
    choice_index: int
    """Its index among that call's choices."""
    choice: Choice
    """The solution itself."""


def sample_count(study: Study, problem: Problem) -> int:
    """Return how many solutions are sampled. By default only an open problem has any, since it needs candidates."""
    if study.samples is not None:
        return study.samples
    return 0 if problem.options else DEFAULT_SAMPLES


async def draw_samples(caller: ModelCaller, study: Study, problem: Problem, grader: Grader | None = None) -> SampleSet:
    """Sample a model's solutions to a problem and, if it is open, merge and grade their answers.

    Args:
        caller: Gets the model's replies.
        study: Gives the prompts, the seed and the number of samples.
        problem: The problem.
        grader: The user's grader, if one is used in place of the key.
    """
    options = option_order(problem, study.seed)
    question = fill_template(study.prompts.question, problem_values(problem, options)).strip()
    messages = [*system_turn(study.prompts.system), user_turn(question, study.prompts.sampling)]
    # `second_askings` is the study's number of retries after an unusable reply.
    allows_retries = study.second_askings > 0
    samples = await _call_for_samples(caller, messages, sample_count(study, problem), allows_retries)
    locations = [(sample.call_id, sample.choice_index) for sample in samples]
    if problem.options:
        return SampleSet(locations, options)

    answers = []
    last_reply_by_answer = {}
    for sample in samples:
        answer = read_open_answer(sample.choice)
        if answer:
            answers.append(answer)
            last_reply_by_answer[answer] = sample.choice.conclusion

    passed_by_grader = None
    if grader:
        passed_by_grader = {answer for answer, reply in last_reply_by_answer.items() if await grader(answer, reply)}
    # Comparing expressions can take seconds, which must not hold up the calls in flight.
    grades = await asyncio.to_thread(grade_answers, problem, answers, passed_by_grader)
    votes = Counter(grades[answer].candidate for answer in answers)
    return SampleSet(locations, options, grades, [candidate for candidate, _ in votes.most_common()])


async def _call_for_samples(caller: ModelCaller, messages: list[Message], count: int, may_retry: bool) -> list[_Sample]:
    """Ask for all samples in one request where the route allows it, and then for any that are missing one by one."""
    from_one_request = []
    if caller.batches_samples and count > 1:
        call_id, reply = await caller.call(Request("sample", messages, n=count))
        from_one_request = [_Sample(call_id, index, choice) for index, choice in enumerate(choices(reply))]

    async def call_for_one(index: int, attempt: int) -> _Sample:
        request = Request("sample", messages, sample_index=index, attempt=attempt, needs_higher_limit=attempt > 0)
        call_id, reply = await caller.call(request)
        return _Sample(call_id, 0, choices(reply)[0])

    async def get_sample(index: int) -> _Sample:
        sample = from_one_request[index] if index < len(from_one_request) else await call_for_one(index, attempt=0)
        was_truncated_while_thinking = sample.choice.is_truncated and not sample.choice.conclusion
        if was_truncated_while_thinking and may_retry:
            return await call_for_one(index, attempt=1)
        return sample

    return await gather_all(get_sample(index) for index in range(count))
