"""Choosing devices, placing a model on several of them, and the worker processes. The GPUs here are simulated."""

import asyncio
from collections import Counter
from concurrent.futures import Future

import psutil
import pytest

from alphalaw.errors import InputError
from alphalaw.models.local import devices, engine
from alphalaw.models.local.jobs import Job, Sampling
from alphalaw.models.local.weights import ModelWeights, find_weights
from local_requests import chat, letter_logprobs

pytestmark = pytest.mark.xdist_group("local")
GPUS = ("cuda:0", "cuda:1", "cuda:2")
ANY_WEIGHTS = ModelWeights("model", "revision", "float32")


@pytest.fixture
def three_gpus(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)


@pytest.fixture
def weights(save, tmp_path):
    save()
    return find_weights(str(tmp_path / "model"), "float32")


@pytest.mark.parametrize(
    ("setting", "expected"),
    [(None, GPUS), ("cuda", GPUS), ("cuda:2, cuda:0", ("cuda:2", "cuda:0")), ("cpu", ("cpu",))],
)
def test_every_gpu_is_used_unless_the_setting_names_devices(three_gpus, setting, expected):
    assert devices.find_devices(setting) == expected


def test_a_missing_device_is_refused_with_the_choices(three_gpus):
    with pytest.raises(InputError, match="'cuda:3' here; choose from cuda:0, cuda:1, cuda:2"):
        devices.find_devices("cuda:3")


def set_free_memory(monkeypatch, weights, multiples):
    """Give each GPU free memory of so many times the model's size."""
    size = devices.count_weight_bytes(weights)
    monkeypatch.setattr(devices, "free_bytes_at_start", lambda device: size * multiples[GPUS.index(device)])


@pytest.mark.parametrize(
    ("multiples", "expected"),
    [
        ([2, 2, 2], (("cuda:0",), ("cuda:1",), ("cuda:2",))),
        ([2, 0.1, 2], (("cuda:0",), ("cuda:2",))),
        ([0.6, 0.6, 0.6], (GPUS,)),
    ],
)
def test_a_model_is_copied_to_each_gpu_that_holds_it_or_else_spread(multiples, expected, weights, monkeypatch):
    set_free_memory(monkeypatch, weights, multiples)
    assert devices.place_copies(weights, GPUS) == expected


def test_a_model_that_fits_nowhere_is_sent_to_vllm(weights, monkeypatch):
    set_free_memory(monkeypatch, weights, [0.3, 0.3, 0.3])
    with pytest.raises(InputError, match="vllm/ID"):
        devices.place_copies(weights, GPUS)


def test_the_size_from_the_config_is_the_size_of_the_loaded_model(weights, runner):
    assert devices.count_weight_bytes(weights) == runner.network().weight_bytes


def test_a_spread_model_is_loaded_over_its_gpus_and_equals_a_plain_forward_pass(tiny, save, runner, monkeypatch):
    from transformers import AutoModelForCausalLM

    from alphalaw.models.local.worker import Worker

    model, tokenizer = save()
    load = AutoModelForCausalLM.from_pretrained
    placements = []

    def load_on_the_cpu(path, device_map, max_memory, **options):
        placements.append((device_map, max_memory))
        return load(path, **options)

    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", load_on_the_cpu)
    monkeypatch.setattr("alphalaw.models.local.network.free_bytes", lambda _: 1000)
    runner.worker = Worker(("cuda:0", "cuda:2"), runner.outcomes.__setitem__)

    reply = runner.ask(chat("Which?"), top_logprobs=1)

    assert placements == [("balanced", {0: 850, 2: 850})]
    expected = tiny.plain_letter_logprobs(model, tokenizer, chat("Which?"))
    assert letter_logprobs(reply) == pytest.approx(expected, abs=1e-4)


def job_for(messages, weights=ANY_WEIGHTS):
    return Job(weights, messages, Sampling(max_tokens=1, top_logprobs=1))


def test_conversations_are_spread_over_the_copies_and_each_stays_with_one():
    first_copies = [engine.choose_copy(job_for(chat(f"Problem {number}")), 4) for number in range(400)]
    later_copies = [engine.choose_copy(job_for(chat(f"Problem {number}", "A", "Sure?")), 4) for number in range(400)]
    assert later_copies == first_copies
    assert min(Counter(first_copies)[copy] for copy in range(4)) > 75


class RecordingWorker:
    """Stands in for a worker process, and never answers."""

    def __init__(self, devices):
        self.devices = devices
        self.is_alive = True
        self.unfinished = []

    def submit(self, job, reply=None):
        self.unfinished.append((job, reply or Future()))
        return self.unfinished[-1][1]

    def hand_over(self):
        self.is_alive = False
        return self.unfinished


def test_a_worker_for_a_spread_model_takes_over_the_gpus_and_the_jobs_of_the_others(monkeypatch):
    workers = []

    def start_worker(devices):
        workers.append(RecordingWorker(devices))
        return workers[-1]

    monkeypatch.setattr(engine, "WorkerProcess", start_worker)
    new_engine = engine.Engine()
    placements = [("cuda:0",), ("cuda:1",), ("cuda:0",), GPUS, ("cuda:1",)]

    replies = [new_engine.submit(job_for(chat("Which?")), placement) for placement in placements]

    assert [worker.devices for worker in workers] == [("cuda:0",), ("cuda:1",), GPUS]
    assert [worker.is_alive for worker in workers] == [False, False, True]
    assert {reply for _, reply in workers[-1].unfinished} == set(replies)


def test_the_jobs_of_a_killed_worker_fail_and_the_next_job_gets_a_new_worker(weights):
    engine.stop_idle_workers()
    other_children = set(psutil.Process().children())
    job = job_for(chat("Which?"), weights)

    async def kill_the_worker_during_a_call():
        call = asyncio.create_task(engine.complete(job, ("cpu",)))
        await asyncio.sleep(0)
        (worker,) = set(psutil.Process().children()) - other_children
        worker.kill()
        await call

    with pytest.raises(InputError, match="ended with status -9"):
        asyncio.run(kill_the_worker_during_a_call())
    assert asyncio.run(engine.complete(job, ("cpu",)))["usage"]["completion_tokens"] == 1
