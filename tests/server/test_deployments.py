"""The deployments that `serve` registers, and their forms."""

import asyncio

import pytest
from prefect.flows import load_flow_from_entrypoint
from prefect.utilities.schema_tools import validate
from ruamel.yaml import YAML

from alphalaw.flows.catalog import FLOWS
from alphalaw.flows.study import study_flow
from alphalaw.server.deployments import register_deployments
from alphalaw.server.saved_settings import READY_STUDIES, StudyFiles, merge_saved_settings
from alphalaw.study.settings import Study
from harness import ROOT

KEY = "sk-proj-Zk3q9"


def test_every_field_of_every_form_has_a_label():
    for flow in FLOWS:
        for model in flow.parameters.model_dump_for_openapi().get("definitions", {}).values():
            fields = model.get("properties", {})
            assert [name for name, field in fields.items() if not {"title", "$ref"} & set(field)] == []


def test_a_bundled_study_is_offered_unless_a_file_of_the_users_has_had_its_name(workspace):
    workspace.prefect.mkdir(parents=True)
    first_start = StudyFiles({"profile": Study(seed=3)}, workspace)
    assert first_start.names == ["profile", "sources", "debate"]
    assert first_start.settings("profile", "study/profile", None)["seed"] == 3
    first_start.save_record()
    assert StudyFiles({}, workspace).names == ["sources", "debate"]


def test_a_teams_own_server_gets_the_same_deployments():
    listed = YAML().load(ROOT / "deployments/prefect.yaml")["deployments"]
    deployments = {deployment["name"]: deployment for deployment in listed}
    assert set(deployments) == {flow.name for flow in FLOWS} | set(READY_STUDIES)
    for name in READY_STUDIES:
        assert Study(**deployments[name]["parameters"]["study"]) == Study.load(name)


@pytest.mark.parametrize(
    ("file", "earlier_file", "saved", "expected", "message"),
    [
        ({"budget": 9}, {"budget": 9}, {"budget": 2, "seed": 4}, (2, 4), "keeps what was saved in the UI"),
        ({"budget": 9, "seed": 1}, {"budget": 9}, {"budget": 2}, (2, 1), "keeps what was saved in the UI"),
        (
            {"budget": 5},
            {"budget": 9},
            {"budget": 2},
            (5, 0),
            "replaces what was saved in the UI for these settings: budget",
        ),
        ({"budget": 9, "seed": 1}, None, {"budget": 2}, (2, 1), "ignores the study file's: budget"),
        ({"budget": 5}, {"budget": 9}, {"budget": 9}, (5, 0), None),
    ],
)
def test_a_setting_saved_in_the_ui_stays_until_the_file_changes_it(
    notices, file, earlier_file, saved, expected, message
):
    file = Study(**file).model_dump(mode="json")
    if earlier_file:
        earlier_file = Study(**earlier_file).model_dump(mode="json")
    study = merge_saved_settings("study/nightly", file, earlier_file, saved)
    assert (study["budget"], study["seed"]) == expected
    assert [message in notice for notice in notices] == ([True] if message else [])


def test_the_form_accepts_a_study_that_names_its_own_condition():
    study = Study(conditions=[{"name": "mine", "steps": 2}], experiments=[{"conditions": ["mine"], "limit": 3}])
    schema = study_flow.parameters.model_dump_for_openapi()
    assert validate({"study": study.model_dump(mode="json")}, schema) == []
    assert validate({"study": {"api_key_env": KEY}}, schema) != []


def test_serve_says_when_a_schedules_study_file_is_missing(workspace, prefect, warned):
    workspace.prefect.mkdir(parents=True)
    asyncio.run(register_deployments(FLOWS, {"weekly": Study(), "unscheduled": Study()}, workspace))
    deployment = prefect.get("/deployments/name/monitor/weekly").json()["id"]
    yearly = [{"schedule": {"cron": "0 0 1 1 *"}, "active": True}]
    prefect.post(f"/deployments/{deployment}/schedules", json=yearly).raise_for_status()
    asyncio.run(register_deployments(FLOWS, {}, workspace))
    for leftover in prefect.post("/deployments/filter").json():
        if not leftover["work_pool_name"]:
            prefect.delete(f"/deployments/{leftover['id']}").raise_for_status()
    assert warned == [
        "'weekly' has a schedule that will not run, because its study file was not given. "
        "Start again with: alphalaw serve weekly.yaml"
    ]


@pytest.mark.parametrize(
    ("entrypoint", "flow_name"),
    [
        ("alphalaw.flows.study.study_flow", "study"),
        ("alphalaw.flows.study.shard_flow", "shard"),
        ("alphalaw.flows.analyze.analyze_flow", "analyze"),
        ("alphalaw.flows.monitor.monitor_flow", "monitor"),
        ("alphalaw.flows.monitor_log.monitor_log_flow", "monitor-log"),
    ],
)
def test_the_entry_points_that_released_versions_stored_still_load(entrypoint, flow_name):
    assert load_flow_from_entrypoint(entrypoint, use_placeholder_flow=False).name == flow_name
