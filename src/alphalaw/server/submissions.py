"""Reviewing the requests that carry a flow's parameters, before Prefect stores them.

`middleware` passes each request here, and `parameter_checks` finds the mistakes. This module decides how to refuse, so
that the user sees the reason. Prefect's forms show errors in different ways:

- The pages for a custom run and for editing a deployment show the error of the request that submits them. After an
  error from the validation request that comes first, they ignore the next press of their button.
- The schedule dialog shows only errors from validation, and closes without a word if saving fails.
"""

import json
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from uuid import uuid4

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response

from alphalaw.digest import digest
from alphalaw.server.parameter_checks import Mistake, VariableRule, find_mistake

Json = dict[str, Any]

VALIDATION_PATH = "/api/ui/schemas/validate"
PATH_WITH_PARAMETERS = re.compile(rf"{VALIDATION_PATH}|/api/(deployments|flow_runs|automations)\b")
DEPLOYMENT_PATH = re.compile(
    r"""
    (?P<deployment> /api/deployments/[\da-f-]+ )           # /api/deployments/ID
    (?: / (?P<action> schedules | create_flow_run ) \b.* )?  # /api/deployments/ID/schedules
    """,
    re.VERBOSE,
)
FORM_PAGE = re.compile(r"/deployments/deployment/[^/]+/(run|edit|duplicate)\b")
"""The UI's pages that show the error of the request that submits them."""
DOUBLE_CLICK_S = 10
"""A form that starts the same run again within this time is taken to have been clicked twice."""


@dataclass(frozen=True)
class _RecentRun:
    requested_at: float
    idempotency_key: str


class SubmissionReviewer:
    """Refuses secrets and mistakes in a flow's parameters, and turns a double click into one run."""

    def __init__(self, read_from_api: Callable[[str], Awaitable[Json]]) -> None:
        """`read_from_api` gets a path of Prefect's API, and returns an empty object if there is nothing there."""
        self._read_from_api = read_from_api
        self._recent_runs: dict[str, _RecentRun] = {}
        """By a hash of the deployment and the run's name or parameters."""

    async def review(self, path: str, body: bytes, headers: Headers) -> Response | bytes:
        """Return either the response to the request, or the body to pass on to Prefect."""
        if not PATH_WITH_PARAMETERS.match(path):
            return body
        try:
            submitted = json.loads(body)
        except (ValueError, RecursionError):
            return body
        if path == VALIDATION_PATH:
            return _answer_validation(submitted, headers) or body

        is_from_browser = "origin" in headers
        action = None
        schema = None
        deployment_path = DEPLOYMENT_PATH.fullmatch(path)
        if deployment_path:
            action = deployment_path["action"]
            deployment = await self._read_from_api(deployment_path["deployment"])
            schema = deployment.get("parameter_openapi_schema")

        # A script may create a deployment with any parameters, and those are searched only for secrets.
        checks_schema = is_from_browser or deployment_path is not None
        variable_rule = _choose_variable_rule(action, is_from_browser)
        items = submitted if isinstance(submitted, list) else [submitted]
        for item in items:
            if not isinstance(item, dict):
                continue
            schema = item.get("parameter_openapi_schema") or schema
            mistake = _find_mistake_in(item, schema if checks_schema else None, variable_rule)
            if mistake:
                return JSONResponse({"detail": str(mistake)}, HTTPStatus.UNPROCESSABLE_ENTITY)

        if not isinstance(submitted, dict):
            return body
        # With no action, the request creates or edits the deployment itself.
        if schema and action is None and submitted.get("enforce_parameter_schema") is False:
            # Without enforcement the schedule dialog does not validate, and so could not show a refusal.
            return json.dumps(submitted | {"enforce_parameter_schema": True}).encode()
        if action == "create_flow_run" and is_from_browser and not submitted.get("idempotency_key"):
            return json.dumps(submitted | {"idempotency_key": self._idempotency_key(path, submitted)}).encode()
        return body

    def _idempotency_key(self, path: str, submitted: Json) -> str:
        """Return the same key for both clicks of a double click. Prefect then answers both with the first one's run."""
        now = time.monotonic()
        self._recent_runs = {
            run_hash: run for run_hash, run in self._recent_runs.items() if now - run.requested_at < DOUBLE_CLICK_S
        }
        # The form fills in its defaults a moment after it opens, so the two clicks may differ in their parameters. The
        # name that it has generated for the run is the same.
        run_hash = digest(path, submitted.get("name") or submitted.get("parameters"))
        return self._recent_runs.setdefault(run_hash, _RecentRun(now, str(uuid4()))).idempotency_key


def _choose_variable_rule(action: str | None, is_from_browser: bool) -> VariableRule:
    """Return what a named environment variable must be: anything, unlike an API key ("plausible"), or set here."""
    if not is_from_browser:
        # A script's run may start on another machine, which has other variables.
        return "any"
    if action == "schedules":
        # The dialog could not show a refusal. The schedule is saved, and its run fails with the cause.
        return "plausible"
    return "set"


def _find_mistake_in(item: Json, schema: Json | None, variable_rule: VariableRule) -> Mistake | None:
    """Check a submitted run, schedule, deployment or automation."""
    mistake = find_mistake(item.get("parameters"), schema, variable_rule=variable_rule)
    if mistake:
        return mistake
    # A deployment's schedules and an automation's actions hold parameters of their own.
    nested = {name: value for name, value in item.items() if _holds_nested_parameters(name)}
    return find_mistake(nested, schema=None, variable_rule="any" if variable_rule == "any" else "plausible")


def _holds_nested_parameters(field: str) -> bool:
    return field in ("schedules", "actions") or field.startswith("actions_on_")


def _answer_validation(submitted: Any, headers: Headers) -> Response | None:
    """Answer a form that validates a flow's parameters. Return None for other forms, such as those of blocks."""
    schema = submitted.get("schema") if isinstance(submitted, dict) else None
    if not isinstance(schema, dict) or schema.get("title") != "Parameters" or not schema.get("properties"):
        return None

    mistake = find_mistake(submitted.get("values"), schema, variable_rule="plausible")
    # These pages are told that all is well here, and get the refusal when they submit.
    is_refused_on_submit = FORM_PAGE.search(headers.get("referer", ""))
    if mistake is None or is_refused_on_submit:
        return JSONResponse({"errors": [], "valid": True})

    # The UI never draws an error inside a JSON field. Under the last field, it stands beside the button.
    fields = schema["properties"]
    last_field = max(fields, key=lambda name: fields[name].get("position", 0))
    return JSONResponse({"errors": [{"property": last_field, "errors": [str(mistake)]}], "valid": False})
