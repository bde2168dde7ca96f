"""What `serve` does with a request that carries a flow's parameters, so that each of the UI's forms shows a refusal.

The forms differ. The pages for a custom run and for editing a deployment show the error of the request that submits
them, but after an error from validation they ignore the next press of their button. The schedule dialog shows only
errors from validation, and closes without a word if saving fails.
"""

import json
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any
from uuid import uuid4

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response

from alphalaw.digest import digest
from alphalaw.server.parameter_checks import VariableRule, find_mistake

VALIDATION_PATH = "/api/ui/schemas/validate"
CARRIES_PARAMETERS = re.compile(rf"{VALIDATION_PATH}|/api/(deployments|flow_runs|automations)\b")
# Matches /api/deployments/ID, /api/deployments/ID/schedules and /api/deployments/ID/create_flow_run.
OF_A_DEPLOYMENT = re.compile(r"(/api/deployments/[\da-f-]+)(?:/(schedules|create_flow_run)\b.*)?")
FORM_PAGE = re.compile(r"/deployments/deployment/[^/]+/(run|edit|duplicate)\b")
DOUBLE_CLICK_S = 10
"""A form that starts the same run again within this time is taken to have been clicked twice."""
Json = dict[str, Any]


class Submissions:
    """Refuses secrets and mistakes before Prefect stores them, and makes one run of a double click."""

    def __init__(self, read: Callable[[str], Awaitable[Json]]) -> None:
        """`read` gets a path of Prefect's API, and returns an empty object if there is nothing there."""
        self._read = read
        self._recent_runs: dict[str, tuple[float, str]] = {}
        """By a hash of its deployment and parameters: when a run was asked for, and its idempotency key."""

    async def review(self, path: str, body: bytes, headers: Headers) -> Response | bytes:
        """Return either the answer to the request, or the body to pass on to Prefect."""
        if not CARRIES_PARAMETERS.match(path):
            return body
        try:
            sent = json.loads(body)
        except (ValueError, RecursionError):
            return body
        if path == VALIDATION_PATH:
            return _validate(sent, headers) or body

        is_from_browser = "origin" in headers
        deployment = OF_A_DEPLOYMENT.fullmatch(path)
        action = deployment[2] if deployment else None
        schema = (await self._read(deployment[1])).get("parameter_openapi_schema") if deployment else None
        # A script's run may start on another machine. A schedule is saved, so that its run can fail with the cause.
        variables: VariableRule = "any"
        if is_from_browser:
            variables = "plausible" if action == "schedules" else "set"
        for item in sent if isinstance(sent, list) else [sent]:
            if not isinstance(item, dict):
                continue
            schema = item.get("parameter_openapi_schema") or schema
            if refusal := _refusal(item, schema if deployment or is_from_browser else None, variables):
                return refusal

        if not isinstance(sent, dict):
            return body
        if schema and sent.get("enforce_parameter_schema") is False and action is None:
            # Without it the schedule dialog does not validate, and so could not show a refusal.
            return json.dumps(sent | {"enforce_parameter_schema": True}).encode()
        if action == "create_flow_run" and is_from_browser and not sent.get("idempotency_key"):
            return json.dumps(sent | {"idempotency_key": self._idempotency_key(path, sent)}).encode()
        return body

    def _idempotency_key(self, path: str, sent: Json) -> str:
        """Prefect answers a second request with the same key by returning the first one's run."""
        now = time.monotonic()
        self._recent_runs = {run: seen for run, seen in self._recent_runs.items() if now - seen[0] < DOUBLE_CLICK_S}
        _, key = self._recent_runs.setdefault(digest(path, sent.get("parameters")), (now, str(uuid4())))
        return key


def _refusal(item: Json, schema: Json | None, variables: VariableRule) -> Response | None:
    """Check a run, a schedule, a deployment or an automation. The last two hold parameters further down."""
    rest = {name: value for name, value in item.items() if name in ("schedules", "actions")}
    rest |= {name: value for name, value in item.items() if name.startswith("actions_on_")}
    mistake = find_mistake(item.get("parameters"), schema, variables=variables)
    mistake = mistake or find_mistake(rest, None, variables="any" if variables == "any" else "plausible")
    return JSONResponse({"detail": str(mistake)}, 422) if mistake else None


def _validate(sent: Any, headers: Headers) -> Response | None:
    """Answer a form that validates a flow's parameters. Prefect answers the others, such as those of blocks."""
    schema = sent.get("schema") if isinstance(sent, dict) else None
    if not isinstance(schema, dict) or schema.get("title") != "Parameters" or not schema.get("properties"):
        return None
    mistake = find_mistake(sent.get("values"), schema, variables="plausible")
    if mistake is None or FORM_PAGE.search(headers.get("referer", "")):
        return JSONResponse({"errors": [], "valid": True})
    # An error inside a JSON field is never drawn. Under the last field, it stands beside the button.
    fields = schema["properties"]
    last_field = max(fields, key=lambda name: fields[name].get("position", 0))
    return JSONResponse({"errors": [{"property": last_field, "errors": [str(mistake)]}], "valid": False})
