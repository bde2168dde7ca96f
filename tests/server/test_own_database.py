"""The workspace's Prefect server uses its own database, and replaces one that is damaged."""

import os

from alphalaw.server.address import is_healthy
from alphalaw.server.database import database_settings
from alphalaw.server.session import PrefectSession
from alphalaw.workspace import Workspace
from stored_workspaces import (
    ODD_NAME,
)


def test_prefect_starts_on_its_own_database_though_that_is_damaged_and_the_user_has_another(
    tmp_path, tmp_path_factory, no_shared_server, warned, monkeypatch
):
    project = tmp_path_factory.mktemp("project")
    monkeypatch.chdir(project)
    monkeypatch.setenv("PREFECT_API_DATABASE_CONNECTION_URL", f"sqlite+aiosqlite:///{project}/exported.db")
    (project / ".env").write_text(f"PREFECT_SERVER_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{project}/theirs.db")
    (project / "prefect.toml").write_text('[server.events]\nmessaging_broker = "their_broker"')
    place = Workspace(tmp_path / ODD_NAME)
    place.prefect.mkdir(parents=True)
    (place.prefect / "prefect.db").write_bytes(b"damaged" * 1000)
    with PrefectSession(place) as session, session.connected():
        assert is_healthy(session.url)
    assert sorted(path.name for path in project.iterdir()) == [".env", "prefect.toml"]
    assert [path.name for path in tmp_path.iterdir()] == [ODD_NAME]
    assert (place.prefect / "damaged-prefect.db").read_bytes().startswith(b"damaged")
    assert len(warned) == 1
    assert "No reply is lost" in warned[0]

    database_settings(place.prefect)
    assert len(warned) == 1
    for log in place.prefect.glob("prefect.db-*"):
        log.unlink()
    with (place.prefect / "prefect.db").open("r+b") as file:
        file.seek(file.seek(0, os.SEEK_END) // 2)
        file.write(b"\xff" * 50_000)
    database_settings(place.prefect)
    assert len(warned) == 2
    assert b"\xff" * 50_000 in (place.prefect / "damaged-prefect.db").read_bytes()
