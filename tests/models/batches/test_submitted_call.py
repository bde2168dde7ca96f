"""A batch that one version submits can be collected by the next."""

from alphalaw.models.batches.submitted_call import SubmittedCall
from alphalaw.protocol.requests import Request
from alphalaw.store.ledger.batches import BatchedCall
from alphalaw.store.ledger.calls import Claim

CLAIM = Claim("call", "batch", "study", "model", 10, 10, None)
MESSAGES = [{"role": "user", "content": "Which?"}]
RELEASED_REQUEST = {
    "stage": "prior",
    "messages": MESSAGES,
    "elicitation": "stated",
    "k": 3,
    "n": 1,
    "sample_index": 0,
    "attempt": 1,
    "needs_room": True,
    "agent": 0,
    "candidates": [],
    "is_long": False,
}


def test_a_call_that_a_released_version_stored_is_read_back():
    record = {"request": RELEASED_REQUEST, "sent": {"max_tokens": 9}, "suspects": ["seed"]}

    call = SubmittedCall.from_ledger(BatchedCall(CLAIM, record))

    assert call.request == Request("prior", MESSAGES, "stated", ["A", "B", "C"], attempt=1, needs_higher_limit=True)
    assert call.tentative_changes == ["seed"]


def test_a_call_is_stored_under_the_released_keys():
    request = Request("prior", MESSAGES, "answer", ["yes", "no"], allows_long_answer=True)
    call = SubmittedCall(CLAIM, request, {"max_tokens": 9}, [])

    stored = call.to_ledger()

    assert set(RELEASED_REQUEST) <= set(stored.record["request"])
    assert SubmittedCall.from_ledger(stored) == call
