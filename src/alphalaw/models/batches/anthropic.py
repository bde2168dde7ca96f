"""Anthropic's Message Batches. A batch there cannot be labelled, so our label goes into each of its requests.

The *label* is our own id for a batch, stored as `Batch.batch`. With it, `find` can recognise a batch whose provider id
was never recorded.
"""

from typing import Any

import httpx2
from anthropic import AsyncAnthropic
from anthropic.types.messages import MessageBatch

from alphalaw.models.batches.service import (
    CLOCK_SLACK_S,
    TIMEOUT_S,
    BatchRequest,
    BatchResult,
    BatchService,
    EndedBatch,
    NoResultsError,
    UndecidedError,
    read_results,
)
from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.batches import Batch

STATUS_BY_ERROR_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches(BatchService):
    """Batches at Anthropic. The id of each request is our label, a hyphen, and the call key."""

    KEY_VARIABLES = ("ANTHROPIC_API_KEY",)

    def __init__(self, model: str, endpoint: str | None, key: str, headers: dict[str, str]) -> None:
        base_url = endpoint and endpoint.removesuffix("/v1/messages")
        self._client = AsyncAnthropic(
            api_key=key, base_url=base_url, default_headers=headers, max_retries=0, timeout=TIMEOUT_S
        )
        self._batches = self._client.messages.batches

    async def prepare(self, label: str, requests: list[BatchRequest]) -> tuple[list[Json], Json]:
        """Return the requests and the headers for `create`. Anthropic needs no upload."""
        betas: set[str] = set()
        for request in requests:
            betas.update(beta for beta in request.beta_header.split(",") if beta)
        headers = {"anthropic-beta": ",".join(sorted(betas))} if betas else {}
        rows = [{"custom_id": f"{label}-{request.call_id}", "params": request.body} for request in requests]
        return rows, headers

    async def create(self, label: str, prepared: Any) -> str:
        """Create a batch from the requests."""
        requests, headers = prepared
        created = await self._batches.create(requests=requests, extra_headers=headers)
        return created.id

    async def find(self, batch: Batch, known_ids: set[str]) -> str | None:
        """Look for our label in the results of each recent batch of the right size. They are listed newest first."""
        label = batch.batch
        start_of_our_request_ids = f'"{label}-'.encode()
        running = []
        async for candidate in self._batches.list(limit=1000):
            if candidate.created_at.timestamp() < batch.created_at - CLOCK_SLACK_S:
                break
            n_calls = sum(candidate.request_counts.to_dict().values())  # type: ignore[arg-type]
            if candidate.id in known_ids or n_calls != batch.n_calls:
                continue
            if candidate.processing_status != "ended":
                running.append(candidate.id)
            elif start_of_our_request_ids in await self._download(candidate):
                return candidate.id
        if running:
            raise UndecidedError(
                f"it may be {' or '.join(running)}, but Anthropic shows a batch's requests only once it ends"
            )
        return None

    async def _download(self, batch: MessageBatch) -> bytes:
        """Return the batch's raw results. The SDK's own reader would give up at a broken line."""
        if not batch.results_url:
            raise NoResultsError(f"batch {batch.id} has ended, but its results are not there yet")
        response = await self._client.get(batch.results_url, cast_to=httpx2.Response)
        return response.content

    async def fetch_if_ended(self, provider_id: str) -> EndedBatch | None:
        """Download the batch's results if it has ended."""
        batch = await self._batches.retrieve(provider_id)
        if batch.processing_status != "ended":
            return None
        results = read_results(await self._download(batch), _read_row)
        counts = batch.request_counts
        if counts.canceled or counts.expired:
            return EndedBatch("cancelled" if counts.canceled else "expired", results)
        return EndedBatch("completed", results, may_bill_missing=True)

    async def close(self) -> None:
        """Close the connections."""
        await self._client.close()


def _read_row(row: Json) -> BatchResult | None:
    """Return one call's result, or None if the call was cancelled or expired before it ran."""
    _, _, call_id = row["custom_id"].partition("-")
    result = row["result"]
    if result["type"] == "succeeded":
        return BatchResult(call_id, 200, result["message"])
    if result["type"] == "errored":
        error_type = result["error"].get("error", {}).get("type")
        return BatchResult(call_id, STATUS_BY_ERROR_TYPE.get(error_type, 500), result["error"])
    return None
