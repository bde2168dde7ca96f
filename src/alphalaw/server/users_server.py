"""Finding the Prefect server that the user has configured, if there is one.

`session` prefers such a server to one of our own.
"""

import os
import re
import sys
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from alphalaw.errors import AlphalawError, InputError

SERVER_SETTING = re.compile(r"prefect_(api_url|profiles_path)|tool\.prefect", re.IGNORECASE)
"""Matches PREFECT_API_URL and PREFECT_PROFILES_PATH, and the table [tool.prefect] of a pyproject.toml."""
TEMPORARY_SERVER_ADVICE = "To use a temporary server instead, set PREFECT_API_URL to an empty value."


@dataclass(frozen=True)
class UsersServer:
    """A Prefect server that the user's settings name."""

    url: str
    """The address of its API, which may hold a password."""
    is_required: bool
    """Whether a run must fail if it is down. A settings file may name a server that is only sometimes running."""

    @property
    def address(self) -> str:
        """The address without any password, for messages."""
        parts = urlsplit(self.url)
        host_and_port = parts.netloc.rpartition("@")[2]
        return parts._replace(netloc=host_and_port, query="").geturl()

    def is_reachable(self) -> bool:
        """Return whether the server answers.

        Raises:
            AlphalawError: It answers, but refuses the request.
        """
        import httpx
        from prefect import get_client
        from prefect.settings import PREFECT_API_URL, temporary_settings

        try:
            with temporary_settings({PREFECT_API_URL: self.url}), get_client(sync_client=True) as client:
                # The health check would not do, since it asks for no login.
                client.read_flows(limit=1)
        except httpx.HTTPStatusError as error:
            raise self.error_for_status(error.response.status_code) from None
        except (httpx.TransportError, httpx.InvalidURL, ValueError):
            return False
        return True

    def error_for_status(self, status: int) -> AlphalawError:
        """Return the error to raise when this server answers with an HTTP error status."""
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return InputError(
                f"The Prefect server at {self.address} refused the login (HTTP {status}). Set PREFECT_API_AUTH_STRING, "
                f"or PREFECT_API_KEY for Prefect Cloud. {TEMPORARY_SERVER_ADVICE}"
            )
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            return InputError(
                f"{self.address} is not the address of Prefect's API (HTTP {status}). {TEMPORARY_SERVER_ADVICE}"
            )
        return AlphalawError(
            f"The Prefect server at {self.address} answered with HTTP {status}. {TEMPORARY_SERVER_ADVICE}"
        )


def find_users_server() -> UsersServer | None:
    """Return the user's Prefect server, or None if they have none.

    If alphalaw is called from inside a user's flow, this is that flow's server. Otherwise it is the server that
    Prefect's own commands would use.
    """
    if "prefect.context" in sys.modules:
        from prefect.context import FlowRunContext

        calling_flow = FlowRunContext.get()
        if calling_flow:
            return UsersServer(str(calling_flow.client.api_url), is_required=True)

    if "PREFECT_API_URL" in os.environ:
        url = os.environ["PREFECT_API_URL"]
        return UsersServer(url, is_required=True) if url else None

    if not may_be_configured():
        return None
    from prefect.settings.models.api import APISettings

    url_from_files = APISettings().url
    return UsersServer(url_from_files, is_required=False) if url_from_files else None


def may_be_configured() -> bool:
    """Return whether any of Prefect's settings may name a server, without importing Prefect.

    Only Prefect can say which setting wins, but importing it takes seconds in which our own server could be starting.
    """
    if os.environ.keys() & {"PREFECT_API_URL", "PREFECT_PROFILE", "PREFECT_PROFILES_PATH"}:
        return True
    if Path("prefect.toml").is_file():
        return True
    prefect_home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser()
    files = [Path(".env"), Path("pyproject.toml"), prefect_home / "profiles.toml"]
    return any(_mentions_a_server(file) for file in files)


def _mentions_a_server(file: Path) -> bool:
    try:
        return file.is_file() and bool(SERVER_SETTING.search(file.read_text(errors="replace")))
    except OSError:
        return False
