"""How many tokens a model's calls use: measured on like calls where the ledger has some, and else guessed."""

from dataclasses import dataclass
from statistics import fmean, linear_regression, pstdev

from alphalaw.models.quirks.claude import count_repeated_turns
from alphalaw.models.route import Route
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.replies import choices
from alphalaw.protocol.requests import Request
from alphalaw.store.ledger import calls, history, snapshots
from alphalaw.store.ledger.database import Database

HISTORY = 400
LIKE = ("id", "api_base", "parameters", "max_tokens", "sample_max_tokens")
"""The settings that another study must share for its replies to say anything about this one's."""
GUESSED_TOKENS = {
    name: method.guessed_reply_tokens for name, method in ELICITATIONS.items() if method.guessed_reply_tokens
}
GUESSED_PROSE_TOKENS = 400
GUESSED_TOKENS_PER_CHARACTER = 0.27
FEWEST_CALLS = 10
"""First and later turns are measured apart once each has this many calls."""
LEAST_SPREAD = 0.1
"""How much prompts must vary in length, as a share of their mean, to tell a call's fixed tokens from the text's."""
FEWEST_CACHED_TOKENS = 1024
"""The shortest prompt that a provider caches, where litellm's table does not say."""


@dataclass(frozen=True)
class ReplyLength:
    tokens: float
    """As billed, so with any thinking."""
    characters: float
    """Of the words that later prompts repeat."""


@dataclass(frozen=True)
class TokenEstimate:
    """What one kind of request to one model uses."""

    first_reply: ReplyLength
    later_reply: ReplyLength
    """To a prompt that already holds a turn of the model's."""
    cache_hit_rate: float
    """The share of the tokens that a prompt repeats from the previous one which are billed as read from a cache."""
    n_seen: int = 0
    """The replies that this was measured on; 0 for a guess, which leaves out any thinking."""
    tokens_per_character: float = GUESSED_TOKENS_PER_CHARACTER
    tokens_per_call: float = 0
    """What a provider adds to every prompt, such as its instructions for a schema."""
    retries_per_call: float = 0

    def reply(self, *, is_later: bool) -> ReplyLength:
        return self.later_reply if is_later else self.first_reply

    def prompt_tokens(self, n_characters: float) -> float:
        return self.tokens_per_call + n_characters * self.tokens_per_character if n_characters else 0


@dataclass(frozen=True)
class PastCall:
    messages: list[Message]
    texts: list[str]
    """One for each choice, without its thinking."""
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    is_retry: bool


def kind_of(request: Request) -> str:
    """A belief goes by its elicitation. Prose goes by its stage: a solution, reasoning or a judge's verdict."""
    return request.elicitation or request.stage


def is_later_turn(messages: list[Message]) -> bool:
    return any(turn["role"] == "assistant" for turn in messages)


def count_characters(messages: list[Message]) -> int:
    return sum(len(text_of(turn)) for turn in messages)


def cacheable(route: Route, n_tokens: float) -> float:
    """Return this number of tokens, or 0 if the provider caches no prompt that short."""
    usual = 0 if route.provider == "deepseek" else FEWEST_CACHED_TOKENS
    return n_tokens if n_tokens >= route.litellm_entry.get("prompt_cache_min_tokens", usual) else 0


def like_studies(ledger: Database, route: Route, datasets: set[str]) -> list[str]:
    """The studies that called this model with the same settings, on one of these datasets."""
    own_settings = route.locked_settings()
    alike = []
    for study in snapshots.studies_using(ledger, datasets):
        settings = calls.recorded_route(ledger, study, route.model)
        if all(settings.get(name) == own_settings[name] for name in LIKE):
            alike.append(study)
    return alike


def estimate_tokens(ledger: Database | None, studies: list[str], route: Route, kind: str) -> TokenEstimate:
    """Measure one kind of request on these studies' latest calls, or guess if they have made none."""
    past = _read_past_calls(ledger, studies, route.model, kind) if ledger else []
    if not past:
        tokens = GUESSED_TOKENS.get(kind, GUESSED_PROSE_TOKENS)
        length = ReplyLength(tokens, 50 if kind in GUESSED_TOKENS else tokens / GUESSED_TOKENS_PER_CHARACTER)
        return TokenEstimate(length, length, _cache_hit_rate(route, past))
    first = [call for call in past if not is_later_turn(call.messages)]
    later = [call for call in past if is_later_turn(call.messages)]
    n_retries = sum(call.is_retry for call in past)
    tokens_per_character, tokens_per_call = _fit_prompt_tokens(past)
    return TokenEstimate(
        first_reply=_mean_length(first if len(first) >= FEWEST_CALLS else past),
        later_reply=_mean_length(later if len(later) >= FEWEST_CALLS else past),
        cache_hit_rate=_cache_hit_rate(route, past),
        n_seen=len(past),
        tokens_per_character=tokens_per_character,
        tokens_per_call=tokens_per_call,
        retries_per_call=n_retries / max(len(past) - n_retries, 1),
    )


def _read_past_calls(ledger: Database, studies: list[str], model: str, kind: str) -> list[PastCall]:
    past = []
    for call in history.recent_calls(ledger, studies, model, kind, HISTORY):
        reply = call.reply
        details = (reply.get("usage") or {}).get("prompt_tokens_details") or {}
        past.append(
            PastCall(
                messages=call.request["messages"],
                texts=[choice.conclusion for choice in choices(reply)],
                prompt_tokens=call.prompt_tokens,
                cached_tokens=details.get("cached_tokens") or 0,
                completion_tokens=call.completion_tokens,
                is_retry=call.attempt > 0,
            )
        )
    return past


def _mean_length(past: list[PastCall]) -> ReplyLength:
    texts = [text for call in past for text in call.texts]
    tokens = sum(call.completion_tokens for call in past)
    return ReplyLength(tokens / len(texts), fmean(map(len, texts)))


def _fit_prompt_tokens(past: list[PastCall]) -> tuple[float, float]:
    """Return the tokens for each character of a prompt, and those that every prompt has besides.

    Later prompts are several times as long as the first ones, so a plain ratio would multiply the fixed tokens too.
    """
    lengths = [count_characters(call.messages) for call in past]
    tokens = [call.prompt_tokens for call in past]
    ratio = sum(tokens) / sum(lengths)
    if len(past) < FEWEST_CALLS or pstdev(lengths) < LEAST_SPREAD * fmean(lengths):
        return ratio, 0
    slope, intercept = linear_regression(lengths, tokens)
    return (slope, intercept) if slope > 0 and intercept > 0 else (ratio, 0)


def _cache_hit_rate(route: Route, past: list[PastCall]) -> float:
    """Until it is measured, a cache that we ask for is taken to work, and one that a provider may use is not."""
    repeated = []
    cached = []
    for call in past:
        prefix = call.messages[: count_repeated_turns(call.messages)]
        share = count_characters(prefix) / count_characters(call.messages)
        if tokens := cacheable(route, share * call.prompt_tokens):
            repeated.append(tokens)
            cached.append(call.cached_tokens)
    if route.is_batched or len(repeated) < FEWEST_CALLS:
        return float(route.marks_cache)
    return sum(cached) / sum(repeated)
