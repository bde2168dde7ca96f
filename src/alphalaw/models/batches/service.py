"""What each provider's batch API is asked to do."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from alphalaw.ledger.batches import Batch
from alphalaw.protocol.replies import Json

TIMEOUT_S = 600
CLOCK_SLACK_S = 900
"""How far the provider's clock may be behind the ledger's."""


@dataclass(frozen=True)
class Line:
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

    state: Literal["completed", "expired", "cancelled", "failed", "too large"]
    results: dict[str, tuple[int, Json]] = field(default_factory=dict)
    """By call, the status and body that the live endpoint would have answered with."""
    cause: str = ""
    may_bill_the_rest: bool = False
    """Whether the calls without a result may have been billed."""


class UndecidedError(Exception):
    """A batch at the provider may be the lost one, and cannot be told from another until it ends."""


class Service(ABC):
    """Only `create` can cost money, and no method ever repeats a request by itself."""

    KEY_VARIABLES: ClassVar[tuple[str, ...]]

    @abstractmethod
    def __init__(self, model: str, endpoint: str | None, key: str) -> None: ...

    @abstractmethod
    async def prepare(self, label: str, lines: list[Line]) -> Any:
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


def as_jsonl(rows: list[Json]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def from_jsonl(content: bytes) -> list[Json]:
    return [json.loads(line) for line in content.splitlines() if line.strip()]
