"""The thread that runs local models: one at a time, on batches of the requests that are waiting."""

import atexit
import queue
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace

import torch

from alphalaw.errors import InputError
from alphalaw.models.faults import PromptTooLongError
from alphalaw.models.local.decoding import Order, complete
from alphalaw.models.local.network import Network
from alphalaw.models.local.weights import Weights
from alphalaw.protocol.asking import Message
from alphalaw.protocol.replies import Json

GATHER_S = 0.03
MAX_ROWS = 32
ENOUGH_WRITING = 10
"""Each holds a slot while it waits, and so shrinks the others' batches."""
MAX_NEW_TOKENS = 768
"""Per single pass on a CPU, where larger batches gain nothing."""
MAX_HELD_TOKENS = 12_000
ROOMY_FACTOR = 8
MAX_PADDING = 0.08


@dataclass
class Job:
    weights: Weights
    messages: list[Message]
    order: Order
    done: Future[Json]


class Engine:
    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._network: Network | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="local model", daemon=True)
        self._thread.start()
        atexit.register(self._stop)

    def submit(self, weights: Weights, messages: list[Message], order: Order) -> Future[Json]:
        job = Job(weights, messages, order, Future())
        self._queue.put(job)
        return job.done

    def _stop(self) -> None:
        """torch aborts the process if Python exits under a running pass."""
        self._stopping.set()
        self._queue.put(None)
        self._thread.join()

    def _work(self) -> None:
        waiting: list[Job] = []
        while not self._stopping.is_set():
            with suppress(queue.Empty):
                while job := self._queue.get(timeout=(GATHER_S if len(waiting) < 4 else 0.001) if waiting else None):
                    waiting.append(job)
            waiting = [job for job in waiting if not job.done.done()]
            if waiting:
                with torch.inference_mode():
                    self._serve([job for job in waiting if job.weights == waiting[0].weights])

    def _serve(self, jobs: list[Job]) -> None:
        try:
            network = self._loaded(jobs[0].weights)
            jobs = [job for job in jobs if self._encode(network, job)]
            if jobs:
                batch = _next_batch(network, jobs)
                jobs, starts = [job for job, _ in batch], [start for _, start in batch]
                replies = complete(network, [job.order for job in jobs], starts, self._stopping)
                for job, reply in zip(jobs, replies, strict=True):
                    if job.done.set_running_or_notify_cancel():
                        job.done.set_result(reply)
        except Exception as error:
            for job in jobs:
                _fail(job, error)

    def _loaded(self, weights: Weights) -> Network:
        if self._network is None or self._network.weights != weights:
            self._network = None
            try:
                self._network = Network(weights)
            except (OSError, ValueError, ImportError) as error:
                raise InputError(f"cannot load it as a causal language model: {str(error).splitlines()[0]}") from None
        return self._network

    def _encode(self, network: Network, job: Job) -> bool:
        if not job.order.prompt:
            job.order = replace(job.order, prompt=network.encode(job.messages))
        if len(job.order.prompt) >= network.context:
            _fail(job, PromptTooLongError(f"the prompt is longer than the model's context of {network.context} tokens"))
        return not job.done.done()


def _fail(job: Job, error: Exception) -> None:
    if not job.done.done() and job.done.set_running_or_notify_cancel():
        job.done.set_exception(error)


def _next_batch(network: Network, jobs: list[Job]) -> list[tuple[Job, torch.Tensor | None]]:
    """The jobs with the fewest tokens left to compute, which finishes conversations while their states are held.

    Jobs that write wait for those that need a single pass, until enough of them can go together.
    """
    writing = [job for job in jobs if job.order.max_tokens > 1]
    cap = min(job.order.max_tokens for job in (writing if len(writing) >= ENOUGH_WRITING else jobs))

    def new(pair: tuple[Job, torch.Tensor | None]) -> int:
        return len(pair[0].order.prompt) - (0 if pair[1] is None else pair[1].shape[2])

    alike = sorted(
        ((job, network.known_start(job.order.prompt)) for job in jobs if job.order.max_tokens == cap), key=new
    )
    # Writing takes many passes, whose cost hardly grows with the rows, so there padding is worth it.
    is_roomy = cap > 1 or network.device != "cpu"
    batch = alike[:1]
    for pair in alike[1:]:
        larger = [*batch, pair]
        rows, padded = sum(job.order.n for job, _ in larger), len(larger) * max(map(new, larger))
        held = rows * max(len(job.order.prompt) for job, _ in larger)
        if rows > MAX_ROWS or held > MAX_HELD_TOKENS or padded > MAX_NEW_TOKENS * (ROOMY_FACTOR if is_roomy else 1):
            break
        if not is_roomy and padded > (1 + MAX_PADDING) * sum(map(new, larger)):
            break
        batch = larger
    return batch
