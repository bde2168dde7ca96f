"""The Prefect server that the user has configured, if there is one."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from alphalaw.errors import AlphalawError, InputError

# Matches PREFECT_API_URL and PREFECT_PROFILES_PATH, and the table [tool.prefect] of a pyproject.toml.
PREFECT_SETTING = re.compile(r"prefect_(api_url|profiles_path)|tool\.prefect", re.IGNORECASE)
USE_OUR_OWN = "To use a temporary server instead, set PREFECT_API_URL to an empty value"


@dataclass(frozen=True)
class UsersServer:
    url: str
    is_required: bool
    """False for an address from a settings file, which may name a server that is only sometimes running."""

    @property
    def address(self) -> str:
        """The address without any password, for messages."""
        parts = urlsplit(self.url)
        return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()

    def answers(self) -> bool:
        """Return whether the server can be reached. Raises an error if it can, but refuses us."""
        import httpx
        from prefect import get_client
        from prefect.settings import PREFECT_API_URL, temporary_settings

        try:
            with temporary_settings({PREFECT_API_URL: self.url}), get_client(sync_client=True) as client:
                # The health check would not do, since it asks for no login.
                client.read_flows(limit=1)
        except httpx.HTTPStatusError as error:
            raise self.refusal(error.response.status_code) from None
        except (httpx.TransportError, httpx.InvalidURL, ValueError):
            return False
        return True

    def refusal(self, status: int) -> AlphalawError:
        """Return the error to raise for an HTTP status from this server."""
        if status in (401, 403):
            return InputError(
                f"the Prefect server at {self.address} refused the login (HTTP {status}). Set PREFECT_API_AUTH_STRING, "
                f"or PREFECT_API_KEY for Prefect Cloud. {USE_OUR_OWN}"
            )
        if status in (404, 405):
            return InputError(f"{self.address} is not the address of Prefect's API (HTTP {status}). {USE_OUR_OWN}")
        return AlphalawError(f"the Prefect server at {self.address} answered with HTTP {status}. {USE_OUR_OWN}")


def find_users_server() -> UsersServer | None:
    """Return the server of the flow that calls us, or else the one that Prefect's own commands would use."""
    if "prefect.context" in sys.modules:
        from prefect.context import FlowRunContext

        if context := FlowRunContext.get():
            return UsersServer(str(context.client.api_url), is_required=True)
    if "PREFECT_API_URL" in os.environ:
        url = os.environ["PREFECT_API_URL"]
        return UsersServer(url, is_required=True) if url else None
    if not may_be_configured():
        return None

    from prefect.settings.models.api import APISettings

    configured_url = APISettings().url
    return UsersServer(configured_url, is_required=False) if configured_url else None


def may_be_configured() -> bool:
    """Return whether any of Prefect's settings may name a server.

    Only Prefect can say which setting wins, but importing it takes seconds in which our own server could be starting.
    """
    if os.environ.keys() & {"PREFECT_API_URL", "PREFECT_PROFILE", "PREFECT_PROFILES_PATH"}:
        return True
    if Path("prefect.toml").is_file():
        return True
    home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect")
    files = [Path(".env"), Path("pyproject.toml"), home.expanduser() / "profiles.toml"]
    return any(_mentions_a_server(file) for file in files)


def _mentions_a_server(file: Path) -> bool:
    try:
        return file.is_file() and bool(PREFECT_SETTING.search(file.read_text(errors="replace")))
    except OSError:
        return False
