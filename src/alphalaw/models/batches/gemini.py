"""The Gemini API's batch jobs, with requests and replies in files.

The *label* is our own id for a batch, stored as `Batch.batch`. The *provider id* is Google's name for the job.
"""

import io
from typing import Any

import httpx
from google.genai import Client, types

from alphalaw.models.batches.service import (
    TIMEOUT_S,
    BatchRequest,
    BatchResult,
    BatchService,
    EndedBatch,
    EndState,
    NoResultsError,
    as_jsonl,
    read_results,
)
from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.batches import Batch

DEFAULT_ENDPOINT = "https://generativelanguage.googleapis.com/v1beta"
END_STATES: dict[str, EndState] = {
    "JOB_STATE_SUCCEEDED": "completed",
    "JOB_STATE_PARTIALLY_SUCCEEDED": "completed",
    "JOB_STATE_EXPIRED": "expired",
    "JOB_STATE_CANCELLED": "cancelled",
    "JOB_STATE_FAILED": "failed",
}
HTTP_STATUS_BY_RPC_CODE = {3: 400, 9: 400, 11: 400, 16: 401, 7: 403, 5: 404, 8: 429}
"""An error in a batch may have one of Google's RPC codes in place of an HTTP status."""


class GeminiBatches(BatchService):
    """Batches at Google. A batch carries our label in its display name."""

    KEY_VARIABLES = ("GOOGLE_API_KEY", "GEMINI_API_KEY")

    def __init__(self, model: str, endpoint: str | None, key: str, headers: dict[str, str]) -> None:
        # Given an httpx client, the SDK does not use aiohttp, with which it resends a request after a disconnect.
        self._http = httpx.AsyncClient(headers=headers, timeout=TIMEOUT_S, follow_redirects=True)
        self._model = model
        self._endpoint = endpoint or DEFAULT_ENDPOINT
        self._key = key
        options = types.HttpOptions(httpx_async_client=self._http, timeout=TIMEOUT_S * 1000)
        if endpoint:
            # litellm's endpoint ends in the API's version, which the SDK wants as a separate option.
            root, _, version = endpoint.rpartition("/")
            has_version = version.startswith("v1")
            options.base_url = root if has_version else endpoint
            options.api_version = version if has_version else ""
        self._client = Client(api_key=key, vertexai=False, http_options=options).aio

    async def prepare(self, label: str, requests: list[BatchRequest]) -> str | None:
        """Upload the requests, and return the file's name."""
        rows = [{"key": request.call_id, "request": _with_older_schema(request.body)} for request in requests]
        config = types.UploadFileConfig(display_name=f"alphalaw-{label}", mime_type="jsonl")
        file = await self._client.files.upload(file=io.BytesIO(as_jsonl(rows)), config=config)
        return file.name

    async def create(self, label: str, prepared: Any) -> str:
        """Create a batch job from the uploaded file."""
        config = types.CreateBatchJobConfig(display_name=f"alphalaw-{label}")
        job = await self._client.batches.create(model=self._model, src=prepared, config=config)
        return str(job.name)

    async def find(self, batch: Batch, known_ids: set[str]) -> str | None:
        """Look for our label among the provider's batch jobs."""
        async for candidate in await self._client.batches.list(config=types.ListBatchJobsConfig(page_size=100)):
            if candidate.display_name == f"alphalaw-{batch.batch}":
                return candidate.name
        return None

    async def fetch_if_ended(self, provider_id: str) -> EndedBatch | None:
        """Download the batch's results if it has ended."""
        job = await self._client.batches.get(name=provider_id)
        state = END_STATES.get(job.state.value) if job.state else None
        if state is None:
            return None

        file = job.dest and job.dest.file_name
        if state == "completed" and not file:
            raise NoResultsError(f"batch {provider_id} has ended, but its output file is not there yet")
        results = read_results(await self._client.files.download(file=file), _read_row) if file else {}
        if state == "failed":
            # The SDK leaves out a job's error, so we fetch the job again with a plain HTTP request.
            operation = await self._http.get(f"{self._endpoint}/{provider_id}", headers={"x-goog-api-key": self._key})
            error = operation.raise_for_status().json().get("error") or {}
            return EndedBatch("refused" if _http_status(error) == 429 else state, results, error.get("message", ""))
        # Google does not say whether it bills the work of a job that expires or is cancelled, and delivers none.
        return EndedBatch(state, results, may_bill_missing=True)

    async def close(self) -> None:
        """Close the connections."""
        await self._http.aclose()


def _with_older_schema(body: Json) -> Json:
    """Return the request with its JSON schema as `responseSchema`.

    Batches are reported to garble their replies under the newer `response_json_schema`, which litellm sends.
    """
    config = dict(body.get("generationConfig", {}))
    schema = config.pop("response_json_schema", None)
    if not schema:
        return body
    properties = {name: {"type": definition["type"].upper()} for name, definition in schema["properties"].items()}
    config["responseSchema"] = {
        "type": "OBJECT",
        "properties": properties,
        "required": schema["required"],
        "propertyOrdering": list(properties),
    }
    return body | {"generationConfig": config}


def _read_row(row: Json) -> BatchResult:
    if "response" in row:
        return BatchResult(row["key"], 200, row["response"])
    error = row.get("error") or row["status"]
    return BatchResult(row["key"], _http_status(error), {"error": error})


def _http_status(error: Json) -> int:
    code: int = error.get("code", 500)
    return code if code >= 400 else HTTP_STATUS_BY_RPC_CODE.get(code, 500)
