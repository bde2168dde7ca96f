"""Anthropic's Message Batches. A batch there has no label, so ours goes into the id of each request."""

from typing import Any

import httpx2
from anthropic import AsyncAnthropic
from anthropic.types.messages import MessageBatch

from alphalaw.models.batches.service import (
    CLOCK_SLACK_S,
    TIMEOUT_S,
    BatchRequest,
    BatchResults,
    Ending,
    NoResultsError,
    Service,
    UndecidedError,
    read_results,
)
from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.batches import Batch

STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches(Service):
    KEY_VARIABLES = ("ANTHROPIC_API_KEY",)

    def __init__(self, model: str, endpoint: str | None, key: str, headers: dict[str, str]) -> None:
        base_url = endpoint and endpoint.removesuffix("/v1/messages")
        self._client = AsyncAnthropic(
            api_key=key, base_url=base_url, default_headers=headers, max_retries=0, timeout=TIMEOUT_S
        )
        self._batches = self._client.messages.batches

    async def prepare(self, label: str, requests: list[BatchRequest]) -> tuple[list[Json], Json]:
        betas = sorted({beta for request in requests for beta in request.beta_header.split(",") if beta})
        rows = [{"custom_id": f"{label}-{request.call_id}", "params": request.body} for request in requests]
        return rows, {"anthropic-beta": ",".join(betas)} if betas else {}

    async def create(self, label: str, prepared: Any) -> str:
        requests, headers = prepared
        return (await self._batches.create(requests=requests, extra_headers=headers)).id

    async def find(self, batch: Batch, others: set[str]) -> str | None:
        running = []
        async for listed in self._batches.list(limit=1000):
            if listed.created_at.timestamp() < batch.created_at - CLOCK_SLACK_S:
                break
            if listed.id in others or sum(listed.request_counts.to_dict().values()) != batch.n_calls:  # type: ignore[arg-type]
                continue
            if listed.processing_status != "ended":
                running.append(listed.id)
            elif f'"{batch.batch}-'.encode() in await self._download(listed):
                return listed.id
        if running:
            raise UndecidedError(
                f"it may be {' or '.join(running)}, but Anthropic shows a batch's requests only once it ends"
            )
        return None

    async def _download(self, batch: MessageBatch) -> bytes:
        """The SDK's own reader gives up at a broken line."""
        if not batch.results_url:
            raise NoResultsError(f"batch {batch.id} has ended, but its results are not there yet")
        return (await self._client.get(batch.results_url, cast_to=httpx2.Response)).content

    async def ending(self, provider_id: str) -> Ending | None:
        batch = await self._batches.retrieve(provider_id)
        if batch.processing_status != "ended":
            return None
        results = read_results(await self._download(batch), _result)
        counts = batch.request_counts
        if counts.canceled or counts.expired:
            return Ending("cancelled" if counts.canceled else "expired", results)
        return Ending("completed", results, may_bill_the_rest=True)

    async def close(self) -> None:
        await self._client.close()


def _result(row: Json) -> BatchResults:
    call_id, result = row["custom_id"].partition("-")[2], row["result"]
    if result["type"] == "errored":
        return {call_id: (STATUSES.get(result["error"].get("error", {}).get("type"), 500), result["error"])}
    return {call_id: (200, result["message"])} if result["type"] == "succeeded" else {}
