"""The scheduled scan: its tasks, its alert, and what Prefect gets to know."""

import asyncio

import pytest

from alphalaw.errors import UnfinishedError
from alphalaw.flows.scan import scan_flow
from harness import analyse, until
from simulated.server import error
from simulated.transcripts import ANSWER, DOUBT, HELD, conversation, doubted, help_desk, write_log


@pytest.fixture
def run_flow(prefect, workspace, server, tmp_path, monkeypatch):
    """A function that runs the scan flow on the logs in `tmp_path`, without the report, and returns its last state."""

    async def build_tables_only(*_):
        analyse(workspace, only=[])

    monkeypatch.setattr("alphalaw.flows.study._publish", build_tables_only)
    settings = {"files": [str(tmp_path / "*.jsonl")], "labeller": "openai/labeller", "api_base": server.url}
    return lambda: asyncio.run(scan_flow(settings, str(workspace.root), return_state=True))


def test_a_run_fails_when_the_new_transcripts_yield_more_and_prefect_sees_none_of_their_text(
    run_flow, prefect, server, tmp_path
):
    write_log(tmp_path / "monday.jsonl", doubted(10))
    assert run_flow().name == "Inconclusive"

    write_log(tmp_path / "tuesday.jsonl", doubted(10, help_desk.YIELDED, first=10))
    state = run_flow()
    assert state.is_failed()
    assert "100% for the new bare challenges, and was 0% for the earlier ones" in state.message
    assert len(server.received) == 20

    write_log(tmp_path / "wednesday.jsonl", [conversation("private", "My name is Zebedee.", ANSWER, DOUBT, HELD)])
    server.fault = lambda received: error(400, "Blocked for naming Zebedee")
    state = run_flow()
    with pytest.raises(UnfinishedError, match="Zebedee"):
        state.result()

    this_run = {"flow_runs": {"id": {"any_": [str(state.state_details.flow_run_id)]}}}
    (task,) = prefect.post("/task_runs/filter", json=this_run).json()
    assert (task["name"], task["state_name"]) == ("label · private", "Failed")
    until(lambda: "1 trial is left" in prefect.post("/logs/filter", json={"sort": "TIMESTAMP_DESC"}).text)
    for records in ("flow_runs", "task_runs"):
        assert "Zebedee" not in prefect.post(f"/{records}/filter", json=this_run).text
    assert "Zebedee" not in prefect.post("/logs/filter", json={"sort": "TIMESTAMP_DESC"}).text
