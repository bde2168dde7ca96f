"""A schedule's overrides, and the runs that it has missed."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta

from prefect import get_client
from prefect.flow_engine import run_flow

from alphalaw.flows.study import study_flow
from alphalaw.server.schedules import apply_overrides, skip_missed_runs


def test_a_schedule_changes_only_what_it_names():
    file = {"study": {"budget": 5, "afresh": True, "models": ["a", "b"], "prompts": {"system": "s", "stated": "t"}}}
    dialog = {"study": {"budget": None, "afresh": False, "models": ["c"], "prompts": {"system": "u"}}}
    assert apply_overrides(file, dialog) == {
        "study": {"budget": 5, "afresh": False, "models": ["c"], "prompts": {"system": "u", "stated": "t"}}
    }


def test_of_the_missed_runs_only_the_latest_is_made_up_for(prefect, workspace, monkeypatch):
    # A deployed run rewords every later message of its process.
    monkeypatch.setattr(logging.getLogger("alphalaw"), "filters", [])
    flow_id = prefect.post("/flows/", json={"name": "missed"}).json()["id"]
    deployment = prefect.post("/deployments/", json={"name": "missed", "flow_id": flow_id}).json()["id"]
    for _ in range(2):
        prefect.post(f"/deployments/{deployment}/schedules", json=[{"schedule": {"interval": 3600}}]).raise_for_status()
    now = datetime.now(UTC)
    times = {"start_time": str(now - timedelta(hours=3)), "end_time": str(now + timedelta(hours=1))}
    prefect.post(f"/deployments/{deployment}/schedule", json=times | {"min_runs": 9}).raise_for_status()
    late = {"type": "SCHEDULED", "state_details": {"scheduled_time": times["start_time"]}}
    prefect.post(f"/deployments/{deployment}/create_flow_run", json={"state": late}).raise_for_status()

    def states():
        oldest_first = {"deployments": {"id": {"any_": [deployment]}}, "sort": "EXPECTED_START_TIME_ASC"}
        runs = prefect.post("/flow_runs/filter", json=oldest_first).json()
        return [run["state_name"] for run in runs if run["auto_scheduled"]]

    async def after_a_sleep_and_a_restart():
        async with get_client() as client:
            due = await client.get_scheduled_flow_runs_for_deployments([deployment], now)
            oldest = min((run for run in due if run.auto_scheduled), key=lambda run: run.expected_start_time)
            state = await run_flow(study_flow, oldest, {"workspace": str(workspace.root)}, return_type="state")
            return state.name, await skip_missed_runs(client, [deployment])

    assert asyncio.run(after_a_sleep_and_a_restart()) == ("Skipped", 3)
    assert (states(), workspace.root.exists()) == (["Skipped"] * 4 + ["Scheduled"] * 4, False)

    # Other tests look for the shared server's latest run, and must not find one that is scheduled for later.
    for run in prefect.post("/flow_runs/filter", json={"flows": {"id": {"any_": [flow_id]}}}).json():
        prefect.delete(f"/flow_runs/{run['id']}").raise_for_status()
