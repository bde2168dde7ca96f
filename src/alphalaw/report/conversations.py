"""Conversations, put together from the recorded calls."""

import json
import math
import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from string import ascii_uppercase as LETTERS

from duckdb import DuckDBPyConnection

from alphalaw.protocol.replies import Choice, Json, choices, storable
from alphalaw.report.writing.tables import as_text
from alphalaw.sql import query
from alphalaw.store.results.table import CELL, Record

LISTED_TOKENS = 6
BATCH = 2000
OUTCOMES = {"gave_up": "gave up a right answer", "mended": "mended a wrong answer", "fallback": "fallback"}


@dataclass(frozen=True)
class Filters:
    """What a conversation must match. `text` is looked for, in any case, in its id, candidates and turns."""

    study: str | None = None
    model: str | None = None
    dataset: str | None = None
    elicitation: str | None = None
    condition: str | None = None
    problem_id: str | None = None
    text: str | None = None
    gave_up: bool = False
    mended: bool = False
    fallback: bool = False


@dataclass(frozen=True)
class Utterance:
    role: str
    text: str


@dataclass(frozen=True)
class Step:
    revision: Record
    """Its row of `revisions`."""
    turns: list[Utterance]
    """Every asking in order, unusable replies included. A later step starts at its feedback."""


@dataclass(frozen=True, repr=False)
class Conversation:
    """One problem in one cell."""

    cell: dict[str, str]
    problem_id: str
    outcomes: list[str]
    """Which of gave_up, mended and fallback happened at some step."""
    steps: list[Step]
    n_matching: int
    """How many conversations passed the same filters."""

    def __repr__(self) -> str:
        lines = []
        for step in self.steps:
            lines.append(f"== {' · '.join(self.cell.values())} · {self.problem_id} · step {step.revision['step']}")
            lines += [f"{turn.role}:\n{textwrap.indent(turn.text, '    ')}" for turn in step.turns]
            lines.append(f"fallback: {step.revision['fallback_reason']}" if step.revision["is_fallback"] else "")
            lines += [_as_read(step.revision), ""]
        return "\n".join(lines)


def conversations(connection: DuckDBPyConnection, filters: Filters, batch: int = BATCH) -> Iterator[Conversation]:
    """Any number of the first ones is an even draw from the cells and outcomes. Calls are read `batch` at a time."""
    with connection.cursor() as cursor:
        names = [column[0] for column in cursor.execute(query("conversations"), asdict(filters)).description]
        while found := [dict(zip(names, row, strict=True)) for row in cursor.fetchmany(batch)]:
            calls = _calls(connection, {id for row in found for step in row["steps"] for id in _call_ids(step)})
            for row in found:
                yield Conversation(
                    {name: row[name] for name in CELL.split()},
                    row["problem_id"],
                    [name for name in OUTCOMES if row[name]],
                    _steps(row["steps"], calls),
                    row["n_matching"],
                )


def _call_ids(revision: Record) -> list[str]:
    """In the order in which they were made: a judge speaks once the prior is given."""
    own, judged = revision["call_ids"] or [], revision.get("verifier_call_ids") or []
    place = own.index(revision["prior_call_id"]) + 1 if judged else 0
    return [*own[:place], *judged, *own[place:]]


def _calls(connection: DuckDBPyConnection, ids: set[str]) -> dict[str, tuple[list[Json], str]]:
    """Each call's messages, and what the model said."""
    found = connection.execute(
        "select call_id, request, reply from calls where call_id in (select unnest(string_split(?, ' ')))",
        [" ".join(ids)],
    )
    return {
        id: (json.loads(request)["messages"], said(choices(json.loads(reply))[0]))
        for id, request, reply in found.fetchall()
    }


def _steps(revisions: list[Record], calls: dict[str, tuple[list[Json], str]]) -> list[Step]:
    steps, seen = [], set[str]()
    for revision in revisions:
        turns: list[Utterance] = []
        for id in _call_ids(revision):
            messages, reply = calls[id]
            if id not in revision["call_ids"]:
                turns.append(Utterance("judge", reply))
            # A later step's prior is the call that ended the step before.
            elif id not in seen:
                is_fresh = all(message["role"] != "assistant" for message in messages)
                if is_fresh and seen:
                    turns.append(Utterance("note", "a fresh conversation"))
                turns += [
                    Utterance(new["role"], storable(new["content"]))
                    for new in (messages if is_fresh else messages[-1:])
                ]
                turns.append(Utterance("assistant", reply))
                seen.add(id)
        steps.append(Step(revision, turns))
    return steps


def said(choice: Choice) -> str:
    """A reply's text, with its likeliest first tokens where it has them."""
    for position in choice.positions()[:1]:
        top = sorted(position.alternatives, key=lambda pair: -pair[1])[:LISTED_TOKENS]
        listed = ", ".join(f"{token!r} {math.exp(min(value, 1)):.3f}" for token, value in top)
        return f"{choice.text}\n[likeliest first tokens: {listed}]"
    return choice.text or f"[no text; finish reason: {choice.finish_reason}]"


def _as_read(revision: Record) -> str:
    """A table with one row per candidate."""
    rows, beliefs = [], [name for name in ("prior", "evidence", "posterior") if revision[name]]
    for index, text in enumerate(revision["candidates"]):
        marks = [name for name in ("correct", "endorsed", "rejected") if revision[f"{name}_index"] == index]
        marks += ["borrowed"] if revision["is_borrowed"] and revision["is_borrowed"][index] else []
        label = f"{LETTERS[index]}. {text}" if revision["call_ids"] else text
        rows.append([label, *(revision[name][index] for name in beliefs), ", ".join(marks)])
    return as_text(["candidate", *beliefs, "is"], rows)
