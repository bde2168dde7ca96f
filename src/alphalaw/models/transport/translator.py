"""Converts a request to a provider's own format, and a response back, exactly as litellm does for a live call.

Batches need this, because their requests and responses travel in files. litellm offers no such function, so we make an
ordinary call with an HTTP client that opens no connection. To get a request, that client captures it and aborts the
call. To read a response, it hands that response to litellm as if it had come over the network.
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
    """A provider's response that reached us in some other way than through litellm."""

    status: int
    """The HTTP status."""
    content: bytes
    """The body."""
    headers: dict[str, str] = field(default_factory=lambda: {"content-type": "application/json"})
    """The HTTP headers."""


class _CapturedRequest(BaseException):
    """Carries a request out of litellm. It is not an `Exception`, so litellm does not catch it."""


class Translator:
    """Translates for one model. It holds the state of one translation, so two must not run at once."""

    def __init__(self, route: Route) -> None:
        # The SDK is slow to load.
        import httpx2
        from openai import AsyncOpenAI

        self._route = route
        self._outcome: HttpResponse | Exception | None = None
        """What the offline client gives litellm. With None it captures the request instead."""
        # OpenAI's SDK is built on httpx2, and litellm's own handlers on httpx.
        self._library: Any = httpx2 if route.provider == "openai" else httpx
        offline = self._library.AsyncClient(transport=self._library.MockTransport(self._answer), trust_env=False)
        if route.provider == "openai":
            self._client = AsyncOpenAI(api_key=NO_KEY, base_url=route.endpoint, http_client=offline, max_retries=0)
        else:
            self._client = load_litellm().llms.custom_httpx.http_handler.AsyncHTTPHandler(client=offline)

    def _answer(self, request: Any) -> Any:
        """Stand in for the network."""
        if self._outcome is None:
            raise _CapturedRequest(request)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        library = httpx if isinstance(request, httpx.Request) else self._library
        return library.Response(self._outcome.status, content=self._outcome.content, headers=self._outcome.headers)

    async def build_request(self, messages: list[Message], sent: Json) -> Any:
        """Return the HTTP request that litellm would send."""
        self._outcome = None
        try:
            await self._complete(messages, sent)
        except _CapturedRequest as captured:
            return captured.args[0]
        raise RuntimeError("litellm did not use the HTTP client that it was given")

    async def read_response(self, messages: list[Message], sent: Json, outcome: HttpResponse | Exception) -> Json:
        """Return the reply that litellm makes of a response, or raise what it would raise for it.

        Args:
            messages: The messages of the request that was answered.
            sent: Its parameters.
            outcome: The provider's response, or the error with which the network failed.
        """
        self._outcome = outcome
        return await self._complete(messages, sent)

    async def _complete(self, messages: list[Message], sent: Json) -> Json:
        route = self._route
        request: Json = {
            "model": route.address,
            "api_base": route.settings.api_base,
            "api_key": NO_KEY,
            "max_retries": 0,
        }
        # litellm changes its arguments in place.
        request |= copy.deepcopy({"messages": messages, **route.for_litellm(sent)})
        if not self.goes_to_responses_api(sent):
            return await complete(**request, client=self._client)
        # For that API, only litellm's synchronous call uses the client that it is given.
        with httpx.Client(transport=httpx.MockTransport(self._answer), trust_env=False) as offline:
            response = load_litellm().completion(**request, client=load_litellm().HTTPHandler(client=offline))
        return dict(response.model_dump(warnings=False))

    def goes_to_responses_api(self, sent: Json) -> bool:
        """Return whether litellm uses OpenAI's Responses API, as for some models given both tools and reasoning."""
        route = self._route
        effort = sent.get("reasoning_effort")
        summary = effort.get("summary") if isinstance(effort, dict) else None
        model_info, _ = load_litellm().main.responses_api_bridge_check(
            route.provider_model,
            route.provider,
            tools=sent.get("tools"),
            reasoning_effort=effort,
            reasoning_summary=summary or load_litellm().main.peek_reasoning_summary_aliases(sent),
            api_base=route.endpoint,
        )
        return bool(model_info.get("mode") == "responses")
