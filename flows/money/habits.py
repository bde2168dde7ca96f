"""How long a model's replies are: measured on like calls where the ledger has some, and else guessed."""

import json
from dataclasses import dataclass

from alphalaw.models.route import Route
from alphalaw.protocol.asking import Message, Request, text_of
from alphalaw.protocol.replies import choices
from alphalaw.store.ledger import calls, snapshots
from alphalaw.store.ledger.database import Database

HISTORY = 400
LIKE = ("id", "api_base", "parameters", "max_tokens", "sample_max_tokens")
"""The settings that another study must share for its replies to say anything about this one's."""
GUESSED_TOKENS = {"stated": 60, "logprobs": 2}
GUESSED_PROSE_TOKENS = 400
GUESSED_THINKING_TOKENS = {"none": 0, "minimal": 0, "low": 500, "medium": 1500}
GUESSED_LONG_THINKING_TOKENS = 4000


@dataclass(frozen=True)
class Habit:
    """How a model answers one kind of request."""

    completion_tokens: float
    n_seen: int = 0
    """The replies that this was measured on; 0 for a guess, which leaves out any thinking."""
    tokens_per_character: float = 0.27
    reply_characters: float = 50
    second_askings: float = 0


def kind_of(request: Request) -> str:
    """A belief goes by its elicitation. Prose goes by its stage: a solution, reasoning or a judge's verdict."""
    return request.elicitation or request.stage


def characters(messages: list[Message]) -> int:
    return sum(len(text_of(turn)) for turn in messages)


def like_studies(ledger: Database, route: Route, datasets: set[str]) -> list[str]:
    """The studies that called this model with the same settings, on one of these datasets."""
    own, names = route.bound(), snapshots.studies_of(ledger, datasets)
    theirs = {study: calls.recorded_route(ledger, study, route.model) for study in names}
    return [study for study, bound in theirs.items() if all(bound.get(name) == own[name] for name in LIKE)]


def learn(ledger: Database | None, studies: list[str], model: str, kind: str) -> Habit:
    rows = ledger and ledger.select("recent_like_calls", model=model, kind=kind, studies=studies, most=HISTORY)
    if not rows:
        prose = Habit(GUESSED_PROSE_TOKENS, reply_characters=GUESSED_PROSE_TOKENS / Habit.tokens_per_character)
        return Habit(GUESSED_TOKENS[kind]) if kind in GUESSED_TOKENS else prose
    requests, replies, prompt_tokens, completion_tokens, attempts = zip(*rows, strict=True)
    said = [choice.conclusion for reply in replies for choice in choices(json.loads(reply))]
    return Habit(
        completion_tokens=sum(completion_tokens) / len(said),
        n_seen=len(rows),
        tokens_per_character=sum(prompt_tokens) / sum(characters(json.loads(each)["messages"]) for each in requests),
        reply_characters=sum(map(len, said)) / len(said),
        second_askings=sum(map(bool, attempts)) / max(attempts.count(0), 1),
    )


def guessed_thinking(route: Route) -> int:
    """The tokens that a model is expected to think for, going by what it is asked."""
    parameters = route.settings.parameters
    if effort := parameters.get("reasoning_effort"):
        return GUESSED_THINKING_TOKENS.get(str(effort), GUESSED_LONG_THINKING_TOKENS)
    return GUESSED_THINKING_TOKENS["medium"] if "thinking" in parameters else 0


def may_think(route: Route) -> bool:
    """A model that litellm does not list may think without being asked to."""
    if not route.is_hosted or route.settings.parameters.get("reasoning_effort") == "none":
        return False
    return not route.listed or bool(route.listed.get("supports_reasoning"))
