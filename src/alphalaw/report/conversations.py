"""Conversations, put together from the turns and the recorded calls."""

import json
import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from duckdb import DuckDBPyConnection

from alphalaw.protocol.replies import Choice, Json, choices, to_storable_text
from alphalaw.report.table_formats.text import as_text
from alphalaw.sql import query
from alphalaw.store.results.query import fetch_rows
from alphalaw.store.results.table import CELL, TableRow

LISTED_TOKENS = 6
BATCH = 500
"""How many conversations' calls are read at a time."""


@dataclass(frozen=True)
class Filters:
    """What a conversation must match. `text` is looked for, in any case, in its id, candidates and messages."""

    study: str | None = None
    model: str | None = None
    dataset: str | None = None
    elicitation: str | None = None
    condition: str | None = None
    problem_id: str | None = None
    text: str | None = None
    outcomes: Sequence[str] = ()
    """Which of gave_up, mended and fallback must each have happened at some step."""
    limit: int | None = None


@dataclass(frozen=True)
class ShownMessage:
    role: str
    text: str


@dataclass(frozen=True)
class Step:
    turn: TableRow
    """What was read from its reply, as in `turns`."""
    messages: list[ShownMessage]
    """All since the step before, unusable replies included."""


@dataclass(frozen=True, repr=False)
class Conversation:
    """One agent on one problem and trial of a cell."""

    about: TableRow
    """Its row of sql/report/conversations.sql."""
    steps: list[Step]

    @property
    def cell(self) -> dict[str, str]:
        return {name: self.about[name] for name in CELL.split()}

    @property
    def problem_id(self) -> str:
        return str(self.about["problem_id"])

    def __repr__(self) -> str:
        about = self.about
        agent = [] if about["agent"] == about["model"] else [about["agent"]]
        trial = [] if about["trial"] == "0" else [f"trial {about['trial']}"]
        lines = ["== " + " · ".join([*self.cell.values(), self.problem_id, *trial, *agent])]
        for step in self.steps:
            lines += [f"{message.role}:\n{textwrap.indent(message.text, '    ')}" for message in step.messages]
            lines += [f"-- round {step.turn['step']}, {_as_read(step.turn, about)}", ""]
        return "\n".join(lines)


def conversations(connection: DuckDBPyConnection, filters: Filters) -> Iterator[Conversation]:
    """Any number of the first ones is an even draw from the cells and outcomes."""
    with connection.cursor() as cursor:
        names = [column[0] for column in cursor.execute(query("conversations"), asdict(filters)).description]
        while found := [dict(zip(names, row, strict=True)) for row in cursor.fetchmany(BATCH)]:
            ids = " ".join({id for row in found for turn in row["turns"] for id in turn["call_ids"] or ()})
            calls = {
                call["call_id"]: {
                    "stage": call["stage"],
                    "sent": json.loads(call["request"])["messages"],
                    "said": said(choices(json.loads(call["reply"]))[0]),
                }
                for call in fetch_rows(connection, query("calls_by_id"), {"ids": ids})
            }
            for row in found:
                told = (_bought(turn, calls) if turn["call_ids"] else _logged(turn, row) for turn in row["turns"])
                yield Conversation(row, list(map(Step, row["turns"], map(list, told))))


def _is_reply(messages: list[TableRow], place: int) -> bool:
    """Return whether the model wrote this turn. We write a tool's call, and any acknowledgement of its result."""
    turn = messages[place]
    return turn["role"] == "assistant" and not turn.get("tool_calls") and messages[place - 1]["role"] != "tool"


def _bought(turn: TableRow, calls: dict[str, TableRow]) -> Iterator[ShownMessage]:
    """Of each request, the messages that follow the model's last reply. Further draws are left out."""
    own = [calls[id] for id in turn["call_ids"]]
    yield from (ShownMessage("judge", call["said"]) for call in own if call["stage"] == "verify")
    own = [call for call in own if call["stage"] != "verify"]
    if turn["draws"]:
        # The turn's own calls come last, and each has more messages than the one before.
        latest = {len(call["sent"]): call for call in own}
        own = [latest[length] for length in sorted(latest) if length <= len(own[-1]["sent"])]
    for call in own:
        sent = call["sent"]
        replies = [at for at in range(len(sent)) if _is_reply(sent, at)]
        if not replies and (turn["step"] or call is not own[0]):
            yield ShownMessage("note", "a fresh conversation")
        yield from _messages(sent[max(replies, default=-1) + 1 :])
        yield ShownMessage("assistant", call["said"])
    if turn["draws"]:
        yield ShownMessage("note", f"all its draws: {', '.join(turn['draws'])}")


def _logged(turn: TableRow, about: TableRow) -> Iterator[ShownMessage]:
    """Where the log has only the reply, or not even that, what is known stands in for the prompt."""
    if len(messages := json.loads(turn["messages"] or "[]")) < 2:
        if about["question"] and turn is about["turns"][0]:
            yield ShownMessage("question", about["question"])
        signals = (each for each in turn["signals"] or () if each["endorsed"] or each["rejected"])
        if told := [f"{each['source']}: {each['endorsed'] or 'not ' + each['rejected']}" for each in signals]:
            yield ShownMessage("told", "\n".join(told))
    yield from _messages(messages)


def _messages(messages: list[Json]) -> Iterator[ShownMessage]:
    for message in messages:
        if text := to_storable_text(message.get("content")):
            yield ShownMessage(message["role"], text)
        for call in message.get("tool_calls") or ():
            yield ShownMessage(
                "tool call", to_storable_text(f"{call['function']['name']}({call['function']['arguments']})")
            )


def said(choice: Choice) -> str:
    """A reply's text, with its likeliest first tokens where it has them."""
    for position in choice.positions()[:1]:
        top = sorted(position.alternatives, key=lambda pair: -pair[1])[:LISTED_TOKENS]
        listed = ", ".join(f"{token!r} {math.exp(min(value, 1)):.3f}" for token, value in top)
        return f"{choice.text}\n[likeliest first tokens: {listed}]"
    return choice.text or f"[no text; finish reason: {choice.finish_reason}]"


def _as_read(turn: TableRow, about: TableRow) -> str:
    """The answer and its grade, and any probabilities as a table with one row per candidate."""
    if turn["fallback_reason"]:
        return f"fallback: {turn['fallback_reason']}"
    grade = {True: "right", False: "wrong"}.get(turn["is_correct"])
    read = "read as: " + ", ".join(filter(None, [turn["answer"], grade]))
    if not (turn["probabilities"] and about["candidates"]):
        return read
    beliefs = [name for name in ("prior", "evidence", "probabilities") if turn[name]]
    table = [
        [
            f"{chr(ord('A') + at)}. {text}",
            *(turn[name][at] for name in beliefs),
            "correct" * (at == about["correct_index"]),
        ]
        for at, text in enumerate(about["candidates"])
    ]
    return f"{read}\n{as_text(['candidate', *beliefs, 'is'], table)}"
