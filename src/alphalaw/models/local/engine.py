"""The thread that runs local models, on batches of the requests that are waiting."""

import atexit
import queue
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field

import torch

from alphalaw.errors import InputError
from alphalaw.models.faults import PromptTooLongError, ToolTurnError
from alphalaw.models.local.decoding import Sampling, complete
from alphalaw.models.local.loaded import LoadedNetworks
from alphalaw.models.local.network import Network
from alphalaw.models.local.template import Prompt
from alphalaw.models.local.weights import ModelWeights
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json

GATHER_S = 0.03
"""How long a request that is nearly alone waits for others to share its batch."""
FEW_REQUESTS = 4
MAX_ROWS = 32
ENOUGH_LONG_REQUESTS = 10
"""No more than this many wait for a batch: each holds one of the study's slots, which shorter requests need too."""
MAX_HELD_TOKENS = 12_000
SINGLE_PASS_TOKENS = 768
"""The most new tokens in a batch that takes one pass on a CPU, where larger batches gain nothing."""
MAX_NEW_TOKENS = 6144


@dataclass
class PendingRequest:
    weights: ModelWeights
    messages: list[Message]
    template_variables: Json
    sampling: Sampling
    reply: Future[Json] = field(default_factory=Future)
    prompt: Prompt | None = None
    """Filled in once the model is loaded."""

    def settle(self, outcome: Json | Exception) -> None:
        if self.reply.done() or not self.reply.set_running_or_notify_cancel():
            return
        if isinstance(outcome, Exception):
            self.reply.set_exception(outcome)
        else:
            self.reply.set_result(outcome)


class Engine:
    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[PendingRequest | None] = queue.SimpleQueue()
        self._networks = LoadedNetworks()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="local model", daemon=True)
        self._thread.start()
        atexit.register(self._stop)

    def submit(self, request: PendingRequest) -> Future[Json]:
        self._queue.put(request)
        return request.reply

    def _stop(self) -> None:
        """torch aborts the process if Python exits in the middle of a forward pass."""
        self._stopping.set()
        self._queue.put(None)
        self._thread.join()

    def _work(self) -> None:
        waiting: list[PendingRequest] = []
        while not self._stopping.is_set():
            with suppress(queue.Empty):
                while request := self._queue.get(timeout=_patience_s(len(waiting))):
                    waiting.append(request)
            waiting = [request for request in waiting if not request.reply.done()]
            if waiting:
                with torch.inference_mode():
                    self._serve_batch([request for request in waiting if request.weights == waiting[0].weights])

    def _serve_batch(self, requests: list[PendingRequest]) -> None:
        try:
            network = self._networks.get(requests[0].weights)
            prompted = [(request, prompt) for request in requests if (prompt := _prompt(network, request))]
            if batch := _next_batch(network, prompted):
                requests = [request for request, _ in batch]
                replies = complete(network, [(prompt, request.sampling) for request, prompt in batch], self._stopping)
                for request, reply in zip(requests, replies, strict=True):
                    request.settle(reply)
        except Exception as error:
            for request in requests:
                request.settle(error)


def _patience_s(waiting: int) -> float | None:
    return None if not waiting else GATHER_S if waiting < FEW_REQUESTS else 0.001


def _prompt(network: Network, request: PendingRequest) -> Prompt | None:
    """None where the request has failed for lack of one."""
    try:
        request.prompt = request.prompt or network.template.prompt(request.messages, request.template_variables)
        if len(request.prompt.tokens) >= network.context:
            raise PromptTooLongError(f"the prompt is longer than the model's context of {network.context} tokens")
    except (InputError, PromptTooLongError, ToolTurnError) as error:
        request.settle(error)
        return None
    return request.prompt


def _next_batch(network: Network, waiting: list[tuple[PendingRequest, Prompt]]) -> list[tuple[PendingRequest, Prompt]]:
    """The requests with the fewest tokens left to compute, so that a conversation ends while its states are held.

    Requests for many tokens wait for those that need a single pass, until enough of them can go together.
    """
    caps = [request.sampling.max_tokens for request, _ in waiting]
    long_caps = [cap for cap in caps if cap > 1]
    cap = min(long_caps if len(long_caps) >= ENOUGH_LONG_REQUESTS else caps, default=1)
    alike = [
        (len(prompt.tokens) - network.prefixes.known(prompt.tokens), request, prompt)
        for request, prompt in waiting
        if request.sampling.max_tokens == cap
    ]
    batch: list[tuple[PendingRequest, Prompt]] = []
    rows = new_tokens = longest = 0
    for new, request, prompt in sorted(alike, key=lambda entry: entry[0]):
        rows, longest = rows + request.sampling.n, max(longest, len(prompt.tokens))
        new_tokens = new_tokens + new if network.is_packed else (len(batch) + 1) * new
        may_think = prompt.closer or any(request.template_variables.values())
        most_new = SINGLE_PASS_TOKENS if cap == 1 and not may_think and network.device == "cpu" else MAX_NEW_TOKENS
        if batch and (rows > MAX_ROWS or rows * longest > MAX_HELD_TOKENS or new_tokens > most_new):
            break
        batch.append((request, prompt))
    return batch
