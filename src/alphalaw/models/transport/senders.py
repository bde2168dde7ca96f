"""Sending one request to a model, live, and getting its reply in litellm's shape."""

import copy
import json
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import httpx

from alphalaw.models.function_agent import reply_of
from alphalaw.models.route import Route
from alphalaw.models.transport.api_keys import credentials, headers_for, with_environment_values
from alphalaw.models.transport.litellm_client import complete, load_litellm, read_reply
from alphalaw.models.transport.translator import HttpResponse, Translator
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json

OWN_TO_EACH_MESSAGE = ("content-length", "content-encoding", "cookie")
"""HTTP headers that do not carry over from one request or response to another."""
_unchanged_body: ContextVar[Json | None] = ContextVar("unchanged_body", default=None)
"""What the call under way would send if litellm changed nothing."""


class Sender:
    """Every call goes through litellm."""

    def __init__(self, route: Route, key: str | None) -> None:
        self._route, self._key = route, key
        self._headers = headers_for(route.model, route.settings)

    async def send(self, messages: list[Message], sent: Json, timeout_s: float) -> Json:
        """Where the provider needs the messages in another form, `sent` holds that form, and it is what goes out."""
        return await self._through_litellm(messages, sent, timeout=timeout_s)

    async def close(self) -> None:
        """litellm keeps its own connections."""

    def with_secrets(self, sent: Json) -> Json:
        """`sent` is stored, so the headers and values from the environment join it only on its way out."""
        sent = with_environment_values(sent)
        return sent | {"extra_headers": sent.get("extra_headers", {}) | self._headers} if self._headers else sent

    async def _through_litellm(self, messages: list[Message], sent: Json, **options: Any) -> Json:
        if self._route.is_local:
            from alphalaw.models.local.provider import register

            register()
        request = copy.deepcopy({"messages": messages, **self._route.for_litellm(self.with_secrets(sent))})
        where = {"model": self._route.address, "api_base": self._route.settings.api_base}
        where |= credentials(self._route.settings, self._key)
        return await complete(**where, **options, max_retries=0, **request)


class OwnServerSender(Sender):
    """For a server of the user's own in OpenAI's format, which can answer faster than litellm makes requests.

    Once litellm has sent one kind of request on unchanged, later ones of that kind are posted directly, to the same
    address with the same headers. litellm still reads every reply and every error.
    """

    def __init__(self, route: Route, key: str | None) -> None:
        from litellm.llms.openai.common_utils import BaseOpenAILLM
        from openai import AsyncOpenAI

        super().__init__(route, key)
        # This client has litellm's settings for proxies and certificates.
        self._http: Any = BaseOpenAILLM.get_async_http_client()
        self._http.event_hooks = {"request": [self._note_if_unchanged]}
        self._sdk = AsyncOpenAI(api_key=key, base_url=route.settings.api_base, http_client=self._http, max_retries=0)
        self._examples: dict[tuple[str, ...], httpx.Request] = {}

    async def send(self, messages: list[Message], sent: Json, timeout_s: float) -> Json:
        body = {"model": self._route.provider_model, "messages": messages, **sent}
        if example := self._examples.get(_kind(body)):
            return await self._directly(example, body, sent, timeout_s)
        before = _unchanged_body.set(body)
        try:
            return await self._through_litellm(messages, sent, timeout=timeout_s, client=self._sdk)
        finally:
            _unchanged_body.reset(before)

    async def close(self) -> None:
        await self._http.aclose()

    async def _note_if_unchanged(self, request: httpx.Request) -> None:
        body = _unchanged_body.get()
        if body and _kind(body) not in self._examples and json.loads(await request.aread() or "null") == body:
            self._examples[_kind(body)] = request

    async def _directly(self, example: httpx.Request, body: Json, sent: Json, timeout_s: float) -> Json:
        outcome: HttpResponse | Exception
        try:
            response = await self._http.post(example.url, json=body, headers=_shared(example), timeout=timeout_s)
        except Exception as error:
            outcome = error
        else:
            # Whatever is not an ordinary reply takes litellm's long way, which knows the most about errors.
            with suppress(Exception):
                return read_reply(response.raise_for_status().json())
            outcome = HttpResponse(response.status_code, response.content, _shared(response))
        return await Translator(self._route).reply(body["messages"], sent, outcome)


class FunctionSender(Sender):
    async def send(self, messages: list[Message], sent: Json, timeout_s: float) -> Json:
        assert self._route.function
        return await reply_of(self._route.function, messages, timeout_s)


def sender_for(route: Route, key: str | None) -> Sender:
    if route.function:
        return FunctionSender(route, key)
    is_own_server = route.provider == "openai" and route.settings.api_base
    # A client that the user's program has given to litellm is not ours to watch or to close.
    return (OwnServerSender if is_own_server and load_litellm().aclient_session is None else Sender)(route, key)


def _kind(body: Json) -> tuple[str, ...]:
    """A request's parameters and roles, which decide what litellm does with it."""
    return *body, *(turn["role"] for turn in body["messages"])


def _shared(message: httpx.Request | httpx.Response) -> dict[str, str]:
    return {name: value for name, value in message.headers.items() if name not in OWN_TO_EACH_MESSAGE}
