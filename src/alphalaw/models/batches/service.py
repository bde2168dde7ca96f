"""What each provider's batch API is asked to do."""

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
SERVICES = {"openai": "OpenAIBatches", "anthropic": "AnthropicBatches", "gemini": "GeminiBatches"}
"""By litellm's name for the provider, which is also the name of the module here."""
BatchResults = dict[str, tuple[int, Json]]
"""By call, the status and body that the live endpoint would have answered with."""
EndState = Literal["completed", "expired", "cancelled", "failed", "refused"]
"""A refused batch found no room in the provider's queue."""


@dataclass(frozen=True)
class BatchRequest:
    """One request as the provider's live endpoint would get it."""

    call_id: str
    path: str
    body: Json
    beta_header: str = ""

    @classmethod
    def of(cls, call_id: str, request: Any) -> Self:
        """From an HTTP request."""
        return cls(call_id, request.url.path, json.loads(request.content), request.headers.get("anthropic-beta", ""))


@dataclass(frozen=True)
class Ending:
    """A batch that the provider has finished with."""

    state: EndState
    results: BatchResults = field(default_factory=dict)
    cause: str = ""
    may_bill_the_rest: bool = False
    """Whether the calls without a result may have been billed."""


class UndecidedError(Exception):
    """A batch at the provider may be the lost one, and cannot be told from another until it ends."""


class NoResultsError(Exception):
    """A batch has ended, but its results cannot be fetched yet."""


class Service(ABC):
    """Only `create` can cost money, and no method ever repeats a request by itself."""

    KEY_VARIABLES: ClassVar[tuple[str, ...]]

    @abstractmethod
    def __init__(self, model: str, endpoint: str | None, key: str, headers: dict[str, str]) -> None: ...

    @abstractmethod
    async def prepare(self, label: str, requests: list[BatchRequest]) -> Any:
        """Do all that comes before creating a batch, such as an upload, and return what `create` needs."""

    @abstractmethod
    async def create(self, label: str, prepared: Any) -> str:
        """The provider's id for the new batch."""

    @abstractmethod
    async def find(self, batch: Batch, others: set[str]) -> str | None:
        """The provider's id for a batch whose creation went unrecorded. `others` are ids that it cannot have."""

    @abstractmethod
    async def ending(self, provider_id: str) -> Ending | None:
        """None while it runs."""

    @abstractmethod
    async def close(self) -> None: ...


def service_class(route: Route) -> type[Service]:
    """Its SDK is imported only now."""
    try:
        module = import_module(f"alphalaw.models.batches.{route.provider}")
    except ImportError:
        raise InputError(f"batches of {route.model} need the extra: pip install '.[batch]'") from None
    service: type[Service] = getattr(module, SERVICES[route.provider])
    return service


def as_jsonl(rows: list[Json]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def read_results(content: bytes, read_row: Callable[[Json], BatchResults]) -> BatchResults:
    """A broken line leaves its own call without a result, and no other."""
    results: BatchResults = {}
    for line in content.splitlines():
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            results |= read_row(json.loads(line))
    return results


def check_can_batch(routes: Iterable[Route]) -> None:
    if not [service_class(route) for route in routes if route.is_batched]:
        raise InputError(
            "none of this study's models has a batch API that alphalaw can use; those of OpenAI, Anthropic and "
            "Gemini (gemini/NAME) have. Leave out --batch"
        )
