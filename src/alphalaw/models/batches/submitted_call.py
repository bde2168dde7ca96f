"""What the ledger keeps about a call while its batch runs.

A batch may be collected by a later run, even by a later version of alphalaw. So the names in the stored JSON must
never change.
"""

from dataclasses import asdict, dataclass
from string import ascii_uppercase
from typing import Self

from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.store.ledger.batches import BatchedCall
from alphalaw.store.ledger.calls import Claim

STORED_NAMES = {"needs_higher_limit": "needs_room", "allows_long_answer": "is_long"}
"""The fields of `Request` that the ledger stores under another name."""


@dataclass(frozen=True)
class SubmittedCall:
    """A call in a batch, with all that a later run needs in order to store its result or to retry it."""

    claim: Claim
    """Its call key, and the money that is reserved for it."""
    request: Request
    """What the protocol asked for."""
    sent: Json
    """The parameters that are sent to the provider, such as the token limit."""
    tentative_changes: list[str]
    """The changes that are being tried after a rejection, such as a parameter left out. Stored as "suspects"."""

    def to_ledger(self) -> BatchedCall:
        """Return the call as the ledger stores it."""
        fields = {STORED_NAMES.get(name, name): value for name, value in asdict(self.request).items()}
        # k is the number of candidates. It is a property, so `asdict` leaves it out.
        fields["k"] = self.request.k
        return BatchedCall(self.claim, {"request": fields, "sent": self.sent, "suspects": self.tentative_changes})

    @classmethod
    def from_ledger(cls, call: BatchedCall) -> Self:
        """Read back a call that the ledger has stored."""
        field_names = {stored_name: name for name, stored_name in STORED_NAMES.items()}
        fields = {field_names.get(name, name): value for name, value in call.record["request"].items()}
        # Some stored requests give only the number of candidates. Their letters are enough for reading the reply.
        n_candidates = fields.pop("k")
        fields["candidates"] = fields.get("candidates") or list(ascii_uppercase[:n_candidates])
        return cls(call.claim, Request(**fields), call.record["sent"], call.record["suspects"])
