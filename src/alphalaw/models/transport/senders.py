"""Sends one request to a model, once, and returns its reply in litellm's shape.

A gateway, the object that makes one model's calls, gets its sender from `sender_for`. A sender raises whatever went
wrong, and the gateway decides what to do.
"""

import copy
import json
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import httpx

from alphalaw.models.function_agent import call_agent
from alphalaw.models.local.vllm_server import VllmServer
from alphalaw.models.route import Route
from alphalaw.models.transport.api_keys import headers_for, login_arguments, with_environment_values
from alphalaw.models.transport.litellm_client import complete, load_litellm, read_reply
from alphalaw.models.transport.translator import HttpResponse, Translator
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json

UNREUSABLE_HEADERS = ("content-length", "content-encoding", "cookie")
"""HTTP headers that must not be copied from one request or response to another."""
_expected_body: ContextVar[Json | None] = ContextVar("expected_body", default=None)
"""The body that the current call would have if litellm changed nothing in it."""


class Sender:
    """Sends every call through litellm.

    Args:
        route: The model.
        key: The result of `resolve_api_key` for it.
    """

    def __init__(self, route: Route, key: str | None) -> None:
        self._route = route
        self._key = key
        self._secret_headers = headers_for(route.model, route.settings)

    async def send(self, messages: list[Message], sent: Json, timeout_s: float) -> Json:
        """Send the messages with the parameters `sent`. If `sent` has its own `messages`, those are used."""
        return await self._send_through_litellm(messages, sent, timeout=timeout_s)

    async def close(self) -> None:
        """Close the sender's connections. This class has none, because litellm keeps its own."""

    def with_secrets(self, sent: Json) -> Json:
        """Return a copy of the parameters with the headers and values that come from the environment.

        The ledger stores `sent`, so secrets are added only at the last moment.
        """
        parameters = with_environment_values(sent)
        if self._secret_headers:
            parameters["extra_headers"] = parameters.get("extra_headers", {}) | self._secret_headers
        return parameters

    async def _send_through_litellm(self, messages: list[Message], sent: Json, **options: Any) -> Json:
        route = self._route
        # litellm changes its arguments in place.
        request = copy.deepcopy({"messages": messages, **route.for_litellm(self.with_secrets(sent))})
        destination = {"model": route.address, "api_base": route.settings.api_base}
        destination |= login_arguments(route.settings, self._key)
        return await complete(**destination, **options, max_retries=0, **request)


class OwnServerSender(Sender):
    """Sends to a user's own server in OpenAI's format, which can answer faster than litellm builds requests.

    A request's *shape* is the names of its parameters and the roles of its messages.
    The first request of each shape goes through litellm, and we watch what it sends. If it changed nothing, later
    requests of that shape are posted directly, to the same address with the same headers. That takes less than half
    of the CPU. litellm still reads every reply and every error.
    """

    def __init__(self, route: Route, key: str | None) -> None:
        from litellm.llms.openai.common_utils import BaseOpenAILLM
        from openai import AsyncOpenAI

        super().__init__(route, key)
        # This client has litellm's settings for proxies and certificates.
        self._http: Any = BaseOpenAILLM.get_async_http_client()
        self._http.event_hooks = {"request": [self._keep_as_example]}
        self._sdk = AsyncOpenAI(api_key=key, base_url=route.settings.api_base, http_client=self._http, max_retries=0)
        self._examples: dict[tuple[str, ...], httpx.Request] = {}
        """For each shape of request that litellm leaves unchanged, one that it has sent."""

    async def send(self, messages: list[Message], sent: Json, timeout_s: float) -> Json:
        """Post the request directly if there is an example to follow, and otherwise send it through litellm."""
        body = {"model": self._route.provider_model, "messages": messages, **sent}
        example = self._examples.get(_shape_of(body))
        if example:
            return await self._post_directly(example, body, sent, timeout_s)

        reset_token = _expected_body.set(body)
        try:
            return await self._send_through_litellm(messages, sent, timeout=timeout_s, client=self._sdk)
        finally:
            _expected_body.reset(reset_token)

    async def close(self) -> None:
        """Close the connections to the server."""
        await self._http.aclose()

    async def _keep_as_example(self, request: httpx.Request) -> None:
        """Keep an outgoing request if litellm left its body unchanged. The HTTP client calls this for every request."""
        body = _expected_body.get()
        if not body or _shape_of(body) in self._examples:
            return
        if json.loads(await request.aread() or "null") == body:
            self._examples[_shape_of(body)] = request

    async def _post_directly(self, example: httpx.Request, body: Json, sent: Json, timeout_s: float) -> Json:
        outcome: HttpResponse | Exception
        headers = _reusable_headers(example)
        try:
            response = await self._http.post(example.url, json=body, headers=headers, timeout=timeout_s)
        except Exception as error:
            outcome = error
        else:
            with suppress(Exception):
                return read_reply(response.raise_for_status().json())
            outcome = HttpResponse(response.status_code, response.content, _reusable_headers(response))
        # This was no ordinary reply. Replaying it through litellm gives the same result or error as any other call.
        return await Translator(self._route).read_response(body["messages"], sent, outcome)


class FunctionSender(Sender):
    """Calls a user's Python function in place of a model."""

    async def send(self, messages: list[Message], sent: Json, timeout_s: float) -> Json:
        """Call the function with the messages. It takes no parameters, so `sent` is not used."""
        assert self._route.function
        return await call_agent(self._route.function, messages, timeout_s)


class LocalSender(Sender):
    """Hands a `local/` model's calls straight to its engine, which answers faster than litellm could pass them on."""

    async def send(self, messages: list[Message], sent: Json, timeout_s: float) -> Json:
        """Run the model on the messages, or on those in `sent` if it has any."""
        assert self._route.local_model
        messages = sent.get("messages", messages)
        return {"model": self._route.id} | await self._route.local_model.complete(messages, sent)


class VllmSender(Sender):
    """Sends a `vllm/` model's calls to a server that it starts at the first call."""

    def __init__(self, route: Route, key: str | None) -> None:
        super().__init__(route, key)
        assert route.vllm_model
        self._server = VllmServer(route.vllm_model)

    async def send(self, messages: list[Message], sent: Json, timeout_s: float) -> Json:
        """Post the request to the server, once that is ready."""
        return await self._server.complete(messages, self.with_secrets(sent)) | {"model": self._route.id}

    async def close(self) -> None:
        """Stop the server. A later call would start it again."""
        await self._server.stop()


def sender_for(route: Route, key: str | None) -> Sender:
    """Build the sender that suits this model."""
    if route.function:
        return FunctionSender(route, key)
    if route.local_model:
        return LocalSender(route, key)
    if route.vllm_model:
        return VllmSender(route, key)
    is_own_server = route.provider == "openai" and route.settings.api_base
    # If the user's program has given litellm an HTTP client, calls must use that one, and we may not watch or close it.
    if is_own_server and load_litellm().aclient_session is None:
        return OwnServerSender(route, key)
    return Sender(route, key)


def _shape_of(body: Json) -> tuple[str, ...]:
    """Return the names of a request's parameters and the roles of its messages, which decide what litellm does."""
    roles = [message["role"] for message in body["messages"]]
    return (*body, *roles)


def _reusable_headers(message: httpx.Request | httpx.Response) -> dict[str, str]:
    return {name: value for name, value in message.headers.items() if name not in UNREUSABLE_HEADERS}
