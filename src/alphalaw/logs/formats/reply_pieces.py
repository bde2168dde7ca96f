"""Joining a reply that a log holds in several pieces.

A streamed reply may be logged fragment by fragment, and an agent's reply block by block: its thinking, its text and
each tool call. Every reader of transcripts joins them here, so that one reply never counts as several answers.
"""

import re
from dataclasses import replace
from itertools import pairwise

from alphalaw.logs.conversation import Message
from alphalaw.logs.model_names import is_same_model

CUT_WORD = re.compile(r"\d[\d.,]|[A-Za-z][a-z:]")
"""Matches the two characters around a split in a number or a word, as between "4" and "2", or "Ans" and "wer"."""


def join_pieces(messages: list[Message], *, is_one_call: bool = False) -> list[Message]:
    """Return the messages, with each of the assistant's replies in one piece.

    Args:
        messages: A conversation in order.
        is_one_call: Whether they are the prompt or the reply of a single call. Otherwise, if the user speaks only
            once, replies that follow each other are separate answers: a loop may log "41" and then "42" with no
            word between.
    """
    may_be_loop = not is_one_call and sum(message.role == "user" for message in messages) <= 1
    pieces_by_message: list[list[Message]] = []
    for message in messages:
        if pieces_by_message and _is_next_piece(pieces_by_message[-1][-1], message, may_be_loop):
            pieces_by_message[-1].append(message)
        else:
            pieces_by_message.append([message])
    return [_merge(pieces) for pieces in pieces_by_message]


def join_texts(pieces: list[str]) -> str:
    """Join the texts of a reply's pieces, which come in three kinds.

    - Whole blocks get a line each: "I counted." and "Answer: 42".
    - The fragments of a stream are joined as they are: "The answer", " is 4" and "2".
    - A piece that repeats and extends the piece before it replaces that piece: "Answer: 4" and "Answer: 42".
    """
    texts: list[str] = []
    for piece in filter(None, pieces):
        if texts and piece.startswith(texts[-1]) and len(texts[-1]) > 1:
            texts.pop()
        texts.append(piece)
    has_edge_space = any(text.startswith(" ") or text.endswith(" ") for text in texts)
    is_stream = has_edge_space or any(CUT_WORD.fullmatch(before[-1] + after[0]) for before, after in pairwise(texts))
    return ("" if is_stream else "\n").join(texts).strip()


def _is_next_piece(earlier: Message, later: Message, may_be_loop: bool) -> bool:
    """Return whether two messages that follow each other belong to one reply."""
    if earlier.role != "assistant" or later.role != "assistant" or earlier.is_context != later.is_context:
        return False
    if earlier.name != later.name:
        return False
    if earlier.model and later.model and not is_same_model(earlier.model, later.model):
        return False
    if earlier.id and earlier.id == later.id:
        return True
    # Thinking or a tool call with no text leads up to an answer. An empty reply is an answer that failed.
    leads_up_to_answer = not earlier.text and bool(earlier.thinking or earlier.tool_calls)
    return not may_be_loop or leads_up_to_answer or bool(later.tool_calls)


def _merge(pieces: list[Message]) -> Message:
    if len(pieces) == 1:
        pieces[0].text = pieces[0].text.strip()
        return pieces[0]
    tool_calls = []
    for piece in pieces:
        tool_calls += piece.tool_calls
    return replace(
        pieces[0],
        text=join_texts([piece.text for piece in pieces]),
        thinking="".join(piece.thinking for piece in pieces),
        tool_calls=tool_calls,
    )
