"""The interface to a provider's batch API, which `BatchGateway` calls and each provider's module implements.

A batch has two ids. Its *label* is ours, and is chosen before it is submitted. Its *provider id* comes back when it is
created. If a run dies between the two, a later run finds the batch again by its label.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, ClassVar, Literal, Self

from alphalaw.errors import InputError
from alphalaw.models.route import Route
from alphalaw.protocol.replies import Json
from alphalaw.store.ledger.batches import Batch

TIMEOUT_S = 600
CLOCK_SLACK_S = 900
"""How far the provider's clock may be behind the ledger's."""
SERVICE_CLASSES = {"openai": "OpenAIBatches", "anthropic": "AnthropicBatches", "gemini": "GeminiBatches"}
"""By litellm's name for the provider, which is also the name of the module in this package."""
EndState = Literal["completed", "expired", "cancelled", "failed", "refused"]
"""How a batch ended. It is `refused` if the provider's queue was too full to take it."""


@dataclass(frozen=True)
class BatchRequest:
    """One call of a batch, as the provider's live endpoint would get it."""

    call_id: str
    """The call key."""
    path: str
    """The path of the live endpoint."""
    body: Json
    """The request in the provider's own format."""
    beta_header: str = ""
    """The Anthropic beta features that the request needs, separated by commas."""

    @classmethod
    def from_http(cls, call_id: str, request: Any) -> Self:
        """Build one from the HTTP request that litellm would send."""
        return cls(call_id, request.url.path, json.loads(request.content), request.headers.get("anthropic-beta", ""))


@dataclass(frozen=True)
class BatchResult:
    """The outcome of one call of a batch, as the provider's live endpoint would have answered."""

    call_id: str
    """The call key."""
    status: int
    """The HTTP status."""
    body: Json
    """The reply or the error, in the provider's own format."""


@dataclass(frozen=True)
class EndedBatch:
    """A batch that the provider has finished with."""

    state: EndState
    """How it ended."""
    results: dict[str, BatchResult] = field(default_factory=dict)
    """By call key. Any of the batch's calls may be missing."""
    cause: str = ""
    """The provider's explanation, if the batch failed."""
    may_bill_missing: bool = False
    """Whether the calls that have no result may have been billed."""


class UndecidedError(Exception):
    """A batch at the provider may be the one that we are looking for, but that cannot be known until it ends."""


class NoResultsError(Exception):
    """A batch has ended, but its results cannot be fetched yet."""


class BatchService(ABC):
    """One provider's batch API. Only `create` can cost money, and no method ever retries a request by itself."""

    KEY_VARIABLES: ClassVar[tuple[str, ...]]
    """The environment variables that may hold the provider's API key, in order of preference."""

    @abstractmethod
    def __init__(self, model: str, endpoint: str | None, key: str, headers: dict[str, str]) -> None: ...

    @abstractmethod
    async def prepare(self, label: str, requests: list[BatchRequest]) -> Any:
        """Do all that comes before creating a batch, such as an upload, and return what `create` needs."""

    @abstractmethod
    async def create(self, label: str, prepared: Any) -> str:
        """Create the batch, and return its provider id."""

    @abstractmethod
    async def find(self, batch: Batch, known_ids: set[str]) -> str | None:
        """Return the provider id of a batch whose creation was never recorded, or None if it is not found.

        Args:
            batch: The batch as the ledger has it.
            known_ids: The provider ids of our other batches, which need not be looked at.

        Raises:
            UndecidedError: If it cannot be told yet.
        """

    @abstractmethod
    async def fetch_if_ended(self, provider_id: str) -> EndedBatch | None:
        """Return a batch with its results, or None while it is still running.

        Raises:
            NoResultsError: If it has ended but its results are not ready.
        """

    @abstractmethod
    async def close(self) -> None:
        """Close the connections to the provider."""


def load_service_class(route: Route) -> type[BatchService]:
    """Import the provider's module, and with it the provider's SDK, and return its service class.

    Raises:
        InputError: If the SDK is not installed.
    """
    try:
        module = import_module(f"alphalaw.models.batches.{route.provider}")
    except ImportError:
        raise InputError(f"Batches of {route.model} need its provider's SDK. Run `pip install '.[batch]'`.") from None
    service_class: type[BatchService] = getattr(module, SERVICE_CLASSES[route.provider])
    return service_class


def check_can_batch(routes: Iterable[Route]) -> None:
    """Raise InputError if none of these models can be batched, or if one that can lacks its provider's SDK."""
    batched_routes = [route for route in routes if route.is_batched]
    if not batched_routes:
        raise InputError(
            "None of this study's models has a batch API that alphalaw can use. Only the models of OpenAI, Anthropic "
            "and Gemini (gemini/NAME) do. Leave out --batch."
        )
    for route in batched_routes:
        load_service_class(route)


def as_jsonl(rows: list[Json]) -> bytes:
    """Return the contents of a file with one row of JSON on each line."""
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def read_results(content: bytes, read_row: Callable[[Json], BatchResult | None]) -> dict[str, BatchResult]:
    """Read a file of results, by call key. A broken line costs only its own call's result.

    Args:
        content: One row of JSON on each line.
        read_row: Reads a row in the provider's format. It returns None for a call that was never run.
    """
    results = {}
    for line in content.splitlines():
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            result = read_row(json.loads(line))
            if result:
                results[result.call_id] = result
    return results
