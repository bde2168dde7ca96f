"""What `serve` puts around Prefect's own web application."""

import asyncio
import base64
import hmac
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from prefect.settings import get_current_settings
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from alphalaw.study.secrets import secret_in

VALIDATION = "/api/ui/schemas/validate"
CARRIES_PARAMETERS = re.compile(rf"{VALIDATION}|/api/(deployments|flow_runs|automations)\b")
BUSY_WAITS_S = (0.05, 0.1, 0.2, 0.5, 1, 2, 4)


class Guard:
    """Refuses other web sites and pasted keys, repeats what a busy database refused, and shows the report."""

    def __init__(self, app: ASGIApp, report: Path) -> None:
        self._app, self._report = app, report
        server = get_current_settings().server
        self._hosts = {"127.0.0.1", "localhost", urlsplit(server.ui.api_url or "").hostname or "localhost"}
        assert server.api.auth_string, "the session gives every server a login"
        self._authorization = b"Basic " + base64.b64encode(server.api.auth_string.get_secret_value().encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        if not self._is_own_site(headers):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            refusal = "This server answers only its own pages. Behind a proxy, set PREFECT_UI_API_URL."
            return await PlainTextResponse(refusal, 403)(scope, receive, send)
        is_logged_in = hmac.compare_digest(headers.get("authorization", "").encode(), self._authorization)
        if scope["type"] == "http" and scope["path"] == f"/{self._report.name}":
            return await self._report_page(is_logged_in)(scope, receive, send)
        # Prefect itself asks for the login, on its API and its websockets.
        if scope["type"] == "websocket" or not is_logged_in:
            return await self._app(scope, receive, send)
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return None
        if CARRIES_PARAMETERS.match(scope["path"]) and (response := _refusal(scope["path"], body, headers)):
            return await response(scope, receive, send)
        for wait in BUSY_WAITS_S:
            if await self._answer(scope, body, receive, send, may_repeat=True):
                return None
            await asyncio.sleep(wait)
        await self._answer(scope, body, receive, send, may_repeat=False)
        return None

    def _is_own_site(self, headers: Headers) -> bool:
        """Any page that is open in the user's browser can reach loopback, and could start runs."""
        addresses = [f"//{headers.get('host', 'localhost')}", *headers.getlist("origin")]
        try:
            return all(urlsplit(address).hostname in self._hosts for address in addresses)
        except ValueError:
            return False

    def _report_page(self, is_logged_in: bool) -> Response:
        if not is_logged_in:
            how = "Log in as for Prefect's UI: the name stands before the colon, and the password after it."
            return PlainTextResponse(how, 401, {"WWW-Authenticate": 'Basic realm="alphalaw"'})
        if not self._report.is_file():
            return PlainTextResponse("There is no report yet. It is written when a study ends.", 404)
        return FileResponse(self._report, headers={"Cache-Control": "no-cache"})

    async def _answer(self, scope: Scope, body: bytes, receive: Receive, send: Send, *, may_repeat: bool) -> bool:
        """Prefect answers 503 when SQLite is busy, having stored nothing. Its client tries again; its UI does not."""
        unread, is_busy = [{"type": "http.request", "body": body}], False

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def send_unless_busy(message: Message) -> None:
            nonlocal is_busy
            is_busy |= may_repeat and message.get("status") == 503
            if not is_busy:
                await send(message)

        try:
            await self._app(dict(scope), replay, send_unless_busy)
        except Exception:
            # The application raises the database's error after it has answered.
            if not is_busy:
                raise
        return not is_busy


def _refusal(path: str, body: bytes, headers: Headers) -> Response | None:
    """Prefect would store a key with the run's parameters, and its own messages quote the value."""
    try:
        sent = json.loads(body)
        checked = sent["values"] if path == VALIDATION else sent
        # A form can only mean a variable of this server. A script may run somewhere else.
        why = next(_secrets(checked, must_be_set="origin" in headers))
    except (ValueError, KeyError, TypeError, RecursionError, StopIteration):
        return None
    if path == VALIDATION:
        # The form ignores the next press of Submit after an error from here, even once the field is put right.
        # So a key is refused only when the form is submitted, and the form shows that refusal.
        return JSONResponse({"errors": [], "valid": True})
    return JSONResponse({"detail": why}, 422)


def _secrets(value: Any, *, must_be_set: bool) -> Iterator[str]:
    """Each setting that may hold a secret, with the reason why it is refused."""
    for item in value if isinstance(value, list) else ():
        yield from _secrets(item, must_be_set=must_be_set)
    for name, typed in value.items() if isinstance(value, dict) else ():
        given = _as_meant(typed)
        if why := secret_in(name, given):
            yield f"{name}: {why}"
        elif must_be_set and name == "api_key_env" and isinstance(given, str) and given not in os.environ:
            yield f"{name}: must name a variable that was set when `alphalaw serve` started"
        # The schema of the form has the same names, and no values.
        if name != "parameter_openapi_schema":
            yield from _secrets(given, must_be_set=must_be_set)


def _as_meant(value: Any) -> Any:
    """A field that is typed as JSON arrives as text inside a wrapper."""
    if isinstance(value, dict) and value.get("__prefect_kind") == "json":
        with suppress(ValueError, TypeError):
            return json.loads(value.get("value", ""))
        return value.get("value")
    return value
