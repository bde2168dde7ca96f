"""What `serve` refuses, changes and retries before a request reaches Prefect, tested without a browser."""

import asyncio
import json

import httpx
import pytest
from prefect.settings import PREFECT_SERVER_API_AUTH_STRING, temporary_settings
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from alphalaw.flows.study import study_flow
from alphalaw.server import submissions
from alphalaw.server.middleware import Guard
from alphalaw.server.submissions import VALIDATION_PATH
from alphalaw.study.settings import Study

KEY = "sk-proj-Zk3q9"
OWN_SITE = {"origin": "http://127.0.0.1:4200"}
SCHEMA = study_flow.parameters.model_dump_for_openapi()


@pytest.fixture
def guarded(tmp_path):
    """Sends requests to a stand-in for Prefect's application, whose database is busy `busy` times."""

    async def store(request):
        if request.method == "GET":
            return JSONResponse({"parameter_openapi_schema": SCHEMA})
        body = await request.body()
        if send.busy:
            send.busy -= 1
            raise TimeoutError
        send.stored.append(body)
        return JSONResponse({"valid": True})

    app = Starlette(
        routes=[Route("/{path:path}", store, methods=["GET", "POST", "PATCH"])],
        exception_handlers={Exception: lambda *_: JSONResponse({}, 503)},
    )

    with temporary_settings({PREFECT_SERVER_API_AUTH_STRING: "me:word"}):
        transport = httpx.ASGITransport(Guard(app, tmp_path / "report.html"))

    def send(method, path, **options):
        client = httpx.AsyncClient(transport=transport, base_url=OWN_SITE["origin"], auth=("me", "word"))
        return asyncio.run(client.request(method, path, **options))

    send.busy = 0
    send.stored = []
    return send


@pytest.mark.parametrize(
    "study",
    [
        {"api_key_env": KEY},
        {"api_key_env": "AKIAZK3Q9"},
        {"api_key_env": {"__prefect_kind": "json", "value": json.dumps(KEY)}},
        {"api_base": f"http://127.0.0.1:1/v1?key={KEY}"},
        {"model_settings": {"__prefect_kind": "json", "value": json.dumps({"m": {"api_key_env": KEY}})}},
        {"model_settings": {"m": {"parameters": {"extra_headers": {"x-api-key": KEY}}}}},
        {"__prefect_kind": "json", "value": json.dumps({"api_key_env": KEY})},
        {"api_key_env": {"__prefect_kind": "jinja", "template": KEY}},
        {"model_settings": {"__prefect_kind": "json", "value": f'{{"m": "{KEY}"'}},
        {"model_settings": {"extra_headers": {"Helicone-Auth": KEY}}},
        {"model_settings": {"m": {"parameters": {"extra_body": [{"headers": {"Helicone-Auth": KEY}}]}}}},
        {"model_settings": {"m": {"headers_env": {"Helicone-Auth": "AKIAZK3Q9"}}}},
    ],
)
def test_a_key_is_neither_passed_on_nor_quoted(guarded, study):
    parameters = {"parameters": {"study": study}}
    for method, path, body in [
        ("POST", "/api/deployments/1/create_flow_run", parameters),
        ("POST", "/api/deployments/1/schedules", [parameters]),
        ("PATCH", "/api/deployments/1", parameters),
        ("POST", "/api/automations/", {"actions": [parameters]}),
    ]:
        response = guarded(method, path, json=body, headers=OWN_SITE)
        assert (response.status_code, "zk3q9" in response.text.lower()) == (422, False)
    form = {"schema": SCHEMA, "values": {"study": study}}
    in_dialog = guarded("POST", VALIDATION_PATH, json=form, headers=OWN_SITE)
    assert (in_dialog.json()["valid"], "zk3q9" in in_dialog.text.lower()) == (False, False)
    # An error here would make this page ignore the next press of Submit.
    run_page = {"referer": f"{OWN_SITE['origin']}/v2/deployments/deployment/1/run"}
    assert guarded("POST", VALIDATION_PATH, json=form, headers=OWN_SITE | run_page).json() == {
        "errors": [],
        "valid": True,
    }
    assert guarded.stored == []


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"model_settings": {"m": KEY}}, "study: model_settings: m: must be a JSON object"),
        ({"model_settings": {"m": {"Helicone-Auth": KEY}}}, "m: unknown key 'Helicone-Auth'"),
        ({"model_settings": {"m": {KEY: 1}}}, "m: has a key that is not allowed there"),
        ({"model_settings": {KEY: 1}}, "model_settings: ...: must be a JSON object"),
        ({"model_settings": {"m": {"max_tokns": 5}}}, "did you mean 'max_tokens'?"),
        ({"model_settings": {"m": {"max_tokens": KEY}}}, "m: max_tokens: must be a whole number"),
        ({"model_settings": {"m": {"dtype": KEY}}}, "dtype: must be one of bfloat16, float16, float32"),
        ({"model_settings": {"m": {"id": "sk-proj-" + "Zk3q9" * 9}}}, "'id' looks like a secret"),
        ({"limit": 0}, "study: limit: must be at least 1"),
        ({"conditions": [{"name": "mine", "step": KEY}]}, "conditions: item 1: unknown key 'step'"),
    ],
)
def test_a_mistake_is_explained_without_its_value_even_with_enforcement_off(guarded, study, message):
    body = {"parameters": {"study": study}, "enforce_parameter_schema": False}
    response = guarded("POST", "/api/deployments/1/create_flow_run", json=body, headers=OWN_SITE)
    assert message in response.json()["detail"]
    assert (KEY in response.text, guarded.stored) == (False, [])


def test_a_variable_that_is_not_set_stops_a_run_but_not_a_schedule(guarded):
    body = {"parameters": {"study": {"api_key_env": "GPT4OMINI_API_KYE"}}}
    assert guarded("POST", "/api/deployments/1/create_flow_run", json=body, headers=OWN_SITE).status_code == 422
    assert guarded("POST", "/api/deployments/1/schedules", json=[body], headers=OWN_SITE).is_success


def test_a_deployment_keeps_its_validation_so_that_the_schedule_dialog_can_refuse(guarded):
    guarded("PATCH", "/api/deployments/1", json={"enforce_parameter_schema": False}, headers=OWN_SITE)
    assert json.loads(guarded.stored[0]) == {"enforce_parameter_schema": True}


def test_only_a_forms_quick_repeat_of_the_same_run_counts_as_one(guarded, monkeypatch):
    def idempotency_key(seed, headers=OWN_SITE):
        body = {"parameters": {"study": {"seed": seed}}}
        guarded("POST", "/api/deployments/1/create_flow_run", json=body, headers=headers)
        return json.loads(guarded.stored[-1]).get("idempotency_key")

    monkeypatch.setattr(submissions, "DOUBLE_CLICK_S", 3600)
    first = idempotency_key(1)
    assert idempotency_key(1) == first != idempotency_key(2)
    assert idempotency_key(1, headers={}) is None
    monkeypatch.setattr(submissions, "DOUBLE_CLICK_S", 0)
    assert idempotency_key(1) != first


def test_a_double_click_counts_as_one_though_the_form_filled_in_defaults_between(guarded, monkeypatch):
    monkeypatch.setattr(submissions, "DOUBLE_CLICK_S", 3600)
    for name, study in [("red-fox", {}), ("red-fox", {"seed": 0}), ("blue-owl", {"seed": 0})]:
        body = {"name": name, "parameters": {"study": study}}
        guarded("POST", "/api/deployments/1/create_flow_run", json=body, headers=OWN_SITE)
    first_click, second_click, other_run = (json.loads(body)["idempotency_key"] for body in guarded.stored)
    assert first_click == second_click != other_run


def test_the_name_of_a_variable_is_passed_on(guarded, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    model_settings = {"api_key_env": "MY_KEY", "api_base": "http://127.0.0.1:1/v1", "max_tokens": 5}
    study = Study(models=["m"], api_key_env="MY_KEY", model_settings={"m": model_settings}).model_dump(mode="json")
    body = {"parameters": {"study": study}, "parameter_openapi_schema": SCHEMA}
    assert guarded("POST", "/api/deployments/", json=body, headers=OWN_SITE).is_success
    monkeypatch.delenv("MY_KEY")
    assert guarded("POST", "/api/deployments/", json=body).is_success
    assert list(map(json.loads, guarded.stored)) == [body, body]


def test_what_a_busy_database_refused_is_stored_once(guarded):
    guarded.busy = 2
    assert guarded("POST", "/api/deployments/1/schedules", content=b"[]").status_code == 200
    assert guarded.stored == [b"[]"]


def test_other_sites_are_refused_and_the_report_needs_the_login(guarded, tmp_path):
    for headers in ({"origin": "https://other.invalid"}, {"origin": "null"}, {"host": "other.invalid:4200"}):
        assert guarded("POST", "/api/flow_runs/", headers=headers).status_code == 403
    assert guarded("POST", "/api/flow_runs/", headers={"origin": "http://localhost:9000"}).is_success
    assert guarded("GET", "/report.html").status_code == 404
    (tmp_path / "report.html").write_text("the report")
    assert [guarded("GET", "/report.html", auth=login).status_code for login in (None, ("me", "other"))] == [401, 401]
    assert guarded("GET", "/report.html").text == "the report"
