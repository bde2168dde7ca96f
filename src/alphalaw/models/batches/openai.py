"""OpenAI's Batch API: upload a file, create a batch from it, and download a file of replies and one of errors."""

from typing import Any

from openai import AsyncOpenAI

from alphalaw.models.batches.service import (
    CLOCK_SLACK_S,
    TIMEOUT_S,
    BatchRequest,
    BatchResults,
    Ending,
    NoResultsError,
    Service,
    as_jsonl,
    read_results,
)
from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.batches import Batch


class OpenAIBatches(Service):
    KEY_VARIABLES = ("OPENAI_API_KEY",)

    def __init__(self, model: str, endpoint: str | None, key: str, headers: dict[str, str]) -> None:
        self._client = AsyncOpenAI(
            api_key=key, base_url=endpoint, default_headers=headers, max_retries=0, timeout=TIMEOUT_S
        )

    async def prepare(self, label: str, requests: list[BatchRequest]) -> tuple[str, str]:
        url = "/v1/responses" if requests[0].path.endswith("/responses") else "/v1/chat/completions"
        rows = [
            {"custom_id": request.call_id, "method": "POST", "url": url, "body": request.body} for request in requests
        ]
        file = await self._client.files.create(file=(f"alphalaw-{label}.jsonl", as_jsonl(rows)), purpose="batch")
        return file.id, url

    async def create(self, label: str, prepared: Any) -> str:
        file_id, url = prepared
        created = await self._client.batches.create(
            input_file_id=file_id, endpoint=url, completion_window="24h", metadata={"alphalaw": label}
        )
        return created.id

    async def find(self, batch: Batch, others: set[str]) -> str | None:
        async for listed in self._client.batches.list(limit=100):
            if (listed.metadata or {}).get("alphalaw") == batch.batch:
                return listed.id
            if listed.created_at < batch.created_at - CLOCK_SLACK_S:
                break
        return None

    async def ending(self, provider_id: str) -> Ending | None:
        batch = await self._client.batches.retrieve(provider_id)
        if batch.status not in ("completed", "expired", "cancelled", "failed"):
            return None
        counts, is_completed = batch.request_counts, batch.status == "completed"
        files = [file for file in (batch.error_file_id, batch.output_file_id) if file]
        if (is_completed and not files) or (counts and counts.completed and not batch.output_file_id):
            raise NoResultsError(f"batch {provider_id} has ended, but its output file is not there yet")
        results: BatchResults = {}
        for file in files:
            results |= read_results((await self._client.files.content(file)).content, _result)
        errors = (batch.errors and batch.errors.data) or []
        is_refused = any(error.code == "token_limit_exceeded" for error in errors)
        cause = "; ".join(str(error.message) for error in errors[:3])
        return Ending("refused" if is_refused else batch.status, results, cause, is_completed)

    async def close(self) -> None:
        await self._client.close()


def _result(row: Json) -> BatchResults:
    if response := row.get("response"):
        return {row["custom_id"]: (response["status_code"], response["body"])}
    was_run = row["error"]["code"] not in ("batch_expired", "batch_cancelled")
    return {row["custom_id"]: (500, {"error": row["error"]})} if was_run else {}
