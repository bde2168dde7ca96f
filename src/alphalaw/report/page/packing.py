"""Pack a study's conversations into compact JSON for the page. `unpackConversation` in conversations.js reads it.

The JSON is `{"total": ..., "texts": [...], "conversations": [...]}`. Models and conditions share most of their prompts,
so each distinct text is stored once in `texts`, and a conversation refers to it by its index. Conversations and steps
are arrays rather than objects, to save the space of their keys.
"""

import json
from typing import Any

from alphalaw.report.conversations.conversation import Conversation, Step
from alphalaw.report.conversations.reading import ConversationFilters, read_conversations
from alphalaw.report.data import ReportData

MAX_CONVERSATIONS = 8000
MAX_MESSAGE_CHARACTERS = 6000
PROBABILITY_DECIMALS = 3
NAME_FIELDS = ("model", "dataset", "elicitation", "condition", "team", "problem_id", "trial", "agent")
"""The fields that identify a conversation, in the same order as `NAME_FIELDS` in conversations.js."""


def pack_conversations(data: ReportData, max_bytes: int) -> str:
    """Return JSON that holds as many conversations as fit in about `max_bytes`, drawn evenly from the study."""
    packer = _Packer()
    packed_conversations = []
    n_in_study = 0
    n_texts_used = 0
    filters = ConversationFilters(study=data.study, limit=MAX_CONVERSATIONS)
    for conversation in read_conversations(data.connection, filters):
        n_in_study = conversation.n_matching
        packed = packer.pack(conversation)
        if packer.n_bytes > max_bytes:
            break
        packed_conversations.append(packed)
        n_texts_used = len(packer.text_indices)

    # The conversation that did not fit may have added texts, which are left out again.
    texts = script_json(list(packer.text_indices)[:n_texts_used])
    return f'{{"total":{n_in_study},"texts":{texts},"conversations":[{",".join(packed_conversations)}]}}'


def script_json(value: Any) -> str:
    """Return compact JSON that is safe inside a script element, where only a `<` could end the data early."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


class _Packer:
    """Packs conversations one by one, collects their texts, and counts the bytes that all of that will take."""

    def __init__(self) -> None:
        self.text_indices: dict[str, int] = {}
        self.n_bytes = 0

    def pack(self, conversation: Conversation) -> str:
        steps = [self._pack_step(step) for step in conversation.steps]
        names = [self._index(getattr(conversation, name)) for name in NAME_FIELDS]
        candidates = [self._index(_shorten(candidate)) for candidate in conversation.candidates or ()]
        tags = [self._index(json.dumps(round_tags)) for round_tags in conversation.tags]
        votes = [[vote.round, self._index(_shorten(vote.describe())), vote.score] for vote in conversation.votes]
        correct_index = conversation.correct_index
        packed = script_json(
            [names, candidates, correct_index, conversation.outcomes, tags, steps, conversation.last_round, votes]
        )
        self._count_bytes(packed)
        return packed

    def _pack_step(self, step: Step) -> list[Any]:
        return [
            step.number,
            [[self._index(message.role), self._index(_shorten(message.text))] for message in step.messages],
            self._index(_shorten(step.answer)),
            self._index(_shorten(step.fallback_reason)),
            step.is_correct,
            None if step.confidence is None else round(step.confidence, PROBABILITY_DECIMALS),
            _round_all(step.prior),
            _round_all(step.evidence),
            _round_all(step.probabilities),
        ]

    def _index(self, text: str | None) -> int | None:
        """Return a text's index in the shared list, and add the text if it is new."""
        if text is None:
            return None
        if text not in self.text_indices:
            self.text_indices[text] = len(self.text_indices)
            self._count_bytes(script_json(text))
        return self.text_indices[text]

    def _count_bytes(self, list_item: str) -> None:
        self.n_bytes += len(list_item.encode()) + len(",")


def _round_all(probabilities: list[float] | None) -> list[float]:
    return [round(probability, PROBABILITY_DECIMALS) for probability in probabilities or ()]


def _shorten(text: str | None) -> str | None:
    """Return a very long text with its middle left out. A shorter text is returned unchanged."""
    if text is None or len(text) <= MAX_MESSAGE_CHARACTERS:
        return text
    half = MAX_MESSAGE_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - MAX_MESSAGE_CHARACTERS:,} characters left out]\n{text[-half:]}"
