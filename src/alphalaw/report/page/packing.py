"""The conversations that the page holds, packed for conversations.js."""

import json
from typing import Any

from alphalaw.report.conversations import Conversation, Filters, conversations
from alphalaw.report.data import KEYS, ReportData

LONGEST_MESSAGE, MOST_CONVERSATIONS = 6000, 8000


class Packer:
    """Keeps each distinct text once, since models and conditions share most of their prompts, and counts bytes."""

    def __init__(self) -> None:
        self.texts: dict[str, int] = {}
        self.size = 0

    def index(self, text: str | None) -> int | None:
        if text is not None and text not in self.texts:
            self.texts[text] = len(self.texts)
            self.size += len(script_json(text).encode()) + 1
        return None if text is None else self.texts[text]

    def conversation(self, conversation: Conversation) -> str:
        about = conversation.about
        steps = [
            [
                step.turn["step"],
                [[self.index(each.role), self.index(_shortened(each.text))] for each in step.messages],
                *(self.index(_shortened(step.turn[name])) for name in ("answer", "fallback_reason")),
                step.turn["is_correct"],
                step.turn["confidence"] and round(step.turn["confidence"], 3),
                *(
                    [round(each, 3) for each in step.turn[name] or ()]
                    for name in ("prior", "evidence", "probabilities")
                ),
            ]
            for step in conversation.steps
        ]
        names = [self.index(about[name]) for name in (*KEYS, "team", "problem_id", "trial", "agent")]
        candidates = [self.index(_shortened(text)) for text in about["candidates"] or ()]
        tags = [self.index(json.dumps(each)) for each in about["tags"]]
        fields = [names, candidates, about["correct_index"], about["outcomes"], tags, steps, about["last_round"]]
        encoded = script_json(fields)
        self.size += len(encoded.encode()) + 1
        return encoded


def packed(data: ReportData, most_bytes: int) -> str:
    """As many conversations as fit, drawn evenly from the cells and outcomes, as JSON."""
    packer, held, total, n_texts = Packer(), [], 0, 0
    for conversation in conversations(data.connection, Filters(data.study, limit=MOST_CONVERSATIONS)):
        total, encoded = conversation.about["n_matching"], packer.conversation(conversation)
        if packer.size > most_bytes:
            break
        held.append(encoded)
        n_texts = len(packer.texts)
    return f'{{"total":{total},"texts":{script_json(list(packer.texts)[:n_texts])},"held":[{",".join(held)}]}}'


def script_json(value: Any) -> str:
    """Inside a script element, only `<` could end the data."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _shortened(text: str | None) -> str | None:
    if text is None or (left_out := len(text) - LONGEST_MESSAGE) <= 0:
        return text
    return f"{text[: LONGEST_MESSAGE // 2]}\n[{left_out:,} characters left out]\n{text[-LONGEST_MESSAGE // 2 :]}"
