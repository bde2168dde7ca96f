"""The Gemini API's batch jobs, with requests and replies in files."""

import io
from typing import Any

import httpx
from google.genai import Client, types

from alphalaw.models.batches.service import (
    TIMEOUT_S,
    BatchRequest,
    BatchResults,
    Ending,
    EndState,
    NoResultsError,
    Service,
    as_jsonl,
    read_results,
)
from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.batches import Batch

ENDPOINT = "https://generativelanguage.googleapis.com/v1beta"
ENDINGS: dict[str, EndState] = {
    "JOB_STATE_SUCCEEDED": "completed",
    "JOB_STATE_PARTIALLY_SUCCEEDED": "completed",
    "JOB_STATE_EXPIRED": "expired",
    "JOB_STATE_CANCELLED": "cancelled",
    "JOB_STATE_FAILED": "failed",
}
STATUSES = {3: 400, 9: 400, 11: 400, 16: 401, 7: 403, 5: 404, 8: 429}
"""From Google's RPC codes to HTTP's."""


class GeminiBatches(Service):
    KEY_VARIABLES = ("GOOGLE_API_KEY", "GEMINI_API_KEY")

    def __init__(self, model: str, endpoint: str | None, key: str, headers: dict[str, str]) -> None:
        # Given an httpx client, the SDK does not use aiohttp, with which it resends a request after a disconnect.
        self._http = httpx.AsyncClient(headers=headers, timeout=TIMEOUT_S, follow_redirects=True)
        self._model, self._endpoint, self._key = model, endpoint or ENDPOINT, key
        options = types.HttpOptions(httpx_async_client=self._http, timeout=TIMEOUT_S * 1000)
        if endpoint:
            # litellm's endpoint ends in the API's version, which the SDK takes apart from it.
            root, _, version = endpoint.rpartition("/")
            options.base_url, options.api_version = (root, version) if version.startswith("v1") else (endpoint, "")
        self._client = Client(api_key=key, vertexai=False, http_options=options).aio

    async def prepare(self, label: str, requests: list[BatchRequest]) -> str | None:
        content = io.BytesIO(
            as_jsonl([{"key": request.call_id, "request": _for_batch(request.body)} for request in requests])
        )
        config = types.UploadFileConfig(display_name=f"alphalaw-{label}", mime_type="jsonl")
        return (await self._client.files.upload(file=content, config=config)).name

    async def create(self, label: str, prepared: Any) -> str:
        config = types.CreateBatchJobConfig(display_name=f"alphalaw-{label}")
        return str((await self._client.batches.create(model=self._model, src=prepared, config=config)).name)

    async def find(self, batch: Batch, others: set[str]) -> str | None:
        async for listed in await self._client.batches.list(config=types.ListBatchJobsConfig(page_size=100)):
            if listed.display_name == f"alphalaw-{batch.batch}":
                return listed.name
        return None

    async def ending(self, provider_id: str) -> Ending | None:
        job = await self._client.batches.get(name=provider_id)
        if not job.state or not (state := ENDINGS.get(job.state.value)):
            return None
        file = job.dest and job.dest.file_name
        if state == "completed" and not file:
            raise NoResultsError(f"batch {provider_id} has ended, but its output file is not there yet")
        results = read_results(await self._client.files.download(file=file), _result) if file else {}
        if state == "failed":
            # The SDK leaves a job's error out.
            operation = await self._http.get(f"{self._endpoint}/{provider_id}", headers={"x-goog-api-key": self._key})
            error = operation.raise_for_status().json().get("error") or {}
            return Ending("refused" if _status(error) == 429 else state, results, error.get("message", ""))
        # Google does not say whether it bills the work of a job that expires or is cancelled, and delivers none.
        return Ending(state, results, may_bill_the_rest=True)

    async def close(self) -> None:
        await self._http.aclose()


def _for_batch(body: Json) -> Json:
    """Batches are reported to garble replies under `response_json_schema`, and not under the older `responseSchema`."""
    config = dict(body.get("generationConfig", {}))
    if not (schema := config.pop("response_json_schema", None)):
        return body
    properties = {name: {"type": inner["type"].upper()} for name, inner in schema["properties"].items()}
    older = {
        "type": "OBJECT",
        "properties": properties,
        "required": schema["required"],
        "propertyOrdering": [*properties],
    }
    return body | {"generationConfig": config | {"responseSchema": older}}


def _result(row: Json) -> BatchResults:
    if "response" in row:
        return {row["key"]: (200, row["response"])}
    error = row.get("error") or row["status"]
    return {row["key"]: (_status(error), {"error": error})}


def _status(error: Json) -> int:
    code: int = error.get("code", 500)
    return code if code >= 400 else STATUSES.get(code, 500)
