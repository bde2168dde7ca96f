"""Batches get later or smaller when the provider's queue refuses them."""

import pytest

from harness import measure
from hosted_models import GEMINI, GPT, batch_sizes, faults_in_order
from simulated.server import error


@pytest.mark.parametrize(("model", "when"), [(GPT, "created"), (GPT, "ended"), (GEMINI, "ended")])
def test_a_busy_queue_is_waited_for_at_the_same_size(workspace, server, study, model, when):
    if when == "created":
        server.at = faults_in_order(*(("create", error(429)) for _ in range(5)))
    else:
        server.ending = lambda job: ("too large", 0) if len(server.jobs) <= 5 else ("completed", 8)
    assert measure(workspace, **study(model, 8)).left == 0
    assert batch_sizes(server) == [8] * (2 if when == "created" else 7)


def test_a_batch_that_is_always_refused_is_halved_and_grows_back(workspace, server, study):
    server.ending = lambda job: ("too large", 0) if len(server.jobs) <= 6 else ("completed", 4)
    assert measure(workspace, **study(GPT, 4)).left == 0
    assert batch_sizes(server) == [4] * 6 + [2, 2, 4]


def test_a_queue_that_refuses_even_one_request_stops_the_model(workspace, server, study):
    server.at = lambda step: error(429, "full") if step == "create" else None
    assert "queue refused a batch" in str(measure(workspace, **study(GPT, 2)).halts[GPT])


def test_runs_that_do_not_wait_get_through_a_small_queue(workspace, server, study):
    server.ending = lambda job: ("too large", 0) if len(job.requests) > 2 else ("completed", 2)
    for _ in range(5):
        left = measure(workspace, **study(GPT, 4, batch_wait_s=0)).left
        for job in server.jobs.values():
            server.end(job)
    assert (left, batch_sizes(server)) == (0, [4, 2, 2, 4, 2, 2])
