"""Finding the address of the `alphalaw serve` that is running for a workspace.

`serve` writes its address to a file in the workspace, and holds a lock on that file for as long as it lives.
Other commands report to that address instead of starting a server of their own.
"""

import urllib.request
from pathlib import Path

from filelock import FileLock, Timeout

from alphalaw.workspace import Workspace

HEALTH_TIMEOUT_S = 5


def address_file(workspace: Workspace) -> Path:
    """Return the file in which `serve` keeps the URL of its API."""
    return workspace.prefect / "serving"


def address_lock(workspace: Workspace, *, blocking: bool = True) -> FileLock:
    """Return the lock that shows that the address file belongs to a living `serve`."""
    return FileLock(f"{address_file(workspace)}.lock", blocking=blocking)


def find_served_api(workspace: Workspace) -> str | None:
    """Return the API URL of this workspace's `serve`, or None if none is running."""
    if not address_file(workspace).exists():
        return None
    try:
        with address_lock(workspace, blocking=False):
            # Nobody holds the lock, so the address was left behind by a `serve` that has ended.
            return None
    except Timeout:
        url = address_file(workspace).read_text()
        return url if url and is_healthy(url) else None


def is_healthy(api_url: str) -> bool:
    """Return whether a Prefect server on this machine answers its health check."""
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with without_proxy.open(f"{api_url}/health", timeout=HEALTH_TIMEOUT_S):
            return True
    except OSError:
        return False
