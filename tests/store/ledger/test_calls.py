"""Claiming calls and storing their replies."""

import json

import pytest

from alphalaw.store.ledger import calls, studies
from alphalaw.store.ledger.database import Database
from alphalaw.study.locked_settings import LockedSettings


def receipt_for(reply):
    return calls.Receipt(
        "prior",
        "stated",
        0,
        "{}",
        json.dumps(reply),
        "stop",
        prompt_tokens=1,
        completion_tokens=1,
        cost_usd=0.1,
        latency_s=1,
    )


def test_a_runner_taken_for_dead_still_keeps_its_reply(workspace):
    slow_claim = calls.Claim("call", "slow runner", "s", "m", prompt_tokens=10, completion_tokens=10, cost_usd=0.5)
    quick_claim = calls.Claim("call", "quick runner", "s", "m", prompt_tokens=10, completion_tokens=10, cost_usd=0.5)
    with Database.open(workspace, create=True) as ledger, ledger.writing():
        studies.register_study(ledger, "s", LockedSettings(), "{}")
        assert calls.claim_call(ledger, slow_claim, budget=None) is calls.Permit.GRANTED
        assert calls.claim_call(ledger, quick_claim, budget=None) is calls.Permit.WAIT

        # The slow runner has sent no heartbeat, so the quick one's heartbeat charges and frees its claim.
        calls.record_heartbeat(ledger, "quick runner")
        assert calls.claim_call(ledger, quick_claim, budget=None) is calls.Permit.GRANTED

        assert calls.store_reply(ledger, quick_claim, receipt_for({"n": 1})) is None
        assert calls.store_reply(ledger, slow_claim, receipt_for({"n": 2})) == {"n": 1}
        assert ledger.value("select count(*) from calls") == 2
        assert calls.commitments(ledger, "s").spent_usd == pytest.approx(0.5 + 0.1 + 0.1)
