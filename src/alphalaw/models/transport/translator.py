"""Turning requests into a provider's own format, and its replies and errors back, exactly as for a live call.

litellm offers no such function. So it is given an HTTP client that opens no connection: one that keeps the request
it is handed, or answers with a response that came some other way.
"""

import copy
from dataclasses import dataclass, field
from typing import Any

import httpx

from alphalaw.models.route import Route
from alphalaw.models.transport.api_keys import NO_KEY
from alphalaw.models.transport.litellm_client import complete, load_litellm
from alphalaw.protocol.messages import Message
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
        # The SDK is slow to load.
        import httpx2
        from openai import AsyncOpenAI

        self._route = route
        self._outcome: HttpResponse | Exception | None = None
        self._library: Any = httpx2 if route.provider == "openai" else httpx
        offline = self._library.AsyncClient(transport=self._library.MockTransport(self._answer), trust_env=False)
        if route.provider == "openai":
            self._client = AsyncOpenAI(api_key=NO_KEY, base_url=route.endpoint, http_client=offline, max_retries=0)
        else:
            self._client = load_litellm().llms.custom_httpx.http_handler.AsyncHTTPHandler(client=offline)

    def _answer(self, request: Any) -> Any:
        if self._outcome is None:
            raise _Kept(request)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        library = httpx if isinstance(request, httpx.Request) else self._library
        return library.Response(self._outcome.status, content=self._outcome.content, headers=self._outcome.headers)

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
        where = {"model": self._route.address, "api_base": self._route.settings.api_base, "api_key": NO_KEY}
        request = where | {"max_retries": 0} | copy.deepcopy({"messages": messages, **self._route.for_litellm(sent)})
        if not self.goes_to_responses_api(sent):
            return await complete(**request, client=self._client)
        # For that API, only litellm's synchronous call uses the client that it is given.
        with httpx.Client(transport=httpx.MockTransport(self._answer), trust_env=False) as offline:
            response = load_litellm().completion(**request, client=load_litellm().HTTPHandler(client=offline))
        return dict(response.model_dump(warnings=False))

    def goes_to_responses_api(self, sent: Json) -> bool:
        """Return whether litellm uses OpenAI's Responses API, as it does for a tool beside reasoning on some models."""
        effort, route = sent.get("reasoning_effort"), self._route
        summary = effort.get("summary") if isinstance(effort, dict) else None
        about, _ = load_litellm().main.responses_api_bridge_check(
            route.provider_model,
            route.provider,
            tools=sent.get("tools"),
            reasoning_effort=effort,
            reasoning_summary=summary or load_litellm().main.peek_reasoning_summary_aliases(sent),
            api_base=route.endpoint,
        )
        return bool(about.get("mode") == "responses")
