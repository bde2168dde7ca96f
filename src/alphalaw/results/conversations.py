"""A revision's conversation, put together from the recorded calls."""

import json
import math
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

from duckdb import DuckDBPyConnection

from alphalaw.protocol.replies import Choice, choices
from alphalaw.results.table import Record

LISTED_TOKENS = 6


@dataclass(frozen=True)
class Turn:
    role: str
    text: str


def conversations(connection: DuckDBPyConnection, revisions: list[Record]) -> list[list[Turn]]:
    """For each revision, every asking in order, unusable replies included. A later step starts at its feedback."""
    ids = [id for revision in revisions for id in revision["call_ids"] or ()]
    found = connection.execute(
        "select call_id, request, reply from calls where call_id in (select unnest(?::varchar[]))", [ids]
    )
    calls = {id: (json.loads(request), json.loads(reply)) for id, request, reply in found.fetchall()}
    transcripts = []
    for revision in revisions:
        turns: list[Turn] = []
        own = list(revision["call_ids"] or ())
        for id in own[own.index(revision["prior_call_id"]) + 1 :] if own and revision["step"] > 1 else own:
            messages = calls[id][0]["messages"]
            is_fresh = all(message["role"] != "assistant" for message in messages)
            if is_fresh and turns:
                turns.append(Turn("note", "a fresh conversation"))
            turns += [
                Turn(message["role"], message["content"]) for message in (messages if is_fresh else messages[-1:])
            ]
            turns.append(Turn("assistant", said(choices(calls[id][1])[0])))
        transcripts.append(turns)
    return transcripts


def said(choice: Choice) -> str:
    """A reply's text, with its likeliest first tokens where it has them."""
    for position in choice.positions()[:1]:
        top = sorted(position.alternatives, key=lambda pair: -pair[1])[:LISTED_TOKENS]
        listed = ", ".join(f"{token!r} {math.exp(min(value, 1)):.3f}" for token, value in top)
        return f"[likeliest first tokens: {listed}; sampled: {choice.text!r}]"
    return choice.text or f"[no text; finish reason: {choice.finish_reason}]"


def parsed(revision: Record) -> list[Record]:
    """One row per candidate, with what was read for it."""
    rows = []
    for index, text in enumerate(revision["candidates"]):
        marks = [name for name in ("correct", "endorsed") if revision[f"{name}_index"] == index]
        marks += ["borrowed"] if revision["is_borrowed"] and revision["is_borrowed"][index] else []
        numbers = {name: revision[name] and revision[name][index] for name in ("prior", "evidence", "posterior")}
        label = f"{LETTERS[index]}. {text}" if revision["call_ids"] else text
        rows.append({"candidate": label, **numbers, "is": ", ".join(marks)})
    return rows
