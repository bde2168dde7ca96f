"""The environment variables that configure Prefect: its client in our processes, and a server of our own.

`session` applies them.
"""

import os
from pathlib import Path

from alphalaw.offline import TELEMETRY_SWITCHES
from alphalaw.server.database import database_settings

CLIENT_SETTINGS = {
    "PREFECT_LOGGING_SETTINGS_PATH": str(Path(__file__).with_name("logging.yaml")),
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
    "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
}
"""The defaults for Prefect's client. A variable that the user has set takes precedence."""

SERVER_SETTINGS = {
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "1",
}
"""Events are stored in batches. One at a time, the server would fall behind a study and lose task states."""

TEMPORARY_SERVER_SETTINGS = {
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    # The event feed is a third of the server's work, and nobody can watch it here. Task states are still recorded.
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "false",
}
"""Added for a server that lasts for one command and has no UI."""

INHERITED_PREFIXES = ("PREFECT_UI_", "PREFECT_SERVER_UI_", "PREFECT_SERVER_SERVICES_", "PREFECT_SERVER_LOGGING_")
"""The user's own Prefect settings that apply to a server of ours. None of them says where anything is stored."""


def build_server_environment(folder: Path, url: str, login: str, *, is_temporary: bool) -> dict[str, str]:
    """Return the environment of a server of our own.

    It is this process's environment, without the settings that would lead the server to the user's own database or
    message broker.

    Args:
        folder: Where the server keeps all of its state.
        url: The address of its API.
        login: The `name:password` that it asks for.
        is_temporary: Whether it lasts for one command only.
    """
    environment = dict(SERVER_SETTINGS)
    if is_temporary:
        environment |= TEMPORARY_SERVER_SETTINGS
    environment |= {name: value for name, value in os.environ.items() if _is_inherited(name)}

    search_path = environment.get("PYTHONPATH")
    if search_path:
        # The server starts in another folder, where relative paths would not hold.
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, search_path.split(os.pathsep)))

    environment["PREFECT_HOME"] = str(folder)
    environment["PREFECT_UI_STATIC_DIRECTORY"] = str(folder / "ui")
    environment["PREFECT_API_URL"] = url
    # The login goes here and not on the command line, which every user of this machine can read.
    environment["PREFECT_SERVER_API_AUTH_STRING"] = login
    environment["PREFECT_API_AUTH_STRING"] = login
    return environment | database_settings(folder)


def exempt_from_proxy(host: str) -> None:
    """Make this process and its children reach a host directly, even if the user has set an HTTP proxy."""
    no_proxy = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    hosts = [name for name in no_proxy.split(",") if name]
    if host not in hosts:
        hosts.append(host)
    os.environ["no_proxy"] = ",".join(hosts)


def _is_inherited(name: str) -> bool:
    if not name.upper().startswith("PREFECT_"):
        return True
    return name in CLIENT_SETTINGS or name in TELEMETRY_SWITCHES or name.startswith(INHERITED_PREFIXES)
