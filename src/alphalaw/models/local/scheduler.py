"""Taking the jobs of one model through its batch, one step at a time, until their replies are complete.

A *step* is one forward pass, and has two halves. `start_step` queues the work on the device, and `finish_step` waits
for the result. `worker` takes in new jobs between the two.

A *job* is one call, and a *row* is one sequence of tokens in the batch. A job has a `Completion` row for each choice.
It may also have `NextWordRow`s, which *split* the probability of "A" between the option letter and the English word.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from alphalaw.models.faults import PromptTooLongError
from alphalaw.models.local.batch import Row, upload
from alphalaw.models.local.completion import Completion, TextModel
from alphalaw.models.local.jobs import Job
from alphalaw.models.local.network import Network
from alphalaw.models.local.next_word import NextWordRow, Split, compute_splits
from alphalaw.models.local.sampling import PendingPredictions
from alphalaw.models.local.template import load_template
from alphalaw.models.local.weights import ModelWeights
from alphalaw.protocol.replies import Json

OUT_OF_MEMORY_TEXTS = ("out of memory", "can't allocate memory", "CUBLAS_STATUS_ALLOC_FAILED")
"""Only CUDA's allocator has an error class for this. The CPU, Apple's GPU and cuBLAS raise a plain RuntimeError."""


@dataclass(frozen=True)
class StartedJob:
    """A job whose reply is being written."""

    prompt_count: int
    """The number of tokens in its prompt."""
    completions: list[Completion]
    """Its choices."""

    def rows(self) -> list[Row]:
        """Return every row that works on this job."""
        rows: list[Row] = []
        for completion in self.completions:
            rows += [completion, *completion.next_word_rows]
        return rows

    def as_reply(self) -> Json:
        """Return the finished reply, in the shape of OpenAI's API."""
        written_count = sum(completion.written_count for completion in self.completions)
        # One choice may have read the prompt for the others.
        cached_count = min(self.prompt_count, *(completion.cached_count for completion in self.completions))
        usage = {
            "prompt_tokens": self.prompt_count,
            "completion_tokens": written_count,
            "total_tokens": self.prompt_count + written_count,
            "prompt_tokens_details": {"cached_tokens": cached_count},
        }
        return {"choices": [completion.as_choice() for completion in self.completions], "usage": usage}


@dataclass(frozen=True)
class StartedStep:
    """The results of a step, which a GPU may still be computing."""

    completions: list[Completion]
    """The completions that get their next token."""
    predictions: PendingPredictions | None
    """Their predictions, if there are any such completions."""
    next_word_rows: list[NextWordRow]
    """The rows that check a letter."""
    splits: torch.Tensor | None
    """Their results, if there are any such rows."""


class Scheduler:
    """Runs the jobs of one model or adapter, and passes each job's id and outcome to `send`."""

    def __init__(self, network: Network, weights: ModelWeights, send: Callable[[int, Json | Exception], None]) -> None:
        self.weights = weights
        self._send = send
        self._batch = network.batch
        self._model = TextModel(load_template(weights), network.vocabulary_of(weights), network.context)
        self._jobs: dict[int, StartedJob] = {}
        self._step: StartedStep | None = None

    @property
    def job_ids(self) -> list[int]:
        """The jobs that have been added and have no outcome yet."""
        return list(self._jobs)

    def add(self, job_id: int, job: Job) -> None:
        """Tokenise a job, and queue a row for each of its choices.

        Raises:
            PromptTooLongError: If the prompt leaves no room for a reply in the model's context.
        """
        prompt = self._model.template.build_prompt(
            job.messages, job.template_variables, continues_final_message=job.continues_final_message
        )
        if len(prompt.tokens) >= self._model.context:
            raise PromptTooLongError(f"the prompt is longer than the model's context of {self._model.context} tokens")
        completions = [Completion(job_id, index, prompt, job.sampling, self._model) for index in range(job.sampling.n)]
        for completion in completions:
            self._batch.add(completion)
        self._jobs[job_id] = StartedJob(len(prompt.tokens), completions)

    def cancel(self, job_id: int) -> None:
        """Stop working on a job, if it is one of this scheduler's."""
        if job_id in self._jobs:
            for row in self._jobs.pop(job_id).rows():
                row.is_finished = True

    def start_step(self) -> None:
        """Queue the next step on the device. If memory runs out, shrink the batch, so that a later step can succeed."""
        self._step = None
        try:
            rows, logits = self._batch.advance()
            if rows and logits is not None:
                self._step = self._start_predictions(rows, logits)
        except (MemoryError, RuntimeError) as error:
            if not _is_out_of_memory(error):
                raise
            self._shrink_batch()

    def finish_step(self) -> None:
        """Wait for the step, give each row its result, and send the replies that are now complete."""
        step = self._step
        if step is None:
            return
        if step.predictions:
            for completion, prediction in zip(step.completions, step.predictions.collect(), strict=True):
                # A job may have been cancelled since the step began.
                if not completion.is_finished:
                    for new_row in completion.accept(prediction):
                        self._batch.add(new_row)
        if step.splits is not None:
            for next_word_row, shares in zip(step.next_word_rows, step.splits.tolist(), strict=True):
                next_word_row.split = Split(*shares)
                next_word_row.is_finished = True

        for row in (*step.completions, *step.next_word_rows):
            job = self._jobs.get(row.job_id) if row.is_finished else None
            if job and all(job_row.is_finished for job_row in job.rows()):
                self._send(row.job_id, job.as_reply())
                del self._jobs[row.job_id]

    def _start_predictions(self, rows: list[Row], logits: torch.Tensor) -> StartedStep:
        vocabulary = self._model.vocabulary
        completions = {place: row for place, row in enumerate(rows) if isinstance(row, Completion)}
        next_word_rows = {place: row for place, row in enumerate(rows) if isinstance(row, NextWordRow)}
        predictions = None
        splits = None
        if next_word_rows:
            splits = compute_splits(logits[upload(list(next_word_rows), logits.device)], vocabulary)
            logits = logits[upload(list(completions), logits.device)]
        if completions:
            draws = [completion.describe_draw() for completion in completions.values()]
            predictions = PendingPredictions(logits, draws, vocabulary)
        return StartedStep(list(completions.values()), predictions, list(next_word_rows.values()), splits)

    def _shrink_batch(self) -> None:
        hopeless_row = self._batch.shrink()
        if hopeless_row:
            self.cancel(hopeless_row.job_id)
            cause = f"the prompt does not fit in the device's free memory, at {len(hopeless_row.tokens)} tokens"
            self._send(hopeless_row.job_id, PromptTooLongError(cause))


def _is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    return any(text in str(error) for text in OUT_OF_MEMORY_TEXTS)
