"""What `serve` puts around Prefect's own web application."""

import asyncio
import base64
import hmac
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from prefect.settings import get_current_settings
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from alphalaw.server.submissions import Submissions

LOGIN_PAGE = Path(__file__).with_name("report_login.html")
BUSY_WAITS_S = (0.05, 0.1, 0.2, 0.5, 1, 2, 4)


class Guard:
    """Refuses other web sites and pasted keys, repeats what a busy database refused, and shows the report."""

    def __init__(self, app: ASGIApp, report: Path) -> None:
        self._app, self._report = app, report
        server = get_current_settings().server
        self._hosts = {"127.0.0.1", "localhost", urlsplit(server.ui.api_url or "").hostname or "localhost"}
        assert server.api.auth_string, "the session gives every server a login"
        self._authorization = b"Basic " + base64.b64encode(server.api.auth_string.get_secret_value().encode())
        self._submissions = Submissions(self._read)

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
        if body:
            reviewed = await self._submissions.review(scope["path"], body, headers)
            if isinstance(reviewed, Response):
                return await reviewed(scope, receive, send)
            body = reviewed
            MutableHeaders(scope=scope)["content-length"] = str(len(body))
        for wait in BUSY_WAITS_S:
            if await self._answer(scope, body, receive, send, may_repeat=True):
                return None
            await asyncio.sleep(wait)
        await self._answer(scope, body, receive, send, may_repeat=False)
        return None

    async def _read(self, path: str) -> dict[str, Any]:
        """Get an object from Prefect's API, or an empty one if that fails."""
        transport = httpx.ASGITransport(self._app, raise_app_exceptions=False)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            response = await client.get(path, headers={b"authorization": self._authorization})
        return response.json() if response.is_success else {}

    def _is_own_site(self, headers: Headers) -> bool:
        """Any page that is open in the user's browser can reach loopback, and could start runs."""
        addresses = [f"//{headers.get('host', 'localhost')}", *headers.getlist("origin")]
        try:
            return all(urlsplit(address).hostname in self._hosts for address in addresses)
        except ValueError:
            return False

    def _report_page(self, is_logged_in: bool) -> Response:
        if not is_logged_in:
            return FileResponse(LOGIN_PAGE, 401, {"Cache-Control": "no-store"})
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
