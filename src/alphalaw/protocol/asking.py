"""The two things that are asked of a model: solutions, and a belief over candidates."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from string import ascii_uppercase as LETTERS
from typing import Any, Literal, Protocol, Self

from alphalaw.protocol.answers import open_answer
from alphalaw.protocol.beliefs import FAULTS, read_belief
from alphalaw.protocol.candidates import Graded, grade, own_order
from alphalaw.protocol.replies import Choice, Json, choices
from alphalaw.protocol.together import all_of
from alphalaw.study.belief import Belief
from alphalaw.study.datasets.problem import Problem
from alphalaw.study.prompts import fill
from alphalaw.study.settings import Elicitation, Study

Message = dict[str, Any]
"""A turn in OpenAI's shape. One that only calls a tool has `tool_calls` and no content."""
Stage = Literal["sample", "prior", "verify", "posterior"]
DEFAULT_SAMPLES = 8


@dataclass(frozen=True)
class Request:
    """One call, before any provider's particulars."""

    stage: Stage
    messages: list[Message]
    elicitation: Elicitation | None = None
    """None for free text: a solution, reasoning or a judge's verdict."""
    k: int = 0
    n: int = 1
    sample_index: int = 0
    attempt: int = 0
    """0 for the first asking."""
    needs_room: bool = False
    """An earlier asking ran into the token cap."""
    agent: int = 0
    """Tells apart the copies of one model in a conversation, so that each gets a reply of its own."""


class Buyer(Protocol):
    """Where replies come from."""

    @property
    def batches_samples(self) -> bool: ...

    async def buy(self, request: Request) -> tuple[str, Json]:
        """The call's id and its raw reply."""


@dataclass(frozen=True)
class Elicited:
    belief: Belief
    call_ids: list[str]
    """Any reasoning, then every asking; the last one counts."""
    conversation: list[Message]
    """With the model's turn. Unusable replies are left out, so that all go on from the same shape."""


@dataclass(frozen=True)
class Sampled:
    sources: list[tuple[str, int]] = field(default_factory=list)
    """For each sample, its call and its place among that call's choices."""
    shown: list[str] = field(default_factory=list)
    """The options, as the samples saw them."""
    verdicts: dict[str, Graded] = field(default_factory=dict)
    """For an open problem, by answer."""
    ranking: list[str] = field(default_factory=list)
    """For an open problem, the merged answers, commonest first."""

    def record(self) -> Json:
        return asdict(self)

    @classmethod
    def from_record(cls, record: Json) -> Self:
        verdicts = {answer: Graded(**graded) for answer, graded in record["verdicts"].items()}
        return cls(record["sources"], record["shown"], verdicts, record["ranking"])


def problem_values(problem: Problem, candidates: Sequence[str]) -> dict[str, str]:
    """What fills {question} and {options}."""
    lines = (f"{letter}. {' '.join(text.splitlines())}" for letter, text in zip(LETTERS, candidates, strict=False))
    return {"question": problem.question, "options": "\n".join(lines)}


def opening(system: str, *paragraphs: str) -> list[Message]:
    return [*([{"role": "system", "content": system}] if system else []), user_turn(*paragraphs)]


def user_turn(*paragraphs: str) -> Message:
    return {"role": "user", "content": "\n\n".join(paragraphs)}


def model_turn(text: str) -> Message:
    # Some providers reject an empty turn, or put words of their own in it.
    return {"role": "assistant", "content": text or "(no reply)"}


def text_of(turn: Message) -> str:
    """All that a model reads of a turn: its words, and its tool calls as JSON."""
    return str(turn.get("content") or "") + (json.dumps(turn["tool_calls"]) if turn.get("tool_calls") else "")


def sample_count(study: Study, problem: Problem) -> int:
    return study.samples if study.samples is not None else 0 if problem.options else DEFAULT_SAMPLES


async def draw_samples(buyer: Buyer, study: Study, problem: Problem) -> Sampled:
    """Sample M solutions: in one request where the route allows it, then any that are missing one by one."""
    count, shown = sample_count(study, problem), own_order(problem, study.seed)
    text = fill(study.prompts.question, problem_values(problem, shown)).strip()
    messages = opening(study.prompts.system, text, study.prompts.sampling)
    first: list[tuple[str, int, Choice]] = []
    if buyer.batches_samples and count > 1:
        call_id, reply = await buyer.buy(Request("sample", messages, n=count))
        first = [(call_id, place, choice) for place, choice in enumerate(choices(reply))]

    async def single(index: int, attempt: int) -> tuple[str, int, Choice]:
        request = Request("sample", messages, sample_index=index, attempt=attempt, needs_room=attempt > 0)
        call_id, reply = await buyer.buy(request)
        return call_id, 0, choices(reply)[0]

    async def draw(index: int) -> tuple[str, int, Choice]:
        drawn = first[index] if index < len(first) else await single(index, 0)
        thought_too_long = drawn[2].is_truncated and not drawn[2].conclusion
        return await single(index, 1) if thought_too_long and study.second_askings else drawn

    samples = await all_of(map(draw, range(count)))
    sources = [(call_id, place) for call_id, place, _ in samples]
    if problem.options:
        return Sampled(sources, shown)
    answers = [answer for _, _, choice in samples if (answer := open_answer(choice))]
    verdicts = await asyncio.to_thread(grade, problem, answers)
    votes = Counter(verdicts[answer].candidate for answer in answers)
    return Sampled(sources, shown, verdicts, [candidate for candidate, _ in votes.most_common()])


async def elicit_belief(buyer: Buyer, request: Request, ask_again: Callable[[str], Message], times: int) -> Elicited:
    """Ask for a distribution. While the reply is unusable, `ask_again` makes the turn that names its fault."""
    elicitation, k, call_ids, asking = request.elicitation or "stated", request.k, [], request
    while True:
        call_id, reply = await buyer.buy(asking)
        call_ids.append(call_id)
        belief, choice = read_belief(reply, elicitation, k), choices(reply)[0]
        if belief.fault is None or len(call_ids) > times:
            break
        messages = [*asking.messages, model_turn(choice.conclusion), ask_again(FAULTS[belief.fault])]
        needs_room = asking.needs_room or belief.fault == "truncated"
        asking = replace(request, messages=messages, attempt=len(call_ids), needs_room=needs_room)
    said = choice.conclusion
    if elicitation == "logprobs" and belief.probabilities:
        said = LETTERS[belief.probabilities.index(max(belief.probabilities))]
    return Elicited(belief, call_ids, [*request.messages, model_turn(said)])
