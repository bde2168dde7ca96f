"""OpenAI's Batch API: upload a file, create a batch from it, and download a file of replies and one of errors.

The *label* is our own id for a batch, stored as `Batch.batch`. The *provider id* is OpenAI's id for it.
"""

from typing import Any

from openai import AsyncOpenAI

from alphalaw.models.batches.service import (
    CLOCK_SLACK_S,
    TIMEOUT_S,
    BatchRequest,
    BatchResult,
    BatchService,
    EndedBatch,
    NoResultsError,
    as_jsonl,
    read_results,
)
from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.batches import Batch

MAX_ERRORS_SHOWN = 3


class OpenAIBatches(BatchService):
    """Batches at OpenAI. A batch carries our label in its metadata."""

    KEY_VARIABLES = ("OPENAI_API_KEY",)

    def __init__(self, model: str, endpoint: str | None, key: str, headers: dict[str, str]) -> None:
        self._client = AsyncOpenAI(
            api_key=key, base_url=endpoint, default_headers=headers, max_retries=0, timeout=TIMEOUT_S
        )

    async def prepare(self, label: str, requests: list[BatchRequest]) -> tuple[str, str]:
        """Upload the requests, and return the file's id and the endpoint that they are for."""
        url = "/v1/responses" if requests[0].path.endswith("/responses") else "/v1/chat/completions"
        rows = [
            {"custom_id": request.call_id, "method": "POST", "url": url, "body": request.body} for request in requests
        ]
        file = await self._client.files.create(file=(f"alphalaw-{label}.jsonl", as_jsonl(rows)), purpose="batch")
        return file.id, url

    async def create(self, label: str, prepared: Any) -> str:
        """Create a batch from the uploaded file."""
        file_id, url = prepared
        created = await self._client.batches.create(
            input_file_id=file_id, endpoint=url, completion_window="24h", metadata={"alphalaw": label}
        )
        return created.id

    async def find(self, batch: Batch, known_ids: set[str]) -> str | None:
        """Look for our label among the provider's batches, which are listed newest first."""
        async for candidate in self._client.batches.list(limit=100):
            if (candidate.metadata or {}).get("alphalaw") == batch.batch:
                return candidate.id
            if candidate.created_at < batch.created_at - CLOCK_SLACK_S:
                break
        return None

    async def fetch_if_ended(self, provider_id: str) -> EndedBatch | None:
        """Download the batch's results if it has ended."""
        batch = await self._client.batches.retrieve(provider_id)
        if batch.status not in ("completed", "expired", "cancelled", "failed"):
            return None

        is_completed = batch.status == "completed"
        has_replies = batch.request_counts and batch.request_counts.completed
        file_ids = [file_id for file_id in (batch.error_file_id, batch.output_file_id) if file_id]
        if (is_completed and not file_ids) or (has_replies and not batch.output_file_id):
            raise NoResultsError(f"batch {provider_id} has ended, but its output file is not there yet")
        results: dict[str, BatchResult] = {}
        for file_id in file_ids:
            download = await self._client.files.content(file_id)
            results |= read_results(download.content, _read_row)

        errors = (batch.errors and batch.errors.data) or []
        is_refused = any(error.code == "token_limit_exceeded" for error in errors)
        cause = "; ".join(str(error.message) for error in errors[:MAX_ERRORS_SHOWN])
        return EndedBatch("refused" if is_refused else batch.status, results, cause, may_bill_missing=is_completed)

    async def close(self) -> None:
        """Close the connections."""
        await self._client.close()


def _read_row(row: Json) -> BatchResult | None:
    response = row.get("response")
    if response:
        return BatchResult(row["custom_id"], response["status_code"], response["body"])
    if row["error"]["code"] in ("batch_expired", "batch_cancelled"):
        return None
    return BatchResult(row["custom_id"], 500, {"error": row["error"]})
