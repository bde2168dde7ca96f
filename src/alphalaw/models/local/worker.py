"""The process that runs local models on one device, or on one group of GPUs.

`engine` starts it as `python -m alphalaw.models.local.worker DEVICE...`, and describes the messages that they exchange.
The worker serves one model until that has no jobs left, and then turns to the model that has waited longest.
"""

import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import torch
import transformers

from alphalaw.errors import InputError
from alphalaw.models.faults import PromptTooLongError, ToolTurnError
from alphalaw.models.local.devices import DeviceGroup, is_cuda
from alphalaw.models.local.jobs import Job
from alphalaw.models.local.loaded import LoadedNetworks
from alphalaw.models.local.scheduler import Scheduler
from alphalaw.models.local.weights import ModelWeights
from alphalaw.protocol.replies import Json

JOBS_PER_STEP = 64
"""How many waiting jobs are tokenised during one step, or forward pass.

More would leave a GPU idle, and fewer would not fill a step.
"""
UNLOAD_AFTER_S = 300
"""How long an idle worker keeps its models. After that, a notebook or a server gets its memory back."""


class Worker:
    """Takes jobs from `inbox`, runs them, and passes each job's id and outcome to `send`."""

    def __init__(self, devices: DeviceGroup, send: Callable[[int, Json | Exception], None]) -> None:
        self.inbox: queue.SimpleQueue[tuple[int, Job | None]] = queue.SimpleQueue()
        self._send = send
        self._networks = LoadedNetworks(devices)
        self._waiting: dict[ModelWeights, dict[int, Job]] = {}
        """For each model, its jobs by id. Both are in order of arrival."""
        self._scheduler: Scheduler | None = None

    def serve(self) -> None:
        """Run jobs as they arrive, until the process ends."""
        while True:
            try:
                self._receive(*self.inbox.get(timeout=UNLOAD_AFTER_S))
            except queue.Empty:
                self._scheduler = None
                self._networks.unload()
            self.run_until_idle()

    def run_until_idle(self) -> None:
        """Run every job that has arrived, and those that arrive in the meantime."""
        self._read_inbox()
        while self._waiting:
            weights = next(iter(self._waiting))
            try:
                self._run_model(weights)
            except Exception as error:
                self._fail_model(weights, error)

    def _run_model(self, weights: ModelWeights) -> None:
        if self._scheduler is None or self._scheduler.weights != weights:
            # The old scheduler would keep its model in memory while the next one loads.
            self._scheduler = None
            self._scheduler = Scheduler(self._networks.activate(weights), weights, self._send)
        scheduler = self._scheduler
        with torch.inference_mode():
            while scheduler.job_ids or weights in self._waiting:
                scheduler.start_step()
                # A GPU is still computing the step, so this tokenising takes no extra time.
                self._read_inbox()
                self._start_jobs(scheduler)
                scheduler.finish_step()

    def _start_jobs(self, scheduler: Scheduler) -> None:
        jobs = self._waiting.get(scheduler.weights, {})
        for job_id in list(jobs)[:JOBS_PER_STEP]:
            try:
                scheduler.add(job_id, jobs.pop(job_id))
            except Exception as error:
                self._send(job_id, _make_picklable(error))
        if not jobs:
            self._waiting.pop(scheduler.weights, None)

    def _fail_model(self, weights: ModelWeights, error: Exception) -> None:
        """Fail every job of a model that could not be loaded or run."""
        job_ids = list(self._waiting.pop(weights, {}))
        if self._scheduler:
            job_ids += self._scheduler.job_ids
        self._scheduler = None
        self._networks.unload()
        for job_id in job_ids:
            self._send(job_id, _make_picklable(error))

    def _read_inbox(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._receive(*self.inbox.get_nowait())

    def _receive(self, job_id: int, job: Job | None) -> None:
        """Queue a job, or cancel the one with this id if `job` is None."""
        if job:
            self._waiting.setdefault(job.weights, {})[job_id] = job
            return
        if self._scheduler:
            self._scheduler.cancel(job_id)
        for weights, jobs in list(self._waiting.items()):
            jobs.pop(job_id, None)
            if not jobs:
                del self._waiting[weights]


def _make_picklable(error: Exception) -> Exception:
    """Return our own errors as they are, and any other as text, which alphalaw can read without importing torch."""
    if isinstance(error, InputError | PromptTooLongError | ToolTurnError):
        return error
    return RuntimeError(f"{type(error).__name__}: {error}")


def main(devices: DeviceGroup) -> None:
    """Serve the jobs on standard input until it closes."""
    # Whatever a library prints must not end up among the pickled replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if is_cuda(devices[0]):
        torch.cuda.set_device(devices[0])
        # cuDNN's attention makes a new plan for every new shape, and each step has new shapes.
        torch.backends.cuda.enable_cudnn_sdp(False)

    def send(job_id: int, outcome: Json | Exception) -> None:
        pickle.dump((job_id, outcome), replies)
        replies.flush()

    worker = Worker(devices, send)

    def read_jobs() -> None:
        try:
            while True:
                worker.inbox.put(pickle.load(sys.stdin.buffer))
        finally:
            # alphalaw has ended. An orderly exit would make torch abort if a forward pass is under way.
            os._exit(0)

    threading.Thread(target=read_jobs, daemon=True).start()
    worker.serve()


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
