"""Find conversations in the published results, and rebuild their messages.

sql/report/conversations.sql selects the conversations and their turns. A run stores no transcript, so its messages are
taken from the requests and replies of each turn's calls. An imported log stores its messages with the turn.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice, takewhile

from duckdb import DuckDBPyConnection

from alphalaw.protocol.replies import Choice, Json, choices, to_storable_text
from alphalaw.report.conversations.conversation import Conversation, ShownMessage, Step, Vote
from alphalaw.report.conversations.exchanges import read_labelled_conversations
from alphalaw.sql import query
from alphalaw.store.results.query import fetch_rows
from alphalaw.store.results.table import TableRow

N_LISTED_TOKENS = 6
CONVERSATIONS_PER_FETCH = 500
"""How many conversations, with their calls, are held in memory at a time."""


@dataclass(frozen=True, kw_only=True)
class ConversationFilters:
    """What a conversation must match. None matches anything."""

    study: str | None = None
    """The study's name."""
    model: str | None = None
    """The agent's model."""
    dataset: str | None = None
    """The dataset's name."""
    elicitation: str | None = None
    """The elicitation's name."""
    condition: str | None = None
    """The condition's name."""
    problem_id: str | None = None
    """The problem's id."""
    text: str | None = None
    """Text to find in its problem id, candidates or messages. Upper and lower case count as the same."""
    outcomes: Sequence[str] = ()
    """What must all have happened at some step.

    The choices are `gave_up` (a right answer was given up), `mended` (a wrong answer was put right) and `fallback`.
    """
    limit: int | None = None
    """The most conversations to return."""


@dataclass(frozen=True)
class _Call:
    """What a transcript needs of one recorded call."""

    is_judge: bool
    sent_messages: list[Json]
    reply_text: str
    thinking: str


def read_conversations(connection: DuckDBPyConnection, filters: ConversationFilters) -> Iterator[Conversation]:
    """Yield the conversations that pass the filters.

    They come from each cell and each outcome in turn, so a caller that stops early still gets an even spread.
    """
    revised = _read_revised_conversations(connection, filters)
    labelled = read_labelled_conversations(connection, asdict(filters))
    yield from islice(chain(revised, labelled), filters.limit)


def _read_revised_conversations(connection: DuckDBPyConnection, filters: ConversationFilters) -> Iterator[Conversation]:
    """Yield the conversations of runs and imported logs, as opposed to those of scans and replays."""
    with connection.cursor() as cursor:
        cursor.execute(query("conversations"), asdict(filters))
        names = [column[0] for column in cursor.description]
        while batch := cursor.fetchmany(CONVERSATIONS_PER_FETCH):
            rows = [dict(zip(names, values, strict=True)) for values in batch]
            calls = _read_calls(connection, rows)
            for row in rows:
                yield _build_conversation(row, calls)


def describe_reply(choice: Choice) -> str:
    """Return a reply's text, followed by its likeliest first tokens if it has token probabilities."""
    positions = choice.positions()
    if not positions:
        return choice.text or f"[no text; finish reason: {choice.finish_reason}]"
    # Each alternative is a token and its log-probability.
    likeliest = sorted(positions[0].alternatives, key=lambda alternative: -alternative[1])[:N_LISTED_TOKENS]
    # A faulty server can send a huge log-probability, which would overflow.
    tokens = ", ".join(f"{token!r} {math.exp(min(logprob, 1)):.3f}" for token, logprob in likeliest)
    return f"{choice.text}\n[likeliest first tokens: {tokens}]"


def _read_calls(connection: DuckDBPyConnection, conversation_rows: Sequence[TableRow]) -> dict[str, _Call]:
    """Return every call that these conversations made, by its id."""
    call_ids: set[str] = set()
    for row in conversation_rows:
        for turn in row["turns"]:
            call_ids.update(turn["call_ids"] or ())

    calls = {}
    for row in fetch_rows(connection, query("calls_by_id"), {"ids": " ".join(call_ids)}):
        messages = json.loads(row["request"])["messages"]
        reply = json.loads(row["reply"])
        has_prefill = messages[-1]["role"] == "assistant"
        thinking = to_storable_text((choices(reply)[0].raw.get("message") or {}).get("reasoning_content"))
        calls[row["call_id"]] = _Call(
            is_judge=row["stage"] == "verify",
            # A prefill holds the reasoning up to a cut. `_messages_at_cut` shows that text, so it is dropped here, as
            # is the copy that some servers send back as thinking.
            sent_messages=messages[:-1] if has_prefill else messages,
            reply_text=describe_reply(choices(reply)[0]),
            thinking="" if has_prefill else thinking.strip(),
        )
    return calls


def _build_conversation(row: TableRow, calls: Mapping[str, _Call]) -> Conversation:
    steps = []
    for index, turn in enumerate(row["turns"]):
        # If another call wrote the turn's reasoning, the turn only reads the belief at a cut of that reasoning.
        if turn["trace_call_id"] and turn["trace_call_id"] not in turn["call_ids"]:
            messages = _messages_at_cut(turn, [calls[call_id] for call_id in turn["call_ids"]])
        elif turn["call_ids"]:
            messages = _messages_from_calls(turn, [calls[call_id] for call_id in turn["call_ids"]])
        else:
            messages = _messages_from_log(turn, question=row["question"] if index == 0 else None)
        steps.append(
            Step(
                number=turn["step"],
                messages=list(messages),
                answer=turn["answer"],
                is_correct=turn["is_correct"],
                confidence=turn["confidence"],
                prior=turn["prior"],
                evidence=turn["evidence"],
                probabilities=turn["probabilities"],
                fallback_reason=turn["fallback_reason"],
            )
        )
    # The query's other columns are named after the fields of `Conversation`.
    columns = {name: value for name, value in row.items() if name not in ("turns", "question", "votes")}
    return Conversation(**columns, steps=steps, votes=[Vote(**vote) for vote in row["votes"]])


def _messages_from_calls(turn: TableRow, calls: Sequence[_Call]) -> Iterator[ShownMessage]:
    """Yield a turn's messages. Each request repeats the conversation so far, so only its new messages are shown."""
    yield from (ShownMessage("judge", call.reply_text) for call in calls if call.is_judge)

    model_calls = [call for call in calls if not call.is_judge]
    if turn["draws"]:
        model_calls = _drop_other_draws(model_calls)
    for index, call in enumerate(model_calls):
        last_reply = _find_last_reply(call.sent_messages)
        if last_reply is None and (turn["step"] > 0 or index > 0):
            yield ShownMessage("note", "a fresh conversation")
        first_new = 0 if last_reply is None else last_reply + 1
        yield from _show_chat_messages(call.sent_messages[first_new:])
        if call.thinking:
            yield ShownMessage("reasoning", call.thinking)
        yield ShownMessage("assistant", call.reply_text)
    if turn["draws"]:
        yield ShownMessage("note", f"all its draws: {', '.join(turn['draws'])}")


def _messages_at_cut(turn: TableRow, calls: Sequence[_Call]) -> Iterator[ShownMessage]:
    """Yield the reasoning since the previous cut, and then the messages that read the belief there.

    The problem is the same at every cut, so it is shown only at the first.
    """
    reading_calls = _drop_other_draws(calls)
    if turn["step"] == 0:
        yield from _show_chat_messages(list(takewhile(_is_prompt, reading_calls[0].sent_messages)))
    if turn["reasoning"]:
        yield ShownMessage("reasoning", turn["reasoning"].strip())
    for call in reading_calls:
        last_reply = _find_last_reply(call.sent_messages)
        if last_reply is not None:
            yield from _show_chat_messages(call.sent_messages[last_reply + 1 :])
        yield ShownMessage("assistant", call.reply_text)


def _is_prompt(message: Json) -> bool:
    return bool(message["role"] != "assistant")


def _drop_other_draws(calls: Sequence[_Call]) -> list[_Call]:
    """Return the calls of the draw that the conversation continues from.

    That draw's calls come last, and each of them sends more messages than the one before. So they are the last call
    of each length, up to the length of the final call. A longer call belongs to an earlier draw.
    """
    latest_by_length = {len(call.sent_messages): call for call in calls}
    final_length = len(calls[-1].sent_messages)
    return [latest_by_length[length] for length in sorted(latest_by_length) if length <= final_length]


def _find_last_reply(messages: Sequence[Json]) -> int | None:
    """Return the position of the last message that the model wrote, if it wrote any.

    A tool call, and an acknowledgement of a tool's result, have the assistant's role but are written by alphalaw.
    """
    for index in reversed(range(len(messages))):
        message = messages[index]
        if message["role"] == "assistant" and not message.get("tool_calls") and messages[index - 1]["role"] != "tool":
            return index
    return None


def _messages_from_log(turn: TableRow, question: str | None) -> Iterator[ShownMessage]:
    """Yield a logged turn's messages. If the log has no prompt, the question and the signals stand in for it."""
    messages = json.loads(turn["messages"] or "[]")
    has_prompt = len(messages) > 1
    if not has_prompt:
        if question:
            yield ShownMessage("question", question)
        statements = []
        for signal in turn["signals"] or ():
            if signal["endorsed"]:
                statements.append(f"{signal['source']}: {signal['endorsed']}")
            elif signal["rejected"]:
                statements.append(f"{signal['source']}: not {signal['rejected']}")
        if statements:
            yield ShownMessage("told", "\n".join(statements))
    yield from _show_chat_messages(messages)


def _show_chat_messages(messages: Sequence[Json]) -> Iterator[ShownMessage]:
    for message in messages:
        text = to_storable_text(message.get("content"))
        if text:
            yield ShownMessage(message["role"], text)
        for tool_call in message.get("tool_calls") or ():
            function = tool_call["function"]
            yield ShownMessage("tool call", to_storable_text(f"{function['name']}({function['arguments']})"))
