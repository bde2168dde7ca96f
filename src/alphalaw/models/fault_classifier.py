"""Turning an error or a bad reply into a fault."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime

from alphalaw.errors import InputError
from alphalaw.models.faults import (
    TOOL_TURN,
    Fault,
    PromptTooLongError,
    ToolTurnError,
)
from alphalaw.models.quirks.tool_turns import MISSING_REASONING, REFUSED_TOOL_TURN
from alphalaw.protocol.functions.user_function import FunctionError
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.replies import Json, is_blank

EXHAUSTED = re.compile(
    r"insufficient.(quota|(account )?(credits|balance|funds))|credit balance is too low|billing.hard.limit|PerDay"
    r"|credits (are|have been) (depleted|exhausted|used up)|used all available credits|out of credits|no credits"
    r"|(reached|exceeded)\b.{0,40}(spend(ing)? (limit|cap)|API usage limits)|spend.limit.(reached|exceeded)|limit: 0\b",
    re.IGNORECASE,
)

MODERATED = re.compile(r"moderat|flagged|content.?(policy|filter)|guardrail|safety|usage (polic|guideline)", re.I)

ABOUT_ACCESS = re.compile(r"key|token|credential|permission|denied|auth|access|forbidden|region", re.IGNORECASE)

NOT_CONNECTED = {
    *("ConnectionRefusedError", "ClientConnectorError", "gaierror", "ClientHttpProxyError", "ProxyError"),
    *("ConnectTimeout", "ConnectionTimeoutError", "PoolTimeout", "SSLCertVerificationError"),
}

NOT_WRITTEN = {"UnicodeEncodeError", "LocalProtocolError", "InvalidURL", "UnsupportedProtocol"}
"""Raised by an HTTP client that cannot put the request into bytes."""

NETWORK = {"TransportError", "ClientError", "HTTPStatusError", "TimeoutError", "ConnectionError"}

ABORTS = {"abort", "aborted", "insufficient_system_resource", "error", "network_error"}
"""Finish reasons by which a server says that it, not the model, ended a reply. litellm turns them into `stop`."""

MOST_CHARACTERS_PER_TOKEN = 7
"""Prose has about four."""

SURELY_FITTING_CHARACTERS = 4096


def classify_error(error: Exception, *, has_answered: bool = False) -> Fault:
    """litellm's classes differ by provider for one upstream status, so this reads the status and the text.

    `has_answered` says that the same key has already bought a reply.
    """
    chain = list(_chain(error))
    for link in chain:
        if isinstance(link, ToolTurnError):
            return Fault("rejected", f"the request was rejected: {link}", parameter=TOOL_TURN)
    if own := next((link for link in chain if isinstance(link, InputError | PromptTooLongError | FunctionError)), None):
        return Fault("misconfigured" if isinstance(own, InputError) else "hopeless", str(own))
    names = {kind.__name__ for link in chain for kind in type(link).__mro__}
    text = re.sub(r"^(litellm\.\w+: |\w+Error: |\w+Exception\w*( - |: | ))+", "", str(error).partition("Traceback")[0])
    text = " ".join(text.split())
    was_stopped_early = type(error).__name__ == "NotSentError"
    source = chain[1] if was_stopped_early else error
    status, body = status_of(source), getattr(source, "body", None)
    if names & NOT_CONNECTED:
        detail = ": its certificate is not trusted" if "SSLCertVerificationError" in names else ""
        return Fault("transient", f"could not connect to the endpoint{detail}")
    # Servers give these refusals many statuses: OpenRouter 404, and llama.cpp 500 for an error in a chat template.
    if REFUSED_TOOL_TURN.search(text):
        return Fault("rejected", f"the request was rejected: {text}", parameter=TOOL_TURN)
    if MISSING_REASONING.search(text):
        return Fault("rejected", f"the request was rejected: {text}", parameter="reasoning_content")
    if status == 401 or "AuthenticationError" in names:
        return Fault("misconfigured", f"the key was refused: {text}")
    # litellm gives a status to every error from the moment that it starts on a request.
    if names & NOT_WRITTEN or ((was_stopped_early or status is None) and not names & NETWORK):
        return Fault("hopeless", f"the request could not be made: {text or type(error).__name__}")
    if status == 402 or EXHAUSTED.search(f"{text} {body or ''}"):
        return Fault("exhausted", f"the quota or credit is used up: {text}")
    if status == 403:
        if has_answered or MODERATED.search(f"{text} {body or ''}") or not ABOUT_ACCESS.search(text):
            return Fault("hopeless", f"the request was forbidden: {text}")
        return Fault("misconfigured", f"the key was refused: {text}")
    if status == 404:
        return Fault("misconfigured", f"the endpoint does not know this model: {text}")
    if status == 429:
        if re.search(r"request (is )?too large", text, re.IGNORECASE):
            return Fault("hopeless", f"the request is larger than the rate limit; lower max_tokens: {text}")
        return Fault("throttled", f"rate limited: {text}", _retry_after(source))
    if "ContextWindowExceededError" in names:
        return Fault("hopeless", f"the prompt is too long: {text}")
    is_refusal = "HTTPStatusError" in names
    if status in (400, 413) or (status == 422 and is_refusal):
        parameter = body.get("param") if isinstance(body, dict) else None
        return Fault("rejected", f"the request was rejected: {text}", parameter=parameter)
    if "Timeout" in names or "TimeoutError" in names:
        return Fault("transient", "timed out", may_be_billed=True)
    kind = f"server error {status}" if is_refusal else "no usable response"
    return Fault("transient", f"{kind}: {text}", _retry_after(source), may_be_billed=not is_refusal)


def find_reply_fault(reply: Json, messages: list[Message]) -> Fault | None:
    """Why a response with status 200 is not the model's reply to these messages."""
    if is_blank(reply):
        return Fault("transient", "the server answered with an empty reply")
    for choice in reply["choices"]:
        native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        if str(native).lower() in ABORTS:
            return Fault("transient", f"the server broke the reply off: {native}")
    # Ollama's endpoint in OpenAI's format takes no context size. Only its count shows that it dropped turns.
    read = reply.get("system_fingerprint") == "fp_ollama" and (reply.get("usage") or {}).get("prompt_tokens")
    if read and sum(len(text_of(turn)) for turn in messages) > max(
        MOST_CHARACTERS_PER_TOKEN * read, SURELY_FITTING_CHARACTERS
    ):
        remedy = "start it with a higher OLLAMA_CONTEXT_LENGTH, or name the model ollama/NAME"
        return Fault("hopeless", f"the prompt is too long: Ollama read only {read} tokens of it; {remedy}")
    return None


def status_of(error: BaseException) -> int | None:
    """Google's SDK calls the HTTP status `code`."""
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None


def was_turned_away(error: Exception) -> bool:
    """Whether a request has certainly had no effect: it found no connection, or was refused as it stood."""
    names = {kind.__name__ for link in _chain(error) for kind in type(link).__mro__}
    return bool(names & NOT_CONNECTED) or status_of(error) in set(range(400, 500)) - {408, 409, 499}


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(error: BaseException) -> float | None:
    headers = {name.lower(): value for name, value in (getattr(error, "litellm_response_headers", None) or {}).items()}
    in_body = re.search(r'retryDelay"?:\s*"([\d.]+)s', str(error))
    value = headers.get("retry-after") or (in_body[1] if in_body else "")
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    with suppress(ValueError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None
