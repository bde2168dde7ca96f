"""Splitting a conversation into turns. A turn is one answer of the model, and all that came since its last answer.

A message with `is_context` is a worked example or an answer that was scripted for the model. The model did not write
it, so it is never a turn.
"""

import json
import re
from dataclasses import dataclass
from itertools import zip_longest

from alphalaw.logs.conversation import Message, ToolCall
from alphalaw.logs.model_names import is_same_model
from alphalaw.tabular.cells import as_text

SUBMIT_TOOLS = re.compile(
    r"submit|submit_solution|finish|(?:(?:submit|give|report|provide|return|record)_)?(?:final_?)?(?:answer|result)"
)
"""An agent gives its answer by calling one of these."""
ANSWER_ARGUMENTS = ("answer", "final_answer", "result", "value")
CALL_IN_TEXT = re.compile(
    r"<(execute|tool_call|tool_use|function_calls)>|^Action(?: \d+)?:[ ]*(?!(?i:finish|answer|final|submit))(\w+)",
    re.MULTILINE,
)
"""A tool call that is written out, as in `<execute>print(1)</execute>` or ReAct's `Action: Search[plums]`."""

ANSWER_IN_TEXT = re.compile(r"<(?:solution|answer)>|Final Answer:")


@dataclass(slots=True)
class TranscriptTurn:
    """The messages since the turn before, ending in the model's reply."""

    messages: list[Message]
    submitted: str = ""
    """The answer that the reply passed to a tool such as `submit`."""

    @property
    def prompt(self) -> str:
        """The user's words."""
        return "\n".join(message.text for message in self.messages if message.role == "user")


def mark_written_calls(messages: list[Message]) -> None:
    """Turn a tool call that is written out as text into a real one, and the message after it into the tool's result."""
    for message, following in zip_longest(messages, messages[1:]):
        if message.role != "assistant" or message.tool_calls or ANSWER_IN_TEXT.search(message.text):
            continue
        call = CALL_IN_TEXT.search(message.text)
        if call:
            message.tool_calls = [ToolCall("", call[1] or call[2], "")]
            if following and following.role == "user":
                following.role = "tool"


def separate_speakers(messages: list[Message], model: str) -> set[str]:
    """Turn the replies of other agents, such as a critic, into messages to the model. Returns those agents' names.

    `model` is the model under study. If it is empty, or every reply names another model, the first to speak is taken.
    """
    replies = [message for message in messages if message.role == "assistant" and not message.is_context]
    models = [reply.model for reply in replies if reply.model]
    is_always_labelled = len(models) == len(replies)
    if models and (not model or (is_always_labelled and not any(is_same_model(model, name) for name in models))):
        model = models[0]
    own_replies = [reply for reply in replies if not reply.model or is_same_model(reply.model, model)]
    others = set()
    for reply in replies:
        is_other_model = reply.model and not is_same_model(reply.model, model)
        if is_other_model or reply.name not in ("", own_replies[0].name):
            reply.role = "user"
            reply.name = reply.name or reply.model
            others.add(reply.name)
    return others


def cut_into_turns(messages: list[Message]) -> list[TranscriptTurn]:
    """Return the model's turns.

    A message that calls a tool is part of the answer that follows it, even if it has text too. It ends a turn itself
    only if it submits an answer, or if no answer follows before the user speaks again.

    A conversation in which the model never replied has one turn, whose reply is empty.
    """
    turns: list[TranscriptTurn] = []
    pending: list[Message] = []
    has_user_spoken_since_turn = False
    for message in messages:
        if message.role == "user" and pending and pending[-1].role == "tool" and has_user_spoken_since_turn:
            pending = _close_unanswered(pending, turns)
        pending.append(message)
        has_user_spoken_since_turn = has_user_spoken_since_turn or message.role == "user"
        if message.role != "assistant" or message.is_context:
            continue
        submitted = _submitted_answer(message)
        # Two kinds of reply are not answers: "Done!" after an answer was submitted, and "How can I help?" before the
        # user speaks.
        is_closing_remark = bool(turns and turns[-1].submitted) and not has_user_spoken_since_turn and not submitted
        is_greeting = not turns and not has_user_spoken_since_turn and any(other.role == "user" for other in messages)
        if submitted or not (message.tool_calls or is_closing_remark or is_greeting):
            turns.append(TranscriptTurn(pending, submitted))
            pending = []
            has_user_spoken_since_turn = False
    if has_user_spoken_since_turn or not turns:
        pending = _close_unanswered(pending, turns)
    return turns or [TranscriptTurn([*pending, Message("assistant")])]


def _close_unanswered(pending: list[Message], turns: list[TranscriptTurn]) -> list[Message]:
    """End a turn in which the model only called tools, and return the messages that are left."""
    calls = [place for place, message in enumerate(pending) if message.tool_calls and not message.is_context]
    if not calls or pending[calls[-1]].role != "assistant":
        return pending
    turns.append(TranscriptTurn(pending[: calls[-1] + 1]))
    return pending[calls[-1] + 1 :]


def _submitted_answer(message: Message) -> str:
    for call in reversed(message.tool_calls):
        if not SUBMIT_TOOLS.fullmatch(call.name.lower()):
            continue
        try:
            arguments = json.loads(call.arguments, parse_float=str)
        except (ValueError, RecursionError):
            return call.arguments.strip()
        if not isinstance(arguments, dict):
            return as_text(arguments)
        if len(arguments) == 1:
            return as_text(*arguments.values())
        return next((as_text(arguments[name]) for name in ANSWER_ARGUMENTS if name in arguments), "")
    return ""
