"""A batch for models whose layers keep other states than attention keys and values.

Padding inside a row would pass through their convolutions, recurrences and windows. So prompts are padded on the left
only, and every later step adds exactly one token to each row. Waiting rows start only when all running ones have
finished, and nothing is cached between them. A *row* is one sequence of tokens, and a *step* is one forward pass.
"""

from typing import Any

import numpy as np
import torch

from alphalaw.models.local.batch import Batch, Row, upload
from alphalaw.models.local.devices import DeviceGroup

PROMPT_STEP_FACTOR = 8
"""The step that reads the prompts may exceed the limit on new tokens by this factor, since no row can join later."""
PADDING_TOKEN = 0


class PaddedBatch(Batch):
    """Runs rows padded to one length, as a rectangle of tokens, with transformers' own cache of states."""

    def __init__(self, model: Any, devices: DeviceGroup) -> None:
        super().__init__(model, devices)
        self._states: Any = None
        self._is_real_token = torch.zeros(0, 0)
        """The attention mask, of shape (rows, tokens), which is 0 for padding."""
        self._places: dict[Row, int] = {}
        """For each row of the latest step, where its states are in the rectangle."""

    def add(self, row: Row) -> None:
        """Queue a row. If its parent ran in the latest step, it joins the next step with the parent's states."""
        if row.parent in self._places:
            self._places[row] = self._places[row.parent]
            row.read_count = row.parent.read_count
            self.running.append(row)
        else:
            self.waiting.append(row)

    def advance(self) -> tuple[list[Row], torch.Tensor | None]:
        """Add one token to each running row or, if there are none, read the next prompts."""
        self.running = [row for row in self.running if not row.is_finished]
        logits = self._read_next_tokens() if self.running else self._read_prompts()
        if logits is None:
            return [], None
        # A row that was given several tokens at once, by a grammar, needs a step for each.
        ready_rows = [row for row in self.running if row.read_count == len(row.tokens)]
        return ready_rows, logits[upload([self._places[row] for row in ready_rows], logits.device)]

    def _read_prompts(self) -> torch.Tensor | None:
        """Start the shortest waiting rows. Rows with the same tokens, such as n choices, share their first step."""
        self._drop_states()
        candidates = sorted((row for row in self.waiting if not row.is_finished), key=lambda row: len(row.tokens))
        prompts: dict[tuple[int, ...], int] = {}
        for row in candidates[: self.limits.rows]:
            prompt = tuple(row.tokens)
            is_too_large = (len(prompts) + 1) * len(prompt) > PROMPT_STEP_FACTOR * self.limits.new_tokens
            if prompts and prompt not in prompts and is_too_large:
                break
            self._places[row] = prompts.setdefault(prompt, len(prompts))
            row.read_count = len(prompt)
            self.running.append(row)
        self.waiting.clear()
        self.waiting.extend(candidates[len(self.running) :])
        if not prompts:
            return None

        width = max(len(prompt) for prompt in prompts)
        tokens = np.full((len(prompts), width), PADDING_TOKEN)
        is_real_token = np.zeros_like(tokens)
        for prompt, place in prompts.items():
            tokens[place, -len(prompt) :] = prompt
            is_real_token[place, -len(prompt) :] = 1
        self._is_real_token = upload(is_real_token, self._model.device)
        return self._forward(upload(tokens, self._model.device))

    def _read_next_tokens(self) -> torch.Tensor:
        """Keep the states of the running rows only, and add one token to each."""
        device = self._model.device
        places = [self._places[row] for row in self.running]
        # If a row has finished or branched, rearrange the states so that each running row has its own, in order.
        if places != list(range(len(self._is_real_token))):
            index = upload(places, device)
            self._is_real_token = self._is_real_token[index]
            self._states.reorder_cache(index)
        self._places = {row: place for place, row in enumerate(self.running)}

        tokens = [[row.tokens[row.read_count]] for row in self.running]
        for row in self.running:
            row.read_count += 1
        self._is_real_token = torch.nn.functional.pad(self._is_real_token, (0, 1), value=1)
        return self._forward(upload(tokens, device))

    def _forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """Run the model on new tokens of shape (rows, width), and return the logits after each row's last."""
        positions = (self._is_real_token.cumsum(dim=1) - 1).clamp(min=0)
        output = self._model(
            input_ids=tokens,
            attention_mask=self._is_real_token,
            position_ids=positions[:, -tokens.shape[1] :],
            cache=self._states,
            use_cache=True,
            logits_to_keep=1,
        )
        self._states = output.cache
        return output.logits[:, -1].float()

    def _drop_states(self) -> None:
        self._states = None
        self._places = {}
