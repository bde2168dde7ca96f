"""Estimating how many tokens a model's calls use, for `model_quote`.

The lengths are measured on similar calls where the ledger has some, and are otherwise guessed.
"""

from dataclasses import dataclass
from itertools import chain
from statistics import fmean, linear_regression, pstdev

from alphalaw.models.quirks.claude import count_repeated_turns
from alphalaw.models.route import Route
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.replies import choices
from alphalaw.protocol.requests import Request
from alphalaw.store.ledger import calls, history, snapshots
from alphalaw.store.ledger.database import Database

MAX_PAST_CALLS = 400
SETTINGS_THAT_AFFECT_LENGTH = ("id", "api_base", "parameters", "max_tokens", "sample_max_tokens")
"""Another study must share these settings for its replies to say anything about this one's."""
GUESSED_SHORT_REPLY_TOKENS = {
    name: method.guessed_reply_tokens for name, method in ELICITATIONS.items() if method.guessed_reply_tokens
}
"""The guessed tokens of a reply, by elicitation, for the elicitations whose replies are not prose."""
GUESSED_SHORT_REPLY_CHARACTERS = 50
GUESSED_PROSE_TOKENS = 400
GUESSED_TOKENS_PER_CHARACTER = 0.27
MIN_CALLS = 10
"""The fewest calls from which anything more detailed than one mean is measured."""
MIN_LENGTH_SPREAD = 0.1
"""How much prompts must vary in length, as a share of their mean, to tell a call's fixed tokens from the text's."""
MIN_CACHED_TOKENS = 1024
"""The shortest prompt that a provider caches, where litellm's table does not say."""


@dataclass(frozen=True)
class ReplyLength:
    """The mean length of a reply."""

    tokens: float
    """Its tokens as they are billed, so with any thinking."""
    characters: float
    """The characters that later prompts repeat, so without its thinking."""


@dataclass(frozen=True)
class TokenEstimate:
    """What one kind of request to one model uses."""

    first_reply: ReplyLength
    """The reply to a conversation's first prompt."""
    later_reply: ReplyLength
    """The reply to a prompt that already holds a turn of the model's."""
    cache_hit_rate: float
    """Of the tokens that a prompt repeats from the previous one, the share that is billed as read from a cache."""
    n_replies_seen: int = 0
    """How many replies this was measured on. It is 0 for a guess, which leaves out any thinking."""
    tokens_per_character: float = GUESSED_TOKENS_PER_CHARACTER
    """The prompt tokens for each character of text."""
    tokens_per_call: float = 0
    """What a provider adds to every prompt, such as its instructions for a schema."""
    retries_per_call: float = 0
    """How often a reply cannot be read, and is asked for again."""

    def reply_length(self, *, is_later_turn: bool) -> ReplyLength:
        """Return the expected length of a first or a later reply."""
        return self.later_reply if is_later_turn else self.first_reply

    def prompt_tokens(self, n_characters: float) -> float:
        """Return the expected tokens of a prompt of this length."""
        if not n_characters:
            return 0
        return self.tokens_per_call + n_characters * self.tokens_per_character


@dataclass(frozen=True)
class PastCall:
    """What an answered call in the ledger says about lengths."""

    messages: list[Message]
    """Its prompt."""
    texts: list[str]
    """The text of each of its replies, without thinking."""
    prompt_tokens: int
    """The prompt's billed tokens."""
    cached_tokens: int
    """How many of those were read from the provider's cache."""
    completion_tokens: int
    """The billed tokens of all its replies."""
    is_retry: bool
    """Whether it asked for an unreadable reply again."""


def request_kind(request: Request) -> str:
    """Return the name under which lengths are estimated: the request's elicitation, or else its stage.

    For example, it is "stated" for a belief in JSON, "sample" for a sample, and "verify" for a judge's verdict.
    """
    return request.elicitation or request.stage


def is_later_turn(messages: list[Message]) -> bool:
    """Return whether a prompt already holds a turn of the model's."""
    return any(turn["role"] == "assistant" for turn in messages)


def count_characters(messages: list[Message]) -> int:
    """Return the length of a prompt's text."""
    return sum(len(text_of(turn)) for turn in messages)


def cacheable_tokens(route: Route, n_tokens: float) -> float:
    """Return this number of tokens, or 0 if the provider caches no prompt that short."""
    default_minimum = 0 if route.provider == "deepseek" else MIN_CACHED_TOKENS
    minimum = route.litellm_entry.get("prompt_cache_min_tokens", default_minimum)
    return n_tokens if n_tokens >= minimum else 0


def find_similar_studies(ledger: Database, route: Route, datasets: set[str]) -> list[str]:
    """Return the studies that called this model with the same settings, on one of these datasets."""
    own_settings = route.locked_settings()
    similar = []
    for study in snapshots.studies_using(ledger, datasets):
        settings = calls.recorded_route(ledger, study, route.model)
        if all(settings.get(name) == own_settings[name] for name in SETTINGS_THAT_AFFECT_LENGTH):
            similar.append(study)
    return similar


def estimate_tokens(ledger: Database | None, studies: list[str], route: Route, kind: str) -> TokenEstimate:
    """Measure one kind of request on these studies' latest calls, or guess if they have made none."""
    past = _read_past_calls(ledger, studies, route.model, kind) if ledger else []
    if not past:
        length = _guess_length(kind)
        return TokenEstimate(length, length, _cache_hit_rate(route, past))

    first_turns = [call for call in past if not is_later_turn(call.messages)]
    later_turns = [call for call in past if is_later_turn(call.messages)]
    n_retries = sum(call.is_retry for call in past)
    tokens_per_character, tokens_per_call = _fit_prompt_tokens(past)
    return TokenEstimate(
        first_reply=_mean_length(first_turns if len(first_turns) >= MIN_CALLS else past),
        later_reply=_mean_length(later_turns if len(later_turns) >= MIN_CALLS else past),
        cache_hit_rate=_cache_hit_rate(route, past),
        n_replies_seen=len(past),
        tokens_per_character=tokens_per_character,
        tokens_per_call=tokens_per_call,
        retries_per_call=n_retries / max(len(past) - n_retries, 1),
    )


def _guess_length(kind: str) -> ReplyLength:
    if kind in GUESSED_SHORT_REPLY_TOKENS:
        return ReplyLength(GUESSED_SHORT_REPLY_TOKENS[kind], GUESSED_SHORT_REPLY_CHARACTERS)
    return ReplyLength(GUESSED_PROSE_TOKENS, GUESSED_PROSE_TOKENS / GUESSED_TOKENS_PER_CHARACTER)


def _read_past_calls(ledger: Database, studies: list[str], model: str, kind: str) -> list[PastCall]:
    past = []
    for call in history.recent_calls(ledger, studies, model, kind, MAX_PAST_CALLS):
        reply = call.reply
        details = (reply.get("usage") or {}).get("prompt_tokens_details") or {}
        past.append(
            PastCall(
                messages=call.request["messages"],
                # A choice's `conclusion` is its text after any thinking.
                texts=[choice.conclusion for choice in choices(reply)],
                prompt_tokens=call.prompt_tokens,
                cached_tokens=details.get("cached_tokens") or 0,
                completion_tokens=call.completion_tokens,
                is_retry=call.attempt > 0,
            )
        )
    return past


def _mean_length(past: list[PastCall]) -> ReplyLength:
    texts = list(chain.from_iterable(call.texts for call in past))
    tokens = sum(call.completion_tokens for call in past)
    return ReplyLength(tokens / len(texts), fmean(map(len, texts)))


def _fit_prompt_tokens(past: list[PastCall]) -> tuple[float, float]:
    """Return the tokens for each character of a prompt, and those that every prompt has besides.

    Later prompts are several times as long as the first ones, so a plain ratio would multiply the fixed tokens too.
    """
    lengths = [count_characters(call.messages) for call in past]
    tokens = [call.prompt_tokens for call in past]
    ratio = sum(tokens) / sum(lengths)
    if len(past) < MIN_CALLS or pstdev(lengths) < MIN_LENGTH_SPREAD * fmean(lengths):
        return ratio, 0
    slope, intercept = linear_regression(lengths, tokens)
    return (slope, intercept) if slope > 0 and intercept > 0 else (ratio, 0)


def _cache_hit_rate(route: Route, past: list[PastCall]) -> float:
    """Return the share of a prompt's repeated tokens that is read from the provider's cache."""
    repeated_tokens = []
    cached_tokens = []
    for call in past:
        prefix = call.messages[: count_repeated_turns(call.messages)]
        repeated_share = count_characters(prefix) / count_characters(call.messages)
        n_cacheable = cacheable_tokens(route, repeated_share * call.prompt_tokens)
        if n_cacheable:
            repeated_tokens.append(n_cacheable)
            cached_tokens.append(call.cached_tokens)

    if route.is_batched or len(repeated_tokens) < MIN_CALLS:
        # Until it is measured, assume that caching always works where we ask for it, and never happens otherwise.
        return 1.0 if route.marks_cache else 0.0
    return sum(cached_tokens) / sum(repeated_tokens)
