"""Decides what kind of `Fault` an error or a bad reply is, so that the gateway knows whether to retry.

litellm raises different classes for the same HTTP status from different providers. So the rules here read the status,
the message, and the names of the errors that litellm wrapped.

The ledger stores each fault's cause. Its query `rejected_problems` recognises the causes that concern one request
alone by their first words, "the request" and "the prompt". Keep those words when you reword a cause.
"""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Self

from alphalaw.errors import InputError
from alphalaw.models.faults import TOOL_TURN, Fault, PromptTooLongError, ToolTurnError
from alphalaw.models.quirks.tool_turns import MISSING_REASONING, REFUSED_TOOL_TURN
from alphalaw.models.transport.litellm_client import NotSentError
from alphalaw.protocol.functions.user_function import FunctionError
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.replies import Json, is_blank

OUT_OF_CREDIT = re.compile(
    r"""
      insufficient.(quota|(account\ )?(credits|balance|funds))      # insufficient_quota
    | credit\ balance\ is\ too\ low
    | billing.hard.limit                                            # billing_hard_limit_reached
    | PerDay                                                        # GenerateRequestsPerDayPerProject
    | credits\ (are|have\ been)\ (depleted|exhausted|used\ up)      # Your prepayment credits are depleted
    | used\ all\ available\ credits | out\ of\ credits | no\ credits
    | (reached|exceeded)\b.{0,40}(spend(ing)?\ (limit|cap)|API\ usage\ limits)  # reached its monthly spending limit
    | spend.limit.(reached|exceeded)
    | limit:\ 0\b                                                   # A quota of zero: "limit: 0"
    """,
    re.IGNORECASE | re.VERBOSE,
)
ABOUT_MODERATION = re.compile(
    r"moderat|flagged|content.?(policy|filter)|guardrail|safety|usage (polic|guideline)", re.IGNORECASE
)
ABOUT_ACCESS = re.compile(r"key|token|credential|permission|denied|auth|access|forbidden|region", re.IGNORECASE)
LITELLM_PREFIXES = re.compile(r"^(litellm\.\w+: |\w+Error: |\w+Exception\w*( - |: | ))+")
"""What litellm puts before a provider's message, such as "litellm.BadRequestError: OpenAIException - "."""

# Errors are matched by their class names, because they come from several HTTP libraries.
CONNECTION_ERRORS = {
    "ClientConnectorError",
    "ClientHttpProxyError",
    "ConnectTimeout",
    "ConnectionRefusedError",
    "ConnectionTimeoutError",
    "PoolTimeout",
    "ProxyError",
    "SSLCertVerificationError",
    "gaierror",
}
"""No connection was made, so the provider never saw the request."""
ENCODING_ERRORS = {"UnicodeEncodeError", "LocalProtocolError", "InvalidURL", "UnsupportedProtocol"}
"""The HTTP client could not turn the request into bytes."""
NETWORK_ERRORS = {"TransportError", "ClientError", "HTTPStatusError", "TimeoutError", "ConnectionError"}
"""The request got as far as the network."""
MAX_CHAINED_ERRORS = 20

UNDECIDED_STATUSES = (408, 409, 499)
"""Timeout, conflict and closed connection: the 4xx statuses after which a request may still have taken effect."""
ABORT_REASONS = {"abort", "aborted", "insufficient_system_resource", "error", "network_error"}
"""Finish reasons by which a server says that it, not the model, ended a reply. litellm turns them into `stop`."""
MAX_CHARACTERS_PER_TOKEN = 7
"""Prose has about four characters per token. More than this for each token read means that text was dropped."""
SURELY_FITTING_CHARACTERS = 4096
"""A prompt this short fits in any context that Ollama uses."""


@dataclass(frozen=True)
class _ErrorDetails:
    """The parts of a raised error that the rules look at."""

    source: BaseException
    """The error that holds the provider's response, if there was one."""
    class_names: set[str]
    """The names of the classes of the error and of those that caused it, with their base classes."""
    message: str
    """On one line, without litellm's prefixes and traceback."""
    status: int | None
    """The HTTP status."""
    body: object
    """The body of the provider's response."""

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Take an error apart."""
        # `NotSentError` is our own wrapper, so litellm's error is the next in the chain.
        source = _error_chain(error)[1] if isinstance(error, NotSentError) else error
        message = LITELLM_PREFIXES.sub("", str(error).partition("Traceback")[0])
        return cls(
            source=source,
            class_names=_class_names(error),
            message=" ".join(message.split()),
            status=status_of(source),
            body=getattr(source, "body", None),
        )

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        """Return whether the message or the body matches the pattern."""
        return bool(pattern.search(f"{self.message} {self.body or ''}"))


def classify_error(error: Exception, *, has_answered: bool = False) -> Fault:
    """Return the fault that an error from sending a request stands for.

    Args:
        error: What the sender raised.
        has_answered: Whether the model has already replied to a call with the same API key.
    """
    own_fault = _classify_own_error(error)
    if own_fault:
        return own_fault

    details = _ErrorDetails.of(error)
    message = details.message
    if details.class_names & CONNECTION_ERRORS:
        reason = ", because its certificate is not trusted" if "SSLCertVerificationError" in details.class_names else ""
        return Fault("transient", f"alphalaw could not connect to the endpoint{reason}")

    # The next two faults are recognised by their message alone, since OpenRouter gives them 404 and llama.cpp 500.
    if REFUSED_TOOL_TURN.search(message):
        return Fault("rejected", f"the request was rejected: {message}", parameter=TOOL_TURN)
    if MISSING_REASONING.search(message):
        return Fault("rejected", f"the request was rejected: {message}", parameter="reasoning_content")

    if details.status == 401 or "AuthenticationError" in details.class_names:
        return Fault("misconfigured", f"the API key was refused: {message}")

    # Once litellm has started on a request, it gives every error a status. An error without one came earlier.
    failed_early = isinstance(error, NotSentError) or details.status is None
    reached_network = details.class_names & NETWORK_ERRORS
    if details.class_names & ENCODING_ERRORS or (failed_early and not reached_network):
        return Fault("hopeless", f"the request could not be made: {message or type(error).__name__}")

    return _classify_sent_request(details, has_answered=has_answered)


def _classify_own_error(error: Exception) -> Fault | None:
    """Return the fault for an error that a local model or a user's function raised, or None for any other error."""
    chain = _error_chain(error)
    for link in chain:
        if isinstance(link, ToolTurnError):
            return Fault("rejected", f"the request was rejected: {link}", parameter=TOOL_TURN)
    for link in chain:
        if isinstance(link, InputError):
            return Fault("misconfigured", str(link))
        if isinstance(link, PromptTooLongError | FunctionError):
            return Fault("hopeless", str(link))
    return None


def _classify_sent_request(details: _ErrorDetails, *, has_answered: bool) -> Fault:
    """Return the fault for a request that went out, and got an error response or none."""
    status = details.status
    message = details.message
    if status == 402 or details.mentions(OUT_OF_CREDIT):
        return Fault("exhausted", f"the account's quota or credit is used up: {message}")

    if status == 403:
        # This status may concern the API key, or only the content of this one request.
        is_about_key = ABOUT_ACCESS.search(message) and not details.mentions(ABOUT_MODERATION)
        if is_about_key and not has_answered:
            return Fault("misconfigured", f"the API key was refused: {message}")
        return Fault("hopeless", f"the request was forbidden: {message}")

    if status == 404:
        return Fault("misconfigured", f"the endpoint does not know this model: {message}")

    if status == 429:
        if re.search(r"request (is )?too large", message, re.IGNORECASE):
            return Fault("hopeless", f"the request alone exceeds the rate limit, so lower max_tokens: {message}")
        return Fault("throttled", f"the provider's rate limit was reached: {message}", _retry_after_s(details.source))

    if "ContextWindowExceededError" in details.class_names:
        return Fault("hopeless", f"the prompt is too long: {message}")

    # litellm also makes up a status for a response that it cannot read. Only `HTTPStatusError` shows a real status.
    has_error_response = "HTTPStatusError" in details.class_names
    if status in (400, 413) or (status == 422 and has_error_response):
        parameter = details.body.get("param") if isinstance(details.body, dict) else None
        return Fault("rejected", f"the request was rejected: {message}", parameter=parameter)

    if details.class_names & {"Timeout", "TimeoutError"}:
        return Fault("transient", "the call timed out", may_be_billed=True)

    retry_after_s = _retry_after_s(details.source)
    if has_error_response:
        return Fault("transient", f"the server answered with error {status}: {message}", retry_after_s)
    return Fault("transient", f"the server sent no usable response: {message}", retry_after_s, may_be_billed=True)


def find_reply_fault(reply: Json, messages: list[Message]) -> Fault | None:
    """Return a fault if a response with status 200 is not really the model's whole reply to these messages."""
    if is_blank(reply):
        return Fault("transient", "the server answered with an empty reply")
    for choice in reply["choices"]:
        finish_reason = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        if str(finish_reason).lower() in ABORT_REASONS:
            return Fault("transient", f"the server broke off the reply, giving the reason '{finish_reason}'")
    if reply.get("system_fingerprint") == "fp_ollama":
        return _find_dropped_prompt(reply, messages)
    return None


def _find_dropped_prompt(reply: Json, messages: list[Message]) -> Fault | None:
    """Return a fault if Ollama counted far fewer prompt tokens than we sent.

    Ollama's endpoint in OpenAI's format takes no context size, and silently drops the messages that do not fit.
    """
    tokens_read = (reply.get("usage") or {}).get("prompt_tokens")
    if not tokens_read:
        return None
    characters_sent = sum(len(text_of(message)) for message in messages)
    if characters_sent <= max(MAX_CHARACTERS_PER_TOKEN * tokens_read, SURELY_FITTING_CHARACTERS):
        return None
    remedy = "Start Ollama with a higher OLLAMA_CONTEXT_LENGTH, or name the model ollama/NAME."
    return Fault("hopeless", f"the prompt is too long: Ollama read only {tokens_read} tokens of it. {remedy}")


def status_of(error: BaseException) -> int | None:
    """Return an error's HTTP status, if it has one. Google's SDK calls it `code`."""
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None


def had_no_effect(error: Exception) -> bool:
    """Return whether a request certainly did nothing, because it found no connection or was refused outright."""
    if _class_names(error) & CONNECTION_ERRORS:
        return True
    status = status_of(error)
    return status in range(400, 500) and status not in UNDECIDED_STATUSES


def _error_chain(error: BaseException) -> list[BaseException]:
    """Return the error, then the one that caused it, and so on."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and len(chain) < MAX_CHAINED_ERRORS:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return chain


def _class_names(error: BaseException) -> set[str]:
    """Return the names of all the classes that the error, or any that caused it, is an instance of."""
    names: set[str] = set()
    for link in _error_chain(error):
        names.update(error_class.__name__ for error_class in type(link).__mro__)
    return names


def _retry_after_s(error: BaseException) -> float | None:
    """Return how long the provider asks us to wait.

    The Retry-After header holds seconds or a date. Gemini writes `"retryDelay": "7s"` in the body instead.
    """
    headers = getattr(error, "litellm_response_headers", None) or {}
    lower_case_headers = {name.lower(): value for name, value in headers.items()}
    delay_in_body = re.search(r'retryDelay"?:\s*"([\d.]+)s', str(error))
    retry_after = lower_case_headers.get("retry-after") or (delay_in_body[1] if delay_in_body else "")
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
