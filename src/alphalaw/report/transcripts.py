"""The conversations that the page holds, packed for conversations.js."""

import json
from typing import Any

from alphalaw.report.conversations import OUTCOMES, Conversation, Filters, Step, conversations
from alphalaw.report.data import KEYS, ReportData

LONGEST_TURN = 6000
BELIEFS = ("prior", "evidence", "posterior")
FACTS = ("correct_index", "endorsed_index", "rejected_index", "reliability", "wording", "fallback_reason")


class Packer:
    """Keeps each distinct text once, since models and conditions share most of their prompts, and counts bytes."""

    def __init__(self) -> None:
        self.texts: dict[str, int] = {}
        self.size = 0

    def index(self, text: str) -> int:
        if text not in self.texts:
            self.texts[text] = len(self.texts)
            self.encode(text)
        return self.texts[text]

    def encode(self, value: Any) -> str:
        encoded = _script_json(value)
        self.size += len(encoded.encode()) + 1
        return encoded

    def conversation(self, conversation: Conversation) -> str:
        cell = [self.index(conversation.cell[name]) for name in KEYS]
        return self.encode(
            [cell, conversation.problem_id, conversation.outcomes, list(map(self._step, conversation.steps))]
        )

    def _step(self, step: Step) -> list[Any]:
        revision = step.revision
        return [
            [self.index(_shortened(text)) for text in revision["candidates"]],
            [[self.index(turn.role), self.index(_shortened(turn.text))] for turn in step.turns],
            *(revision[name] and [round(value, 3) for value in revision[name]] for name in BELIEFS),
            *(revision.get(name) for name in FACTS),
        ]


def packed(data: ReportData, most_bytes: int) -> str:
    """As many conversations as fit, drawn evenly from the cells and outcomes, as JSON."""
    packer, held, total, n_texts = Packer(), [], 0, 0
    for conversation in conversations(data.connection, Filters(data.study)):
        total, encoded = conversation.n_matching, packer.conversation(conversation)
        if packer.size > most_bytes:
            break
        held.append(encoded)
        n_texts = len(packer.texts)
    texts = _script_json(list(packer.texts)[:n_texts])
    return f'{{"total":{total},"outcomes":{_script_json(OUTCOMES)},"texts":{texts},"held":[{",".join(held)}]}}'


def _script_json(value: Any) -> str:
    """Inside a script element, only `<` could end the data."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _shortened(text: str) -> str:
    left_out, half = len(text) - LONGEST_TURN, LONGEST_TURN // 2
    return text if left_out <= 0 else f"{text[:half]}\n[{left_out:,} characters left out]\n{text[-half:]}"
