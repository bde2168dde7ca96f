"""Sampling solutions."""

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
from alphalaw.protocol.messages import problem_values, system_turn, user_turn
from alphalaw.protocol.reading.answers import read_open_answer
from alphalaw.protocol.replies import Choice, Json, choices
from alphalaw.protocol.requests import ModelCaller, Request
from alphalaw.study.prompts import fill_template
from alphalaw.study.settings import Study

Grader = Callable[[str, str], Awaitable[bool]]
"""Says whether an open answer is right, given it and the whole reply."""

DEFAULT_SAMPLES = 8


@dataclass(frozen=True)
class SampleSet:
    locations: list[tuple[str, int]] = field(default_factory=list)
    """For each sample, its call and its place among that call's choices."""
    options_shown: list[str] = field(default_factory=list)
    """The options, as the samples saw them."""
    grades: dict[str, AnswerGrade] = field(default_factory=dict)
    """For an open problem, by answer."""
    ranking: list[str] = field(default_factory=list)
    """For an open problem, the merged answers, commonest first."""

    def record(self) -> Json:
        grades = {
            answer: {"candidate": grade.candidate, "miss": grade.distance} for answer, grade in self.grades.items()
        }
        return {"sources": self.locations, "shown": self.options_shown, "verdicts": grades, "ranking": self.ranking}

    @classmethod
    def from_record(cls, record: Json) -> Self:
        verdicts = {
            answer: AnswerGrade(graded["candidate"], graded["miss"]) for answer, graded in record["verdicts"].items()
        }
        return cls(record["sources"], record["shown"], verdicts, record["ranking"])

    @classmethod
    def pooled(cls, samplings: Sequence[Self]) -> Self:
        """A team chooses among the answers of all its models. Those that are equal, or both right, count as one."""
        verdicts = {answer: graded for each in reversed(samplings) for answer, graded in each.grades.items()}
        ranking = list(samplings[0].ranking)
        for answer in (answer for each in samplings[1:] for answer in each.ranking):
            if not any(
                None not in (verdicts[old].distance, verdicts[answer].distance) or are_same(old, answer)
                for old in ranking
            ):
                ranking.append(answer)
        return cls(grades=verdicts, ranking=ranking)


def sample_count(study: Study, problem: Problem) -> int:
    return study.samples if study.samples is not None else 0 if problem.options else DEFAULT_SAMPLES


async def draw_samples(caller: ModelCaller, study: Study, problem: Problem, grader: Grader | None = None) -> SampleSet:
    """Sample M solutions: in one request where the route allows it, then any that are missing one by one."""
    count, shown = sample_count(study, problem), option_order(problem, study.seed)
    text = fill_template(study.prompts.question, problem_values(problem, shown)).strip()
    messages = [*system_turn(study.prompts.system), user_turn(text, study.prompts.sampling)]
    first: list[tuple[str, int, Choice]] = []
    if caller.batches_samples and count > 1:
        call_id, reply = await caller.call(Request("sample", messages, n=count))
        first = [(call_id, place, choice) for place, choice in enumerate(choices(reply))]

    async def single(index: int, attempt: int) -> tuple[str, int, Choice]:
        request = Request("sample", messages, sample_index=index, attempt=attempt, needs_higher_limit=attempt > 0)
        call_id, reply = await caller.call(request)
        return call_id, 0, choices(reply)[0]

    async def draw(index: int) -> tuple[str, int, Choice]:
        drawn = first[index] if index < len(first) else await single(index, 0)
        thought_too_long = drawn[2].is_truncated and not drawn[2].conclusion
        return await single(index, 1) if thought_too_long and study.second_askings else drawn

    samples = await gather_all(map(draw, range(count)))
    sources = [(call_id, place) for call_id, place, _ in samples]
    if problem.options:
        return SampleSet(sources, shown)
    said = [(answer, choice.conclusion) for _, _, choice in samples if (answer := read_open_answer(choice))]
    answers, passing = [answer for answer, _ in said], None
    if grader:
        passing = {answer for answer, reply in dict(said).items() if await grader(answer, reply)}
    verdicts = await asyncio.to_thread(grade_answers, problem, answers, passing)
    votes = Counter(verdicts[answer].candidate for answer in answers)
    return SampleSet(sources, shown, verdicts, [candidate for candidate, _ in votes.most_common()])
