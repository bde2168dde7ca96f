"""What the two kinds of batch, `packed` and `padded`, have in common.

A *row* is one sequence of tokens. A *step* is one forward pass of the model over many rows. The model's *states* for a
token, such as its attention keys and values, are kept so that later steps need not read that token again.
"""

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike

from alphalaw.models.local.devices import DeviceGroup, is_cuda

MIN_NEW_TOKENS = 16
"""A row that runs out of memory alone, in steps of this size, cannot be run at all."""
MEMORY_KEPT_ON_SHRINKING = 0.75


class Row:
    """A sequence whose next token is to be predicted.

    Attributes:
        job_id: The job, or call to the model, that the row belongs to.
        tokens: The prompt, and whatever has been written so far.
        parent: A row of the latest step that this one branches from, if there is one.
        read_count: How many of the tokens the model has read, so that their states are held.
        cached_count: How many tokens were found in the cache when the row started.
        is_reading_prompt: Whether the row has yet to read all the tokens that it started with.
        is_finished: Whether the row needs no more predictions. The batch drops it at the next step.
    """

    def __init__(self, job_id: int, tokens: list[int], parent: "Row | None" = None) -> None:
        self.job_id = job_id
        self.tokens = tokens
        self.parent = parent
        self.read_count = 0
        self.cached_count = 0
        self.is_reading_prompt = True
        self.is_finished = False


@dataclass(frozen=True)
class Limits:
    """How large a step may be."""

    rows: int
    """The most rows in a step."""
    new_tokens: int
    """The most tokens that a step reads."""
    memory_share: float
    """The share of free memory that is set aside for states."""

    @classmethod
    def for_device(cls, device: str) -> Self:
        """Return limits that are large enough to keep this device busy."""
        if is_cuda(device):
            return cls(rows=512, new_tokens=8192, memory_share=0.75)
        return cls(rows=64, new_tokens=768, memory_share=0.25)


class Batch(ABC):
    """The rows that one model is working on, and their states.

    Attributes:
        running: The rows that have started, oldest first.
        waiting: The rows that have not started, in the order in which they will.
        limits: How large a step may be at present.
    """

    def __init__(self, model: Any, devices: DeviceGroup) -> None:
        self.running: list[Row] = []
        self.waiting: deque[Row] = deque()
        self.limits = Limits.for_device(devices[0])
        self._model = model
        self._devices = devices
        self._models_in_memory = 1

    @abstractmethod
    def add(self, row: Row) -> None:
        """Take a new row."""

    @abstractmethod
    def advance(self) -> tuple[list[Row], torch.Tensor | None]:
        """Run one step. On a GPU, this returns before the step has been computed.

        Returns:
            The rows that have now read all of their tokens, and the logits of their next tokens, of shape
            (rows, vocabulary). The logits are None if there was nothing to do.
        """

    @abstractmethod
    def _drop_states(self) -> None:
        """Free the memory of all states."""

    def restart(self) -> None:
        """Forget all states. The running rows keep their tokens, and will read them again."""
        for row in reversed(self.running):
            row.read_count = 0
            self.waiting.appendleft(row)
        self.running = []
        self._drop_states()

    def share_memory(self, models: int) -> None:
        """From the next restart on, divide the memory for states equally between this many loaded models."""
        self._models_in_memory = models

    def shrink(self) -> Row | None:
        """Restart with smaller limits, after a step has run out of memory.

        Returns:
            The row that is too long to run even alone, if shrinking cannot help any more. Otherwise None.
        """
        failed_rows = self.running
        self.restart()
        if len(failed_rows) == 1 and self.limits.new_tokens <= MIN_NEW_TOKENS:
            # That row was the cause, so the others need not go on in tiny steps.
            self.limits = Limits.for_device(self._devices[0])
            return failed_rows[0]
        rows_in_use = min(self.limits.rows, len(failed_rows)) if failed_rows else self.limits.rows
        self.limits = Limits(
            rows=max(rows_in_use // 2, 1),
            new_tokens=max(self.limits.new_tokens // 2, MIN_NEW_TOKENS),
            memory_share=self.limits.memory_share * MEMORY_KEPT_ON_SHRINKING,
        )
        return None


def upload(values: ArrayLike, device: torch.device, dtype: type = np.int64) -> torch.Tensor:
    """Copy numbers to a device. On CUDA this does not wait for the work that is already queued there."""
    return torch.from_numpy(np.asarray(values, dtype=dtype)).to(device, non_blocking=device.type == "cuda")
