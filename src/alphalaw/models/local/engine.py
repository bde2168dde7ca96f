"""Sending jobs to the worker processes that run local models, and awaiting their replies.

The sender of a `local/` model calls `complete`. Each device gets a process, and not a thread, because a forward pass is
thousands of short Python calls. In a thread they would queue for the interpreter's lock behind the study's own work,
and behind every other GPU.

A worker reads pickled `(job id, job)` pairs from its standard input, where a job of None cancels that id. It writes
`(job id, reply or error)` pairs to its standard output, and exits when its input closes.
"""

import asyncio
import atexit
import itertools
import os
import pickle
import queue
import subprocess
import sys
import threading
import zlib
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import cache

from alphalaw.errors import InputError
from alphalaw.models.local.devices import DeviceGroup, place_copies
from alphalaw.models.local.jobs import Job
from alphalaw.protocol.replies import Json


async def complete(job: Job, devices: tuple[str, ...]) -> Json:
    """Return a local model's reply, in the shape of OpenAI's API.

    Args:
        job: The model, the conversation and how to sample.
        devices: The devices that the model may use, from `devices.find_devices`.

    Raises:
        InputError: If the model cannot be loaded, or its chat template rejects the conversation.
        PromptTooLongError: If the conversation does not fit the model's context or the device's memory.
        ToolTurnError: If the chat template cannot show a tool's result.
    """
    copies = place_copies(job.weights, devices)
    reply = _engine_of_process(os.getpid()).submit(job, copies[choose_copy(job, len(copies))])
    return await asyncio.wrap_future(reply)


def stop_idle_workers() -> None:
    """Stop the workers that have no jobs, to free their memory. A later job starts them again."""
    _engine_of_process(os.getpid()).stop_idle_workers()


def choose_copy(job: Job, copies: int) -> int:
    """Return which copy of the model gets a job, going by a hash of the conversation's first question.

    All turns of a conversation thus go to one copy, which has the earlier turns in its cache.
    """
    question = next((turn["content"] for turn in job.messages if turn["role"] == "user"), "")
    return zlib.crc32(question.encode(errors="replace")) % copies


class Engine:
    """The worker processes of one alphalaw process."""

    def __init__(self) -> None:
        self._workers: dict[DeviceGroup, WorkerProcess] = {}
        self._lock = threading.Lock()

    def submit(self, job: Job, devices: DeviceGroup) -> Future[Json]:
        """Send a job to the worker for these devices, which is started if necessary."""
        with self._lock:
            return self._worker_for(devices).submit(job)

    def stop(self) -> None:
        """Stop every worker, and wait until it has gone."""
        for worker in self._workers.values():
            worker.stop()

    def stop_idle_workers(self) -> None:
        """Stop the workers that have no jobs."""
        with self._lock:
            for group, worker in list(self._workers.items()):
                if worker.is_idle:
                    self._workers.pop(group).stop()

    def _worker_for(self, devices: DeviceGroup) -> "WorkerProcess":
        """Return a worker that has these devices. Two workers never share a GPU, since each would fill its memory."""
        for group, worker in self._workers.items():
            if worker.is_alive and set(devices) <= set(group):
                return worker
        unfinished = []
        for group in list(self._workers):
            if set(group) & set(devices):
                unfinished += self._workers.pop(group).hand_over()
        worker = self._workers[devices] = WorkerProcess(devices)
        for job, reply in unfinished:
            worker.submit(job, reply)
        return worker


class WorkerProcess:
    """One running `worker` module, and the jobs that it has not answered yet."""

    def __init__(self, devices: DeviceGroup) -> None:
        self.is_alive = True
        self._job_ids = itertools.count()
        self._unfinished: dict[int, tuple[Job, Future[Json]]] = {}
        self._lock = threading.Lock()
        self._outbox: queue.SimpleQueue[tuple[int, Job | None] | None] = queue.SimpleQueue()
        # -P keeps the user's files from shadowing libraries. A session of its own keeps Ctrl-C from the worker, so that
        # an interrupted study still gets the replies in flight.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "alphalaw.models.local.worker", *devices],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        threading.Thread(target=self._send_jobs, name="local model jobs", daemon=True).start()
        threading.Thread(target=self._receive_replies, name="local model replies", daemon=True).start()

    @property
    def is_idle(self) -> bool:
        """Whether every job has been answered."""
        return not self._unfinished

    def submit(self, job: Job, reply: Future[Json] | None = None) -> Future[Json]:
        """Queue a job, and return the future of its reply. Cancelling that future cancels the job."""
        reply = reply or Future()
        job_id = next(self._job_ids)
        with self._lock:
            if not self.is_alive:
                _settle(reply, self._describe_exit())
                return reply
            self._unfinished[job_id] = (job, reply)
        self._outbox.put((job_id, job))
        reply.add_done_callback(lambda _: self._forget(job_id))
        return reply

    def hand_over(self) -> list[tuple[Job, Future[Json]]]:
        """Stop the worker, and return its unfinished jobs so that another can take them."""
        unfinished = self._take_unfinished()
        self.stop()
        return unfinished

    def stop(self) -> None:
        """End the process, and wait until its memory is free."""
        self._process.kill()
        self._process.wait()

    def _forget(self, job_id: int) -> None:
        """Tell the worker to drop a job whose reply is no longer awaited."""
        with self._lock:
            if self._unfinished.pop(job_id, None):
                self._outbox.put((job_id, None))

    def _take_unfinished(self) -> list[tuple[Job, Future[Json]]]:
        with self._lock:
            self.is_alive = False
            unfinished = list(self._unfinished.values())
            self._unfinished.clear()
        return unfinished

    def _send_jobs(self) -> None:
        """Write to the worker in a thread, because the pipe is full for as long as the worker loads its libraries."""
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            for message in iter(self._outbox.get, None):
                pickle.dump(message, pipe)
                pipe.flush()

    def _receive_replies(self) -> None:
        assert self._process.stdout
        with suppress(EOFError, pickle.UnpicklingError), self._process.stdout as pipe:
            while True:
                job_id, outcome = pickle.load(pipe)
                with self._lock:
                    _job, reply = self._unfinished.pop(job_id, (None, None))
                if reply:
                    _settle(reply, outcome)
        self._outbox.put(None)
        self._process.wait()
        for _job, reply in self._take_unfinished():
            _settle(reply, self._describe_exit())

    def _describe_exit(self) -> InputError:
        return InputError(
            f"the process that runs it ended with status {self._process.returncode}. If it printed no error, the "
            "machine probably ran out of memory; close other programs or choose a smaller model, and run again"
        )


def _settle(reply: Future[Json], outcome: Json | Exception) -> None:
    """Give a future its outcome, unless the caller has cancelled it."""
    with suppress(InvalidStateError):
        if isinstance(outcome, Exception):
            reply.set_exception(outcome)
        else:
            reply.set_result(outcome)


@cache
def _engine_of_process(_process_id: int) -> Engine:
    """Return this process's engine. A forked process needs a new one, because threads do not survive a fork."""
    engine = Engine()
    atexit.register(engine.stop)
    return engine
