"""The ASGI middleware that `alphalaw serve` puts around Prefect's own web application.

`process` installs it. A temporary server has no UI, and does without.
"""

import asyncio
import base64
import hmac
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from prefect.settings import get_current_settings
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from alphalaw.server.submissions import SubmissionReviewer

LOGIN_PAGE = Path(__file__).with_name("report_login.html")
BUSY_RETRY_DELAYS_S = (0.05, 0.1, 0.2, 0.5, 1, 2, 4)


class Guard:
    """Wraps Prefect's application, and does four things before a request reaches it.

    1. It refuses requests from other web sites.
    2. It serves the report to a user who is logged in.
    3. It refuses a flow's parameters if they hold an API key or a mistake.
    4. It retries a request that failed because Prefect's database was busy.
    """

    def __init__(self, app: ASGIApp, report: Path) -> None:
        self._app = app
        self._report = report
        self._reviewer = SubmissionReviewer(self._read_from_api)

        settings = get_current_settings().server
        proxy_host = urlsplit(settings.ui.api_url or "").hostname
        self._allowed_hosts = {"127.0.0.1", "localhost", proxy_host or "localhost"}
        assert settings.api.auth_string, "the session gives every server a login"
        login = settings.api.auth_string.get_secret_value()
        self._authorization = b"Basic " + base64.b64encode(login.encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one connection."""
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        headers = Headers(scope=scope)
        is_websocket = scope["type"] == "websocket"
        is_logged_in = hmac.compare_digest(headers.get("authorization", "").encode(), self._authorization)
        if not self._is_from_own_site(headers):
            await _refuse_other_site(scope, receive, send)
        elif not is_websocket and scope["path"] == f"/{self._report.name}":
            await self._report_response(is_logged_in)(scope, receive, send)
        elif is_websocket or not is_logged_in:
            # Prefect itself asks for the login, on its API and its websockets.
            await self._app(scope, receive, send)
        else:
            await self._review_and_forward(scope, headers, receive, send)

    def _is_from_own_site(self, headers: Headers) -> bool:
        """Check the Host and Origin headers, since any page in the user's browser can reach loopback and start runs."""
        addresses = [f"//{headers.get('host', 'localhost')}", *headers.getlist("origin")]
        try:
            return all(urlsplit(address).hostname in self._allowed_hosts for address in addresses)
        except ValueError:
            return False

    def _report_response(self, is_logged_in: bool) -> Response:
        if not is_logged_in:
            return FileResponse(LOGIN_PAGE, HTTPStatus.UNAUTHORIZED, {"Cache-Control": "no-store"})
        if not self._report.is_file():
            return PlainTextResponse("There is no report yet. It is written when a study ends.", HTTPStatus.NOT_FOUND)
        return FileResponse(self._report, headers={"Cache-Control": "no-cache"})

    async def _review_and_forward(self, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return

        if body:
            response_or_body = await self._reviewer.review(scope["path"], body, headers)
            if isinstance(response_or_body, Response):
                await response_or_body(scope, receive, send)
                return
            body = response_or_body
            MutableHeaders(scope=scope)["content-length"] = str(len(body))

        # Prefect answers 503 when SQLite is busy, having stored nothing. Its client tries again, but its UI does not.
        for delay_s in BUSY_RETRY_DELAYS_S:
            if await self._forward(scope, body, receive, send, may_retry=True):
                return
            await asyncio.sleep(delay_s)
        await self._forward(scope, body, receive, send, may_retry=False)

    async def _forward(self, scope: Scope, body: bytes, receive: Receive, send: Send, *, may_retry: bool) -> bool:
        """Pass a request to Prefect, and return whether it was answered. With `may_retry`, a 503 is held back."""
        unread_messages = [{"type": "http.request", "body": body}]
        is_busy = False

        async def receive_body_again() -> Message:
            return unread_messages.pop() if unread_messages else await receive()

        async def send_unless_busy(message: Message) -> None:
            nonlocal is_busy
            if may_retry and message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE:
                is_busy = True
            if not is_busy:
                await send(message)

        try:
            await self._app(dict(scope), receive_body_again, send_unless_busy)
        except Exception:
            # The application raises the database's error after it has answered.
            if not is_busy:
                raise
        return not is_busy

    async def _read_from_api(self, path: str) -> dict[str, Any]:
        """Get an object from Prefect's API, or an empty one if that fails."""
        transport = httpx.ASGITransport(self._app, raise_app_exceptions=False)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            response = await client.get(path, headers={b"authorization": self._authorization})
        return response.json() if response.is_success else {}


async def _refuse_other_site(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
        return
    message = "This server answers only its own pages. Behind a proxy, set PREFECT_UI_API_URL."
    await PlainTextResponse(message, HTTPStatus.FORBIDDEN)(scope, receive, send)
