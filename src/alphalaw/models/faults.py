"""What a failed call means: try again, give up on this call, or stop the model."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

from alphalaw.errors import AlphalawError, InputError

Kind = Literal["transient", "throttled", "rejected", "too long", "misconfigured", "exhausted"]
EXHAUSTED = re.compile(r"insufficient_quota|credit balance|billing_hard_limit|insufficient (credits|balance)|PerDay")
NEVER_SENT = ("ConnectionRefusedError", "ClientConnectorError", "ClientConnectorDNSError", "ConnectTimeout", "gaierror")


class PromptTooLongError(Exception):
    """A local model cannot take a prompt."""


class CallFailedError(AlphalawError):
    """One call got no reply; its problem fails and the rest go on."""


class HaltedError(AlphalawError):
    """No more calls are made to this model in this run."""

    def __init__(self, cause: str, kind: Literal["budget", "interrupted", "misconfigured", "unavailable"]) -> None:
        super().__init__(cause)
        self.kind = kind


@dataclass(frozen=True)
class Fault:
    kind: Kind
    cause: str
    retry_after_s: float | None = None
    may_be_billed: bool = False
    """The request went out and no refusal came back."""


def diagnose(error: Exception) -> Fault:
    """litellm's classes differ by provider for one upstream status, so this reads the status and the text."""
    chain = list(_chain(error))
    if own := next((link for link in chain if isinstance(link, InputError | PromptTooLongError)), None):
        return Fault("misconfigured" if isinstance(own, InputError) else "too long", str(own))
    names, status = {type(link).__name__ for link in chain}, getattr(error, "status_code", None)
    text = re.sub(r"^(litellm\.\w+: |\w+Error: |\w+Exception\w*( - |: | ))+", "", str(error).partition("Traceback")[0])
    text = " ".join(text.split())
    if status == 402 or EXHAUSTED.search(f"{text} {getattr(error, 'body', '')}"):
        return Fault("exhausted", f"the quota or credit is used up: {text}")
    if status in (401, 403) or "AuthenticationError" in names:
        return Fault("misconfigured", f"the key was refused: {text}")
    if status == 404:
        return Fault("misconfigured", f"the endpoint does not know this model: {text}")
    if status == 429:
        return Fault("throttled", f"rate limited: {text}", _retry_after(error))
    if "ContextWindowExceededError" in names:
        return Fault("too long", f"the prompt is too long: {text}")
    is_refusal = "HTTPStatusError" in names or "MaskedHTTPStatusError" in names
    if status in (400, 413) or (status == 422 and is_refusal):
        return Fault("rejected", f"the request was rejected: {text}")
    if names.intersection(NEVER_SENT):
        return Fault("transient", "could not connect to the endpoint")
    if "Timeout" in names or "TimeoutError" in names:
        return Fault("transient", "timed out", may_be_billed=True)
    kind = f"server error {status}" if is_refusal else "no usable response"
    return Fault("transient", f"{kind}: {text}", _retry_after(error), may_be_billed=not is_refusal)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(error: Exception) -> float | None:
    headers = {name.lower(): value for name, value in (getattr(error, "litellm_response_headers", None) or {}).items()}
    in_body = re.search(r'retryDelay"?:\s*"([\d.]+)s', str(error))
    value = headers.get("retry-after") or (in_body[1] if in_body else "")
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    with suppress(ValueError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None
