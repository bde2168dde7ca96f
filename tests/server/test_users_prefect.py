"""Reporting to a Prefect server that the user has configured."""

import asyncio
import os

import pytest
from prefect import Task
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_KEY, PREFECT_CLOUD_API_URL, temporary_settings

from alphalaw.flows.study import study_flow
from alphalaw.server.session import PrefectSession
from harness import cli, free_port, one

SETTINGS_FILES = {
    "home/profiles.toml": 'active = "team"\n[profiles.team]\nPREFECT_API_URL = "{url}"',
    ".env": "PREFECT_API_URL={url}",
    "prefect.toml": '[api]\nurl = "{url}"',
    "pyproject.toml": '[tool.prefect]\napi.url = "{url}"',
}
OUR_OWN = "the address of a temporary server"


@pytest.fixture
def configure(prefect, tmp_path, monkeypatch):
    """Names a server in one of Prefect's settings files, and nowhere else."""

    def write(file, url):
        monkeypatch.chdir(tmp_path)
        monkeypatch.delenv("PREFECT_API_URL")
        monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home"))
        monkeypatch.setattr(PrefectSession, "_start", lambda _: OUR_OWN)
        (tmp_path / "home").mkdir()
        (tmp_path / file).write_text(SETTINGS_FILES[file].format(url=url))

    return write


def chosen_server(workspace):
    with PrefectSession(workspace) as session:
        return session.url


@pytest.mark.parametrize("file", SETTINGS_FILES)
def test_the_server_in_the_users_settings_is_used_unless_the_variable_is_empty(configure, workspace, monkeypatch, file):
    url = os.environ["PREFECT_API_URL"]
    configure(file, url)
    assert chosen_server(workspace) == url
    monkeypatch.setenv("PREFECT_API_URL", "")
    assert chosen_server(workspace) == OUR_OWN


def test_a_profile_whose_server_is_down_does_not_stop_a_run(configure, workspace, warned):
    configure("home/profiles.toml", f"http://me:hunter2@127.0.0.1:{free_port()}/api")
    assert chosen_server(workspace) == OUR_OWN
    (warning,) = warned
    assert "does not answer" in warning
    assert "hunter2" not in warning


def test_a_refused_login_is_explained_before_anything_is_bought(prefect, workspace, server, problems):
    with temporary_settings({PREFECT_API_AUTH_STRING: "me:wrong"}):
        result = cli(workspace, "run", "--model", "openai/a", "--api-base", server.url, "--dataset", problems(2))
    assert (result.status, server.received) == (2, [])
    assert "refused the login (HTTP 401). Set PREFECT_API_AUTH_STRING" in result.err


def test_on_prefect_cloud_a_study_has_no_task_runs(prefect, workspace, server, problems, monkeypatch):
    monkeypatch.setattr(Task, "__call__", lambda task, *_, **__: pytest.fail(f"{task.name} was run as a task"))
    study = {"models": ["openai/a"], "api_base": server.url, "datasets": [str(problems(3))], "conditions": ["baseline"]}
    # Prefect takes any server at its Cloud address for Cloud.
    cloud = {
        PREFECT_CLOUD_API_URL: os.environ["PREFECT_API_URL"],
        PREFECT_API_KEY: os.environ["PREFECT_API_AUTH_STRING"],
    }
    with temporary_settings(cloud):
        state = asyncio.run(study_flow(study, str(workspace.root), return_state=True))
    assert state.is_completed()
    assert one(workspace, "select count(*) as n from revisions").n == 3
