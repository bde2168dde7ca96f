"""Turning requests into a provider's own format, and its replies and errors back, exactly as for a live call.

litellm offers no such function. So it is given an HTTP client that opens no connection: one that keeps the request
it is handed, or answers with a response that came some other way.
"""

import copy
from dataclasses import dataclass, field
from typing import Any

import httpx
import httpx2
from openai import AsyncOpenAI

from alphalaw.models.client import client, complete
from alphalaw.models.keys import NO_KEY
from alphalaw.models.route import Route
from alphalaw.protocol.asking import Message
from alphalaw.protocol.replies import Json


@dataclass(frozen=True)
class HttpResponse:
    status: int
    content: bytes
    headers: dict[str, str] = field(default_factory=lambda: {"content-type": "application/json"})


class _Kept(BaseException):
    """Carries a request out of litellm, past its handlers of `Exception`."""


class Translator:
    """For one caller at a time."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._outcome: HttpResponse | Exception | None = None
        self._library: Any = httpx2 if route.provider == "openai" else httpx
        offline = self._library.AsyncClient(transport=self._library.MockTransport(self._answer), trust_env=False)
        if route.provider == "openai":
            self._client = AsyncOpenAI(api_key=NO_KEY, base_url=route.endpoint, http_client=offline, max_retries=0)
        else:
            self._client = client().llms.custom_httpx.http_handler.AsyncHTTPHandler(client=offline)

    def _answer(self, request: Any) -> Any:
        if self._outcome is None:
            raise _Kept(request)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._library.Response(
            self._outcome.status, content=self._outcome.content, headers=self._outcome.headers
        )

    async def request(self, messages: list[Message], sent: Json) -> Any:
        """The HTTP request that litellm would send."""
        self._outcome = None
        try:
            await self._complete(messages, sent)
        except _Kept as kept:
            return kept.args[0]
        raise RuntimeError("litellm did not use the HTTP client that it was given")

    async def reply(self, messages: list[Message], sent: Json, outcome: HttpResponse | Exception) -> Json:
        """Raises what litellm would raise for the same live response, or for the same error of the network."""
        self._outcome = outcome
        return await self._complete(messages, sent)

    async def _complete(self, messages: list[Message], sent: Json) -> Json:
        where = {"model": self._route.address, "api_base": self._route.settings.api_base, "client": self._client}
        return await complete(**where, api_key=NO_KEY, max_retries=0, **copy.deepcopy({"messages": messages, **sent}))
