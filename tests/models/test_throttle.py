"""Calls keep to the concurrency and the rate that the user and the provider allow."""

from itertools import pairwise

import pytest

from hosted_models import ONE_OF_EACH_FORMAT
from simulated.server import error


@pytest.mark.parametrize("model", ONE_OF_EACH_FORMAT)
def test_retry_after_is_honoured(run, server, model):
    server.fault = lambda received: error(429, headers={"Retry-After": "0.3"}) if received.number == 0 else None
    run(model, 1)
    assert server.received[1].at - server.received[0].at >= 0.3


def test_concurrency_is_bounded_and_gives_way_to_429s(run, server):
    server.latency = 0.1
    server.fault = lambda received: error(429) if received.in_flight > 4 else None
    assert run("openai/x", 40, concurrency=16).left == 0
    assert max(received.in_flight for received in server.received) <= 16
    assert 0 < len(server.received) - len(server.replies) < len(server.replies)


def test_requests_per_minute_spaces_the_calls(run, server):
    run("openai/x", 6, requests_per_minute=600)
    gaps = [later.at - earlier.at for earlier, later in pairwise(server.received[2:])]
    assert sum(gaps) > 0.07 * len(gaps)
